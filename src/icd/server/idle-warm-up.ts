// Runs the compiler on small kernels while the host is busy with other things, as most programs are before their first
// build. Much of a first compilation is V8 filling its inline caches and the front end building its tables, and the
// program's own kernel is then spared that.

import { typicalLaunch } from "../../compiler/pipelines/typical-launch.ts";
import { buildProgram } from "../../compiler/program/build.ts";
import { generateCode } from "../../devices/jit/generate-code.ts";
import { cpuLanguageTarget } from "../../devices/shared/cpu-info.ts";
import type { InstructionSet } from "../../target/cpu.ts";
import { LOOPING_KERNEL, TILED_KERNEL } from "./warm-up.ts";

/** The host counts as busy when it has made no call for this long. */
const IDLE_MILLISECONDS = 10;
const MAX_CHECKS = 50;

/** A call that arrives has to wait for the current step. Those that more programs need come first. */
export function* warmUpSteps(instructionSet: InstructionSet | undefined): Generator<void> {
  if (!instructionSet) return;
  for (const text of [LOOPING_KERNEL, TILED_KERNEL]) {
    const built = buildProgram({ name: "warm-up.cl", text, options: "" }, cpuLanguageTarget(true));
    if (built.status !== "built") return;
    const { program } = built;
    const [kernel] = program.module.kernels;
    for (const strategy of ["baseline", "auto"] as const) {
      yield;
      generateCode(
        { program, kernel, offsetOf: () => 0 },
        { target: { kind: "native", instructionSet }, facts: typicalLaunch(kernel.signature), strategy },
      );
    }
    yield;
  }
}

/** `progress` changes with each call. Gives the function that ends the warm-up. */
export function warmUpWhileIdle(steps: Iterator<void>, progress: () => number): () => void {
  let [seen, checks] = [progress(), 0];
  const timer = setInterval(() => {
    const isIdle = seen === progress();
    seen = progress();
    if ((isIdle && steps.next().done) || ++checks === MAX_CHECKS) clearInterval(timer);
  }, IDLE_MILLISECONDS);
  return () => clearInterval(timer);
}
