// How values are held in registers.
//
// - A scalar `i1` is 0 or 1. Any other integer is in the low bits, and the rest may be anything. A load zeroes it.
// - An `i8` or `i16` has a lane of 32 bits in a vector. A vector of two 32-bit lanes is in the low half.
// - A vector of `i1` fills a register with lanes that are all ones or all zeros, so they are as wide as those of
//   the values that it selects between.

import type { Value } from "../../../ir/core/module.ts";
import type { Type } from "../../../ir/core/types.ts";
import { GENERAL, VECTOR, type VirtualRegisterInfo } from "../../machine/function.ts";
import { constantBytes } from "../../machine/select/constants.ts";
import type { Representation } from "../../machine/select/selection.ts";

export const VECTOR_BYTES = 16;

const GENERAL_REGISTER: VirtualRegisterInfo = { registerClass: GENERAL, sizeBytes: 8, constant: undefined };
const FLOAT_REGISTER: VirtualRegisterInfo = { registerClass: VECTOR, sizeBytes: 8, constant: undefined };
const VECTOR_REGISTER: VirtualRegisterInfo = { registerClass: VECTOR, sizeBytes: VECTOR_BYTES, constant: undefined };

export const isGeneral = ({ lanes, isFloat }: Type): boolean => lanes === 1 && !isFloat;

/** The operand size of an instruction on the type, which for a vector is the size of a lane. */
export function sizeOf({ bits, lanes }: Type): number {
  return bits === 1 && lanes > 1 ? VECTOR_BYTES / lanes : Math.max(4, bits / 8);
}

function registerFor(type: Type): VirtualRegisterInfo {
  return type.lanes > 1 ? VECTOR_REGISTER : type.isFloat ? FLOAT_REGISTER : GENERAL_REGISTER;
}

function sameBitsAs(value: Value): Value | undefined {
  const { type } = value;
  const [source] = value.args;
  const isVector = type.lanes > 1;
  switch (value.op) {
    case "trunc":
      return source;
    case "bitcast":
      return isVector ? source : undefined;
    case "zext":
      if (isVector) return source.op === "load" && source.type.bits < 32 ? source : undefined;
      return source.op === "load" || source.type.bits === 1 ? source : undefined;
    case "sext":
      return isVector && source.type.bits === 1 ? source : undefined;
    case "extract":
      return type.isFloat && value.attr === 0 ? source : undefined;
    case "shuffle":
      return type.bits > 1 && type.lanes <= source.type.lanes && value.attr.every((pick, lane) => pick === lane)
        ? source
        : undefined;
    default:
      return undefined;
  }
}

export const REPRESENTATION: Representation = {
  registerFor,
  sameBitsAs,
  constantRegister: (type, lanes) => ({
    ...registerFor(type),
    constant: constantBytes(type, lanes, isGeneral(type) ? 8 : sizeOf(type)),
  }),
};
