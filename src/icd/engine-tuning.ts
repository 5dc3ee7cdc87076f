// Keeps V8's optimiser from taking the cores while kernels are being compiled.
//
// A compiler is a large body of code that is all lukewarm. V8 11 optimises so eagerly that it spends twice as long
// on the passes as they take to run, for little gain; later versions have a cheaper tier in between. Higher thresholds
// leave the lukewarm functions in baseline code. They go down again when compiling has stopped, since the code that
// serves a program's main loop does repay optimising. Only speed depends on this.

import { nodeModule } from "../os/node/lazy-modules.ts";

/** V8 reads these at each tick of a function's profiler, so a change holds at once. A new budget for a tick would not. */
const THRESHOLDS = [
  { flag: "ticks-before-optimization", standard: 3, compiling: 18, serving: 1 },
  { flag: "bytecode-size-allowance-per-tick", standard: 150, compiling: 25, serving: 150 },
  { flag: "max-bytecode-size-for-early-opt", standard: 81, compiling: 0, serving: 81 },
];
const HAS_TICKS = process.versions.v8.startsWith("11.");
const QUIET_MILLISECONDS = 150;
/** One build and one compilation lose less to the optimiser than it costs to load the module that sets flags. */
const IGNORED_JOBS = 2;

let isEager = false;
let jobs = 0;
let threadTasks = 0;
let startingThreads = 0;
let quietTimer: NodeJS.Timeout | undefined;
let level: "standard" | "compiling" | "serving" = "standard";

/** Call it just before this thread builds or compiles. */
export function expectCompiling(): void {
  if (++jobs <= IGNORED_JOBS) return;
  clearTimeout(quietTimer);
  quietTimer = setTimeout(() => {
    quietTimer = undefined;
    apply();
  }, QUIET_MILLISECONDS).unref();
  apply();
}

/** The flags hold for compiler threads too. */
export function countThreadTasks(change: 1 | -1): void {
  threadTasks += change;
  expectCompiling();
}

/** V8 refuses its cached code while any flag differs from its default, so a thread starts under the standard ones. */
export function countStartingThreads(change: 1 | -1): void {
  startingThreads += change;
  apply();
}

/** A GPU's kernels are often shorter than their launch takes in V8's interpreter, and the cores are free to compile. */
export function optimiseSooner(): void {
  const flags = [
    "--no-lazy-feedback-allocation",
    "--always-sparkplug",
    ...(HAS_TICKS ? ["--interrupt-budget=4000"] : []),
  ];
  nodeModule("v8").setFlagsFromString(flags.join(" "));
  isEager = true;
  apply();
}

function apply(): void {
  const isCompiling = quietTimer !== undefined || threadTasks > 0;
  const isStandard = isEager || startingThreads > 0 || jobs <= IGNORED_JOBS;
  const wanted = isStandard ? "standard" : isCompiling ? "compiling" : "serving";
  if (wanted === level || !HAS_TICKS) return;
  level = wanted;
  nodeModule("v8").setFlagsFromString(THRESHOLDS.map((each) => `--${each.flag}=${each[wanted]}`).join(" "));
}
