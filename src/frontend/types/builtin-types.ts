// Translates between the front end's types and the smaller set that built-ins are declared with.

import type { BuiltinType } from "../../builtins/overload.ts";
import { type CType, numberType, pointerTo, qualify } from "./type.ts";

/** A pointer parameter that takes any address space comes out with a pointee that has none. */
export function fromBuiltinType(type: BuiltinType): CType {
  if (type.kind === "number") return numberType(type.scalar, type.lanes);
  if (type.kind !== "pointer") return type;
  return pointerTo(qualify(fromBuiltinType(type.pointee), { isConst: type.isConst, space: type.space }));
}

/** What built-ins have no name for, such as a struct behind a pointer, comes out as `void`. */
export function toBuiltinType(type: CType): BuiltinType {
  switch (type.kind) {
    case "number":
      return { kind: "number", scalar: type.scalar, lanes: type.lanes };
    case "atomic":
      return { kind: "atomic", scalar: type.scalar };
    case "pointer": {
      const { pointee } = type;
      return { kind: "pointer", pointee: toBuiltinType(pointee), space: pointee.space, isConst: !!pointee.isConst };
    }
    case "image":
      return { kind: "image", image: type.image, access: type.access };
    case "sampler":
      return { kind: "sampler" };
    case "event":
      return { kind: "event" };
    default:
      return { kind: "void" };
  }
}
