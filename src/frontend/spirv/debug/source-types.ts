// Turns the types of debug information into the IR's descriptions of source types.

import { integerOfBits } from "../../../builtins/types.ts";
import type { ScalarName, SourceField, SourceType } from "../../../ir/core/debug.ts";
import { MAX_NESTING, MAX_OBJECT_BYTES } from "../../limits.ts";
import { spaceOfStorageClass } from "../types.ts";
import type { DebugRecord, DebugRecords } from "./records.ts";

const ENCODING = { Boolean: 2, Float: 3, Signed: 4, SignedChar: 5 } as const;
const UNION_TAG = 2;
const STATIC_MEMBER_FLAG = 0x200;
const FLOATS: ReadonlyMap<number, ScalarName> = new Map([
  [16, "half"],
  [32, "float"],
  [64, "double"],
]);
const VOID_TYPE: SourceType = { kind: "opaque", name: "void", sizeBytes: 0 };

export class SourceTypes {
  private readonly records: DebugRecords;
  private readonly described = new Map<number, SourceType>();
  /** Records refer to each other in cycles and in chains of any length, so their fields wait in a queue. */
  private readonly unfilled: { record: DebugRecord; sizeBytes: number; fields: SourceField[] }[] = [];

  constructor(records: DebugRecords) {
    this.records = records;
  }

  describe(id: number | undefined): SourceType {
    const type = this.typeOf(id, 0);
    for (let next = this.unfilled.pop(); next; next = this.unfilled.pop()) {
      for (const memberId of next.record.idsFrom(9)) {
        const field = this.fieldOf(this.records.find(memberId));
        // This also leaves out a struct that claims to contain itself and more.
        if (field && field.offsetBytes + field.type.sizeBytes <= next.sizeBytes) next.fields.push(field);
      }
    }
    return type;
  }

  private typeOf(id: number | undefined, depth: number): SourceType {
    const record = depth < MAX_NESTING ? this.records.find(id) : undefined;
    if (!record) return VOID_TYPE;
    const type =
      this.described.get(record.id) ?? this.create(record, (index) => this.typeOf(record.idAt(index), depth + 1));
    this.described.set(record.id, type);
    return type;
  }

  private create(record: DebugRecord, typeAt: (index: number) => SourceType): SourceType {
    switch (record.kind) {
      case "TypeBasic":
        return scalarType(record.text(0), record.constant(1) ?? 0, record.number(2));
      case "TypeEnum":
        return scalarType(record.text(0), record.constant(6) ?? 0, ENCODING.Signed);
      case "TypeQualifier":
      case "TypeTemplate":
        return typeAt(0);
      case "Typedef":
        return { ...typeAt(1), name: record.text(0) };
      case "TypePointer": {
        const pointee = typeAt(0);
        const space = spaceOfStorageClass(record.number(1)) ?? "generic";
        return { kind: "pointer", name: `${pointee.name} *`, sizeBytes: 8, space, pointee };
      }
      case "TypeVector": {
        const [element, lanes] = [typeAt(0), record.number(1)];
        if (element.kind !== "scalar" || lanes > 16) return VOID_TYPE;
        const sizeBytes = element.sizeBytes * (lanes === 3 ? 4 : lanes);
        return { kind: "vector", name: `${element.scalar}${lanes}`, sizeBytes, scalar: element.scalar, lanes };
      }
      case "TypeArray":
        return this.lengthsOf(record).reduceRight(arrayOf, typeAt(0));
      case "TypeComposite": {
        const sizeBytes = Math.floor((record.constant(7) ?? 0) / 8);
        const fields: SourceField[] = [];
        this.unfilled.push({ record, sizeBytes, fields });
        const kind = record.number(1) === UNION_TAG ? "union" : "struct";
        return { kind, name: record.text(0) || kind, sizeBytes, fields };
      }
      default:
        return VOID_TYPE;
    }
  }

  /** llvm-spirv follows the lengths with lower bounds, which are 0 or absent. */
  private lengthsOf(array: DebugRecord): number[] {
    const lengths = array
      .idsFrom(1)
      .slice(0, MAX_NESTING)
      .map((id, index) => {
        const subrange = this.records.find(id);
        return (subrange?.kind === "TypeSubrange" ? subrange.constant(2) : array.constant(1 + index)) ?? 0;
      });
    return lengths.filter((length, index) => length > 0 || index === 0);
  }

  private fieldOf(record: DebugRecord | undefined): SourceField | undefined {
    // The OpenCL dialect has one more operand before the offset, which names the enclosing type.
    const shift = Number(record?.dialect === "opencl");
    if (record?.kind === "TypeInheritance") {
      const type = this.typeOf(record.idAt(shift), 0);
      return { name: type.name, offsetBytes: Math.floor((record.constant(shift + 1) ?? 0) / 8), type };
    }
    if (record?.kind !== "TypeMember" || record.number(shift + 7) & STATIC_MEMBER_FLAG) return undefined;
    const type = this.typeOf(record.idAt(1), 0);
    const isBitField = record.constant(shift + 6) !== 8 * type.sizeBytes;
    const offsetBytes = Math.floor((record.constant(shift + 5) ?? 0) / 8);
    return isBitField ? undefined : { name: record.text(0), offsetBytes, type };
  }
}

function scalarType(name: string, bits: number, encoding: number): SourceType {
  const sizeBytes = Math.floor(bits / 8);
  const isSigned = encoding === ENCODING.Signed || encoding === ENCODING.SignedChar;
  let scalar = [8, 16, 32, 64].includes(bits) ? integerOfBits(bits, isSigned) : undefined;
  if (encoding === ENCODING.Float) scalar = FLOATS.get(bits);
  if (encoding === ENCODING.Boolean && bits === 8) scalar = "bool";
  return scalar ? { kind: "scalar", name, sizeBytes, scalar } : { kind: "opaque", name, sizeBytes };
}

function arrayOf(element: SourceType, length: number): SourceType {
  const sizeBytes = length * element.sizeBytes;
  if (sizeBytes > MAX_OBJECT_BYTES) return VOID_TYPE;
  const name = element.name.replace(/(\[\d+\])*$/, (inner) => `[${length}]${inner}`);
  return { kind: "array", name, sizeBytes, element, length };
}
