// The playground's page. It holds the sketch, and has two workers: one compiles as the user types,
// and one runs. Stop ends the second, and so whatever kernel is running.

import { messageOf } from "../../src/support/message-of.ts";
import { EXAMPLES, type Example } from "../gallery/examples.ts";
import type { KernelOutline, Outcome } from "../protocol.ts";
import { fromFragment, type Sketch, toFragment } from "../sketch.ts";
import { byId, html } from "./dom.ts";
import { Editor } from "./editor.ts";
import { findingCard } from "./findings.ts";
import { launchForm } from "./launch-form.ts";
import { outputCard } from "./outputs.ts";
import { WorkerClient } from "./worker-client.ts";

const TYPING_PAUSE_MILLISECONDS = 250;

const gallery = byId("gallery", HTMLSelectElement);
const checkBox = byId("check", HTMLInputElement);
const stopButton = byId("stop", HTMLButtonElement);
const form = byId("launch", HTMLElement);
const report = byId("report", HTMLElement);
const editor = new Editor(byId("editor", HTMLElement), (source) => change({ source }));
const analyser = new WorkerClient();
const runner = new WorkerClient();

let sketch: Sketch = EXAMPLES[0].sketch;
let kernels: readonly KernelOutline[] = [];
let pause: ReturnType<typeof setTimeout> | undefined;

function say(state: "idle" | "busy" | "good" | "bad", text: string): void {
  Object.assign(byId("status", HTMLElement), { className: state, textContent: text });
  stopButton.disabled = state !== "busy";
}

function fail(summary: string, error: unknown): void {
  say("bad", summary);
  report.replaceChildren(html("pre", { className: "card" }, messageOf(error)));
}

function change(changes: Partial<Sketch>): void {
  sketch = { ...sketch, ...changes };
  if ("kernel" in changes) showForm();
  if ("source" in changes || "buildOptions" in changes) {
    clearTimeout(pause);
    pause = setTimeout(analyse, TYPING_PAUSE_MILLISECONDS);
  }
}

function showForm(): void {
  form.replaceChildren(...launchForm(kernels, { get: () => sketch, change }));
}

async function analyse(): Promise<void> {
  const asked = sketch;
  const analysis = await analyser.ask("analyse", asked).catch((error) => fail("The compiler failed.", error));
  if (!analysis || asked.source !== sketch.source) return;
  editor.showDiagnostics(analysis.diagnostics);
  // A new form would take the focus from a field that the user is in.
  if (!analysis.kernels || JSON.stringify(analysis.kernels) === JSON.stringify(kernels)) return;
  kernels = analysis.kernels;
  showForm();
}

async function run(): Promise<void> {
  const asked = sketch;
  runner.stop();
  editor.showFindings([]);
  say("busy", "Running…");
  try {
    const outcome = await runner.ask("run", asked);
    if (outcome) showOutcome(outcome, asked);
  } catch (error) {
    fail("The kernel could not be run.", error);
  }
}

function showOutcome({ milliseconds, dimensions, findings, outputs, printed }: Outcome, asked: Sketch): void {
  const time = `Ran in ${milliseconds.toFixed(milliseconds < 10 ? 2 : 0)} ms`;
  if (!asked.check) say("idle", `${time}, unchecked.`);
  else if (findings.length === 0) say("good", `No defects found. ${time}.`);
  else say("bad", `${findings.length} ${findings.length === 1 ? "finding" : "findings"}. ${time}.`);
  if (asked.source === sketch.source) editor.showFindings(findings);
  report.replaceChildren(
    ...findings.map((finding) => findingCard(finding, dimensions, (line) => editor.goTo(line))),
    ...(printed ? [html("pre", { className: "card printed" }, printed)] : []),
    ...outputs.map((output) => outputCard(output, sketch.view, (view) => change({ view }))),
  );
}

function open(opened: Sketch): void {
  runner.stop();
  sketch = opened;
  checkBox.checked = opened.check;
  editor.setSource(opened.source);
  report.replaceChildren();
  showForm();
  say("idle", "Press Run, or Ctrl+Enter.");
}

function openExample({ title, sketch, neverEnds }: Example): void {
  gallery.value = title;
  history.replaceState(null, "", location.pathname);
  open(sketch);
  if (!neverEnds) void run();
}

/** Someone else's kernel runs only when the user asks. */
function openLink(): void {
  try {
    open(fromFragment(location.hash));
    gallery.value = "";
  } catch (error) {
    fail("The link could not be opened.", error);
  }
}

async function share(button: HTMLButtonElement): Promise<void> {
  history.replaceState(null, "", toFragment(sketch));
  try {
    await navigator.clipboard.writeText(location.href);
    button.textContent = "Link copied";
  } catch {
    button.textContent = "The link is in the address bar";
  }
  setTimeout(() => button.replaceChildren("Share"), 3000);
}

function exampleGroup(label: string, isFaulty: boolean): HTMLElement {
  const examples = EXAMPLES.filter((example) => example.isFaulty === isFaulty);
  return html("optgroup", { label }, ...examples.map(({ title }) => html("option", {}, title)));
}

gallery.append(
  html("option", { value: "", hidden: true }, "Examples"),
  exampleGroup("Working", false),
  exampleGroup("Find the defect", true),
);
gallery.onchange = () => openExample(EXAMPLES.find(({ title }) => title === gallery.value) ?? EXAMPLES[0]);
checkBox.onchange = () => change({ check: checkBox.checked });
byId("run", HTMLButtonElement).onclick = run;
stopButton.onclick = () => {
  runner.stop();
  report.replaceChildren();
  say("idle", "Stopped.");
};
const shareButton = byId("share", HTMLButtonElement);
shareButton.onclick = () => share(shareButton);
const threads = crossOriginIsolated ? navigator.hardwareConcurrency : 1;
byId("threads", HTMLElement).textContent =
  `Runs in this browser, on ${threads === 1 ? "one thread" : `${threads} threads`}`;
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  void run();
});
addEventListener("hashchange", () => location.hash && openLink());

if (location.hash) {
  open(sketch);
  openLink();
} else {
  openExample(EXAMPLES[0]);
}
