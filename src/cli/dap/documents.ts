// The editor's documents and their breakpoints, matched with the sources of each launch.

import { basename, dirname, join, resolve } from "node:path";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { compileProgram } from "../../compiler/program/build.ts";
import { wholeModuleOf } from "../../compiler/program/program.ts";
import { findSourceFile } from "../../os/node/source-files.ts";
import { stoppingPlaces } from "../../tools/debug/compile/mark-lines.ts";
import { FileLines } from "../../tools/debug/file-lines.ts";
import type { Breakpoint, Source } from "../../tools/debug/protocol.ts";
import { EDITOR_TARGET } from "../../tools/lsp/analyse.ts";

interface Document {
  readonly lines: FileLines;
  /** With lines of the document. */
  readonly breakpoints: readonly Omit<Breakpoint, "source">[];
}

export class Documents {
  /** By path, or by the reference of a source that is in no known file. */
  private readonly documents = new Map<string | number, Document>();
  private readonly referenced: string[] = [];
  private functionBreakpoints: readonly (Pick<Breakpoint, "id" | "condition"> & { readonly name: string })[] = [];
  /** The ids of the breakpoints that are known to be on code. */
  private readonly verified = new Set<number>();
  /** Of the latest launch. */
  private sources: readonly Source[] = [];
  private lastId = 0;

  nextId(): number {
    return ++this.lastId;
  }

  textOf(reference: number): string | undefined {
    return this.referenced[reference - 1];
  }

  setBreakpoints({ source, breakpoints = [] }: DebugProtocol.SetBreakpointsArguments): DebugProtocol.Breakpoint[] {
    const key = source.sourceReference || (source.path ?? "");
    const text = typeof key === "number" ? this.textOf(key) : findSourceFile(key);
    const kept = breakpoints.map(({ line, condition }) => ({ id: this.nextId(), line, condition }));
    if (text !== undefined) {
      this.documents.set(key, { lines: new FileLines(text), breakpoints: kept });
      const withCode = linesWithCode(String(key), text);
      for (const { id, line } of kept) if (withCode.has(line)) this.verified.add(id);
    }
    this.verify(this.sources);
    return kept.map(({ id, line }) => ({ ...this.statusOf(id), line }));
  }

  setFunctionBreakpoints({ breakpoints }: DebugProtocol.SetFunctionBreakpointsArguments): DebugProtocol.Breakpoint[] {
    this.functionBreakpoints = breakpoints.map(({ name, condition }) => ({ id: this.nextId(), name, condition }));
    this.verify(this.sources);
    return this.functionBreakpoints.map(({ id }) => this.statusOf(id));
  }

  /** Gives the breakpoints that these sources are the first to have code for. */
  verify(sources: readonly Source[]): DebugProtocol.Breakpoint[] {
    this.sources = sources;
    const ids = new Set(this.breakpointsIn(sources).flatMap(({ id }) => (this.verified.has(id) ? [] : id)));
    for (const id of ids) this.verified.add(id);
    return [...ids].map((id) => this.statusOf(id));
  }

  breakpointsIn(sources: readonly Source[]): Breakpoint[] {
    return sources.flatMap((each, source) => [
      ...[...this.documents.values()].flatMap(({ lines, breakpoints }) =>
        breakpoints.flatMap((point) => lines.linesAt(each, point.line).map((line) => ({ ...point, source, line }))),
      ),
      ...this.functionBreakpoints.flatMap(({ name, ...point }) =>
        each.functions.flatMap((entry) => (entry.name === name ? { ...point, source, line: entry.line } : [])),
      ),
    ]);
  }

  locate(source: Source, line: number): { source: DebugProtocol.Source; line: number } {
    const named = resolve(source.name);
    const text = this.documents.has(named) ? undefined : findSourceFile(named);
    if (text !== undefined) this.documents.set(named, { lines: new FileLines(text), breakpoints: [] });
    for (const path of new Set([named, ...this.documents.keys()])) {
      const inFile = this.documents.get(path)?.lines.lineOf(source, line);
      if (typeof path === "string" && inFile !== undefined)
        return { source: { name: basename(path), path }, line: inFile };
    }
    const sourceReference = this.referenced.indexOf(source.text) + 1 || this.referenced.push(source.text);
    return { source: { name: source.name, sourceReference }, line };
  }

  private statusOf(id: number): DebugProtocol.Breakpoint {
    if (this.verified.has(id)) return { id, verified: true };
    return { id, verified: false, reason: "pending", message: "No kernel that has been launched has code here." };
  }
}

/** Empty unless the text compiles by itself. Otherwise only a launch can tell, since it has the program's options. */
function linesWithCode(path: string, text: string): Set<number> {
  const readFile = (name: string): string | undefined =>
    findSourceFile(name) ?? findSourceFile(join(dirname(path), name));
  const built = compileProgram({ name: path, text, options: "-w", readFile }, EDITOR_TARGET);
  const functions = built.status === "built" ? wholeModuleOf(built.program, () => {}).functions : [];
  const spans = functions
    .flatMap((fn) => (fn.linkage === "library" || fn.blocks.length === 0 ? [] : stoppingPlaces(fn)))
    .map(({ span }) => span);
  return new Set(spans.flatMap(({ file, start }) => (file.name === path ? file.position(start).line : [])));
}
