// The checks that are compiled into kernels, as a tool. docs/internals/check-internals.md says how they work.

import type { TransferCommand } from "../../runtime/commands/command.ts";
import type { Device } from "../../runtime/device.ts";
import type { Box } from "../../runtime/memory/memory.ts";
import { Context } from "../../runtime/objects/context.ts";
import type { Observer, Tool } from "../../runtime/observer.ts";
import type { ByteRange, KernelCheckOptions } from "../check/kernel-checks.ts";
import { hostFinding } from "../check-host/host-finding.ts";
import { type Interceptor, interceptLaunches } from "../instrument/instrumented-program.ts";
import { CheckedKernel } from "./checked-kernel.ts";
import { DeviceChecker } from "./device-checker.ts";
import { followCommand, unwrittenRanges, watchAllocation } from "./launch/host-commands.ts";
import { describeAllocation } from "./report/places.ts";

export interface KernelChecker extends Tool {
  /** The bytes of a box that nothing has written, as offsets in its storage. It needs the kind `uninitialized`. */
  unwrittenRanges(box: Box): Iterable<ByteRange>;
}

/** The result serves one CPU device, with its sub-devices. */
export function createKernelChecker(options: KernelCheckOptions): KernelChecker {
  let current: DeviceChecker | undefined;
  const observer: Observer = {
    starting(_task, command) {
      if (!current) return;
      if (command.kind === "launch") current.upcoming = command;
      else followCommand(current.memory, command);
      if (command.kind === "read" || command.kind === "write") checkTransfer(current, command);
    },
    svmAllocated(buffer) {
      if (!current) return;
      watchAllocation(current.memory, buffer);
      current.memory.svm.add(buffer);
    },
    svmFreed(buffer) {
      current?.memory.fineGrained.end(buffer.storage);
      current?.memory.mappedSvm.delete(buffer);
      current?.memory.svm.free(buffer, options.kinds.has("use-after-free"));
    },
    released(resource) {
      if (resource instanceof Context) current?.memory.svm.emptyQuarantine(resource);
    },
  };
  const wrap = (device: Device): Device => {
    const checker = new DeviceChecker(device, options);
    current = checker;
    const intercept: Interceptor = (program, source, plain) => {
      const kernel = new CheckedKernel(checker, program, source, plain);
      return (launch, done, interest) => kernel.launch(launch, done, interest);
    };
    const describe = (shown: Device): Device => ({
      ...shown,
      info: checker.memory.describe(shown.info),
      abort(reason) {
        checker.stops++;
        return shown.abort(reason);
      },
      close() {
        checker.stops++;
        shown.close();
      },
      partition: (computeUnits) => describe(shown.partition(computeUnits)),
    });
    return describe(interceptLaunches(device, intercept, { memory: checker.memory }));
  };
  return {
    wrap,
    observers: [observer],
    unwrittenRanges: (box) => (current ? unwrittenRanges(current.memory, box) : []),
  };
}

/** The runtime treats a pointer into freed SVM as one into the host's own memory. */
function checkTransfer({ memory, options }: DeviceChecker, command: TransferCommand): void {
  const freed = memory.svm.findFreed(command.host.address);
  if (!freed) return;
  const verb = command.kind === "read" ? "writes to" : "reads from";
  const description = `a transfer ${verb} byte ${command.host.address - freed.address} of ${describeAllocation(freed)}, which has been freed`;
  options.report(
    hostFinding({ kind: "use-after-free", message: "Transfer uses freed memory", description }),
    command,
    freed,
  );
}
