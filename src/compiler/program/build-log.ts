// Collects the diagnostics of one build.

import type { Diagnostic, Report } from "../../support/diagnostic.ts";
import type { BuildOptions } from "./build-options.ts";

/** The limit on errors, and on warnings, in one log. A single macro can cause millions. */
const MAX_SHOWN = 100;

export class BuildLog {
  readonly diagnostics: Diagnostic[] = [];
  private readonly warnings: BuildOptions["warnings"];
  private readonly counts = { error: 0, warning: 0 };

  constructor(warnings: BuildOptions["warnings"]) {
    this.warnings = warnings;
  }

  get hasErrors(): boolean {
    return this.counts.error > 0;
  }

  readonly report: Report = (diagnostic) => {
    if (diagnostic.severity === "warning" && this.warnings === "hidden") return;
    const severity = (diagnostic.isFatal ?? this.warnings === "errors") ? "error" : diagnostic.severity;
    if (this.counts[severity] > MAX_SHOWN || this.diagnostics.some((earlier) => repeats(earlier, diagnostic))) return;
    if (++this.counts[severity] > MAX_SHOWN) {
      this.diagnostics.push({ severity, message: `too many ${severity}s; only the first ${MAX_SHOWN} are shown` });
    } else {
      this.diagnostics.push({ ...diagnostic, severity });
    }
  };
}

/** A macro that uses a faulty argument twice would otherwise report it twice. */
function repeats(a: Diagnostic, b: Diagnostic): boolean {
  return a.span?.start === b.span?.start && a.span?.file === b.span?.file && a.message === b.message;
}
