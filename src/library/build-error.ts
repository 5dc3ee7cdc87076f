// The one class of error that the package exports.

import type { Diagnostic } from "./types.ts";

/** A source did not build. The message holds the build log. */
export class BuildError extends Error {
  override readonly name = "BuildError";
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    super(`the program did not build\n${diagnostics.map((diagnostic) => diagnostic.rendered).join("")}`.trimEnd());
    this.diagnostics = diagnostics;
  }
}
