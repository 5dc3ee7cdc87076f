// The profiler as a tool. Each launch runs as a counting copy of its kernel, on one thread, so that
// counters need no atomics and the work-items of a warp follow each other.

import type { CompiledProgram } from "../../compiler/program/program.ts";
import type { Kernel } from "../../ir/core/module.ts";
import type { Allocation, Device, DeviceKernel, DeviceProgram, Launch } from "../../runtime/device.ts";
import { DeviceError } from "../../runtime/device.ts";
import type { Tool } from "../../runtime/observer.ts";
import { defined } from "../../support/assert.ts";
import { messageOf } from "../../support/message-of.ts";
import { bufferArgument, bytesOf, compileRoutines, type Routines, STATE_PARAM } from "../instrument/helpers.ts";
import { addCounters, COUNTER, type CountingKernel } from "./instrument.ts";
import type { KernelProfile } from "./profile.ts";
import { type InstructionCount, ProfileReader } from "./read-counters.ts";
import warpsSource from "./warps.cl?raw";

/** Hears of each launch as it ends. */
export type ProfileListener = (profile: KernelProfile, instructions: readonly InstructionCount[]) => void;

const WARP_SIZE = 32;
const TABLE_SIZE = 1 << 16;
/** The `Table` of warps.cl. */
const TABLE_BYTES = 16 + TABLE_SIZE * (32 + 4 * WARP_SIZE);

export function createProfiler(listener: ProfileListener): Tool {
  const wrap = (device: Device): Device => {
    const profiler = new Profiler(device.partition(1), listener);
    const profiling = (shown: Device): Device => ({
      ...shown,
      load: (program) => profiler.load(program),
      partition: (computeUnits) => profiling(shown.partition(computeUnits)),
    });
    return profiling(device);
  };
  return { wrap, observers: [] };
}

class Profiler {
  private readonly device: Device;
  private readonly listener: ProfileListener;
  private routines: Routines | undefined;
  private table: Allocation | undefined;

  constructor(device: Device, listener: ProfileListener) {
    this.device = device;
    this.listener = listener;
  }

  load(program: CompiledProgram): DeviceProgram | undefined {
    const kernels = [...program.module.kernels];
    const inner = this.device.load({ ...program, module: { ...program.module, kernels }, optimise: true });
    if (!inner) return undefined;
    const add = ({ signature }: Kernel, { fn }: CountingKernel): DeviceKernel => {
      const name = `${signature.name}.counted`;
      const params = [...signature.params, STATE_PARAM, STATE_PARAM];
      kernels.push({ fn, signature: { ...signature, name, params }, isSequential: true });
      return inner.kernel(name);
    };
    const launchers = new Map<string, DeviceKernel["launch"]>();
    const kernel = (name: string): DeviceKernel => {
      const source = defined(kernels.find(({ signature }) => signature.name === name));
      const launch = launchers.get(name) ?? this.launcher(source, (code) => add(source, code));
      launchers.set(name, launch);
      return { ...inner.kernel(name), launch };
    };
    return { ...inner, kernel };
  }

  private launcher(source: Kernel, add: (code: CountingKernel) => DeviceKernel): DeviceKernel["launch"] {
    let counting: { code: CountingKernel; kernel: DeviceKernel; reader: ProfileReader } | undefined;
    return (launch, done) => {
      if (!counting) {
        const code = this.instrument(source);
        counting = { code, kernel: add(code), reader: new ProfileReader(source.signature.name, code.charges) };
      }
      const { code, kernel, reader } = counting;
      this.table ??= this.allocateZeros(TABLE_BYTES);
      const counters = this.allocateZeros(code.counters * COUNTER.words * 8);
      const args = [...launch.args, bufferArgument(counters), bufferArgument(this.table)];
      kernel.launch({ ...launch, args }, (result) => {
        const words = new BigUint64Array(bytesOf(counters).slice().buffer);
        counters.free();
        this.listener(reader.profile(words, itemsOf(launch)), reader.instructions(words));
        done(result);
      });
    };
  }

  private instrument({ fn }: Kernel): CountingKernel {
    this.routines ??= compileRoutines(warpsSource, { WARP_SIZE, TABLE_SIZE }, this.device.info.target);
    try {
      return addCounters(fn, this.routines, this.device.info.target);
    } catch (error) {
      throw new DeviceError(`cannot profile '${fn.name}': ${messageOf(error)}`);
    }
  }

  private allocateZeros(sizeBytes: number): Allocation {
    const allocation = this.device.memory.allocate(sizeBytes);
    if (!allocation) throw new DeviceError("the device has no memory left for the profiler's counters");
    bytesOf(allocation).fill(0);
    return allocation;
  }
}

function itemsOf({ globalSize: [x, y, z] }: Launch): number {
  return x * y * z;
}
