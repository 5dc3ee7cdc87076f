// The WebAssembly instructions that we emit, by their names in the text format.

import { defined } from "../../support/assert.ts";

export type WasmType = "i32" | "i64" | "f32" | "f64" | "v128";

export const TYPE_CODES: Record<WasmType, number> = { i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c, v128: 0x7b };

export const CONTROL = {
  unreachable: 0x00,
  block: 0x02,
  loop: 0x03,
  if: 0x04,
  else: 0x05,
  end: 0x0b,
  br: 0x0c,
  brIf: 0x0d,
  brTable: 0x0e,
  return: 0x0f,
  call: 0x10,
  select: 0x1b,
  localGet: 0x20,
  localSet: 0x21,
  globalGet: 0x23,
  globalSet: 0x24,
  noResult: 0x40,
} as const;

export interface Opcode {
  readonly bytes: readonly number[];
  /** Meaningless for a store. */
  readonly result: WasmType;
}

const PLAIN = 0;
const SATURATING = 0xfc;
const BULK = 0xfc;
const SIMD = 0xfd;
const ATOMIC = 0xfe;

const INTEGER_COMPARE = "eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u";
const FLOAT_COMPARE = "eq ne lt gt le ge";
const INTEGER_ARITHMETIC = "clz ctz popcnt add sub mul div_s div_u rem_s rem_u and or xor shl shr_s shr_u rotl";
const FLOAT_ARITHMETIC = "abs neg ceil floor trunc nearest sqrt add sub mul div";
const SIMD_FLOAT_ARITHMETIC = "abs neg - sqrt add sub mul div - - pmin pmax";
const TO_FLOAT = "convert_i32_s convert_i32_u convert_i64_s convert_i64_u";
const TO_INTEGER = "trunc_sat_f32_s trunc_sat_f32_u trunc_sat_f64_s trunc_sat_f64_u";

/** Runs of consecutive opcodes: prefix byte, first code, prefix of the names, names. A dash skips a code. */
const RUNS: readonly (readonly [number, number, string, string])[] = [
  [PLAIN, 0x28, "", "i32.load i64.load f32.load f64.load i32.load8_s i32.load8_u i32.load16_s i32.load16_u"],
  [PLAIN, 0x36, "", "i32.store i64.store f32.store f64.store i32.store8 i32.store16"],
  [PLAIN, 0x41, "", "i32.const i64.const f32.const f64.const"],
  [PLAIN, 0x45, "i32.", `eqz ${INTEGER_COMPARE}`],
  [PLAIN, 0x50, "i64.", `eqz ${INTEGER_COMPARE}`],
  [PLAIN, 0x5b, "f32.", FLOAT_COMPARE],
  [PLAIN, 0x61, "f64.", FLOAT_COMPARE],
  [PLAIN, 0x67, "i32.", INTEGER_ARITHMETIC],
  [PLAIN, 0x79, "i64.", INTEGER_ARITHMETIC],
  [PLAIN, 0x8b, "f32.", FLOAT_ARITHMETIC],
  [PLAIN, 0x99, "f64.", FLOAT_ARITHMETIC],
  [PLAIN, 0xa7, "", "i32.wrap_i64 - - - - i64.extend_i32_s i64.extend_i32_u"],
  [PLAIN, 0xb2, "f32.", `${TO_FLOAT} demote_f64`],
  [PLAIN, 0xb7, "f64.", `${TO_FLOAT} promote_f32`],
  [PLAIN, 0xbc, "", "i32.reinterpret_f32 i64.reinterpret_f64 f32.reinterpret_i32 f64.reinterpret_i64"],
  [PLAIN, 0xc0, "i32.", "extend8_s extend16_s"],
  [SATURATING, 0, "i32.", TO_INTEGER],
  [SATURATING, 4, "i64.", TO_INTEGER],
  [BULK, 10, "memory.", "copy"],

  [SIMD, 0, "v128.", "load - - load16x4_s load16x4_u - - - - load32_splat load64_splat store const"],
  [SIMD, 13, "", "i8x16.shuffle - - - i32x4.splat i64x2.splat f32x4.splat f64x2.splat"],
  [SIMD, 27, "", "i32x4.extract_lane i32x4.replace_lane i64x2.extract_lane i64x2.replace_lane"],
  [SIMD, 31, "", "f32x4.extract_lane f32x4.replace_lane f64x2.extract_lane f64x2.replace_lane"],
  [SIMD, 55, "i32x4.", INTEGER_COMPARE],
  [SIMD, 65, "f32x4.", FLOAT_COMPARE],
  [SIMD, 71, "f64x2.", FLOAT_COMPARE],
  [SIMD, 77, "v128.", "not and andnot or xor bitselect - load8_lane load16_lane load32_lane load64_lane"],
  [SIMD, 88, "v128.", "store8_lane store16_lane store32_lane store64_lane load32_zero load64_zero"],
  [SIMD, 94, "", "f32x4.demote_f64x2_zero f64x2.promote_low_f32x4 - - i8x16.popcnt - - - i8x16.narrow_i16x8_u"],
  [SIMD, 103, "f32x4.", "ceil floor trunc nearest"],
  [SIMD, 116, "f64x2.", "ceil floor - - - - trunc"],
  [SIMD, 125, "", "i16x8.extadd_pairwise_i8x16_u - i32x4.extadd_pairwise_i16x8_u"],
  [SIMD, 134, "i16x8.", "narrow_i32x4_u extend_low_i8x16_s - extend_low_i8x16_u"],
  [SIMD, 148, "f64x2.", "nearest"],
  [SIMD, 164, "i32x4.", "bitmask - - extend_low_i16x8_s - extend_low_i16x8_u - shl shr_s shr_u add - - sub"],
  [SIMD, 181, "i32x4.", "mul min_s min_u max_s max_u"],
  [SIMD, 199, "i64x2.", "extend_low_i32x4_s extend_high_i32x4_s extend_low_i32x4_u extend_high_i32x4_u"],
  [SIMD, 203, "i64x2.", "shl shr_s shr_u add - - sub - - - mul eq ne lt_s - le_s"],
  [SIMD, 220, "i64x2.", "extmul_low_i32x4_s extmul_high_i32x4_s extmul_low_i32x4_u extmul_high_i32x4_u"],
  [SIMD, 224, "f32x4.", SIMD_FLOAT_ARITHMETIC],
  [SIMD, 236, "f64x2.", SIMD_FLOAT_ARITHMETIC],
  [SIMD, 248, "", "i32x4.trunc_sat_f32x4_s i32x4.trunc_sat_f32x4_u f32x4.convert_i32x4_s f32x4.convert_i32x4_u"],
  [SIMD, 252, "i32x4.", "trunc_sat_f64x2_s_zero trunc_sat_f64x2_u_zero"],
  [SIMD, 254, "f64x2.", "convert_low_i32x4_s convert_low_i32x4_u"],
  [SIMD, 0x105, "", "f32x4.relaxed_madd f32x4.relaxed_nmadd f64x2.relaxed_madd f64x2.relaxed_nmadd"],
  [SIMD, 0x10b, "i32x4.", "relaxed_laneselect"],

  [ATOMIC, 0x03, "", "atomic.fence"],
  [ATOMIC, 0x10, "", "i32.atomic.load i64.atomic.load - - - - - i32.atomic.store i64.atomic.store"],
  [ATOMIC, 0x1e, "", "i32.atomic.rmw.add i64.atomic.rmw.add - - - - - i32.atomic.rmw.sub i64.atomic.rmw.sub"],
  [ATOMIC, 0x2c, "", "i32.atomic.rmw.and i64.atomic.rmw.and - - - - - i32.atomic.rmw.or i64.atomic.rmw.or"],
  [ATOMIC, 0x3a, "", "i32.atomic.rmw.xor i64.atomic.rmw.xor - - - - - i32.atomic.rmw.xchg i64.atomic.rmw.xchg"],
  [ATOMIC, 0x48, "", "i32.atomic.rmw.cmpxchg i64.atomic.rmw.cmpxchg"],
];

let codes: Map<string, readonly [prefix: number, code: number]> | undefined;
const opcodes = new Map<string, Opcode>();

export function opcodeOf(name: string): Opcode {
  let opcode = opcodes.get(name);
  if (!opcode) {
    codes ??= listCodes();
    const [prefix, code] = defined(codes.get(name), `the opcode of ${name}`);
    opcode = { bytes: prefix === PLAIN ? [code] : [prefix, ...unsignedLeb(code)], result: resultOf(name) };
    opcodes.set(name, opcode);
  }
  return opcode;
}

function listCodes(): Map<string, readonly [number, number]> {
  const list = new Map<string, readonly [number, number]>();
  for (const [prefix, first, shape, names] of RUNS) {
    names.split(" ").forEach((name, index) => {
      if (name !== "-") list.set(shape + name, [prefix, first + index]);
    });
  }
  return list;
}

function resultOf(name: string): WasmType {
  const [shape, operation] = name.split(".");
  if (operation === "extract_lane") return shape.slice(0, 3) as WasmType;
  if (operation === "bitmask") return "i32";
  if (shape.length > 3) return "v128";
  return /^(eqz?|ne|[lg][te](_[su])?)$/.test(operation) ? "i32" : (shape as WasmType);
}

export function unsignedLeb(value: number): number[] {
  const bytes: number[] = [];
  let rest = value;
  for (; rest >= 0x80; rest >>>= 7) bytes.push((rest & 0x7f) | 0x80);
  bytes.push(rest);
  return bytes;
}

export function signedLeb32(value: number): number[] {
  const bytes: number[] = [];
  let rest = value | 0;
  for (; rest < -64 || rest > 63; rest >>= 7) bytes.push((rest & 0x7f) | 0x80);
  bytes.push(rest & 0x7f);
  return bytes;
}

export function signedLeb64(value: bigint): number[] {
  const bytes: number[] = [];
  let rest = BigInt.asIntN(64, value);
  for (; rest < -64n || rest > 63n; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  bytes.push(Number(rest & 0x7fn));
  return bytes;
}
