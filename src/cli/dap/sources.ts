// Matches an editor's documents with a launch's sources. A host program gives OpenCL only text, with no
// path and often with more before it, so a file is recognised by finding its text in a source.

import { basename, resolve } from "node:path";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { findSourceFile } from "../../os/node/source-files.ts";
import type { Breakpoint, Source } from "../../tools/debug/protocol.ts";

interface Document {
  readonly text: string;
  /** With lines of the document. */
  readonly breakpoints: readonly Omit<Breakpoint, "source">[];
}

export class Documents {
  /** By path, or by the reference of a source that is in no known file. */
  private readonly documents = new Map<string | number, Document>();
  private readonly referenced: string[] = [];
  private lastId = 0;

  textOf(reference: number): string | undefined {
    return this.referenced[reference - 1];
  }

  setBreakpoints({ source, breakpoints = [] }: DebugProtocol.SetBreakpointsArguments): DebugProtocol.Breakpoint[] {
    const key = source.sourceReference || (source.path ?? "");
    const text = typeof key === "number" ? this.textOf(key) : findSourceFile(key);
    const kept = breakpoints.map(({ line, condition }) => ({ id: ++this.lastId, line, condition }));
    if (text !== undefined) this.documents.set(key, { text, breakpoints: kept });
    return kept.map(({ id, line }) => ({ id, line, verified: text !== undefined }));
  }

  breakpointsIn(sources: readonly Source[]): Breakpoint[] {
    return sources.flatMap((each, source) =>
      [...this.documents.values()].flatMap(({ text, breakpoints }) => {
        const before = linesBefore(text, each);
        return before === undefined
          ? []
          : breakpoints.map((point) => ({ ...point, source, line: point.line + before }));
      }),
    );
  }

  locate(source: Source, line: number): { source: DebugProtocol.Source; line: number } {
    const named = resolve(source.name);
    const text = this.documents.has(named) ? undefined : findSourceFile(named);
    if (text !== undefined) this.documents.set(named, { text, breakpoints: [] });
    for (const [path, document] of this.documents) {
      const before = linesBefore(document.text, source);
      if (typeof path !== "string" || before === undefined) continue;
      const isInside = line > before && line <= before + document.text.split("\n").length;
      if (isInside) return { source: { name: basename(path), path }, line: line - before };
    }
    const sourceReference = this.referenced.indexOf(source.text) + 1 || this.referenced.push(source.text);
    return { source: { name: source.name, sourceReference }, line };
  }
}

function linesBefore(text: string, source: Source): number | undefined {
  const normal = (each: string): string => each.replaceAll("\r\n", "\n");
  const [part, whole] = [normal(text).trimEnd(), normal(source.text)];
  const offset = part ? whole.indexOf(part) : -1;
  return offset < 0 ? undefined : whole.slice(0, offset).split("\n").length - 1;
}
