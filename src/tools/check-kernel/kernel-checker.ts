// The checks that are compiled into kernels, as a tool. docs/check-internals.md says how they work.

import type { Device } from "../../runtime/device.ts";
import type { Box } from "../../runtime/memory/box.ts";
import type { Observer, Tool } from "../../runtime/observer.ts";
import type { ByteRange, KernelCheckOptions } from "../check/kernel-checks.ts";
import { type Interceptor, interceptLaunches } from "../instrument/instrumented-program.ts";
import { CheckedKernel } from "./checked-kernel.ts";
import { DeviceChecker } from "./device-checker.ts";
import { followCommand, unwrittenRanges } from "./launch/host-commands.ts";

export interface KernelChecker extends Tool {
  /** The bytes of a box that nothing has written, as offsets in its storage. It needs the kind `uninitialized`. */
  unwrittenRanges(box: Box): Iterable<ByteRange>;
}

/** It serves one CPU device, with its sub-devices. */
export function createKernelChecker(options: KernelCheckOptions): KernelChecker {
  let current: DeviceChecker | undefined;
  const observer: Observer = {
    starting(task, command) {
      if (!current) return;
      if (command.kind === "launch") current.upcoming = { command, sharedMemory: [...task.context.sharedMemory.all] };
      else followCommand(current.memory, command);
    },
  };
  const wrap = (device: Device): Device => {
    const checker = new DeviceChecker(device, options);
    current = checker;
    const intercept: Interceptor = (program, source, plain) => {
      const kernel = new CheckedKernel(checker, program, source, plain);
      return (launch, done) => kernel.launch(launch, done);
    };
    return interceptLaunches(device, intercept, { memory: checker.memory });
  };
  return {
    wrap,
    observers: [observer],
    unwrittenRanges: (box) => (current ? unwrittenRanges(current.memory, box) : []),
  };
}
