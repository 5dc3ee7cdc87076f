// The ways in which a random kernel is run. Each gives the arguments as its launches left them.
//
// Most of a run's time would go to the engine's and the C compiler's optimisers, and to the IR
// verifier. So most seeds do without those, and one in 128 is run just as a user's kernel is.

import { buildProgram } from "../../../src/compiler/program/build.ts";
import type { CompiledProgram } from "../../../src/compiler/program/program.ts";
import { environment } from "../../../src/os/node/environment.ts";
import { createCpuDevice } from "../../../src/platform/cpu-device.ts";
import type { Device } from "../../../src/runtime/device.ts";
import { FINDING_KINDS } from "../../../src/support/finding.ts";
import { renderDiagnostics } from "../../../src/support/render.ts";
import { createKernelChecker } from "../../../src/tools/check-kernel/kernel-checker.ts";
import { checkOptions, TestProgram } from "../../support/run-kernel.ts";
import { BASELINE, CHECKED, NATIVE, SCALAR, type Tier, UNOPTIMISED, VECTORISED } from "../../support/tiers.ts";
import { BUILD_OPTIONS } from "./generate.ts";
import type { Arguments, Launch } from "./launch.ts";

export interface Runner {
  readonly name: string;
  run(source: string, launch: Launch, args: Arguments): Promise<void>;
}

const UNTHREADED = { ...environment, hasThreads: false };

const MODES = {
  full: () => ({ threads: 2, verify: true }),
  quick: () => ({ environment: UNTHREADED }),
  /** Compiles again for the integer arguments at once, and not only after a long run. */
  specialised: () => ({ environment: UNTHREADED, thresholdNanoseconds: 0 }),
};

/** The first is the reference. */
export function runnersFor(seed: number, isFull = false): Runner[] {
  const turn = seed % 128;
  if (isFull || turn === 0)
    return [UNOPTIMISED, BASELINE, SCALAR, VECTORISED, NATIVE, CHECKED].map((tier) => runnerOn(tier, "full"));
  return [
    runnerOn(UNOPTIMISED, "quick"),
    runnerOn(VECTORISED, turn % 8 === 1 ? "specialised" : "quick"),
    runnerOn(NATIVE, turn % 32 === 2 ? "specialised" : "quick"),
    runnerOn(CHECKED, "quick"),
    ...(turn % 4 === 0 ? [runnerOn(BASELINE, "quick")] : []),
  ];
}

const runners = new Map<string, Runner>();

export function runnerOn(tier: Tier, mode: keyof typeof MODES): Runner {
  const name = `${tier.name} (${mode})`;
  if (runners.has(name)) return runners.get(name);
  const findings = [];
  const options = MODES[mode]();
  const plain = createCpuDevice({ backend: "wasm", hasTool: tier.isChecked, ...tier.device, ...options });
  const kinds = new Set(Object.keys(FINDING_KINDS));
  const device = tier.isChecked ? createKernelChecker(checkOptions(findings, { kinds })).wrap(plain) : plain;

  async function run(source: string, launch: Launch, args: Arguments): Promise<void> {
    const program = new TestProgram(build(source, tier, device), device);
    findings.length = 0;
    try {
      for (const n of launch.counts) await program.run({ ...launch, args: { ...args, n } });
    } finally {
      program.release();
    }
    for (const { kind, description, stack } of findings) {
      throw new Error(`the checker found ${kind}\nline ${stack[0]?.line}: ${description}`);
    }
  }

  runners.set(name, { name, run });
  return runners.get(name);
}

/** No device edits the front end's result, so tiers with the same options share it. */
const built = new Map<string, CompiledProgram>();
const MAX_BUILT = 100;

function build(text: string, tier: Tier, device: Device): CompiledProgram {
  const options = `${BUILD_OPTIONS} ${tier.buildOptions ?? ""}`;
  if (!built.has(options + text)) {
    const result = buildProgram({ name: "fuzz.cl", text, options }, device.info.target);
    if (result.status !== "built") throw new Error(renderDiagnostics(result.diagnostics));
    if (built.size === MAX_BUILT) built.delete(built.keys().next().value);
    built.set(options + text, result.program);
  }
  return built.get(options + text);
}
