// Makes a device claim, and enforce, the limits of a smaller one.

import type { Triple } from "../ir/core/kernel.ts";
import type { Allocation, Device, DeviceInfo, DeviceKernel, DeviceMemory } from "../runtime/device.ts";
import type { Settings } from "./options.ts";

export interface Limits extends Settings {
  /** Like `globalMemory`, but only claimed, as Oclgrind's is. */
  readonly claimedMemory?: number;
}

export function limitDevice(device: Device, settings: Limits): Device {
  const { maxWorkGroupSize, localMemory, globalMemory, constantMemory, computeUnits, claimedMemory } = settings;
  const given = [maxWorkGroupSize, localMemory, globalMemory, constantMemory, computeUnits, claimedMemory];
  if (given.every((limit) => limit === undefined)) return device;
  const real = device.info;
  const info: DeviceInfo = {
    ...real,
    computeUnits: computeUnits ?? real.computeUnits,
    globalMemoryBytes: Math.min(globalMemory ?? Number.POSITIVE_INFINITY, real.globalMemoryBytes),
    maxAllocationBytes: Math.min(globalMemory ?? Number.POSITIVE_INFINITY, real.maxAllocationBytes),
    claimedMemoryBytes: claimedMemory,
    localMemoryBytes: localMemory ?? real.localMemoryBytes,
    constantMemoryBytes: constantMemory,
    target: { ...real.target, maxWorkGroupSize: maxWorkGroupSize ?? real.target.maxWorkGroupSize },
  };
  return withInfo(device, info, globalMemory === undefined ? device.memory : withCapacity(device.memory, globalMemory));
}

function withInfo(device: Device, info: DeviceInfo, memory: DeviceMemory): Device {
  return {
    info,
    memory,
    load(program) {
      const loaded = device.load(program);
      return (
        loaded && {
          kernel: (name) => withSmallGroups(loaded.kernel(name), info.target.maxWorkGroupSize),
          release: () => loaded.release(),
        }
      );
    },
    partition: (computeUnits) => withInfo(device.partition(computeUnits), { ...info, computeUnits }, memory),
    describeBackends: device.describeBackends,
    poll: () => device.poll(),
    ring: device.ring,
    abort: (reason) => device.abort(reason),
    close: () => device.close(),
  };
}

function withSmallGroups(kernel: DeviceKernel, maxItems: number): DeviceKernel {
  const { localMemoryBytes, privateMemoryBytes } = kernel;
  return {
    localMemoryBytes,
    privateMemoryBytes,
    preferredGroupMultiple: Math.min(kernel.preferredGroupMultiple, maxItems),
    launch: (launch, done, interest) => kernel.launch(launch, done, interest),
    chooseLocalSize(globalSize): Triple {
      let room = maxItems;
      const [x, y, z] = kernel.chooseLocalSize(globalSize).map((preferred) => {
        let size = Math.min(preferred, room);
        while (preferred % size !== 0) size--;
        room = Math.floor(room / size);
        return size;
      });
      return [x, y, z];
    },
  };
}

/** The allocations themselves are passed on, since a tool beneath knows them by identity. */
function withCapacity(memory: DeviceMemory, capacityBytes: number): DeviceMemory {
  let usedBytes = 0;
  return {
    wrapHostMemory: memory.wrapHostMemory?.bind(memory),
    refusesSystemUsm: memory.refusesSystemUsm,
    allocate(sizeBytes): Allocation | undefined {
      const allocation = usedBytes + sizeBytes <= capacityBytes ? memory.allocate(sizeBytes) : undefined;
      if (!allocation) return undefined;
      usedBytes += sizeBytes;
      const free = allocation.free.bind(allocation);
      allocation.free = () => {
        usedBytes -= sizeBytes;
        free();
      };
      return allocation;
    },
  };
}
