// Splits the library's OpenCL C files into top-level declarations, so that only those that a program uses are parsed.
//
// No parsing happens here; the files follow a layout convention instead. A declaration starts with a letter or an
// underscore in the first column, and runs to the next line that does. Its name is on that first line, except that a
// typedef of a struct has it after the closing brace. Between declarations there are only blank lines and `//`
// comments.

import { assert, defined } from "../support/assert.ts";

const FIRST_LINE = /^[A-Za-z_].*/gm;
const DECLARED_NAME = /(?<!\w)(?!__attribute__)(\w+)\s*[([=;]/;
const NAME_AFTER_BRACE = /\}\s*(\w+);/;

export function indexDeclarations(sources: readonly string[]): Map<string, string> {
  const declarations = new Map<string, string>();
  for (const source of sources) {
    const starts = [...source.matchAll(FIRST_LINE)];
    for (const [position, start] of starts.entries()) {
      const text = source.slice(start.index, starts[position + 1]?.index);
      const [firstLine] = start;
      const isRecord = firstLine.startsWith("typedef") && firstLine.includes("{");
      const match = isRecord ? NAME_AFTER_BRACE.exec(text) : DECLARED_NAME.exec(firstLine);
      const name = defined(match, `the name in "${firstLine}"`)[1];
      assert(!declarations.has(name), `the library declares ${name} twice`);
      declarations.set(name, text);
    }
  }
  return declarations;
}
