// Describes a type for the IR, where the checker, the debugger and the host API read it.

import type { SourceField, SourceType } from "../../ir/core/debug.ts";
import { sizeOf } from "./layout.ts";
import { bareName, printType } from "./print.ts";
import { type CType, type RecordLayout, spaceOf, unqualified } from "./type.ts";

const fieldLists = new WeakMap<RecordLayout, SourceField[]>();

const numberTypes = new WeakMap<CType, SourceType>();

export function sourceTypeOf(type: CType): SourceType {
  if (type.kind === "number") {
    const described = numberTypes.get(type) ?? describe(type, []);
    numberTypes.set(type, described);
    return described;
  }
  // Records refer to each other in cycles and in chains of any length, so their fields wait in a queue.
  const unfilled: RecordLayout[] = [];
  const described = describe(type, unfilled);
  for (const layout of unfilled) {
    const fields = fieldLists.get(layout);
    for (const { name, offsetBytes, type: fieldType } of layout.members.values()) {
      fields?.push({ name, offsetBytes, type: describe(fieldType, unfilled) });
    }
  }
  return described;
}

function describe(type: CType, unfilled: RecordLayout[]): SourceType {
  const name = type.kind === "pointer" ? printType(unqualified(type)) : bareName(type);
  const sizeBytes = sizeOf(type);
  switch (type.kind) {
    case "number":
      if (type.lanes === 1) return { kind: "scalar", name, sizeBytes, scalar: type.scalar };
      return { kind: "vector", name, sizeBytes, scalar: type.scalar, lanes: type.lanes };
    case "atomic":
      return { kind: "scalar", name, sizeBytes, scalar: type.scalar };
    case "pointer":
      return {
        kind: "pointer",
        name,
        sizeBytes,
        space: spaceOf(type.pointee),
        pointee: describe(type.pointee, unfilled),
      };
    case "array":
      return { kind: "array", name, sizeBytes, element: describe(type.element, unfilled), length: type.length ?? 0 };
    case "record": {
      const { layout, keyword } = type.record;
      if (!layout) return { kind: "opaque", name, sizeBytes };
      let fields = fieldLists.get(layout);
      if (!fields) {
        fields = [];
        fieldLists.set(layout, fields);
        unfilled.push(layout);
      }
      return { kind: keyword, name, sizeBytes, fields };
    }
    default:
      return { kind: "opaque", name, sizeBytes };
  }
}
