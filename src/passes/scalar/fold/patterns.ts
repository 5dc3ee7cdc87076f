// Pattern matchers that several sets of rules share.

import { type Inst, integerValue, isAllOnes, type Value } from "../../../ir/core/module.ts";
import type { Type } from "../../../ir/core/types.ts";

export function isZero(value: Value): boolean {
  return value.op === "const" && value.attr === 0n;
}

/** The `x` of `~x`. */
export function negatedOperand(value: Value): Value | undefined {
  return value.op === "xor" && isAllOnes(value.args[1]) ? value.args[0] : undefined;
}

/** The `c` of `x op c`. */
export function constantOperand(value: Value, op: Value["op"]): bigint | undefined {
  return value.op === op ? integerValue(value.args[1]) : undefined;
}

export function isExtension(value: Value): boolean {
  return value.op === "zext" || value.op === "sext";
}

/** An extension from 32 to 64 bits, as of an index in an address. */
export function isIndexExtension(value: Value): value is Inst<"sext"> | Inst<"zext"> {
  return isExtension(value) && value.args[0].type.bits === 32;
}

/** The `i1` that an integer is an extension of. */
export function extendedBoolean(value: Value): Value | undefined {
  return isExtension(value) && value.args[0].type.bits === 1 ? value.args[0] : undefined;
}

/** `i8` and `i16`, which machine form allows only in loads, stores, extensions and truncations. */
export function isSmallInteger(type: Type): boolean {
  return type.bits === 8 || type.bits === 16;
}
