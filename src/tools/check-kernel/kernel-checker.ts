// The checks that are compiled into kernels, as a tool. docs/check-internals.md says how they work.

import type { Device } from "../../runtime/device.ts";
import type { Observer, Tool } from "../../runtime/observer.ts";
import type { KernelCheckOptions } from "../check/kernel-checks.ts";
import { CheckedProgram } from "./checked-program.ts";
import { DeviceChecker } from "./device-checker.ts";
import { followCommand } from "./launch/host-commands.ts";

/** It serves one CPU device, with its sub-devices. */
export function createKernelChecker(options: KernelCheckOptions): Tool {
  let checker: DeviceChecker | undefined;
  const observer: Observer = {
    starting(task, command) {
      if (!checker) return;
      if (command.kind === "launch") checker.upcoming = { command, sharedMemory: [...task.context.sharedMemory.all] };
      else followCommand(checker.memory, command);
    },
  };
  const wrap = (device: Device): Device => {
    checker = new DeviceChecker(device, options);
    return checkingDevice(device, checker);
  };
  return { wrap, observers: [observer] };
}

function checkingDevice(device: Device, checker: DeviceChecker): Device {
  return {
    ...device,
    memory: checker.memory,
    load: (program) => CheckedProgram.load(checker, device, program),
    partition: (computeUnits) => checkingDevice(device.partition(computeUnits), checker),
  };
}
