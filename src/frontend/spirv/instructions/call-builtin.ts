// Calls a built-in function of OpenCL C on SPIR-V operands.
//
// SPIR-V's integers have no sign and its pointers are cast freely, so overload resolution differs from C's. An
// overload must match the sizes of the operands and of the result. Among those that do, the one with the pointees
// of the operands wins, and then the one whose first integer has the sign that the instruction asks for.

import type { BuiltinType, Overload } from "../../../builtins/overload.ts";
import { integerOfBits, irType, isFloat, isSigned, typeName } from "../../../builtins/types.ts";
import type { ScalarName } from "../../../ir/core/debug.ts";
import { undef, type Value } from "../../../ir/core/module.ts";
import { VOID } from "../../../ir/core/types.ts";
import type { FunctionTranslator, Typed } from "../function.ts";
import { malformed } from "../read/errors.ts";
import { asNumber, INT, isNumber, type NumberType, numberType, type SpirvType } from "../types.ts";

export interface CallOptions {
  readonly signed?: boolean;
  /** If given, an overload must have it. */
  readonly result?: SpirvType;
}

const FLOAT_NAMES: Readonly<Record<number, ScalarName>> = { 16: "half", 32: "float", 64: "double" };

export function scalarNameOf({ kind, bits, ir }: NumberType, signed: boolean): ScalarName {
  return kind === "bool" ? "bool" : kind === "float" ? FLOAT_NAMES[bits] : integerOfBits(ir.bits, signed);
}

export function callBuiltin(
  fx: FunctionTranslator,
  name: string,
  args: readonly Typed[],
  options: CallOptions = {},
): Value {
  return tryBuiltin(fx, name, args, options) ?? malformed(`'${name}' does not take operands of these types`);
}

/** Undefined if no overload fits. */
export function tryBuiltin(
  fx: FunctionTranslator,
  name: string,
  args: readonly Typed[],
  { signed = true, result }: CallOptions,
): Value | undefined {
  const { unit, build } = fx;
  const { library, target, relaxedMath } = unit.context;
  const given = args.map(({ type }) => describe(fx, type));
  const wanted = result && describe(fx, result);
  let best: Overload | undefined;
  let bestRank = -1;
  for (const overload of library.builtin(name)?.overloads ?? []) {
    const { params, variadic } = overload;
    if (variadic ? params.length > given.length : params.length !== given.length) continue;
    if ((wanted && !fits(overload.result, wanted)) || !params.every((param, at) => fits(param, given[at]))) continue;
    const rank = 2 * Number(hasPointees(params, given)) + Number((signOf(params) ?? signed) === signed);
    if (rank > bestRank) [best, bestRank] = [overload, rank];
  }
  if (!best) return undefined;

  const { params } = best;
  const value = best.lower({
    build,
    target,
    relaxedMath,
    args: args.map((arg) => arg.value),
    argTypes: given.map((type, at) => {
      const param = params.at(at) ?? type;
      return param.kind === "pointer" && type.kind === "pointer" ? { ...param, space: type.space } : param;
    }),
    library: (callee, libraryArgs, bindings = {}) =>
      build.call(unit.libraryFunction(callee, bindings), [...libraryArgs]),
  });
  return value ?? undef(VOID);
}

/** Converts between number types, as OpenCL C's `convert_` functions do. */
export function convertNumber(
  fx: FunctionTranslator,
  from: Typed,
  to: NumberType,
  { isFromSigned = true, isToSigned = true, suffix = "" } = {},
): Value {
  const name = `convert_${typeName(scalarNameOf(to, isToSigned), to.lanes)}${suffix}`;
  return callBuiltin(fx, name, [from], { signed: isFromSigned });
}

/** The IR has no arithmetic on halves, so they are computed on as floats. */
export function widenHalf(fx: FunctionTranslator, operand: Typed): Value {
  const { bits, lanes } = asNumber(operand.type, "float");
  return bits === 16 ? convertNumber(fx, operand, numberType("float", 32, lanes)) : operand.value;
}

/** Undoes `widenHalf`. */
export function narrowToHalf(fx: FunctionTranslator, value: Value, type: NumberType): Value {
  return type.bits === 16 ? convertNumber(fx, { value, type: numberType("float", 32, type.lanes) }, type) : value;
}

export function asInt(value: Value): Typed {
  return { value, type: INT };
}

function describe(fx: FunctionTranslator, type: SpirvType): BuiltinType {
  if (isNumber(type)) return { kind: "number", scalar: scalarNameOf(type, true), lanes: type.lanes };
  if (type.kind === "image") return { kind: "image", image: type.image, access: [type.access] };
  if (type.kind === "sampler" || type.kind === "event") return { kind: type.kind };
  if (type.kind !== "pointer") return { kind: "void" };
  const pointee = fx.unit.types.pointeeOf(type);
  const described: BuiltinType = pointee.kind === "pointer" ? { kind: "void" } : describe(fx, pointee);
  return { kind: "pointer", pointee: described, space: type.space, isConst: false };
}

function fits(param: BuiltinType, given: BuiltinType): boolean {
  if (param.kind === "pointer" && given.kind === "pointer") return (param.space ?? given.space) === given.space;
  if (param.kind === "image" && given.kind === "image") {
    return param.image === given.image && param.access.includes(given.access[0]);
  }
  if (given.kind !== "number" || (param.kind !== "number" && param.kind !== "atomic")) return param.kind === given.kind;
  const lanes = param.kind === "number" ? param.lanes : 1;
  const hasSize = irType(param.scalar, lanes) === irType(given.scalar, given.lanes);
  return hasSize && isFloat(param.scalar) === isFloat(given.scalar);
}

function hasPointees(params: readonly BuiltinType[], given: readonly BuiltinType[]): boolean {
  return params.every((param, at) => {
    const other = given[at];
    return param.kind !== "pointer" || other.kind !== "pointer" || fits(param.pointee, other.pointee);
  });
}

/** Whether the first integer, or pointer to integers, is signed. */
function signOf(params: readonly BuiltinType[]): boolean | undefined {
  for (const param of params) {
    const type = param.kind === "pointer" ? param.pointee : param;
    if ("scalar" in type && !isFloat(type.scalar)) return isSigned(type.scalar);
  }
  return undefined;
}
