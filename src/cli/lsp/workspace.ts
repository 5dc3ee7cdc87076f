// The files that the server knows of, and the analysis of each translation unit.
//
// A file's name is its absolute path, or its URI if it is not on disk. An analysis remembers every
// text that it read, and is reused while they are all the same, so nothing has to invalidate it.

import { basename, dirname, isAbsolute, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { type Analysis, type AnalysisInput, analyse, hasErrors } from "../../tools/lsp/analyse.ts";
import { kernelsOf } from "../../tools/lsp/outline.ts";
import { isWorthSkipping, type QuickAnalysis, reanalyse } from "../../tools/lsp/reanalyse.ts";
import { Disk, isSourcePath, listCode } from "./disk.ts";
import { isWithin, type Project, projectOf } from "./project.ts";

export interface Unit<A extends Analysis = Analysis> {
  readonly analysis: A;
  readonly text: string;
  readonly project: Project;
  /** What each path that the preprocessor asked for resolved to, and the text there, if any. */
  readonly probes: ReadonlyMap<string, { readonly name: string; readonly text: string | undefined }>;
}

/** Of the units that are kept although no file of theirs is open. */
const MAX_CLOSED_UNITS = 32;

export class Workspace {
  readonly documents = new Map<string, TextDocument>();
  roots: readonly string[] = [];
  private readonly disk = new Disk();
  /** The most recently used comes last. */
  private readonly units = new Map<string, Unit>();
  /** For each open file: the whole analysis that it was last shown in, and the last quick one since. */
  private readonly shown = new Map<string, { readonly whole: Unit; quick?: Unit<QuickAnalysis> }>();
  /** The source in whose context each header is analysed, or undefined if the search found none. */
  private readonly includers = new Map<string, string | undefined>();

  readonly read = (name: string): string | undefined => this.documents.get(name)?.getText() ?? this.disk.read(name);

  uriOf(name: string): string {
    return this.documents.get(name)?.uri ?? pathToFileURL(name).href;
  }

  /** Call it when files may have gained or lost an `#include`. */
  forgetIncluders(): void {
    this.includers.clear();
  }

  close(name: string): void {
    this.documents.delete(name);
    this.shown.delete(name);
  }

  unitShowing(name: string): Unit {
    const whole = this.chooseUnit(name);
    if (this.documents.has(name)) this.shown.set(name, { whole });
    return whole;
  }

  /** As `unitShowing`, but after an edit to a large unit it analyses only what changed, and the function at `offset`. */
  quickUnitShowing(name: string, offset?: number): Unit {
    const shown = this.shown.get(name);
    if (!shown || !isWorthSkipping(shown.whole.analysis)) return this.unitShowing(name);
    const { whole, quick } = shown;
    if (this.isCurrent(whole)) return whole;
    if (quick && this.isCurrent(quick) && (offset === undefined || quick.analysis.covers(name, offset))) return quick;
    const focus = offset === undefined ? undefined : { name, offset };
    shown.quick = this.analyse(whole.analysis.main.name, (input) => reanalyse(whole.analysis, input, focus));
    return shown.quick.analysis.files.has(name) ? shown.quick : this.unitShowing(name);
  }

  /** Whether a file has been edited since its last whole analysis, and only a quick one stands in for it. */
  isProvisional(name: string): boolean {
    return this.quickUnitShowing(name) === this.shown.get(name)?.quick;
  }

  /** The analyses of the workspace's sources that are, or include, one of these files. */
  analysesUsing(names: readonly string[]): Analysis[] {
    const analyses = this.sourcesIncluding(names).map((source) => this.unitOf(source).analysis);
    return analyses.filter(({ files }) => names.some((name) => files.has(name)));
  }

  /** The open files first. */
  sources(): string[] {
    return this.sourcesAndHeaders().filter(isSourcePath);
  }

  unitOf(name: string): Unit {
    const known = this.units.get(name);
    const unit = known && this.isCurrent(known) ? known : this.analyse(name, analyse);
    this.units.delete(name);
    this.units.set(name, unit);
    const closed = [...this.units.keys()].filter((each) => !this.documents.has(each));
    for (const each of closed.slice(0, -MAX_CLOSED_UNITS)) this.units.delete(each);
    return unit;
  }

  /**
   * A header often needs what comes before it, so it is shown in a source
   * that includes it. So is a `.cl` file that has no kernel and does not compile alone.
   */
  private chooseUnit(name: string): Unit {
    const own = isSourcePath(name) || !isAbsolute(name) ? this.unitOf(name) : undefined;
    if (own && (!hasErrors(own.analysis) || kernelsOf(own.analysis).length > 0)) return own;
    if (!this.includers.has(name)) {
      const includer = this.sourcesIncluding([name]).find((source) => source !== name && this.includes(source, name));
      this.includers.set(name, includer);
    }
    const includer = this.includers.get(name);
    return includer !== undefined && this.includes(includer, name) ? this.unitOf(includer) : this.unitOf(name);
  }

  private isCurrent({ analysis: { main }, text, project, probes }: Unit): boolean {
    return (
      (this.read(main.name) ?? "") === text &&
      JSON.stringify(this.projectOf(main.name)) === JSON.stringify(project) &&
      [...probes.values()].every((probe) => this.read(probe.name) === probe.text)
    );
  }

  private analyse<A extends Analysis>(name: string, run: (input: AnalysisInput) => A): Unit<A> {
    const [text, project] = [this.read(name) ?? "", this.projectOf(name)];
    const probes = new Map<string, { name: string; text: string | undefined }>();
    const include = (path: string): { name: string; text: string } | undefined => {
      const name = resolve(project.folder, path);
      const { text } = probes.get(path) ?? { text: this.read(name) };
      probes.set(path, { name, text });
      return text === undefined ? undefined : { name, text };
    };
    const analysis = run({ name, text, options: project.buildOptions, include });
    return { analysis, text, project, probes };
  }

  private projectOf(name: string): Project {
    const root = this.roots.find((each) => isWithin(name, each));
    const folder = root ?? (isAbsolute(name) ? dirname(name) : (this.roots[0] ?? process.cwd()));
    return projectOf(name, folder, this.read);
  }

  private includes(source: string, name: string): boolean {
    return this.unitOf(source).analysis.files.has(name);
  }

  private sourcesAndHeaders(): string[] {
    const open = [...this.documents.keys()];
    const folders = open.filter((name) => isAbsolute(name)).map((name) => this.projectOf(name).folder);
    return [...new Set([...open, ...listCode([...this.roots, ...folders])])];
  }

  /** The sources that may be or include one of these files, nearest first, judged by the text of their directives. */
  private sourcesIncluding(names: readonly string[]): string[] {
    const files = this.sourcesAndHeaders().map((name) => {
      const directives = this.read(name)?.match(/#[ \t]*include.*/g) ?? [];
      return { name, mentioned: new Set(directives.join(" ").split(/[\s"<>()/\\]/)) };
    });
    const reached = new Set(names);
    for (const header of reached) {
      const word =
        basename(header)
          .split(/[\s()]/)
          .at(-1) ?? "";
      for (const { name, mentioned } of files) if (mentioned.has(word)) reached.add(name);
    }
    return [...reached].filter(isSourcePath);
  }
}

export function nameOf(uri: string): string {
  return /^file:\/(\/\/|[^/])/.test(uri) ? resolve(fileURLToPath(uri)) : uri;
}
