// Ways to make text that is nearly right: from a grammar, or by editing a sample.

import fc from "fast-check";

export const oneOf = (words: string, ...more: string[]) => fc.constantFrom(...words.split(/\s+/), ...more);

export const joined = (piece: fc.Arbitrary<string>, separator: string, maxLength: number) =>
  fc.array(piece, { maxLength, size: "max" }).map((pieces) => pieces.join(separator));

/** Evenly spread, where fast-check would favour the ends. */
export const anyIndex = fc.noBias(fc.nat(9999));

/**
 * A rule is its alternatives, parted by " ¦ ", in which `@name` stands for another rule. The first
 * must lead to an end: it is taken once `maxChoices` are made, and shrinking tends towards it.
 */
export function sentences(grammar: Readonly<Record<string, string>>, start: string, maxChoices: number) {
  const rules = new Map(Object.entries(grammar).map(([name, text]) => [name, text.trim().split(/\s*¦\s*/)]));
  return fc.noBias(fc.array(anyIndex, { maxLength: maxChoices, size: "max" })).map((choices) => {
    let made = 0;
    const expand = (text: string): string =>
      text.replace(/@([a-z]+)/g, (_, name) => {
        const alternatives = rules.get(name);
        return expand(alternatives[(choices[made++] ?? 0) % alternatives.length]);
      });
    return expand(start);
  });
}

/** One of the samples, each a list of pieces, after a few edits. */
export function mutants<T>(samples: readonly (readonly T[])[], foreign: fc.Arbitrary<T>, maxEdits = 2) {
  const edit = fc.record({
    kind: oneOf("delete insert replace replace copy copy swap repeat"),
    at: anyIndex,
    other: anyIndex,
    piece: fc.noBias(foreign),
  });
  return fc
    .tuple(fc.noBias(fc.nat(samples.length - 1)), fc.array(edit, { minLength: 1, maxLength: maxEdits }))
    .map(([sample, edits]) => ({ sample, pieces: edits.reduce(mutate, samples[sample]) as T[] }));
}

function mutate<T>(pieces: readonly T[], edit): readonly T[] {
  if (pieces.length === 0) return pieces;
  const at = edit.at % pieces.length;
  const other = edit.other % pieces.length;
  switch (edit.kind) {
    case "delete":
      return pieces.toSpliced(at, 1 + (other % 3));
    case "insert":
      return pieces.toSpliced(at, 0, edit.piece);
    case "replace":
      return pieces.with(at, edit.piece);
    case "copy":
      return pieces.with(at, pieces[other]);
    case "repeat":
      return pieces.toSpliced(at, 0, ...pieces.slice(other, other + 1 + (at % 8)));
    default:
      return pieces.with(at, pieces[other]).with(other, pieces[at]);
  }
}

/** What breaks decoders and line counters. */
export const ODD_CHARACTERS = ["\0", "\r", "\r\n", "\t", "\f", "\\\n", "\ufeff", "\u2028", "é", "\ud800", "😀"];
/** What breaks tables that are plain objects. */
export const ODD_NAMES = "__proto__ constructor toString";
