// Splits a string of build options into words. The specification gives no quoting rules, so these follow a POSIX
// shell, with exceptions for what host programs commonly write:
//
// - Quotes group, and are removed: `-DX="a b"`, `-I 'my files'`. `\"` is a quote that stays.
// - A single character in single quotes is a C constant, and keeps them: `-DSEPARATOR=','`.
// - Any other backslash is kept, as in `-I C:\kernels`, unless it comes before a space.
// - Spaces inside brackets do not end a word, unless an option follows: `-DX=(1 + 2)`.

const PIECE = /('(?:[^\\']|\\[^']{1,3}|\\')')|"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(["' ])|([\s\0]+)|[^"']/sy;
const OPTION_START = /-(?:[DUIOwg]|cl-|Werror)/y;

/** Undefined if a quote is not closed. */
export function splitOptions(text: string): string[] | undefined {
  const words: string[] = [];
  let word: string | undefined;
  let depth = 0;
  for (let offset = 0; offset < text.length; ) {
    PIECE.lastIndex = offset;
    const match = PIECE.exec(text);
    if (!match) return undefined;
    const [piece, character, doubleQuoted, singleQuoted, escaped, blanks] = match;
    offset += piece.length;
    OPTION_START.lastIndex = offset;
    if (blanks && (depth <= 0 || OPTION_START.test(text))) {
      if (word !== undefined) words.push(word);
      word = undefined;
      depth = 0;
      continue;
    }
    if (piece === "(") depth++;
    if (piece === ")") depth--;
    const isConstant = character !== undefined && word?.includes("=");
    const quoted = doubleQuoted?.replace(/\\(["\\])/g, "$1") ?? singleQuoted ?? character?.slice(1, -1);
    word = (word ?? "") + (isConstant ? character : (quoted ?? escaped ?? piece));
  }
  return word === undefined ? words : [...words, word];
}

/** The string that `splitOptions` turns back into these words. */
export function joinOptions(words: readonly string[]): string {
  return words.map((word) => (/^[\w=./+,:-]+$/.test(word) ? word : `"${word.replace(/["\\]/g, "\\$&")}"`)).join(" ");
}
