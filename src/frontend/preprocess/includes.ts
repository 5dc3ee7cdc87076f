// Finds the file that an `#include` names.

import type { SourceFile } from "../../support/source.ts";
import { joinTokens, type PpToken } from "./lexer.ts";

export interface HeaderName {
  readonly path: string;
  /** Written in quotes, not in angle brackets. */
  readonly quoted: boolean;
}

/** Reads `"path"` or `<path>` from the start of `tokens`. Backslashes in it escape nothing. */
export function parseHeaderName(tokens: readonly PpToken[]): HeaderName | undefined {
  if (tokens[0]?.kind === "string") return { path: tokens[0].text.slice(1, -1), quoted: true };
  const close = tokens.findIndex((token) => token.text === ">");
  return tokens[0]?.text === "<" && close > 0 ? { path: joinTokens(tokens.slice(1, close)), quoted: false } : undefined;
}

/** Looks beside the including file (for a quoted name), then in the `-I` folders, then in the working directory. */
export function findHeader(
  { path, quoted }: HeaderName,
  includer: SourceFile,
  directories: readonly string[],
  read: (path: string) => SourceFile | undefined,
): SourceFile | undefined {
  if (/^([A-Za-z]:)?[/\\]/.test(path)) return read(path);
  const prefixes = directories.map((directory) => (/[/\\]$/.test(directory) ? directory : `${directory}/`));
  if (quoted) prefixes.unshift(folderOf(includer.name));
  for (const prefix of new Set([...prefixes, ""])) {
    const file = read(prefix + path);
    if (file) return file;
  }
  return undefined;
}

/** The folder includes its final separator, and is empty for a bare name. */
function folderOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}
