// Silencing known findings, by a file of rules or by a comment in the kernel. docs/checking.md gives
// both formats. Users keep these files, so version 1 must always be read as it is here.

import type { Finding, FindingKind, SourcePlace } from "../../support/finding.ts";
import { messageOf } from "../../support/message-of.ts";
import { parseKinds } from "../check/settings.ts";

const VERSION = 1;
const PLACE_KEYS = ["file", "function", "line", "text"] as const;
const KEYS = ["kernel", "call", ...PLACE_KEYS] as const;
type Key = (typeof KEYS)[number];

export interface Suppression {
  readonly kinds: readonly FindingKind[];
  readonly patterns: Readonly<Partial<Record<Key, string>>>;
}

/** Throws an error that names the line. */
export function parseSuppressions(text: string, fileName: string): Suppression[] {
  return text
    .replace(/^\ufeff/, "")
    .replaceAll("\0", "")
    .split(/\r\n?|\n/)
    .flatMap((line, index) => {
      try {
        return parseLine(line) ?? [];
      } catch (error) {
        throw new Error(`${fileName}:${index + 1}: ${messageOf(error)}`);
      }
    });
}

function parseLine(line: string): Suppression | undefined {
  const words: string[] = line.match(/#.*|(?:"[^"]*"|[^\s"#])+|"/g) ?? [];
  const [first, ...conditions] = words.filter((word) => word[0] !== "#");
  if (first === undefined) return undefined;
  if (words.includes('"')) throw new Error("a quotation is not closed");
  if (first === "version") {
    if (conditions.join(" ") === String(VERSION)) return undefined;
    throw new Error(`this is version '${conditions.join(" ")}' of the format, and Cleat reads version ${VERSION}`);
  }
  const patterns: Partial<Record<Key, string>> = {};
  for (const condition of conditions) {
    const key = KEYS.find((name) => condition.startsWith(`${name}=`));
    if (!key) throw new Error(`'${condition}' is not a condition; write one of ${KEYS.join("=, ")}= and a pattern`);
    if (key in patterns) throw new Error(`'${key}' is given twice; write a rule for each`);
    patterns[key] = condition.slice(key.length + 1).replaceAll('"', "");
    if (key === "line" && !/^\d+$/.test(patterns.line ?? "")) throw new Error(`'${condition}' needs a number`);
  }
  return { kinds: parseKinds(first.split(","), "the rule"), patterns };
}

export function isSuppressed(finding: Finding, suppressions: readonly Suppression[]): boolean {
  const places = [finding, ...finding.related].flatMap((occurrence) => occurrence.stack);
  return (
    places.some((place) => isIgnoredByComment(place, finding.kind)) ||
    suppressions.some((suppression) => applies(suppression, finding, places))
  );
}

function isIgnoredByComment({ lineText }: SourcePlace, kind: FindingKind): boolean {
  const comment = /(?:\/\/|\/\*)\s*cleat-ignore(?![\w-])(?::\s*([\w-]+(?:\s*,\s*[\w-]+)*))?/.exec(lineText);
  return comment !== null && (comment[1]?.split(/\s*,\s*/).includes(kind) ?? true);
}

function applies({ kinds, patterns }: Suppression, finding: Finding, places: readonly SourcePlace[]): boolean {
  const holds = (key: Key, value: string | undefined): boolean => {
    const pattern = patterns[key];
    return pattern === undefined || (value !== undefined && matches(pattern, value));
  };
  const isThere = (place: SourcePlace): boolean =>
    (holds("file", place.file) || holds("file", place.file.split(/[/\\]/).at(-1))) &&
    holds("function", place.functionName) &&
    holds("line", String(place.line)) &&
    holds("text", place.lineText.trim());
  const namesPlace = PLACE_KEYS.some((key) => key in patterns);
  return (
    kinds.includes(finding.kind) &&
    holds("kernel", finding.kernel) &&
    holds("call", finding.call?.name) &&
    (!namesPlace || places.some(isThere))
  );
}

/** `*` stands for any text. Taking each piece as early as it fits needs no backtracking. */
function matches(pattern: string, text: string): boolean {
  const [head, ...pieces] = pattern.split("*");
  const tail = pieces.pop();
  if (tail === undefined) return pattern === text;
  let at = head.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.startsWith(head) && text.endsWith(tail) && at <= text.length - tail.length;
}
