// The playground's page. It holds the sketch, and has two workers: one analyses the source as the
// user types, and one runs it. Stop ends the second, and so whatever kernel is running.

import { BLANK } from "../gallery/examples.ts";
import type { KernelOutline } from "../protocol.ts";
import type { Sketch } from "../sketch.ts";
import { byId } from "./dom.ts";
import { Editor } from "./editor/editor.ts";
import { launchForm } from "./launch-form.ts";
import { SketchNavigator } from "./navigation.ts";
import { ResultPane } from "./results/pane.ts";
import { WorkerClient } from "./worker-client.ts";

const TYPING_PAUSE_MILLISECONDS = 250;

const checkBox = byId("check", HTMLInputElement);
const analyser = new WorkerClient();
const runner = new WorkerClient();
const editor = new Editor(byId("editor", HTMLElement), {
  edited: (source) => change({ source }),
  hover: (offset) => analyser.ask("hover", sketch, offset),
  complete: (offset) => analyser.ask("complete", sketch, offset),
});
const results = new ResultPane({ goToLine: (line) => editor.goTo(line), viewChosen: (view) => change({ view }) });
const sketches = new SketchNavigator({
  opened: open,
  linkFailed: (error) => results.showFailure("The link could not be opened.", error),
});

let sketch: Sketch = BLANK.sketch;
let kernels: readonly KernelOutline[] = [];
let pause: ReturnType<typeof setTimeout> | undefined;

function open(opened: Sketch, runsAtOnce: boolean): void {
  runner.stop();
  // The editor has its own line ends, and offsets must agree with it.
  sketch = { ...opened, source: editor.reset(opened.source) };
  kernels = [];
  checkBox.checked = sketch.check;
  showForm();
  results.clear();
  void analyse();
  if (runsAtOnce) void run();
}

function change(changes: Partial<Sketch>): void {
  sketch = { ...sketch, ...changes };
  // Looking at an example's result in another way is not yet work to keep.
  if (sketches.isOnDraft || !("view" in changes)) sketches.edited(sketch);
  results.compareWith(sketch);
  if ("kernel" in changes) showForm();
  if ("source" in changes || "buildOptions" in changes) {
    clearTimeout(pause);
    pause = setTimeout(analyse, TYPING_PAUSE_MILLISECONDS);
  }
}

function showForm(): void {
  byId("launch", HTMLElement).replaceChildren(...launchForm(kernels, { get: () => sketch, change }));
}

async function analyse(): Promise<void> {
  const asked = sketch;
  const analysis = await analyser
    .ask("analyse", asked)
    .catch((error) => results.showFailure("The compiler failed.", error));
  if (!analysis || asked.source !== sketch.source) return;
  editor.showProblems(analysis.problems);
  // A kernel's head is broken for a moment while it is edited, and a new form would take the focus from a field.
  const isBroken = analysis.kernels.length === 0 && analysis.problems.length > 0;
  if (isBroken || JSON.stringify(analysis.kernels) === JSON.stringify(kernels)) return;
  kernels = analysis.kernels;
  const focused = document.activeElement?.ariaLabel;
  showForm();
  [...byId("launch", HTMLElement).querySelectorAll("input")].find(({ ariaLabel }) => ariaLabel === focused)?.focus();
}

/** False if it was stopped. */
async function run(): Promise<boolean> {
  const asked = sketch;
  runner.stop();
  editor.showFindings([]);
  results.showRunning();
  try {
    const outcome = await runner.ask("run", asked);
    if (!outcome) return false;
    if (asked.source === sketch.source) editor.showFindings(outcome.findings);
    results.showOutcome(outcome, { ...asked, view: sketch.view });
  } catch (error) {
    results.showFailure("The kernel could not be run.", error, asked);
  }
  results.compareWith(sketch);
  return true;
}

async function runAndReveal(): Promise<void> {
  if (await run()) results.reveal();
}

async function share(button: HTMLButtonElement): Promise<void> {
  const link = sketches.share(sketch);
  try {
    await navigator.clipboard.writeText(link);
    button.textContent = "Link copied";
  } catch {
    button.textContent = "The link is in the address bar";
  }
  setTimeout(() => button.replaceChildren("Share"), 3000);
}

checkBox.onchange = () => change({ check: checkBox.checked });
byId("run", HTMLButtonElement).onclick = runAndReveal;
byId("stop", HTMLButtonElement).onclick = () => {
  runner.stop();
  results.showStopped(/\bprintf\b/.test(sketch.source));
};
const shareButton = byId("share", HTMLButtonElement);
shareButton.onclick = () => share(shareButton);
const threads = crossOriginIsolated ? navigator.hardwareConcurrency : 1;
byId("threads", HTMLElement).textContent =
  `Runs in this browser, on ${threads === 1 ? "one thread" : `${threads} threads`}`;
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  void runAndReveal();
});

sketches.openHistoryEntry();
