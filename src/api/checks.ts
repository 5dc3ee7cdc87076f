// Checks that many entry points share. A `parameter` is a name from the specification.

import type { Triple } from "../ir/core/kernel.ts";
import * as CL from "../runtime/constants.ts";
import type { Context } from "../runtime/objects/context.ts";
import type { PlatformDevice } from "../runtime/objects/platform.ts";
import type { Resource } from "../runtime/objects/resource.ts";
import { ClError, type Counted, type Handle, type ListRequest, type Properties, type Sizes } from "./convention.ts";
import { devices, hex } from "./handles.ts";

export function invalidValue(reason: string): ClError {
  return new ClError(CL.INVALID_VALUE, reason);
}

export function required<T>(value: T | null, parameter: string): T {
  if (value === null) throw invalidValue(`${parameter} is NULL`);
  return value;
}

export function requiredTriple(sizes: Sizes, parameter: string): Triple {
  const [x, y, z] = required(sizes, parameter);
  return [x, y, z];
}

export function counted<T>(list: Counted<T>, parameter: string, code: number = CL.INVALID_VALUE): readonly T[] {
  if (list === null) throw new ClError(code, `${parameter} must be NULL when its count is 0, and only then`);
  return list;
}

export function nonEmpty<T>(list: Counted<T>, parameter: string): readonly T[] {
  if (list === null || list.length === 0) throw invalidValue(`${parameter} is NULL, or its count is 0`);
  return list;
}

/** Bitwise operators see 32 bits only, and a bitfield has 64. */
export function hasOnlyBits(flags: number, known: number): boolean {
  return flags <= known && (flags & ~known) === 0;
}

export function checkBits(flags: number, known: number, parameter: string): void {
  if (!hasOnlyBits(flags, known)) throw invalidValue(`${parameter} (${hex(flags)}) has bits that it cannot have`);
}

export function isPowerOfTwo(value: number): boolean {
  return value > 0 && value < 2 ** 31 && (value & (value - 1)) === 0;
}

export function checkListRequest(request: ListRequest, parameter: string): void {
  if (request.hasArray && request.capacity === 0) throw invalidValue(`num_entries is 0, but ${parameter} is not NULL`);
  if (!request.hasArray && !request.hasCount) throw invalidValue(`${parameter} and its count are both NULL`);
}

export function checkUserData(callback: unknown, hasUserData: boolean): void {
  if (callback === null && hasUserData) throw invalidValue("pfn_notify is NULL, but user_data is not");
}

export function checkSameContext(object: { readonly context: Resource }, context: Context, parameter: string): void {
  if (object.context !== context) throw new ClError(CL.INVALID_CONTEXT, `${parameter} belongs to another context`);
}

/** Resolves a device that must be one of `allowed`, or a sub-device of one. */
export function resolveDeviceAmong(handle: Handle, allowed: readonly PlatformDevice[], owner: string): PlatformDevice {
  const device = devices.resolve(handle);
  if (allowed.some((candidate) => device.isWithin(candidate))) return device;
  throw new ClError(CL.INVALID_DEVICE, `device (${hex(handle)}) is not one of the ${owner}'s devices`);
}

/** Reads pairs of names and values. An unknown or repeated name is the error `code`. */
export function readProperties(properties: Properties, known: readonly number[], code: number): Map<number, number> {
  const values = new Map<number, number>();
  for (let index = 0; properties && index + 1 < properties.length && properties[index] !== 0n; index += 2) {
    const name = Number(properties[index]);
    if (!known.includes(name)) throw new ClError(code, `property ${hex(properties[index])} is not supported`);
    if (values.has(name)) throw new ClError(code, `property ${hex(name)} is given twice`);
    values.set(name, Number(BigInt.asUintN(64, properties[index + 1])));
  }
  return values;
}
