// Describes a type for the host and the tools where no debug information does: by its layout alone.

import { typeName } from "../../../builtins/types.ts";
import type { SourceType } from "../../../ir/core/debug.ts";
import { scalarNameOf } from "../instructions/call-builtin.ts";
import { isNumber, type PointerType, type SpirvType } from "../types.ts";

const VOID_TYPE: SourceType = { kind: "opaque", name: "void", sizeBytes: 0 };

const described = new WeakMap<SpirvType, SourceType>();

export function describeLayout(type: SpirvType): SourceType {
  const known = described.get(type) ?? describe(type);
  described.set(type, known);
  return known;
}

export function describePointer({ space, sizeBytes }: PointerType, pointeeType?: SpirvType): SourceType {
  const pointee = pointeeType ? describeLayout(pointeeType) : VOID_TYPE;
  return { kind: "pointer", name: `${pointee.name}*`, sizeBytes, space, pointee };
}

/** Bytes of which any may be padding. */
export function describeUnknown(sizeBytes: number): SourceType {
  return { kind: "struct", name: "struct", sizeBytes, fields: [] };
}

function describe(type: SpirvType): SourceType {
  const { sizeBytes } = type;
  if (isNumber(type)) {
    const scalar = scalarNameOf(type, true);
    const name = typeName(scalar, type.lanes);
    return type.lanes > 1
      ? { kind: "vector", name, sizeBytes, scalar, lanes: type.lanes }
      : { kind: "scalar", name, sizeBytes, scalar };
  }
  switch (type.kind) {
    case "pointer":
      return describePointer(type);
    case "array": {
      const element = describeLayout(type.element);
      return { kind: "array", name: `${element.name}[${type.length}]`, sizeBytes, element, length: type.length };
    }
    case "struct": {
      // A union is laid out as its largest member, which need not be the one in use.
      if (type.name.startsWith("union.")) return { ...describeUnknown(sizeBytes), name: type.name };
      const fields = type.members.flatMap(({ type: member, offsetBytes }, index) =>
        mayBePadding(member, type.members.length)
          ? []
          : { name: `field${index}`, offsetBytes, type: describeLayout(member) },
      );
      return { kind: "struct", name: type.name, sizeBytes, fields };
    }
    case "image":
      return { kind: "opaque", name: `image${type.image}_t`, sizeBytes };
    default:
      return type.kind === "void" ? VOID_TYPE : { kind: "opaque", name: `${type.kind}_t`, sizeBytes };
  }
}

/** Clang writes explicit padding as an array of bytes, and an empty class as one byte. */
function mayBePadding(member: SpirvType, memberCount: number): boolean {
  const isByte = (type: SpirvType): boolean => type.kind === "int" && type.sizeBytes === 1;
  return member.kind === "array" ? isByte(member.element) : isByte(member) && memberCount === 1;
}
