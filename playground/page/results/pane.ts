// The pane that shows a run: its status line, and a card for each finding and output.

import { messageOf } from "../../../src/support/message-of.ts";
import type { Outcome } from "../../protocol.ts";
import type { Sketch, View } from "../../sketch.ts";
import { byId, html, note } from "../dom.ts";
import { findingCard } from "./findings.ts";
import { outputCard } from "./outputs.ts";
import { printedCard } from "./printed.ts";

export interface ResultListener {
  goToLine(line: number): void;
  viewChosen(view: View): void;
}

interface Status {
  readonly state: "idle" | "busy" | "good" | "bad" | "stale";
  readonly text: string;
}

const STALE: Status = { state: "stale", text: "This result is old: the kernel or its form has changed. Press Run." };

export class ResultPane {
  private readonly listener: ResultListener;
  private readonly line = byId("status", HTMLElement);
  private readonly report = byId("report", HTMLElement);
  /** What the cards are the result of, and what was said of it. */
  private shown: { readonly sketch: Sketch; readonly status: Status } | undefined;

  constructor(listener: ResultListener) {
    this.listener = listener;
  }

  clear(): void {
    this.show({ state: "idle", text: "Press Run, or Ctrl+Enter." }, []);
  }

  showRunning(): void {
    this.shown = undefined;
    this.say({ state: "busy", text: "Running…" });
  }

  showStopped(mayHavePrinted: boolean): void {
    const unprinted = note("What a kernel prints is shown when it ends, so nothing that this run printed is shown.");
    this.show({ state: "idle", text: "Stopped." }, mayHavePrinted ? [unprinted] : []);
  }

  showFailure(text: string, error: unknown, sketch?: Sketch): void {
    this.show({ state: "bad", text }, [html("pre", { className: "card" }, messageOf(error))], sketch);
  }

  showOutcome(outcome: Outcome, sketch: Sketch): void {
    const { failure, findings, localSize, printed, warnings, outputs } = outcome;
    const { goToLine, viewChosen } = this.listener;
    const cards = [
      ...(failure ? [html("pre", { className: "card" }, failure)] : []),
      ...findings.map((finding) => findingCard(finding, localSize.length, goToLine)),
      ...warnings.map((warning) => html("p", { className: "card warning" }, `Warning: ${warning}.`)),
      ...(printed ? [printedCard(printed)] : []),
      ...outputs.map((output) => outputCard(output, sketch.view, viewChosen)),
    ];
    this.show(summarise(outcome, sketch.check), cards, sketch);
  }

  /** Marks the result as old for as long as `current` would run differently. */
  compareWith(current: Sketch): void {
    if (!this.shown) return;
    const { sketch, status } = this.shown;
    this.say(JSON.stringify({ ...sketch, view: current.view }) === JSON.stringify(current) ? status : STALE);
  }

  /** On a narrow screen the pane is below the form, out of sight. */
  reveal(): void {
    const { top, bottom } = this.line.getBoundingClientRect();
    if (top < 0 || bottom > innerHeight / 2) this.line.scrollIntoView();
  }

  private show(status: Status, cards: readonly HTMLElement[], sketch?: Sketch): void {
    this.shown = sketch && { sketch, status };
    this.say(status);
    this.report.replaceChildren(...cards);
  }

  private say({ state, text }: Status): void {
    this.line.className = state;
    // Setting the same text would have a screen reader say it again.
    if (this.line.textContent !== text) this.line.textContent = text;
    byId("stop", HTMLButtonElement).disabled = state !== "busy";
  }
}

function summarise({ failure, milliseconds, findings, localSize }: Outcome, wasChecked: boolean): Status {
  if (failure) return { state: "bad", text: "The kernel could not be run." };
  const ran = `Ran in ${milliseconds.toFixed(milliseconds < 10 ? 2 : 0)} ms, in groups of ${localSize.join(" x ")}`;
  if (!wasChecked) return { state: "idle", text: `${ran}, unchecked.` };
  if (findings.length === 0) return { state: "good", text: `No defects found. ${ran}.` };
  return { state: "bad", text: `${findings.length} ${findings.length === 1 ? "finding" : "findings"}. ${ran}.` };
}
