// Finds where a place in a kernel's source is written in a file, which may hold the source as it is, or as
// string literals of a host language.
//
// Both texts are normalised by dropping white space, quotes and escapes. A short anchor at the place is then
// searched for, and each hit is extended in both directions (seed and extend, as in sequence alignment).

/** Escapes for white space, what joins two literals, and single characters that quoting or layout may add. */
const IGNORED = /(?:\\+[nrt]|(?<=["'])\s*[+,](?=\s*["'])|[\s"'\\])+/g;

const ANCHOR_LENGTH = 6;
/** A match this long is no coincidence, whatever is around it. */
const CONVINCING_LENGTH = 80;
const MIN_LENGTH = 14;
/** Bounds the time that a file full of one repeated pattern can take. */
const MAX_HITS = 4096;

export class NormalisedText {
  readonly original: string;
  readonly text: string;

  constructor(original: string) {
    this.original = original;
    this.text = original.replace(IGNORED, "");
  }

  /** Where an offset of the original is in the normalised text. */
  normalise(offset: number): number {
    return this.original.slice(0, offset).replace(IGNORED, "").length;
  }

  /** Where a character of the normalised text is in the original. */
  denormalise(offset: number): number {
    let result = offset;
    for (const { 0: dropped, index } of this.original.matchAll(IGNORED)) {
      if (index > result) break;
      result += dropped.length;
    }
    return result;
  }
}

export interface Match {
  /** Of the place, in the file's normalised text. */
  readonly offset: number;
  /** How much text around the place agrees. */
  readonly length: number;
}

/**
 * The longest convincing matches of the place at `offset` in the normalised source. A match convinces if it is long,
 * covers half of the source or all of the file, or, with `acceptsLiteral`, is one whole string literal.
 */
export function matchPlace(
  source: NormalisedText,
  offset: number,
  file: NormalisedText,
  acceptsLiteral: boolean,
): Match[] {
  const [ours, theirs] = [source.text, file.text];
  const anchor = ours.slice(offset, offset + ANCHOR_LENGTH);
  const enough = Math.min(CONVINCING_LENGTH, ours.length / 2, theirs.length);
  let best: Match[] = [];
  let at = -1;
  for (let hits = 0; anchor !== "" && hits < MAX_HITS; hits++) {
    at = theirs.indexOf(anchor, at + 1);
    if (at < 0) break;
    let [before, after] = [0, anchor.length];
    while (before < offset && ours[offset - before - 1] === theirs[at - before - 1]) before++;
    while (offset + after < ours.length && ours[offset + after] === theirs[at + after]) after++;
    const length = before + after;
    if (length < Math.max(MIN_LENGTH, best.at(0)?.length ?? 0)) continue;
    if (length < enough && !(acceptsLiteral && isLiteral(file, at - before, at + after - 1))) continue;
    if (length > (best.at(0)?.length ?? 0)) best = [];
    best.push({ offset: at, length });
  }
  return best;
}

function isLiteral(file: NormalisedText, first: number, last: number): boolean {
  const before = file.original.slice(0, file.denormalise(first)).trimEnd();
  const after = file.original.slice(file.denormalise(last) + 1).trimStart();
  return /["']/.test(before.slice(-1)) && /^["']/.test(after);
}
