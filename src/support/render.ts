// Turns diagnostics into a build log in Clang's manner, which editors and scripts already parse.
//
//   blur.cl:7:18: error: cannot implicitly convert 'int4' to 'float4'
//     7 |     float4 sum = pixels[i];
//       |                  ^~~~~~~~~
//     hint: write convert_float4(pixels[i]) to convert each component

import type { Diagnostic } from "./diagnostic.ts";
import type { Position, Span } from "./source.ts";

/** Hosts often pass a whole program as one line, so a long line is shown only around the caret. */
const MAX_EXCERPT_LENGTH = 160;
const LENGTH_BEFORE_CARET = 60;

/** Empty when there are none; otherwise it ends in a newline. */
export function renderDiagnostics(diagnostics: readonly Diagnostic[]): string {
  const lines = diagnostics.flatMap(({ severity, message, span, notes = [], hint, flag }) => [
    ...renderMessage(severity, flag ? `${message} [-W${flag}]` : message, span),
    ...(hint ? [`  hint: ${hint}`] : []),
    ...notes.flatMap((note) => renderMessage("note", note.message, note.span)),
  ]);
  return lines.map((line) => `${printable(line)}\n`).join("");
}

function renderMessage(label: string, message: string, span: Span | undefined): string[] {
  if (!span) return [`${label}: ${message}`];
  const position = span.file.position(span.start);
  const { fileName, line, column } = position;
  const isUnread = span.file.text === "" && span.start > 0;
  const excerpt = isUnread ? [] : renderExcerpt(position, span.end - span.start);
  return [`${fileName}:${line}:${column}: ${label}: ${message}`, ...excerpt];
}

/** A source line, and a line that marks `length` characters under it. */
export function renderExcerpt(
  { line, column, lineText }: Omit<Position, "fileName">,
  length: number,
): [string, string] {
  const caret = column - 1;
  const from = lineText.length > MAX_EXCERPT_LENGTH ? Math.max(0, caret - LENGTH_BEFORE_CARET) : 0;
  const to = Math.min(lineText.length, from + MAX_EXCERPT_LENGTH);
  const before = (from > 0 ? "..." : "") + lineText.slice(from, caret);
  const after = lineText.slice(caret, to) + (to < lineText.length ? "..." : "");
  // Tabs are kept under the line too, so the caret is in place at any tab width.
  const indent = before.replace(/[^\t]/gu, " ");
  const marker = "^".padEnd(Math.min(length, to - caret), "~");
  return [`  ${line} | ${before}${after}`, `  ${" ".repeat(String(line).length)} | ${indent}${marker}`];
}

/** A NUL would end the log early for a C host, and other control characters would reach a terminal. */
export function printable(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
  return text.replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, " ");
}
