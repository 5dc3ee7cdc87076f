// How the types and constants of OpenCL C appear in the IR.

import { irType as irNumberType } from "../../builtins/types.ts";
import { constant, type Value } from "../../ir/core/module.ts";
import type { Constant } from "../../ir/core/ops.ts";
import { I1, I8, I32, I64, PTR, type Type, VOID } from "../../ir/core/types.ts";
import { InternalError } from "../../support/assert.ts";
import { halfToBits } from "../evaluate/floats.ts";
import type { CType, NumberType } from "../types/type.ts";

/** The IR type of a value of this type. A struct's value is a pointer to its bytes. */
export function irType(type: CType): Type {
  switch (type.kind) {
    case "number":
      return irNumberType(type.scalar, type.lanes);
    case "atomic":
      return irNumberType(type.scalar);
    case "sampler":
      return I32;
    case "event":
      return I64;
    case "void":
      return VOID;
    default:
      return PTR;
  }
}

export function storedType(type: CType): Type {
  const value = irType(type);
  return value === I1 ? I8 : value;
}

export function irConstant(type: CType, value: Constant): Value {
  const isHalf = type.kind === "number" && type.scalar === "half";
  return constant(irType(type), isHalf ? halfToBits(Number(value)) : value);
}

/** Asserts what semantic analysis has already checked. */
export function asNumber(type: CType): NumberType {
  if (type.kind !== "number") throw new InternalError(`expected a number type, found ${type.kind}`);
  return type;
}
