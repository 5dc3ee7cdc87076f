// Runs the compiler on a small kernel while the host is busy with other things, as most programs are between making
// a context and their first build. Much of a first compilation is V8 filling its inline caches and the front end
// building its tables, and the program's own kernel is then spared that.

import { typicalLaunch } from "../../compiler/pipelines/typical-launch.ts";
import { buildProgram } from "../../compiler/program/build.ts";
import { generateCode } from "../../devices/jit/generate-code.ts";
import type { InstructionSet } from "../../target/cpu.ts";
import type { Target } from "../../target/target.ts";
import { LOOPING_KERNEL } from "./warm-up.ts";

/** The host counts as busy when it has made no call for this long. */
const IDLE_MILLISECONDS = 10;
const MAX_CHECKS = 50;

/** `progress` changes with each call. Gives the function that ends the warm-up. */
export function warmUpWhileIdle(
  target: () => Target,
  instructionSet: InstructionSet,
  progress: () => number,
): () => void {
  const steps = compile(target, instructionSet);
  let [seen, checks] = [progress(), 0];
  const timer = setInterval(() => {
    const isIdle = seen === progress();
    seen = progress();
    if ((isIdle && steps.next().done) || ++checks === MAX_CHECKS) clearInterval(timer);
  }, IDLE_MILLISECONDS);
  return () => clearInterval(timer);
}

/** A call that arrives has to wait for the current step. */
function* compile(target: () => Target, instructionSet: InstructionSet): Generator<void> {
  const built = buildProgram({ name: "warm-up.cl", text: LOOPING_KERNEL, options: "" }, target());
  if (built.status !== "built") return;
  yield;
  const { program } = built;
  const [kernel] = program.module.kernels;
  generateCode(
    { program, kernel, offsetOf: () => 0 },
    { target: { kind: "native", instructionSet }, facts: typicalLaunch(kernel.signature), strategy: "baseline" },
  );
}
