// Matches the lines of a user's file with those of a kernel's source. A host program gives OpenCL only text,
// with no path and often with more around it, so a file is recognised by its text: either the source contains
// the whole file, or the file is a host program with the source in its string literals.

import { SourceFile } from "../../support/source.ts";
import { matchPlace, NormalisedText } from "../report/match-source.ts";
import type { Source } from "./protocol.ts";

export class FileLines {
  readonly text: string;
  private readonly known = new Map<string, Map<number, number | undefined>>();

  constructor(text: string) {
    this.text = text;
  }

  /** The line of this file on which a line of the source is written. */
  lineOf(source: Source, line: number): number | undefined {
    const lines = this.known.get(source.text) ?? new Map<number, number | undefined>();
    this.known.set(source.text, lines);
    if (!lines.has(line)) lines.set(line, this.search(source.text, line));
    return lines.get(line);
  }

  /** The lines of the source that have code, and are written on a line of this file. */
  linesAt(source: Source, lineOfFile: number): number[] {
    return source.lines.filter((line) => this.lineOf(source, line) === lineOfFile);
  }

  private search(sourceText: string, line: number): number | undefined {
    const [file, source] = [this.text.trimEnd(), sourceText].map((text) => text.replace(/\r\n?/g, "\n"));
    const start = file ? source.indexOf(file) : -1;
    if (start >= 0) {
      const inFile = line - source.slice(0, start).split("\n").length + 1;
      return inFile >= 1 && inFile <= file.split("\n").length ? inFile : undefined;
    }
    const [ours, theirs] = [new NormalisedText(source), new NormalisedText(file)];
    const offset = source.split("\n", line - 1).reduce((sum, { length }) => sum + length + 1, 0);
    const [match] = matchPlace(ours, ours.normalise(offset), theirs, true);
    return match && new SourceFile("", file).position(theirs.denormalise(match.offset)).line;
  }
}
