// The ways in which a random kernel is run. Each gives the arguments as its launches left them.
//
// A run's time goes to compiling. So every seed runs only in the ways that users meet most, the rarer ones take
// turns, and only one seed in 128 pays for threads and the IR verifier.

import { buildProgram } from "../../../src/compiler/program/build.ts";
import type { CompiledProgram } from "../../../src/compiler/program/program.ts";
import { environment } from "../../../src/os/node/environment.ts";
import { findAddon } from "../../../src/os/node/find-addon.ts";
import { createCpuDevice } from "../../../src/platform/cpu-device.ts";
import type { Device } from "../../../src/runtime/device.ts";
import { FINDING_KINDS } from "../../../src/support/finding.ts";
import { renderDiagnostics } from "../../../src/support/render.ts";
import { INSTRUCTION_SETS } from "../../../src/target/cpu.ts";
import { createKernelChecker } from "../../../src/tools/check-kernel/kernel-checker.ts";
import { openLocalPool as openEmulatedPool } from "../../support/arm64/emulated-pool.ts";
import { fakeThreads } from "../../support/fake-threads.ts";
import { checkOptions, deviceFor, TestProgram } from "../../support/run-kernel.ts";
import { COARSENED_GPU } from "../../support/tiers.ts";
import { BUILD_OPTIONS } from "./generator/generate.ts";
import type { Arguments, Launch } from "./generator/launch.ts";

export interface Runner {
  readonly name: string;
  run(source: string, launch: Launch, args: Arguments): Promise<void>;
}

/** A runner's name is some of these words. Each adds options of the device, or of this file's. */
const WAYS = {
  wasm: { backend: "wasm" },
  avx2: { backend: "native", cpuFeatures: "avx2" },
  avx512: { backend: "native" },
  neon: { backend: "native" },
  /** AArch64 code under qemu-user. */
  emulated: { backend: "native", isEmulated: true },
  /** With the library's own functions, so that it gives the same bits as the CPU. */
  gpu: { isGpu: true, disabledPasses: ["use-hardware-math"], buildOptions: "-cl-fp32-correctly-rounded-divide-sqrt" },
  coarsened: COARSENED_GPU.device,
  unoptimised: { strategy: "scalar", buildOptions: "-cl-opt-disable" },
  baseline: { strategy: "baseline" },
  scalar: { strategy: "scalar" },
  checked: { strategy: "auto", isChecked: true },
  /** With only the default kinds, so that launches are proved or run speculatively. */
  speculating: { strategy: "vectorised", kinds: checkOptions([]).kinds },
  /** As if a buffer had more than 2 GiB, so that addresses are worked out in 64 bits. */
  large: { launch: { reachesSharedMemory: true } },
  /** Compiled again for the integer arguments at once, and not only after a long run. */
  specialised: { thresholdNanoseconds: 0 },
  /** Compiled for any local size before the launch, from IR that has been sent to a compiler thread. */
  prefetched: { prefetches: true },
  full: { threads: 2, verify: true, environment },
};
const QUICK = {
  strategy: "vectorised",
  threads: 1,
  environment: { ...environment, hasThreads: false },
  thresholdNanoseconds: Infinity,
};
/** Random kernels make NaNs, and convert floats that are out of range, on purpose. */
const KINDS = new Set(Object.keys(FINDING_KINDS).filter((kind) => !["nan", "float-conversion"].includes(kind)));
const VARIATIONS = ["", "", "", "", "large", "specialised", "prefetched"];

const addon = findAddon();
if (typeof addon === "string" && process.platform === "linux") throw new Error(`no machine code can run: ${addon}`);
const own = typeof addon === "string" ? undefined : INSTRUCTION_SETS[addon.instructionSet()];
const NATIVE = own === "avx512" ? ["avx2", own] : own ? [own] : [];
const EMULATED_VARIATIONS = ["", "large", "", "baseline", "", "scalar", ""];

/** The first is the reference. */
export function runnersFor(seed: number, isFull = false): Runner[] {
  const native = NATIVE[(seed >> 3) % NATIVE.length] ?? "wasm";
  const names = [
    "wasm unoptimised",
    seed % 16 === 1 ? "wasm specialised" : "wasm",
    ...NATIVE.map((name, index) => `${name} ${VARIATIONS[(seed + 4 * index) % VARIATIONS.length]}`),
    `${seed % 16 === 3 ? "wasm" : native} checked${seed % 4 > 0 ? " speculating" : ""}`,
    ...[[`${native} baseline`], [`${native} scalar`], [], [], [`${native} unoptimised`], [`${native} scalar`], [], []][
      seed % 8
    ],
  ];
  return names.map((name) => runnerNamed(`${name.trim()}${isFull || seed % 128 === 0 ? " full" : ""}`));
}

/** Only the reference, Wasm and one kind of machine code, which take half the time. */
export function quickRunnersFor(seed: number): Runner[] {
  const native = NATIVE[seed % NATIVE.length] ?? "wasm";
  return ["wasm unoptimised", "wasm", seed % 7 === 0 ? `${native} large` : native].map(runnerNamed);
}

/** This processor's machine code, as the reference, and AArch64's. */
export function arm64RunnersFor(seed: number): Runner[] {
  const variation = seed % 67 === 0 ? "checked" : EMULATED_VARIATIONS[seed % EMULATED_VARIATIONS.length];
  return [`${own} baseline`, `emulated ${variation}`.trim()].map(runnerNamed);
}

/** The reference, and the GPU in two ways. */
export function gpuRunners(): Runner[] {
  return ["wasm unoptimised", "gpu", "gpu coarsened"].map(runnerNamed);
}

const runners = new Map<string, Runner>();

function runnerNamed(name: string): Runner {
  if (runners.has(name)) return runners.get(name);
  const ways = name.split(" ").map((word) => WAYS[word]);
  const {
    buildOptions = "",
    isChecked,
    kinds = KINDS,
    isEmulated,
    isGpu,
    launch: overrides,
    ...options
  } = Object.assign({}, QUICK, ...ways);
  const findings = [];
  let compiled = () => {};
  const createDevice = (): Device =>
    createCpuDevice({
      ...options,
      pool: isEmulated ? openEmulatedPool() : undefined,
      compilerThreads: options.prefetches ? fakeThreads() : undefined,
      trace: () => compiled(),
      reportBug: (message) => findings.push({ kind: "a bug of the compiler's", description: message, stack: [] }),
    });
  const wrap = (plain: Device): Device =>
    isChecked ? createKernelChecker(checkOptions(findings, { kinds })).wrap(plain) : plain;
  // A device prefetches only before its first launch, so each such run needs a new one.
  const shared = options.prefetches
    ? undefined
    : isGpu
      ? deviceFor({ tier: { name, isGpu, device: options } })
      : wrap(createDevice());

  async function run(source: string, launch: Launch, args: Arguments): Promise<void> {
    const device = shared ?? createDevice();
    const program = new TestProgram(build(source, buildOptions, device), device);
    findings.length = 0;
    if (options.prefetches) await new Promise((resolve) => (compiled = resolve));
    try {
      for (const n of launch.counts) await program.run({ ...launch, args: { ...args, n }, overrides });
    } finally {
      program.release();
      if (!shared) device.close();
    }
    for (const { kind, description, stack } of findings) {
      throw new Error(`it found ${kind}\nline ${stack[0]?.line}: ${description}`);
    }
  }

  runners.set(name, { name, run });
  return runners.get(name);
}

/** No device edits the front end's result, so runners with the same options share it. */
const built = new Map<string, CompiledProgram>();
const MAX_BUILT = 100;

function build(text: string, buildOptions: string, device: Device): CompiledProgram {
  const options = `${BUILD_OPTIONS} ${buildOptions}`;
  if (!built.has(options + text)) {
    const result = buildProgram({ name: "fuzz.cl", text, options }, device.info.target);
    if (result.status !== "built") throw new Error(renderDiagnostics(result.diagnostics));
    if (built.size === MAX_BUILT) built.delete(built.keys().next().value);
    built.set(options + text, result.program);
  }
  return built.get(options + text);
}
