// Which devices answer a request for a `cl_device_type`.

import * as CL from "../../runtime/constants.ts";
import type { Platform, PlatformDevice } from "../../runtime/objects/platform.ts";
import { hasOnlyBits } from "../checks.ts";
import { ClError } from "../convention.ts";
import { hex } from "../handles.ts";

export const TYPE_BITS = {
  cpu: CL.DEVICE_TYPE_CPU,
  gpu: CL.DEVICE_TYPE_GPU,
  any: CL.DEVICE_TYPE_CPU | CL.DEVICE_TYPE_GPU | CL.DEVICE_TYPE_ACCELERATOR,
} as const;

const KNOWN_TYPES =
  CL.DEVICE_TYPE_DEFAULT | CL.DEVICE_TYPE_CPU | CL.DEVICE_TYPE_GPU | CL.DEVICE_TYPE_ACCELERATOR | CL.DEVICE_TYPE_CUSTOM;

/** At least one. */
export function devicesOfType(platform: Platform, type: number): readonly PlatformDevice[] {
  // OpenCV passes CL_DEVICE_TYPE_ALL through an `int`, which sets the upper bits too.
  if (type >>> 0 === CL.DEVICE_TYPE_ALL) return platform.devices;
  if (type === 0 || !hasOnlyBits(type, KNOWN_TYPES)) {
    throw new ClError(CL.INVALID_DEVICE_TYPE, `device_type (${hex(type)}) is not a device type`);
  }
  const found = platform.devices.filter((device, index) => {
    const defaultBit = index === 0 ? CL.DEVICE_TYPE_DEFAULT : 0;
    return type & (TYPE_BITS[device.reportedType.answers] | TYPE_BITS[device.info.type] | defaultBit);
  });
  if (found.length === 0) throw new ClError(CL.DEVICE_NOT_FOUND, `no device has device_type ${hex(type)}`);
  return found;
}
