// Keeps V8's optimiser from taking the cores while kernels are being compiled.
//
// A compiler is a large body of code that is all lukewarm. V8 11 optimises so eagerly that it spends twice as long
// on the passes as they take to run, for little gain; later versions have a cheaper tier in between. A larger
// budget leaves the lukewarm functions in baseline code. Only speed depends on this.

import { nodeModule } from "../os/node/lazy-modules.ts";

/** The bytecode that a function runs before it is optimised. */
const INTERRUPT_BUDGET = { standard: 67_584, patient: 400_000 };

let isPatient = false;
let startingThreads = 0;

export function optimiseLater(): void {
  if (isPatient || !process.versions.v8.startsWith("11.")) return;
  isPatient = true;
  apply();
}

/** V8 refuses its cached code while any flag differs from its default, so a thread starts under the standard budget. */
export function countStartingThreads(change: 1 | -1): void {
  startingThreads += change;
  apply();
}

function apply(): void {
  const budget = startingThreads > 0 ? INTERRUPT_BUDGET.standard : INTERRUPT_BUDGET.patient;
  if (isPatient) nodeModule("v8").setFlagsFromString(`--interrupt-budget=${budget}`);
}
