// The one place that assembles devices from options.

import { findCudaDevice } from "#cuda";
import { splitPassList } from "../compiler/pipelines/pass-names.ts";
import type { Pool } from "../devices/cpu/pool.ts";
import type { CompilerOptions } from "../devices/jit/compiler/compiler.ts";
import type { JitOptions } from "../devices/jit/jit.ts";
import type { Device } from "../runtime/device.ts";
import { Platform, PlatformDevice, type ReportedType } from "../runtime/objects/platform.ts";
import type { Observer, Tool } from "../runtime/observer.ts";
import type { Output } from "../runtime/output.ts";
import { withWarps } from "./as-gpu.ts";
import { createCpuDevice } from "./cpu-device.ts";
import { type Limits, limitDevice } from "./limits.ts";
import { checkOptions, OptionError } from "./options.ts";
import { withTimeout } from "./timeout.ts";

/** Output that is given no sink is dropped. A failed launch also shows in its event. */
export interface PlatformOptions extends Limits, Partial<Output> {
  /** The host program's. Without it, kernels run in this process. */
  readonly pool?: Pool;
  readonly compiler?: CompilerOptions;
  readonly countWaits?: JitOptions["countWaits"];
  /** Gets the lines of `traceJit`, and any bug of the compiler's that fails no launch. */
  readonly log?: (line: string) => void;
  /** Applies to the CPU device, which is then the only one, and answers requests for every type. */
  readonly tool?: Tool;
  /** Makes that device's CL_DEVICE_TYPE every type at once, as Oclgrind's is. */
  readonly claimsEveryType?: boolean;
  /** Watches the runtime, and changes nothing. */
  readonly observer?: Observer;
  /** Is called for each launch that `timeout` aborts. */
  readonly timedOut?: () => void;
}

/** Throws an `OptionError` if the options are wrong, or cannot be met on this machine. */
export function createPlatform(options: PlatformOptions = {}): Platform {
  checkOptions(options);
  const {
    backend,
    cpuFeatures,
    threads,
    pool,
    tool,
    timeout,
    timedOut,
    print = ignore,
    warn = ignore,
    note = ignore,
  } = options;
  const timed = (device: Device): Device => (timeout === undefined ? device : withTimeout(device, timeout, timedOut));
  const disabledPasses = splitPassList(options.disablePass);
  const cpuOptions = { backend, cpuFeatures, threads, pool, disabledPasses };
  const plain = createCpuDevice({ ...jitOptionsOf(options), ...cpuOptions });
  const device = timed(plain);
  const wrapped = tool?.wrap?.(device) ?? device;
  const cpu = new PlatformDevice(
    limitDevice(options.as === "gpu" ? withWarps(wrapped) : wrapped, options),
    cpuReportedType(options),
  );
  const wantsGpu = options.device !== "cpu" && !tool;
  const gpu = wantsGpu
    ? findCudaDevice({ hostMemory: plain.sharedMemory, cpu: plain, disabledPasses })
    : "it was not asked for";
  if (options.device === "gpu" && !tool && typeof gpu === "string") {
    device.close();
    throw new OptionError(
      `there is no GPU device: ${gpu}; to let the CPU stand in for one, use --as gpu (CLEAT_AS=gpu)`,
    );
  }
  const gpus = typeof gpu === "string" ? [] : [new PlatformDevice(timed(gpu))];
  return new Platform(
    options.device === "gpu" && !tool ? gpus : [cpu, ...gpus],
    { print, warn, note },
    [...(tool?.observers ?? []), ...(options.observer ? [options.observer] : [])],
    options.buildOptions,
  );
}

function jitOptionsOf({
  compiler,
  countWaits,
  traceJit,
  timeout,
  tool,
  log = console.error,
}: PlatformOptions): JitOptions {
  // A timeout's clock starts when the launch returns, and must count neither compiling nor provisional code.
  // A tool launches its own copy of each kernel, so the original is not worth compiling early.
  return {
    ...compiler,
    prefetches: !tool,
    countWaits: tool || timeout !== undefined ? undefined : countWaits,
    blocksLaunches: timeout !== undefined,
    trace: traceJit ? log : undefined,
    reportBug: log,
  };
}

function ignore(): void {}

/** Programs choose their kernels by a device's type, so a tool must not change it. */
function cpuReportedType({ as, tool, claimsEveryType }: PlatformOptions): ReportedType {
  const type = as ?? "cpu";
  return { claims: claimsEveryType ? "any" : type, answers: tool ? "any" : type };
}
