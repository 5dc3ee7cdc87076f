// The source editor: CodeMirror, with the compiler's messages and the checker's findings.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension, type Line, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, drawSelection, EditorView, keymap, lineNumbers } from "@codemirror/view";
import type { Finding } from "../../../src/library/types.ts";
import type { Problem } from "../../protocol.ts";
import { type Assistant, assistance, showProblemsOnTap } from "./assistance.ts";
import { openCl } from "./language.ts";

export interface EditorListener extends Assistant {
  edited(source: string): void;
}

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
  private readonly extensions: Extension;

  constructor(parent: HTMLElement, listener: EditorListener) {
    this.extensions = [
      lintGutter(),
      lineNumbers(),
      history(),
      drawSelection(),
      bracketMatching(),
      openCl,
      assistance(listener),
      marks,
      EditorView.lineWrapping,
      // The page uses that key to run.
      keymap.of([...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...historyKeymap]),
      EditorView.contentAttributes.of({ "aria-label": "Kernel source" }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && listener.edited(state.doc.toString())),
    ];
    this.view = new EditorView({ parent });
    showProblemsOnTap(this.view);
  }

  /** Starts on another source, with nothing to undo. Gives it back with the editor's line ends. */
  reset(source: string): string {
    this.view.setState(EditorState.create({ doc: source, extensions: this.extensions }));
    return this.view.state.doc.toString();
  }

  showProblems(problems: readonly Problem[]): void {
    this.view.dispatch(setDiagnostics(this.view.state, problems));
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
