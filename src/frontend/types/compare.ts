// Type compatibility, and containment between address spaces.

import type { AddressSpace } from "../../ir/core/types.ts";
import type { CType, FunctionType } from "./type.ts";

/** C's compatibility, leaving aside the outermost qualifiers. */
export function sameType(a: CType, b: CType): boolean {
  if (a === b) return true;
  switch (a.kind) {
    case "number":
      return b.kind === "number" && a.scalar === b.scalar && a.lanes === b.lanes;
    case "atomic":
      return b.kind === "atomic" && a.scalar === b.scalar;
    case "pointer":
      return b.kind === "pointer" && sameQualifiers(a.pointee, b.pointee) && sameType(a.pointee, b.pointee);
    case "array":
      return b.kind === "array" && (a.length ?? b.length) === (b.length ?? a.length) && sameType(a.element, b.element);
    case "record":
      return b.kind === "record" && a.record === b.record;
    case "image":
      return b.kind === "image" && a.image === b.image && a.access[0] === b.access[0];
    case "function":
      return b.kind === "function" && sameType(a.result, b.result) && sameParameters(a, b);
    default:
      return a.kind === b.kind;
  }
}

export function sameParameters(a: FunctionType, b: FunctionType): boolean {
  return (
    a.variadic === b.variadic &&
    a.params.length === b.params.length &&
    a.params.every((param, index) => sameType(param.type, b.params[index].type))
  );
}

export function sameQualifiers(a: CType, b: CType): boolean {
  return a.space === b.space && !a.isConst === !b.isConst && !a.isVolatile === !b.isVolatile;
}

/** Whether a pointer to `to` forgets a `const` or `volatile` that a pointer to `from` had. */
export function dropsQualifiers(from: CType, to: CType): boolean {
  return Boolean((from.isConst && !to.isConst && to.space !== "constant") || (from.isVolatile && !to.isVolatile));
}

/** The generic space holds all but the constant one (OpenCL C §6.7.5). */
export function spaceHolds(outer: AddressSpace, inner: AddressSpace): boolean {
  return outer === inner || (outer === "generic" && inner !== "constant");
}
