// Moves a finding's places from the compiler's `input.cl` to the user's files in which that text is written.

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { isSourceUnit, type TranslationUnit } from "../../compiler/program/program.ts";
import type { Finding, HostFrame, Occurrence, SourcePlace } from "../../support/finding.ts";
import { SourceFile } from "../../support/source.ts";
import { matchPlace, NormalisedText } from "../../tools/report/match-source.ts";
import { CAPTURE_SOURCE } from "../../tools/sim/capture-files.ts";
import { isLibraryPath } from "./host-frames.ts";
import type { SourceRoot } from "./source-root.ts";

type RealPlace = Pick<SourcePlace, "file" | "line" | "column">;
type Units = readonly TranslationUnit[];

/** What a source that the host passed as a string is called. */
const STRING_SOURCE = "input.cl";

export class Locator {
  private readonly root: SourceRoot;
  private readonly replayed: string | undefined;
  private readonly known = new WeakMap<Units, Map<string, RealPlace | undefined>>();

  /** `simFile` is what is being run. If it is a capture, its source is searched too, although the root leaves it out. */
  constructor(root: SourceRoot, simFile?: string) {
    this.root = root;
    this.replayed = simFile && root.relativePathOf(join(dirname(simFile), CAPTURE_SOURCE));
  }

  /** `units` are the sources of the finding's kernel. */
  locate(finding: Finding, units: Units): Finding {
    const known = this.known.get(units) ?? new Map<string, RealPlace | undefined>();
    this.known.set(units, known);
    const movePlace = (place: SourcePlace): SourcePlace => {
      const { file, line, column, lineText } = place;
      const key = [file, line, column, lineText].join("\n");
      if (!known.has(key)) known.set(key, this.find(place, units, finding.host ?? []));
      const real = known.get(key);
      return real ? { ...place, ...real, compiledAs: { file, line, column } } : place;
    };
    const move = <T extends Occurrence>(occurrence: T): T => ({
      ...occurrence,
      stack: occurrence.stack.map(movePlace),
    });
    return { ...move(finding), related: finding.related.map(move) };
  }

  /** For the debugger. Undefined if the source's own name and line are the best that there is. */
  locateLine({ name, text }: { readonly name: string; readonly text: string }, line: number): RealPlace | undefined {
    if (name !== STRING_SOURCE) return undefined;
    const offset = text.split(/(?<=\n|\r(?!\n))/, line - 1).join("").length;
    return this.search(new NormalisedText(text), offset, []);
  }

  private find(place: SourcePlace, units: Units, host: readonly HostFrame[]): RealPlace | undefined {
    const { file, line, column } = place;
    // A header, a `.sim` file's program or a `#line` directive has already named a file.
    if (file !== STRING_SOURCE && existsSync(file)) {
      const path = this.root.relativePathOf(file);
      return path === undefined ? undefined : { file: path, line, column };
    }
    const found = findInUnits(place, units);
    return found && this.search(new NormalisedText(found.text), found.offset, host);
  }

  /** Takes the longest match. Among equals, the host's own stack says which copy of the text is in use. */
  private search(source: NormalisedText, sourceOffset: number, host: readonly HostFrame[]): RealPlace | undefined {
    const offset = source.normalise(sourceOffset);
    const callers = host.flatMap(
      ({ file }) => (file && !isAbsolute(file) && !isLibraryPath(file) && this.root.read(file)) || [],
    );
    const replayed = (this.replayed && this.root.read(this.replayed)) || [];
    let best: (RealPlace & { length: number }) | undefined;
    for (const [index, { path, text }] of callers.concat(this.root.files, replayed).entries()) {
      const matches = matchPlace(source, offset, text, index < callers.length);
      if (matches.length === 0 || matches[0].length <= (best?.length ?? 0)) continue;
      const file = new SourceFile(path, text.original);
      const positions = matches.map((match) => file.position(text.denormalise(match.offset)));
      const callLine = host.find((frame) => frame.file === path)?.line ?? 0;
      const { line, column } = positions.findLast((position) => position.line <= callLine) ?? positions[0];
      best = { file: path, line, column, length: matches[0].length };
    }
    return best && { file: best.file, line: best.line, column: best.column };
  }
}

/** The text that holds the place, and the place's offset in it. */
function findInUnits(
  { file, line, column, lineText }: SourcePlace,
  units: Units,
): { text: string; offset: number } | undefined {
  const texts = units.filter(isSourceUnit).flatMap((unit) => unit.files.get(file) ?? unit.text);
  const splits = texts.map((text) => ({ text, lines: text.split(/(?<=\n|\r(?!\n))/) }));
  const isLine = (text: string | undefined): boolean => text?.replace(/[\r\n]+$/, "") === lineText;
  // After a `#line` directive, only the text tells which line it is.
  const exact = splits.find(({ lines }) => isLine(lines[line - 1]));
  const split = exact ?? splits.find(({ lines }) => lines.some(isLine));
  if (!split) return undefined;
  const index = exact ? line - 1 : split.lines.findIndex(isLine);
  return { text: split.text, offset: split.lines.slice(0, index).join("").length + column - 1 };
}
