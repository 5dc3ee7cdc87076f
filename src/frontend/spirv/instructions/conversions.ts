// Conversions between numbers, between pointers, and between the two.

import { constant, type Value } from "../../../ir/core/module.ts";
import { I1, I32, I64, PTR } from "../../../ir/core/types.ts";
import type { FunctionTranslator, Handler, Handlers } from "../function.ts";
import type { Instruction } from "../read/binary.ts";
import { DECORATION, MEMORY_SEMANTICS, ROUNDING_SUFFIXES } from "../read/enumerants.ts";
import { malformed, unsupported } from "../read/errors.ts";
import { asNumber, asPointer, isAggregate, isNumber } from "../types.ts";
import { convertNumber } from "./call-builtin.ts";

function numeric(isFromSigned: boolean, isToSigned: boolean, alwaysSaturates = false): Handler {
  return (fx, inst) => {
    const { module, types } = fx.unit;
    const [from, to] = [asNumber(types.of(inst.at(0))), asNumber(fx.resultType(inst))];
    const value = isFromSigned ? fx.signed(inst.at(0)) : fx.value(inst.at(0));
    const saturates = alwaysSaturates || module.decoration(inst.id, DECORATION.SaturatedConversion) !== undefined;
    if (from.kind === "int" && to.kind === "int" && !saturates) return fx.build.resize(value, to.ir, isFromSigned);
    if (saturates && to.bits < to.ir.bits) unsupported(`a saturating conversion to ${to.bits} bits`);
    const rounding = ROUNDING_SUFFIXES[module.decoration(inst.id, DECORATION.FPRoundingMode) ?? -1] ?? "";
    const suffix = (saturates ? "_sat" : "") + rounding;
    return convertNumber(fx, { value, type: from }, to, { isFromSigned, isToSigned, suffix });
  };
}

function castPointer(fx: FunctionTranslator, inst: Instruction): Value {
  const { value, type } = fx.typed(inst.at(0));
  const to = asPointer(fx.resultType(inst)).space;
  const isBuiltIn = fx.builtInPointers.has(value);
  const from = isBuiltIn ? "private" : asPointer(type).space;
  if (from === to || (isBuiltIn && to !== "generic")) return value;
  if (from === "generic" || to === "generic") return fx.build.emit("spaceCast", PTR, [value], { from, to });
  // The global and constant spaces are the same memory on every device.
  const isGlobal = [from, to].every((space) => space === "global" || space === "constant");
  return isGlobal ? value : malformed(`a pointer is cast from ${from} to ${to} memory`);
}

/** Gives null for a pointer into another space. */
const castPointerIfInSpace: Handler = (fx, inst) => {
  const isInSpace = fx.build.emit("inSpace", I1, [fx.value(inst.at(0))], asPointer(fx.resultType(inst)).space);
  return fx.build.select(isInSpace, castPointer(fx, inst), constant(PTR, 0));
};

const bitcast: Handler = (fx, inst) => {
  const { build } = fx;
  const { value, type: from } = fx.typed(inst.at(0));
  const to = fx.resultType(inst);
  if (from.kind === "pointer" && to.kind === "pointer") return castPointer(fx, inst);
  if (isAggregate(from) || isAggregate(to)) malformed("a struct or an array is bit-cast");
  if ([from, to].some((type) => isNumber(type) && type.bits < type.ir.bits)) {
    unsupported("a bit cast of an integer of an odd width");
  }
  if (value.type === to.ir) return value;
  const bits = value.type === PTR ? build.convert("ptrtoint", value, I64) : value;
  return to.ir === PTR
    ? build.convert("inttoptr", build.convert("bitcast", bits, I64), PTR)
    : build.convert("bitcast", bits, to.ir);
};

const copy: Handler = (fx, inst) => {
  const { value, type } = fx.typed(inst.at(0));
  return type.sizeBytes === fx.resultType(inst).sizeBytes ? value : malformed("the result has another size");
};

export const conversionHandlers: Handlers = {
  ConvertFToU: numeric(true, false),
  ConvertFToS: numeric(true, true),
  ConvertSToF: numeric(true, true),
  ConvertUToF: numeric(false, true),
  UConvert: numeric(false, false),
  SConvert: numeric(true, true),
  FConvert: numeric(true, true),
  SatConvertSToU: numeric(true, false, true),
  SatConvertUToS: numeric(false, true, true),
  ConvertPtrToU: (fx, inst) =>
    fx.build.resize(fx.build.convert("ptrtoint", fx.value(inst.at(0)), I64), fx.resultType(inst).ir, false),
  ConvertUToPtr: (fx, inst) => fx.build.convert("inttoptr", fx.build.resize(fx.value(inst.at(0)), I64, false), PTR),
  PtrCastToGeneric: castPointer,
  GenericCastToPtr: castPointer,
  PtrCastToCrossWorkgroupINTEL: castPointer,
  CrossWorkgroupCastToPtrINTEL: castPointer,
  GenericCastToPtrExplicit: castPointerIfInSpace,
  GenericPtrMemSemantics(fx, inst) {
    const isLocal = fx.build.emit("inSpace", I1, [fx.value(inst.at(0))], "local");
    return fx.build.select(
      isLocal,
      constant(I32, MEMORY_SEMANTICS.WorkgroupMemory),
      constant(I32, MEMORY_SEMANTICS.CrossWorkgroupMemory),
    );
  },
  Bitcast: bitcast,
  CopyObject: copy,
  CopyLogical: copy,
  ExpectKHR: copy,
  ArithmeticFenceEXT: copy,
};
