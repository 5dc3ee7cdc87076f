// Silencing known findings, by a file of rules or by a comment in the kernel. docs/tools/checking.md gives
// both formats. Users keep these files, so version 1 must always be read as it is here.

import { type Finding, type FindingKind, type HostFrame, ownFrame, type SourcePlace } from "../../support/finding.ts";
import { messageOf } from "../../support/message-of.ts";
import { printable } from "../../support/render.ts";
import { parseKinds } from "../check/settings.ts";
import { isPlacedInHost } from "./tally.ts";

const VERSION = 1;
const PLACE_KEYS = ["file", "function", "line", "text"] as const;
const HOST_KEYS = ["host-file", "host-function"] as const;
const KEYS = ["kernel", "call", ...PLACE_KEYS, ...HOST_KEYS] as const;
type Key = (typeof KEYS)[number];

interface Rule {
  readonly kinds: readonly FindingKind[];
  readonly patterns: Readonly<Partial<Record<Key, string>>>;
}

export interface Suppression extends Rule {
  /** Its file and line. */
  readonly origin: string;
  /** The comment lines directly above it. */
  readonly reason: string | undefined;
  /** It comes with Cleat, and not from the user. */
  readonly isBuiltIn?: boolean;
}

/** Throws an error that names the line. */
export function parseSuppressions(text: string, fileName: string): Suppression[] {
  const lines = text
    .replace(/^\ufeff/, "")
    .replaceAll("\0", "")
    .split(/\r\n?|\n/);
  const suppressions: Suppression[] = [];
  let comments: string[] = [];
  for (const [index, line] of lines.entries()) {
    const origin = `${fileName}:${index + 1}`;
    try {
      const rule = parseLine(line);
      if (rule) suppressions.push({ ...rule, origin, reason: comments.join(" ") || undefined });
    } catch (error) {
      throw new Error(`${origin}: ${messageOf(error)}`);
    }
    if (line.startsWith("#")) comments.push(line.slice(1).trim());
    else comments = [];
  }
  return suppressions;
}

/** A file that silences exactly these findings. It has no line numbers, so it survives edits elsewhere. */
export function renderSuppressions(findings: readonly Finding[]): string {
  const rules = new Map(findings.map((finding) => [ruleFor(finding), finding.message]));
  const entries = [...rules].map(([rule, message]) => `\n# ${printable(message)}\n${rule}\n`);
  return `version ${VERSION}\n${entries.join("")}`;
}

function ruleFor(finding: Finding): string {
  const place = finding.stack.at(0);
  const frame = isPlacedInHost(finding) ? ownFrame(finding) : undefined;
  const patterns: Rule["patterns"] = {
    kernel: finding.kernel,
    call: finding.call?.name,
    function: place?.functionName,
    text: place?.lineText.trim(),
    "host-file": frame?.file && baseName(frame.file),
    "host-function": frame?.functionName,
  };
  const conditions = Object.entries(patterns).flatMap(([key, value]) => {
    // The format has no escapes, so a wildcard stands for what cannot be written.
    const pattern = value?.replace(/["\0\r\n]/g, "*");
    return pattern ? [/[\s#]/.test(pattern) ? `${key}="${pattern}"` : `${key}=${pattern}`] : [];
  });
  return [finding.kind, ...conditions].join(" ");
}

function parseLine(line: string): Rule | undefined {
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

/** The first comment or rule that silences the finding. */
export function findSuppression(finding: Finding, suppressions: readonly Suppression[]): Finding["suppressedBy"] {
  const places = [finding, ...finding.related].flatMap((occurrence) => occurrence.stack);
  const ignored = places.find((place) => isIgnoredByComment(place, finding.kind));
  if (ignored) return { kind: "comment", origin: `${ignored.file}:${ignored.line}` };
  // A rule may name a place by its real file, or as the compiler saw it.
  const aliases = places.flatMap((place) => [place, { ...place, ...place.compiledAs }]);
  const rule = suppressions.find((suppression) => applies(suppression, finding, aliases));
  return rule && { kind: "rule", origin: rule.origin, reason: rule.reason };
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
  const holdsForFile = (key: Key, path?: string): boolean => holds(key, path) || holds(key, path && baseName(path));
  const isThere = (place: SourcePlace): boolean =>
    holdsForFile("file", place.file) &&
    holds("function", place.functionName) &&
    holds("line", String(place.line)) &&
    holds("text", place.lineText.trim());
  const isCaller = (frame: HostFrame): boolean =>
    holdsForFile("host-file", frame.file) && holds("host-function", frame.functionName);
  const hasAny = (keys: readonly Key[]): boolean => keys.some((key) => key in patterns);
  return (
    kinds.includes(finding.kind) &&
    holds("kernel", finding.kernel) &&
    holds("call", finding.call?.name) &&
    (!hasAny(PLACE_KEYS) || places.some(isThere)) &&
    (!hasAny(HOST_KEYS) || (finding.host ?? []).some(isCaller))
  );
}

function baseName(path: string): string {
  return path.replace(/.*[/\\]/, "");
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
