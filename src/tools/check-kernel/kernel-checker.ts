// The checks that are compiled into kernels, as a tool. docs/check-internals.md says how they work.

import type { Device } from "../../runtime/device.ts";
import type { Observer, Tool } from "../../runtime/observer.ts";
import type { KernelCheckOptions } from "../check/kernel-checks.ts";
import { CheckedProgram } from "./checked-program.ts";
import { followCommand } from "./launch/host-commands.ts";
import { Session } from "./session.ts";

/** It serves one CPU device, with its sub-devices. */
export function createKernelChecker(options: KernelCheckOptions): Tool {
  let session: Session | undefined;
  const observer: Observer = {
    starting(task, command) {
      if (!session) return;
      if (command.kind === "launch") session.upcoming = { command, sharedMemory: [...task.context.sharedMemory.all] };
      else followCommand(session.memory, command);
    },
  };
  const wrap = (device: Device): Device => {
    session = new Session(device, options);
    return checkingDevice(device, session);
  };
  return { wrap, observers: [observer] };
}

function checkingDevice(device: Device, session: Session): Device {
  return {
    ...device,
    memory: session.memory,
    load: (program) => CheckedProgram.load(session, device, program),
    partition: (computeUnits) => checkingDevice(device.partition(computeUnits), session),
  };
}
