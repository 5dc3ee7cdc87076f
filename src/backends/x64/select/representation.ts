// How values are held in registers.
//
// - A scalar `i1` is 0 or 1. An `i32` has zero in the upper half of its register, unless it comes from `trunc`.
// - An `i8` or `i16` is in the low bits of 32, in vectors too. A load fills the rest with zeros.
// - A vector of `i1` is in a mask register under AVX-512. Under AVX2 it fills a whole vector register, so that its
//   lanes are as wide as those of the values that it selects between.

import { integerValue, type Value } from "../../../ir/core/module.ts";
import type { Constant } from "../../../ir/core/ops.ts";
import type { Type } from "../../../ir/core/types.ts";
import { GENERAL, VECTOR, type VirtualRegisterInfo } from "../../machine/function.ts";
import { constantBytes } from "../../machine/select/constants.ts";
import type { X64Features } from "../features.ts";
import { MASK } from "../instruction.ts";

const GENERAL_REGISTER: VirtualRegisterInfo = { registerClass: GENERAL, sizeBytes: 8, constant: undefined };
const MASK_REGISTER: VirtualRegisterInfo = { registerClass: MASK, sizeBytes: 2, constant: undefined };
const VECTOR_REGISTERS = [4, 8, 16, 32, 64].map((sizeBytes) => ({
  registerClass: VECTOR,
  sizeBytes,
  constant: undefined,
}));

export function registerFor(type: Type, { avx512 }: X64Features): VirtualRegisterInfo {
  if (type.lanes === 1 && !type.isFloat) return GENERAL_REGISTER;
  if (type.bits === 1 && avx512) return MASK_REGISTER;
  return VECTOR_REGISTERS[Math.log2(bytesOf(type)) - 2];
}

/** The operand size of an instruction on the type. */
export function bytesOf({ bits, lanes }: Type): number {
  return bits === 1 && lanes > 1 ? 32 : lanes * Math.max(4, bits / 8);
}

/** The operand whose register already holds `value`, if its operation needs no instruction. */
export function sameBitsAs(value: Value, { avx512 }: X64Features): Value | undefined {
  const { type } = value;
  const [source] = value.args;
  switch (value.op) {
    case "trunc":
      return type.lanes === 1 || source.type.bits === 32 ? source : undefined;
    case "bitcast":
      return type.lanes > 1 ? source : undefined;
    case "zext":
      if (type.lanes === 1) return source.op === "trunc" || source.op === "const" ? undefined : source;
      return source.type.bits < 32 && (source.op === "load" || source.op === "maskedLoad") ? source : undefined;
    case "sext":
      if (type.lanes === 1) return isNonNegative(source) ? source : undefined;
      return source.type.bits === 1 && !avx512 ? source : undefined;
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

/** The forms of an `i32` index into a table. */
function isNonNegative({ op, type, args }: Value): boolean {
  const literal = op === "and" || op === "lshr" ? (integerValue(args[1]) ?? 0n) : 0n;
  return type.bits === 32 && (op === "and" ? literal > 0n : (literal & 31n) > 0n);
}

export function constantRegister(type: Type, lanes: readonly Constant[], features: X64Features): VirtualRegisterInfo {
  const { registerClass, sizeBytes } = registerFor(type, features);
  if (registerClass === MASK) {
    let bits = 0;
    for (let lane = 0; lane < type.lanes; lane++) bits |= Number(lanes[lane % lanes.length]) << lane;
    return { registerClass, sizeBytes, constant: Uint8Array.of(bits, bits >> 8) };
  }
  // Bitwise instructions on a scalar float read 16 bytes.
  return {
    registerClass,
    sizeBytes: registerClass === VECTOR ? Math.max(16, sizeBytes) : sizeBytes,
    constant: constantBytes(type, lanes, registerClass === GENERAL ? 8 : bytesOf(type) / type.lanes),
  };
}
