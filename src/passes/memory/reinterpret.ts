// Reinterprets, slices and joins the little-endian bits of scalars, for passes that split memory
// accesses.

import type { Builder } from "../../ir/core/builder.ts";
import type { Value } from "../../ir/core/module.ts";
import type { Access } from "../../ir/core/ops.ts";
import { I64, integerType, PTR, type Type } from "../../ir/core/types.ts";

/** The same bits as another type of the same size, which may be a pointer. */
export function reinterpret(build: Builder, value: Value, type: Type): Value {
  if (value.type === type) return value;
  if (type === PTR) return build.convert("inttoptr", build.convert("bitcast", value, I64), PTR);
  return build.convert("bitcast", value.type === PTR ? build.convert("ptrtoint", value, I64) : value, type);
}

/** The part of a value that starts `offsetBytes` into it. */
export function sliceBits(build: Builder, value: Value, offsetBytes: number, type: Type): Value {
  if (type.bits === value.type.bits) return reinterpret(build, value, type);
  const whole = reinterpret(build, value, integerType(value.type.bits));
  const shifted = offsetBytes === 0 ? whole : build.op("lshr", whole, offsetBytes * 8);
  return reinterpret(build, build.convert("trunc", shifted, integerType(type.bits)), type);
}

/** The value that consists of these parts, lowest first. */
export function joinBits(build: Builder, parts: readonly Value[], type: Type): Value {
  if (parts.length === 1) return reinterpret(build, parts[0], type);
  let offsetBits = 0;
  const placed = parts.map((part) => {
    const wide = build.convert("zext", reinterpret(build, part, integerType(part.type.bits)), integerType(type.bits));
    const shifted = offsetBits === 0 ? wide : build.op("shl", wide, offsetBits);
    offsetBits += part.type.bits;
    return shifted;
  });
  const whole = placed.reduce((all, part) => build.op("or", all, part));
  return reinterpret(build, whole, type);
}

/** The attributes for an access `offsetBytes` further on, whose known alignment may be lower. */
export function accessAt(access: Access, offsetBytes: number): Access {
  const alignBytes = offsetBytes & -offsetBytes;
  return offsetBytes === 0 || alignBytes >= access.alignBytes ? access : { ...access, alignBytes };
}
