// The answers to queries, as the bytes of their C types on a 64-bit little-endian host.

import type { Capability } from "../builtins/features.ts";
import type { Resource } from "../runtime/objects/resource.ts";
import { encodeSource } from "../support/source-encoding.ts";
import { invalidValue } from "./checks.ts";
import type { ClError } from "./convention.ts";
import { hex } from "./handles.ts";

/** `cl_uint`, `cl_int` and the enums. */
export function uint(...values: number[]): Uint8Array {
  return new Uint8Array(Uint32Array.from(values).buffer);
}

export function bool(value: boolean): Uint8Array {
  return uint(Number(value));
}

/** `cl_ulong`, `size_t`, bitfields, properties and pointers. */
export function ulong(...values: (number | bigint)[]): Uint8Array {
  return new Uint8Array(BigUint64Array.from(values, (value) => BigInt(value)).buffer);
}

/** NULL for undefined. */
export function handle(...objects: (Resource | undefined)[]): Uint8Array {
  return ulong(...objects.map((object) => object?.handle ?? 0));
}

/** At least 1, even if only other objects hold it. */
export function referenceCount(object: Resource): Uint8Array {
  return uint(Math.max(object.hostReferences, 1));
}

export function text(value: string): Uint8Array {
  return encodeSource(`${value}\0`);
}

export function version([major, minor, patch]: Capability["version"]): Uint8Array {
  return uint((major << 22) | (minor << 12) | patch);
}

export function names(capabilities: readonly Capability[]): Uint8Array {
  return text(capabilities.map(({ name }) => name).join(" "));
}

const NAME_VERSION_BYTES = 68;

/** An array of `cl_name_version`. */
export function nameVersions(capabilities: readonly Capability[]): Uint8Array {
  const bytes = new Uint8Array(capabilities.length * NAME_VERSION_BYTES);
  for (const [index, capability] of capabilities.entries()) {
    bytes.set(version(capability.version), index * NAME_VERSION_BYTES);
    bytes.set(text(capability.name), index * NAME_VERSION_BYTES + 4);
  }
  return bytes;
}

export function unknownQuery(name: number): ClError {
  const error = invalidValue(`param_name (${hex(name)}) is not a query that this call supports`);
  error.isUnknownQuery = true;
  return error;
}
