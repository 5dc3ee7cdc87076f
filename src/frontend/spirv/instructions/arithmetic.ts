// Arithmetic and bitwise instructions.

import type { Builder } from "../../../ir/core/builder.ts";
import { constant, integerValue, type Value } from "../../../ir/core/module.ts";
import type { PlainOp } from "../../../ir/core/ops.ts";
import { I32, I64, integerType } from "../../../ir/core/types.ts";
import type { FunctionTranslator, Handler, Handlers } from "../function.ts";
import type { Instruction } from "../read/binary.ts";
import { DECORATION } from "../read/enumerants.ts";
import { malformed } from "../read/errors.ts";
import { asNumber } from "../types.ts";
import { asInt, callBuiltin, narrowToHalf, widenHalf } from "./call-builtin.ts";
import { construct } from "./composites.ts";

/** The bits of FPFastMathMode that allow contraction: Fast and AllowContract. */
const MAY_CONTRACT = 0x10 | 0x10000;

function integerOperands(fx: FunctionTranslator, inst: Instruction, signed: boolean): [Value, Value] {
  const [a, b] = [inst.at(0), inst.at(1)].map((id) => (signed ? fx.signed(id) : fx.value(id)));
  if (a.type !== b.type || !a.type.isInteger) malformed("the operands are not integers of one type");
  return [a, b];
}

function integer(op: PlainOp, signed = false): Handler {
  return (fx, inst) => fx.build.op(op, ...integerOperands(fx, inst, signed));
}

function wrapping(op: "add" | "sub" | "mul"): Handler {
  return (fx, inst) => {
    const operands = integerOperands(fx, inst, false);
    const isSigned = fx.unit.module.decoration(inst.id, DECORATION.NoSignedWrap) !== undefined;
    return fx.build.emit(op, operands[0].type, operands, isSigned ? "signed" : undefined);
  };
}

function shift(op: PlainOp): Handler {
  return (fx, inst) => {
    const base = op === "ashr" ? fx.signed(inst.at(0)) : fx.value(inst.at(0));
    const count = fx.value(inst.at(1));
    const extension = op === "ashr" ? asSignExtension(fx.build, base, count) : undefined;
    if (extension) return extension;
    return fx.build.op(op, base, count.op === "const" ? count.attr : fx.build.resize(count, base.type, false));
  };
}

/**
 * LLVM's canonical form of an `int` that was cut from a `long` and extended again is a shift up and down, with any
 * addition of a constant between the two. The extension is restored, since it is what shows an index to be linear.
 */
function asSignExtension(build: Builder, shifted: Value, count: Value): Value | undefined {
  const bits = integerValue(count);
  if (shifted.type !== I64 || bits === undefined || bits <= 0n || bits > 32n) return undefined;
  const addend = shifted.op === "add" ? integerValue(shifted.args[1]) : 0n;
  const raised = shifted.op === "add" ? shifted.args[0] : shifted;
  const up = raised.op === "shl" ? (integerValue(raised.args[1]) ?? 0n) : 0n;
  if (up < 32n || up > 63n || addend === undefined || BigInt.asUintN(32, addend) !== 0n) return undefined;
  const low = build.op("shl", build.convert("trunc", raised.args[0], I32), up - 32n);
  return build.op("shl", build.convert("sext", build.op("add", low, addend >> 32n), I64), 32n - bits);
}

/** Likewise, its form of such an `unsigned` is a mask. */
const bitwiseAnd: Handler = (fx, inst) => {
  const { build } = fx;
  const [a, b] = integerOperands(fx, inst, false);
  const isZeroExtension = a.type === I64 && integerValue(b) === 0xffffffffn;
  return isZeroExtension ? build.convert("zext", build.convert("trunc", a, I32), I64) : build.op("and", a, b);
};

function float(compute: (fx: FunctionTranslator, operands: Value[], inst: Instruction) => Value): Handler {
  return (fx, inst) => {
    const operands = [inst.at(0), inst.at(1)].map((id) => widenHalf(fx, fx.typed(id)));
    return narrowToHalf(fx, compute(fx, operands, inst), asNumber(fx.resultType(inst), "float"));
  };
}

/** A sum with a product becomes an `fma` where both instructions allow it. */
function sum(op: "fadd" | "fsub"): Handler {
  return float((fx, [a, b], inst) => {
    const { build, unit } = fx;
    const allows = (id: number): boolean =>
      ((unit.module.decoration(id, DECORATION.FPFastMathMode) ?? 0) & MAY_CONTRACT) !== 0 &&
      unit.module.decoration(id, DECORATION.NoContraction) === undefined;
    const negated = (value: Value): Value => (op === "fsub" ? build.op("fneg", value) : value);
    if (unit.context.target.hasFma && allows(inst.id)) {
      if (a.op === "fmul" && allows(inst.at(0))) return build.op("fma", a.args[0], a.args[1], negated(b));
      if (b.op === "fmul" && allows(inst.at(1))) return build.op("fma", negated(b.args[0]), b.args[1], a);
    }
    return build.op(op, a, b);
  });
}

const floatRemainder: Handler = (fx, inst) => callBuiltin(fx, "fmod", [fx.typed(inst.at(0)), fx.typed(inst.at(1))]);

/** The remainder with the sign of the divisor. */
const floatModulo = float((fx, [, divisor], inst) => {
  const { build } = fx;
  const operands = [fx.typed(inst.at(0)), fx.typed(inst.at(1))];
  const remainder = widenHalf(fx, { value: callBuiltin(fx, "fmod", operands), type: operands[0].type });
  const signsDiffer = build.op("xor", build.op("flt", remainder, 0), build.op("flt", divisor, 0));
  const needsStep = build.op("and", signsDiffer, build.op("fne", remainder, 0));
  return build.select(needsStep, build.op("fadd", remainder, divisor), remainder);
});

const integerModulo: Handler = (fx, inst) => {
  const { build } = fx;
  const [dividend, divisor] = integerOperands(fx, inst, true);
  const remainder = build.op("srem", dividend, divisor);
  const signsDiffer = build.op("slt", build.op("xor", remainder, divisor), 0);
  const needsStep = build.op("and", signsDiffer, build.op("ne", remainder, 0));
  return build.select(needsStep, build.op("add", remainder, divisor), remainder);
};

function sumLanes({ build }: FunctionTranslator, op: "add" | "fadd", vector: Value): Value {
  const lanes = Array.from({ length: vector.type.lanes }, (_, lane) => build.extract(vector, lane));
  return lanes.reduce((total, lane) => build.op(op, total, lane));
}

/** An instruction whose result is a struct of two integers. */
function extended(compute: (fx: FunctionTranslator, a: Value, b: Value) => Value[]): Handler {
  return (fx, inst) => {
    const type = fx.unit.types.of(inst.at(0));
    const parts = compute(fx, ...integerOperands(fx, inst, false)).map((value) => ({ value, type }));
    return construct(fx, fx.resultType(inst), parts);
  };
}

/** A scalar operand is four packed bytes. */
function integerDot(signs: readonly [boolean, boolean], accumulates: boolean): Handler {
  return (fx, inst) => {
    const { build } = fx;
    const type = asNumber(fx.resultType(inst), "int");
    const [a, b] = signs.map((signed, index) => {
      const operand = fx.value(inst.at(index));
      const vector = operand.type === I32 ? build.convert("bitcast", operand, integerType(8, 4)) : operand;
      return build.resize(vector, integerType(type.ir.bits, vector.type.lanes), signed);
    });
    const value = sumLanes(fx, "add", build.op("mul", a, b));
    return accumulates
      ? callBuiltin(fx, "add_sat", [{ value, type }, fx.typed(inst.at(2))], { signed: signs[0] })
      : value;
  };
}

function bitField(name: string, valueCount: number): Handler {
  return (fx, inst) => {
    const range = [inst.at(valueCount), inst.at(valueCount + 1)].map((id) => fx.build.resize(fx.value(id), I32, false));
    const values = inst.from(0).slice(0, valueCount);
    return callBuiltin(fx, name, [...values.map((id) => fx.typed(id)), ...range.map(asInt)]);
  };
}

function integerOperand(fx: FunctionTranslator, inst: Instruction): Value {
  asNumber(fx.unit.types.of(inst.at(0)), "int");
  return fx.value(inst.at(0));
}

export const arithmeticHandlers: Handlers = {
  IAdd: wrapping("add"),
  ISub: wrapping("sub"),
  IMul: wrapping("mul"),
  UDiv: integer("udiv"),
  SDiv: integer("sdiv", true),
  UMod: integer("urem"),
  SRem: integer("srem", true),
  SMod: integerModulo,
  SNegate(fx, inst) {
    const operand = integerOperand(fx, inst);
    return fx.build.op("sub", constant(operand.type, 0), operand);
  },
  IAddCarry: extended(({ build }, a, b) => {
    const total = build.op("add", a, b);
    return [total, build.convert("zext", build.op("ult", total, a), a.type)];
  }),
  ISubBorrow: extended(({ build }, a, b) => [
    build.op("sub", a, b),
    build.convert("zext", build.op("ult", a, b), a.type),
  ]),
  UMulExtended: extended(({ build }, a, b) => [build.op("mul", a, b), build.op("umulhi", a, b)]),
  SMulExtended: extended(({ build }, a, b) => [build.op("mul", a, b), build.op("smulhi", a, b)]),
  SDot: integerDot([true, true], false),
  UDot: integerDot([false, false], false),
  SUDot: integerDot([true, false], false),
  SDotAccSat: integerDot([true, true], true),
  UDotAccSat: integerDot([false, false], true),
  SUDotAccSat: integerDot([true, false], true),

  FAdd: sum("fadd"),
  FSub: sum("fsub"),
  FMul: float(({ build }, [a, b]) => build.op("fmul", a, b)),
  FDiv: float(({ build }, [a, b]) => build.op("fdiv", a, b)),
  FRem: floatRemainder,
  FMod: floatModulo,
  FNegate(fx, inst) {
    const { value, type } = fx.typed(inst.at(0));
    return asNumber(type, "float").bits === 16 ? fx.build.op("xor", value, 0x8000) : fx.build.op("fneg", value);
  },
  VectorTimesScalar: float(({ build }, [vector, scalar]) =>
    build.op("fmul", vector, build.splat(scalar, vector.type.lanes)),
  ),
  Dot: float((fx, [a, b]) => sumLanes(fx, "fadd", fx.build.op("fmul", a, b))),

  ShiftLeftLogical: shift("shl"),
  ShiftRightLogical: shift("lshr"),
  ShiftRightArithmetic: shift("ashr"),
  BitwiseAnd: bitwiseAnd,
  BitwiseOr: integer("or"),
  BitwiseXor: integer("xor"),
  Not: (fx, inst) => fx.build.not(integerOperand(fx, inst)),
  BitCount: (fx, inst) => fx.build.resize(fx.build.op("popcount", fx.value(inst.at(0))), fx.resultType(inst).ir, false),
  BitFieldInsert: bitField("bitfield_insert", 2),
  BitFieldSExtract: bitField("bitfield_extract_signed", 1),
  BitFieldUExtract: bitField("bitfield_extract_unsigned", 1),
  BitReverse(fx, inst) {
    const operand = fx.typed(inst.at(0));
    const { bits, ir } = asNumber(operand.type, "int");
    return fx.build.op("lshr", callBuiltin(fx, "bit_reverse", [operand]), ir.bits - bits);
  },
};
