// Combinators that build a row's lowering, the function that turns a call into IR.

import type { Builder } from "../ir/core/builder.ts";
import type { ScalarName } from "../ir/core/debug.ts";
import type { BuiltinRole, Value, Variable } from "../ir/core/module.ts";
import type { PlainOp } from "../ir/core/ops.ts";
import { integerType } from "../ir/core/types.ts";
import { defined } from "../support/assert.ts";
import type { Bindings, BuiltinType } from "./overload.ts";
import type { Call, Lowering } from "./table.ts";
import {
  accessThrough,
  asNumber,
  bitsOf,
  integerOfBits,
  integerRange,
  irType,
  isFloat,
  isSigned,
  type NumberType,
  numberType,
  storageBytes,
  typeName,
} from "./types.ts";

/** One IR instruction, with scalar operands broadcast. Unsigned types may take another one. */
export function instruction(op: PlainOp, unsignedOp: PlainOp = op): Lowering {
  return halfAsFloat(
    built((build, [first, ...rest], { scalar }) =>
      build.op(isSigned(scalar) || isFloat(scalar) ? op : unsignedOp, first, ...rest),
    ),
  );
}

/** IR made by a function. Its scalar number operands are first broadcast to T's width. */
export function built(emit: (build: Builder, args: readonly Value[], call: Call) => Value | undefined): Lowering {
  return (call) => {
    const broadcast = (arg: Value, index: number): Value =>
      call.argTypes[index].kind === "number" && arg.type.lanes === 1 ? call.build.splat(arg, call.lanes) : arg;
    return emit(call.build, call.args.map(broadcast), call);
  };
}

/**
 * A scalar library function, called for each lane. `{S}` in the name stands for the scalar type,
 * and the function sees that type's `typeBindings`. Scalar operands go to every lane. For a pointer
 * the function gets a `private` one to a scalar, and the whole vector is stored afterwards.
 */
export function perLane(name: string, bindings?: Bindings): Lowering {
  return (call) => {
    const { build, args, argTypes } = call;
    const callee = name.replace("{S}", call.scalar);
    const bound = { ...typeBindings(call.scalar, 1), ...bindings };
    const outputs = argTypes.map((type) =>
      type.kind === "pointer" ? temporary(build, numberType(asNumber(type.pointee).scalar)) : undefined,
    );
    const outputLanes = args.map((): Value[] => []);
    const results = Array.from({ length: call.lanes }, (_, lane) => {
      const operands = args.map((arg, index) => outputs[index]?.address ?? build.extract(arg, lane));
      const result = call.library(callee, operands, bound);
      for (const [index, output] of outputs.entries()) if (output) outputLanes[index].push(output.load());
      return result;
    });
    for (const [index, output] of outputs.entries()) {
      if (output) build.store(args[index], build.vector(outputLanes[index]), accessThrough(argTypes[index]));
    }
    return call.result.kind === "void" ? undefined : build.vector(results);
  };
}

/**
 * A library function that takes the arguments as they are. `{S}` in the name stands for the scalar
 * type, and the function sees T's `typeBindings`.
 */
export function library(name: string, bindings?: Bindings): Lowering {
  return (call) =>
    call.library(name.replace("{S}", call.scalar), call.args, {
      ...typeBindings(call.scalar, call.lanes),
      ...bindings,
    });
}

/** Gives a role to the library function that a lowering calls. */
export function withRole(role: BuiltinRole, lower: Lowering): Lowering {
  return (call) =>
    lower({
      ...call,
      library(...request) {
        const result = call.library(...request);
        if (result.op === "call") result.attr.role = role;
        return result;
      },
    });
}

/** The names through which library code is generic in its type. T, S, I and U are as in form.ts. */
export function typeBindings(scalar: ScalarName, lanes: number): Bindings {
  const bits = bitsOf(scalar);
  const T = typeName(scalar, lanes);
  const I = typeName(integerOfBits(bits, true), lanes);
  const U = typeName(integerOfBits(bits, false), lanes);
  return {
    T,
    S: scalar,
    I,
    U,
    AS_T: `as_${T}`,
    AS_I: `as_${I}`,
    AS_U: `as_${U}`,
    LANES: String(lanes),
    BITS: String(bits),
    IS_FLOAT: isFloat(scalar) ? "1" : "0",
    IS_SIGNED: isSigned(scalar) ? "1" : "0",
  };
}

/** LOWEST and HIGHEST: the ends of a scalar type's range, which for floats are the infinities. */
export function rangeBindings(scalar: ScalarName): Bindings {
  if (isFloat(scalar)) return { LOWEST: "(-INFINITY)", HIGHEST: "INFINITY" };
  const { lowest, highest } = integerRange(scalar);
  const literal = (value: bigint): string => `((${scalar})0x${BigInt.asUintN(64, value).toString(16)}ul)`;
  return { LOWEST: literal(lowest), HIGHEST: literal(highest) };
}

/** A lowering for each scalar type that needs its own. */
export function byScalar(lowerings: Partial<Record<ScalarName | "otherwise", Lowering>>): Lowering {
  return (call) => defined(lowerings[call.scalar] ?? lowerings.otherwise, `${call.name} for ${call.scalar}`)(call);
}

/** Lowers a call on halves as the same call on floats, then rounds the result and any output parameters. */
export function halfAsFloat(lower: Lowering): Lowering {
  return (call) => {
    if (call.scalar !== "half") return lower(call);
    const { build } = call;
    const outputs = call.argTypes.map((type) =>
      type.kind === "pointer" && isHalf(type.pointee) ? temporary(build, asNumber(widened(type.pointee))) : undefined,
    );
    const result = lower({
      ...call,
      scalar: "float",
      result: widened(call.result),
      argTypes: call.argTypes.map(widened),
      args: call.args.map((arg, index) =>
        isHalf(call.argTypes[index]) ? halfToFloat(call, arg) : (outputs[index]?.address ?? arg),
      ),
    });
    for (const [index, output] of outputs.entries()) {
      if (output) build.store(call.args[index], floatToHalf(call, output.load()), accessThrough(call.argTypes[index]));
    }
    return result && isHalf(call.result) ? floatToHalf(call, result) : result;
  };
}

function isHalf(type: BuiltinType): boolean {
  return type.kind === "number" && type.scalar === "half";
}

function widened(type: BuiltinType): BuiltinType {
  if (type.kind === "pointer" && isHalf(type.pointee)) {
    return { ...type, pointee: widened(type.pointee), space: "private" };
  }
  return isHalf(type) ? numberType("float", asNumber(type).lanes) : type;
}

export function halfToFloat(call: Call, value: Value): Value {
  return mapLanes(call.build, value, (lane) => call.library("__half_to_float", [lane]));
}

export function floatToHalf(call: Call, value: Value): Value {
  return mapLanes(call.build, value, (lane) => call.library("__float_to_half", [lane]));
}

export function mapLanes(build: Builder, value: Value, map: (lane: Value, index: number) => Value): Value {
  return build.vector(Array.from({ length: value.type.lanes }, (_, index) => map(build.extract(value, index), index)));
}

/** The same bits as integers. */
export function integerBits(build: Builder, value: Value): Value {
  return build.convert("bitcast", value, integerType(value.type.bits, value.type.lanes));
}

interface Temporary {
  readonly address: Value;
  load(): Value;
}

function temporary(build: Builder, type: NumberType): Temporary {
  const sizeBytes = storageBytes(type);
  const variable: Variable = { name: "", space: "private", sizeBytes, alignBytes: sizeBytes, linkage: "internal" };
  build.fn.variables.push(variable);
  const address = build.address(variable);
  const access = { space: "private", alignBytes: sizeBytes } as const;
  return { address, load: () => build.load(irType(type.scalar, type.lanes), address, access) };
}
