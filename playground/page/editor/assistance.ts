// Hover and completion, from the language server's analysis; and a problem's text at a tap.

import { acceptCompletion, autocompletion, type CompletionSource } from "@codemirror/autocomplete";
import { forEachDiagnostic } from "@codemirror/lint";
import { type Extension, StateEffect, StateField } from "@codemirror/state";
import { type EditorView, hoverTooltip, keymap, showTooltip, type Tooltip } from "@codemirror/view";
import type { Answers } from "../../protocol.ts";
import { html } from "../dom.ts";

export interface Assistant {
  hover(offset: number): Promise<Answers["hover"] | undefined>;
  complete(offset: number): Promise<Answers["complete"] | undefined>;
}

export function assistance(assistant: Assistant): Extension {
  const hover = hoverTooltip(async (_view, offset) => {
    const answer = await assistant.hover(offset);
    if (!answer) return null;
    const { from, to, code, notes } = answer;
    return { ...tooltip(from, html("code", {}, code), ...notes.map((note) => html("p", {}, note))), end: to };
  });
  const complete: CompletionSource = async (context) => {
    const word = context.matchBefore(/\w+/);
    if (!word && !context.explicit && !context.matchBefore(/\.|->/)) return null;
    const completions = (await assistant.complete(context.pos)) ?? [];
    const options = completions.map(({ label, detail, isStandard }) => ({ label, detail, boost: isStandard ? 0 : 1 }));
    return { from: word?.from ?? context.pos, options, validFor: /^\w*$/ };
  };
  return [
    hover,
    autocompletion({ override: [complete], icons: false }),
    keymap.of([{ key: "Tab", run: acceptCompletion }]),
    tappedProblem,
  ];
}

function tooltip(pos: number, ...content: HTMLElement[]): Tooltip {
  return { pos, create: () => ({ dom: html("div", { className: "explanation" }, ...content) }) };
}

const setTapped = StateEffect.define<Tooltip | null>();

/** A finger cannot hover, so a tap on a line or its mark shows the line's problems, until the next tap or edit. */
const tappedProblem = StateField.define<Tooltip | null>({
  create: () => null,
  update(current, { docChanged, effects }) {
    const effect = effects.find((each) => each.is(setTapped));
    return effect ? effect.value : docChanged ? null : current;
  },
  provide: (field) => showTooltip.from(field),
});

export function showProblemsOnTap(view: EditorView): void {
  view.scrollDOM.addEventListener("pointerup", ({ pointerType, clientY }) => {
    if (pointerType === "mouse") return;
    const line = view.lineBlockAtHeight(clientY - view.documentTop);
    const messages: HTMLElement[] = [];
    forEachDiagnostic(view.state, ({ message }, from) => {
      if (from >= line.from && from <= line.to) messages.push(html("p", {}, message));
    });
    view.dispatch({ effects: setTapped.of(messages.length > 0 ? tooltip(line.to, ...messages) : null) });
  });
}
