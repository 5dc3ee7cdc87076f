// The profiler as a tool. Each launch runs as a counting copy of its kernel, on one thread, so that
// counters need no atomics and the work-items of a warp follow each other.

import { displayName, volume } from "../../ir/core/kernel.ts";
import type { Kernel } from "../../ir/core/module.ts";
import { type Allocation, type Device, DeviceError, type DeviceKernel } from "../../runtime/device.ts";
import type { Tool } from "../../runtime/observer.ts";
import { messageOf } from "../../support/message-of.ts";
import { LaunchFilter, type LaunchSelection } from "../check/launch-filter.ts";
import {
  GLOBAL_PARAM,
  type InstrumentedProgram,
  type Interceptor,
  interceptLaunches,
} from "../instrument/instrumented-program.ts";
import { bufferArgument, orNoRoom, toolMemoryOf, viewOf } from "../instrument/memory.ts";
import { addCounters } from "./instrument.ts";
import type { KernelProfile } from "./profile.ts";
import { type InstructionCount, ProfileReader } from "./read-counters.ts";
import { COUNTERS, TABLE } from "./runtime.ts";

/** Called as each launch ends. */
export type ProfileListener = (profile: KernelProfile, instructions: readonly InstructionCount[]) => void;

interface Counting {
  readonly kernel: DeviceKernel;
  readonly counterBytes: number;
  readonly reader: ProfileReader;
}

/** Launches outside the selection run without counters. */
export function createProfiler(listener: ProfileListener, selection: LaunchSelection = {}): Tool {
  const filter = new LaunchFilter(selection);
  const wrap = (device: Device): Device => {
    const allocate = (sizeBytes: number): Allocation =>
      orNoRoom(toolMemoryOf(device).allocateZeros(sizeBytes), "the profiler's counters");
    let table: Allocation | undefined;
    const intercept: Interceptor = (program, source, plain) => {
      let counting: Counting | undefined;
      return (launch, done) => {
        if (!filter.isCurrentSelected) return plain.launch(launch, done);
        counting ??= instrument(program, source);
        table ??= allocate(TABLE.bytes);
        const { kernel, counterBytes, reader } = counting;
        const counters = allocate(counterBytes);
        const args = [...launch.args, bufferArgument(counters), bufferArgument(table)];
        kernel.launch({ ...launch, args }, (result) => {
          listener(reader.profile(viewOf(counters), volume(launch.globalSize)), reader.instructions(viewOf(counters)));
          counters.free();
          done(result);
        });
      };
    };
    const { load } = interceptLaunches(device.partition(1), intercept);
    return interceptLaunches(device, intercept, { load });
  };
  return { wrap, observers: [filter] };
}

function instrument(program: InstrumentedProgram, source: Kernel): Counting {
  const name = displayName(source.signature);
  try {
    const { fn, counters, charges } = addCounters(source, program.targetOf(source));
    const kernel = program.add(source, fn, [GLOBAL_PARAM, GLOBAL_PARAM]);
    return { kernel, counterBytes: counters * COUNTERS.bytes, reader: new ProfileReader(name, charges) };
  } catch (error) {
    throw new DeviceError(`cannot profile '${name}': ${messageOf(error)}`);
  }
}
