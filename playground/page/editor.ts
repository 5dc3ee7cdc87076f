// The source editor: CodeMirror, with OpenCL C's words, the compiler's messages and the checker's findings.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { clike } from "@codemirror/legacy-modes/mode/clike";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { type Line, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, drawSelection, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Diagnostic, Finding } from "../../src/library/types.ts";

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

const setMarks = StateEffect.define<DecorationSet>();

/** Findings describe the text that was run, so an edit takes them away. */
const marks = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (current, { docChanged, effects }) =>
    effects.find((effect) => effect.is(setMarks))?.value ?? (docChanged ? Decoration.none : current),
  provide: (field) => EditorView.decorations.from(field),
});

export class Editor {
  private readonly view: EditorView;

  constructor(parent: HTMLElement, edited: (source: string) => void) {
    const extensions = [
      lintGutter(),
      lineNumbers(),
      history(),
      drawSelection(),
      bracketMatching(),
      language,
      syntaxHighlighting(colours),
      marks,
      EditorView.lineWrapping,
      // The page uses that key to run.
      keymap.of([...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...historyKeymap]),
      EditorView.contentAttributes.of({ "aria-label": "Kernel source" }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && edited(state.doc.toString())),
    ];
    this.view = new EditorView({ parent, extensions });
  }

  setSource(source: string): void {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: source } });
  }

  showDiagnostics(diagnostics: readonly Diagnostic[]): void {
    const { state } = this.view;
    const placed = diagnostics.map(({ severity, message, location }) => {
      const line = this.line(location?.line ?? 1);
      const from = Math.min(line.from + (location?.column ?? 1) - 1, line.to);
      return { severity, message, from, to: state.wordAt(from)?.to ?? Math.min(from + 1, line.to) };
    });
    this.view.dispatch(setDiagnostics(state, placed));
  }

  showFindings(findings: readonly Finding[]): void {
    const notes = new Map<number, { class: string; "data-note": string }>();
    for (const { line, description } of findings.flatMap(({ related }) => related)) {
      if (line) notes.set(line, { class: "related-line", "data-note": description });
    }
    for (const { line, kind, description } of findings.toReversed()) {
      if (line) notes.set(line, { class: "finding-line", "data-note": `${kind}: ${description}` });
    }
    const ranges = Array.from(notes, ([line, attributes]) =>
      Decoration.line({ attributes }).range(this.line(line).from),
    );
    this.view.dispatch({ effects: setMarks.of(Decoration.set(ranges, true)) });
  }

  goTo(line: number): void {
    this.view.dispatch({ selection: { anchor: this.line(line).from }, scrollIntoView: true });
    this.view.focus();
  }

  /** `#line` can give a message any number. */
  private line(number: number): Line {
    const { doc } = this.view.state;
    return doc.line(Math.max(1, Math.min(number, doc.lines)));
  }
}
