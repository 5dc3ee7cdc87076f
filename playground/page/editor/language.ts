// Highlighting and indentation for OpenCL C.

import { HighlightStyle, indentOnInput, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { clike } from "@codemirror/legacy-modes/mode/clike";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

const KEYWORDS = `break case const constant continue default do else enum for global goto if inline kernel local private
  read_only read_write restrict return sizeof static struct switch typedef union volatile while write_only
  __constant __global __kernel __local __private __attribute__`;
const TYPES = /^(void|bool|unsigned|signed|\w+_t|(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?)$/;

const language = StreamLanguage.define(
  clike({
    name: "opencl",
    keywords: Object.fromEntries(KEYWORDS.split(/\s+/).map((word) => [word, true])),
    hooks: {
      "#": (stream: { eatWhile(pattern: RegExp): void }) => {
        stream.eatWhile(/\w/);
        return "meta";
      },
      token: (stream: { current(): string }, _state: unknown, style: string) =>
        style === "variable" && TYPES.test(stream.current()) ? "type" : style,
    },
  }),
);

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.meta], color: "#8b2fb0" },
  { tag: tags.typeName, color: "#0b6e82" },
  { tag: [tags.number, tags.string], color: "#a5520a" },
  { tag: tags.comment, color: "#64707f" },
]);

export const openCl: Extension = [language, syntaxHighlighting(colours), indentOnInput()];
