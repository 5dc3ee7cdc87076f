// Finding and partitioning devices, and their timers.

import { nowNanoseconds } from "../../os/clock.ts";
import * as CL from "../../runtime/constants.ts";
import type { PlatformDevice } from "../../runtime/objects/platform.ts";
import { checkListRequest, invalidValue, required } from "../checks.ts";
import { ClError, type Handle, type ListRequest, type Properties } from "../convention.ts";
import { devices, hex, publish, resolvePlatform } from "../handles.ts";
import { isDivisible } from "./device-info.ts";
import { devicesOfType } from "./device-type.ts";

export function clGetDeviceIDs(platformHandle: Handle, type: number, request: ListRequest): Handle[] {
  const platform = resolvePlatform(platformHandle);
  checkListRequest(request, "devices");
  return devicesOfType(platform, type).map((device) => device.handle);
}

export function clCreateSubDevices(handle: Handle, properties: Properties, request: ListRequest): Handle[] {
  const device = devices.resolve(handle, "in_device");
  const scheme = [...required(properties, "properties")];
  const shares = shareComputeUnits(
    device,
    scheme.map((value) => Number(BigInt.asIntN(64, value))),
  );
  if (!request.hasArray) return shares.map(() => 0);
  if (request.capacity < shares.length) {
    throw invalidValue(`num_devices is ${request.capacity}, but the partition has ${shares.length} sub-devices`);
  }
  return shares.map((computeUnits) => publish(device.subDevice(computeUnits, scheme)));
}

/** The compute units of each sub-device. */
function shareComputeUnits(device: PlatformDevice, [scheme = 0, ...values]: readonly number[]): number[] {
  const { computeUnits } = device.info;
  if (scheme !== CL.DEVICE_PARTITION_EQUALLY && scheme !== CL.DEVICE_PARTITION_BY_COUNTS) {
    throw invalidValue(`partition scheme ${hex(scheme)} is not supported`);
  }
  if (!isDivisible(device.info))
    throw invalidValue("in_device is a GPU or has one compute unit, so it supports no partition scheme");
  if (scheme === CL.DEVICE_PARTITION_EQUALLY) {
    const [each = 0, end = 0] = values;
    if (each <= 0 || end !== 0) throw invalidValue("CL_DEVICE_PARTITION_EQUALLY takes one positive count");
    if (each >= computeUnits) {
      const code = each === computeUnits ? CL.DEVICE_PARTITION_FAILED : CL.INVALID_DEVICE_PARTITION_COUNT;
      throw new ClError(code, `${each} compute units are not a part of in_device's ${computeUnits}`);
    }
    return Array.from({ length: Math.floor(computeUnits / each) }, () => each);
  }
  const counts = values.slice(0, values.indexOf(CL.DEVICE_PARTITION_BY_COUNTS_LIST_END));
  const total = counts.reduce((sum, count) => sum + count, 0);
  if (counts.length === 0 || total > computeUnits || counts.some((count) => count < 0)) {
    const reason = `the counts (${counts.join(", ")}) are not shares of ${computeUnits} compute units`;
    throw new ClError(CL.INVALID_DEVICE_PARTITION_COUNT, reason);
  }
  return counts;
}

// Root devices have no reference count.

export function clRetainDevice(handle: Handle): void {
  if (devices.resolve(handle).partition) devices.retain(handle);
}

export function clReleaseDevice(handle: Handle): void {
  if (devices.resolve(handle).partition) devices.release(handle);
}

/** Devices report their times on the host's clock, so one value serves for both. */
export function clGetDeviceAndHostTimer(device: Handle, wantsDeviceTime: boolean, wantsHostTime: boolean): bigint {
  const time = clGetHostTimer(device, wantsHostTime);
  if (!wantsDeviceTime) throw invalidValue("device_timestamp is NULL");
  return time;
}

export function clGetHostTimer(device: Handle, wantsHostTime: boolean): bigint {
  devices.resolve(device);
  if (!wantsHostTime) throw invalidValue("host_timestamp is NULL");
  return BigInt(Math.round(nowNanoseconds()));
}
