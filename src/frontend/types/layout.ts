// Sizes, alignments and the placing of fields, as on the 64-bit hosts that share structs with kernels.

import { unreachable } from "../../support/assert.ts";
import type { Span } from "../../support/source.ts";
import { type CType, type Field, type RecordLayout, SCALARS } from "./type.ts";

/** A field as declared, before it has an offset. */
export interface FieldDeclaration {
  readonly name: string;
  readonly span: Span;
  readonly type: CType;
  readonly isPacked: boolean;
  readonly alignBytes: number | undefined;
}

export interface RecordOptions {
  readonly isUnion: boolean;
  readonly isPacked: boolean;
  readonly alignBytes: number | undefined;
  /** From `#pragma pack`. */
  readonly maxFieldAlignBytes: number | undefined;
}

export function isComplete(type: CType): boolean {
  if (type.kind === "record") return type.record.layout !== undefined;
  if (type.kind === "array") return type.length !== undefined;
  return type.kind !== "void" && type.kind !== "function";
}

/** An incomplete array or record has size 0; `void` has 1, so that its pointers step by bytes. */
export function sizeOf(type: CType): number {
  switch (type.kind) {
    case "number":
      return (SCALARS[type.scalar].bits / 8) * (type.lanes === 3 ? 4 : type.lanes);
    case "atomic":
      return SCALARS[type.scalar].bits / 8;
    case "array":
      return sizeOf(type.element) * (type.length ?? 0);
    case "record":
      return type.record.layout?.sizeBytes ?? 0;
    case "pointer":
    case "image":
    case "event":
      return 8;
    case "sampler":
      return 4;
    case "void":
    case "function":
    case "error":
      return 1;
    default:
      return unreachable(type);
  }
}

export function alignOf(type: CType): number {
  if (type.alignBytes) return type.alignBytes;
  if (type.kind === "array") return alignOf(type.element);
  if (type.kind === "record") return type.record.layout?.alignBytes ?? 1;
  return sizeOf(type);
}

/** The alignment that is left `offsetBytes` past an aligned address. */
export function alignmentAt(alignBytes: number, offsetBytes: number): number {
  const lowestBit = offsetBytes & -offsetBytes;
  return lowestBit > 0 ? Math.min(alignBytes, lowestBit) : alignBytes;
}

export function layOutRecord(declared: readonly FieldDeclaration[], options: RecordOptions): RecordLayout {
  const fields: Field[] = [];
  const members = new Map<string, Field>();
  let endBytes = 0;
  let alignBytes = options.alignBytes ?? 1;
  for (const { name, span, type, isPacked, alignBytes: requested } of declared) {
    const natural = isPacked || options.isPacked ? 1 : alignOf(type);
    const fieldAlign = Math.min(Math.max(natural, requested ?? 1), options.maxFieldAlignBytes ?? Infinity);
    const offsetBytes = options.isUnion ? 0 : roundUp(endBytes, fieldAlign);
    const field = { name, span, type, offsetBytes, position: fields.length };
    fields.push(field);
    addMembers(members, field);
    endBytes = Math.max(endBytes, field.offsetBytes + sizeOf(type));
    alignBytes = Math.max(alignBytes, fieldAlign);
  }
  return { fields, members, sizeBytes: roundUp(endBytes, alignBytes), alignBytes };
}

function addMembers(members: Map<string, Field>, field: Field): void {
  if (field.name) members.set(field.name, field);
  else if (field.type.kind === "record") {
    for (const inner of field.type.record.layout?.members.values() ?? []) {
      members.set(inner.name, {
        ...inner,
        offsetBytes: field.offsetBytes + inner.offsetBytes,
        position: field.position,
      });
    }
  }
}

function roundUp(bytes: number, alignBytes: number): number {
  return Math.ceil(bytes / alignBytes) * alignBytes;
}
