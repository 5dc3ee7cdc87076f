// Makes a CPU device run kernels as a GPU would, where programs that ask for a GPU can tell: in warps of 32.

import type { Device } from "../runtime/device.ts";
import { WARP_SIZE } from "../target/gpu.ts";

/** A tool adds kernels to the module that it is given, so this goes around the tool. */
export function withWarps(device: Device): Device {
  const { info } = device;
  return {
    ...device,
    info: { ...info, target: { ...info.target, subGroupSize: WARP_SIZE } },
    load(program) {
      const kernels = program.module.kernels.map((kernel) => ({ ...kernel, warpSize: WARP_SIZE }));
      return device.load({ ...program, module: { ...program.module, kernels } });
    },
    partition: (computeUnits) => withWarps(device.partition(computeUnits)),
  };
}
