// Instruction selection for pure operations. Guards are added where the IR defines a result and PTX
// does not.

import type { GpuIntrinsic } from "../../ir/core/gpu-form.ts";
import { constant, integerValue, type Value } from "../../ir/core/module.ts";
import type { Op } from "../../ir/core/ops.ts";
import { F32, I32 } from "../../ir/core/types.ts";
import { InternalError } from "../../support/assert.ts";
import { classOf, type FunctionText } from "./function-text.ts";
import { withoutConstant } from "./memory.ts";

/**
 * Operations that are one instruction. `#` stands for the width of the first operand, and `@` for that of
 * the result. An explicit rounding mode stops the assembler from contracting a multiply and an add.
 */
const INSTRUCTIONS: Partial<Record<Op, string>> = {
  add: "add.s#",
  sub: "sub.s#",
  mul: "mul.lo.s#",
  smulhi: "mul.hi.s#",
  umulhi: "mul.hi.u#",
  smin: "min.s#",
  smax: "max.s#",
  umin: "min.u#",
  umax: "max.u#",
  fadd: "add.rn.f#",
  fsub: "sub.rn.f#",
  fmul: "mul.rn.f#",
  fdiv: "div.rn.f#",
  fma: "fma.rn.f#",
  fneg: "neg.f#",
  fabs: "abs.f#",
  sqrt: "sqrt.rn.f#",
  floor: "cvt.rmi.f#.f#",
  ceil: "cvt.rpi.f#.f#",
  ftrunc: "cvt.rzi.f#.f#",
  rint: "cvt.rni.f#.f#",
  eq: "setp.eq.s#",
  ne: "setp.ne.s#",
  slt: "setp.lt.s#",
  sle: "setp.le.s#",
  ult: "setp.lt.u#",
  ule: "setp.le.u#",
  feq: "setp.eq.f#",
  fne: "setp.neu.f#",
  flt: "setp.lt.f#",
  fle: "setp.le.f#",
  sitofp: "cvt.rn.f@.s#",
  uitofp: "cvt.rn.f@.u#",
  bitcast: "mov.b#",
};

const INTRINSICS: Partial<Record<GpuIntrinsic, string>> = {
  "thread.x": "mov.u32 $, %tid.x",
  "thread.y": "mov.u32 $, %tid.y",
  "thread.z": "mov.u32 $, %tid.z",
  "block.x": "mov.u32 $, %ctaid.x",
  "block.y": "mov.u32 $, %ctaid.y",
  "block.z": "mov.u32 $, %ctaid.z",
  localBase: "mov.u32 $, local_memory",
  privateBase: "mov.u32 $, frame",
  launchBlock: "cvta.param.u64 $, launch",
  isLocal: "isspacep.shared $",
  isPrivate: "isspacep.local $",
  divide: "div.full.f32 $",
  sqrt: "sqrt.approx.f32 $",
  rsqrt: "rsqrt.approx.f32 $",
  exp2: "ex2.approx.f32 $",
  reciprocal: "rcp.approx.ftz.f32 $",
  nativeSin: "sin.approx.f32 $",
  nativeCos: "cos.approx.f32 $",
};

const MAX_BYTE_FACTOR = 2 ** 100;

export function emitPure(inst: Value, code: FunctionText): void {
  if (inst.op === "vector") {
    for (const [i, lane] of code.lanes(inst).entries())
      code.emit(`mov.${classOf(inst.type)} ${lane}, ${code.operand(inst.args[i])}`);
    return;
  }
  const args = inst.args.map((arg) => code.operand(arg));
  const kind = classOf(inst.type);
  const result = select(inst, args, code);
  code.emit(`mov.${kind} ${code.operand(inst)}, ${result}`);
}

/** Emits the instructions for `inst`, and returns the register that holds the result. */
function select(inst: Value, args: readonly string[], code: FunctionText): string {
  const kind = classOf(inst.type);
  const to = inst.type.bits;
  const from = inst.args[0]?.type.bits;
  const [a, b, c] = args;
  if (from === 1 && (inst.op === "eq" || inst.op === "ne")) {
    const differ = code.compute("pred", "xor.pred", a, b);
    return inst.op === "ne" ? differ : code.compute("pred", "not.pred", differ);
  }
  const byte = selectScaledByte(inst, code);
  if (byte) return byte;
  // A negation is free as an operand of arithmetic, but by itself it would take a double-precision unit.
  if (inst.op === "bitcast" && inst.args[0].op === "fneg" && to === 64) {
    return code.compute(kind, "xor.b64", code.operand(inst.args[0].args[0]), "0x8000000000000000");
  }
  const plain = INSTRUCTIONS[inst.op];
  if (plain) return code.compute(kind, plain.replaceAll("#", String(from)).replace("@", String(to)), ...args);
  const count = (register: string): string =>
    code.compute("b32", "and.b32", to === 64 ? code.compute("b32", "cvt.u32.u64", register) : register, to - 1);
  const widened = (word: string): string => (to === 64 ? code.compute("b64", "cvt.u64.u32", word) : word);

  switch (inst.op) {
    case "and":
    case "or":
    case "xor":
      return code.compute(kind, `${inst.op}.${kind}`, a, b);
    case "shl":
      return code.compute(kind, `shl.b${to}`, a, count(b));
    case "lshr":
    case "ashr":
      return code.compute(kind, `shr.${inst.op === "lshr" ? "u" : "s"}${to}`, a, count(b));
    case "rotl": {
      if (to === 32) return code.compute(kind, "shf.l.wrap.b32", a, a, b);
      const [low, high] = [code.fresh("b32"), code.fresh("b32")];
      code.emit(`mov.b64 {${low}, ${high}}, ${a}`);
      const by = count(b);
      const swaps = code.compute("pred", "setp.ge.u32", by, 32);
      const [x, y] = [
        code.compute("b32", "selp.b32", high, low, swaps),
        code.compute("b32", "selp.b32", low, high, swaps),
      ];
      const halves = [code.compute("b32", "shf.l.wrap.b32", y, x, by), code.compute("b32", "shf.l.wrap.b32", x, y, by)];
      return code.compute(kind, "mov.b64", `{${halves.join(", ")}}`);
    }
    case "sdiv":
    case "udiv":
    case "srem":
    case "urem": {
      // Only a zero divisor needs a guard. In PTX, INT_MIN / -1 wraps to INT_MIN, as the IR defines.
      const divisor = code.compute(kind, `selp.b${to}`, 1, b, code.compute("pred", `setp.eq.s${to}`, b, 0));
      return code.compute(kind, `${inst.op.slice(1)}.${inst.op[0]}${to}`, a, divisor);
    }
    case "clz":
      return widened(code.compute("b32", `clz.b${to}`, a));
    case "ctz":
      return widened(code.compute("b32", `clz.b${to}`, code.compute(kind, `brev.b${to}`, a)));
    case "popcount":
      return widened(code.compute("b32", `popc.b${to}`, a));
    case "sext":
    case "zext": {
      const sign = inst.op === "sext" ? "s" : "u";
      if (from === 1) return code.compute(kind, `selp.${kind}`, sign === "s" ? -1 : 1, 0, a);
      const byte = sign === "u" ? byteOfWord(inst) : undefined;
      if (byte?.index) return code.compute(kind, "prmt.b32", code.operand(byte.word), 0, `0x444${byte.index}`);
      return code.compute(kind, `cvt.${sign}${Math.max(to, 32)}.${sign}${from}`, a);
    }
    case "trunc":
      return from === 64 ? code.compute(kind, "cvt.u32.u64", a) : a;
    case "fptosi":
    case "fptoui": {
      const converted = code.compute(kind, `cvt.rzi.${inst.op[4]}${to}.f${from}`, a);
      if (from === 32 && to === 32) return converted;
      return code.compute(kind, `selp.${kind}`, 0, converted, code.compute("pred", `setp.nan.f${from}`, a, a));
    }
    case "fconvert":
      return code.compute(kind, to === 32 ? "cvt.rn.f32.f64" : "cvt.f64.f32", a);
    case "select": {
      if (kind !== "pred") return code.compute(kind, `selp.${kind}`, b, c, a);
      const otherwise = code.compute(kind, "and.pred", code.compute(kind, "not.pred", a), c);
      return code.compute(kind, "or.pred", code.compute(kind, "and.pred", a, b), otherwise);
    }
    case "extract":
      return code.lanes(inst.args[0])[inst.attr];
    case "intrinsic":
      return selectIntrinsic(inst, inst.attr as GpuIntrinsic, args, code);
    default:
      throw new InternalError(`PTX has no instruction for '${inst.op}'`);
  }
}

/**
 * Converts a byte to `float`, and optionally scales it, without `cvt`, which has a quarter of the usual
 * throughput. `prmt` places the byte in the mantissa of 2^23. One `fma` then subtracts the 2^23 and scales
 * the byte, with the same rounding as a plain product.
 */
function selectScaledByte(inst: Value, code: FunctionText): string | undefined {
  const factor = inst.op === "fmul" && inst.args[1].op === "const" ? Number(inst.args[1].attr) : Number.NaN;
  const isScaled = factor > 0 && factor < MAX_BYTE_FACTOR;
  const converted = isScaled ? inst.args[0] : inst;
  if ((converted.op !== "sitofp" && converted.op !== "uitofp") || converted.type.bits !== 32) return undefined;
  const byte = byteOfWord(converted.args[0]);
  if (!byte) return undefined;
  const biased = code.compute("f32", "prmt.b32", code.operand(byte.word), "0x4b000000", `0x744${byte.index}`);
  const scale = isScaled ? factor : 1;
  const [times, plus] = [scale, -(2 ** 23) * scale].map((value) => code.operand(constant(F32, value)));
  return code.compute("f32", "fma.rn.f32", biased, times, plus);
}

/** Matches a zero-extended byte of an `i32`. */
function byteOfWord(value: Value): { word: Value; index: number } | undefined {
  if (value.type.bits !== 32) return undefined;
  const [word, by] = value.args;
  if (value.op === "lshr" && integerValue(by) === 24n) return { word, index: 3 };
  if (value.op === "zext" && word.type.bits === 8)
    return lowByteOf(word.op === "trunc" && word.args[0].type === I32 ? word.args[0] : word);
  return value.op === "and" && integerValue(by) === 255n ? lowByteOf(word) : undefined;
}

function lowByteOf(word: Value): { word: Value; index: number } {
  const shift = word.op === "lshr" ? Number(integerValue(word.args[1])) : Number.NaN;
  return shift === 8 || shift === 16 || shift === 24 ? { word: word.args[0], index: shift / 8 } : { word, index: 0 };
}

function selectIntrinsic(inst: Value, name: GpuIntrinsic, args: readonly string[], code: FunctionText): string {
  const kind = classOf(inst.type);
  const [a, b] = args;
  const space = /local/i.test(name) ? "shared" : "local";
  switch (name) {
    case "launchField":
      return code.compute(kind, `ld.param.${kind}`, `[launch+${integerValue(inst.args[0])}]`);
    case "offset": {
      // With the constant added last, neighbouring accesses share the rest, and the assembler folds it into each.
      const { base, bytes } = withoutConstant(inst.args[1]);
      const start = code.compute(kind, "add.s64", a, code.compute(kind, "cvt.s64.s32", code.operand(base)));
      return code.compute(kind, "add.s64", start, bytes);
    }
    case "localToGeneric":
    case "privateToGeneric":
      return code.compute(kind, `cvta.${space}.u64`, code.compute(kind, "cvt.u64.u32", a));
    case "genericToLocal":
    case "genericToPrivate":
      return code.compute(kind, "cvt.u32.u64", code.compute("b64", `cvta.to.${space}.u64`, a));
    case "texel": {
      const fetch = code.shareInBlock(inst.args.slice(0, -1), () => {
        const channels = [0, 1, 2, 3].map(() => code.fresh(kind));
        code.emit(`tex.2d.v4.f32.s32 {${channels.join(", ")}}, [${a}, {${b}, ${args[2]}}]`);
        return channels;
      });
      return fetch[Number(integerValue(inst.args[3]))];
    }
    case "halfToFloat":
      return code.compute(kind, "cvt.f32.f16", code.compute("b16", "cvt.u16.u32", a));
    case "floatToHalf":
      return code.compute(kind, "cvt.u32.u16", code.compute("b16", "cvt.rn.f16.f32", a));
    default: {
      const result = code.fresh(kind);
      code.emit([INTRINSICS[name]?.replace("$", result), ...args].join(", "));
      return result;
    }
  }
}
