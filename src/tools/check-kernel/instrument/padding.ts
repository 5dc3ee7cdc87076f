// Finds the padding bytes of a type. They are never initialised, but copying them is not a defect.

import type { SourceType } from "../../../ir/core/debug.ts";
import type { Value } from "../../../ir/core/module.ts";
import { I32, I64, PTR } from "../../../ir/core/types.ts";
import type { Emitter, Pointer } from "./emitter.ts";

/** The largest vector. */
const MAX_READ_BYTES = 128;
const MAX_PATTERN_BYTES = 4096;

/** A mask of an object's bytes that are not padding. It repeats past `periodBytes` for the length of any access. */
export interface Pattern {
  readonly address: Value;
  readonly periodBytes: number;
}

/** A mask of the bytes that every value of a type uses. Undefined if it has no padding. */
export function usedBytes(type: SourceType | undefined): Uint8Array | undefined {
  const used = type && maskOf(type);
  return used?.includes(0) ? used : undefined;
}

/** The mask of an object's declared type, for when it is copied as another. Undefined if it has no known padding. */
export function patternOf(emitter: Emitter, { object }: Pointer): Pattern | undefined {
  const declared = object?.kind === "argument" ? object.param.sourceType : undefined;
  let type = declared?.kind === "pointer" ? declared.pointee : undefined;
  if (object?.kind === "variable") type = object.variable.sourceType;
  while (type?.kind === "array") type = type.element;
  const used = type && type.sizeBytes <= MAX_PATTERN_BYTES ? usedBytes(type) : undefined;
  if (!used) return undefined;
  const repeated = Uint8Array.from({ length: used.length + MAX_READ_BYTES }, (_, at) => used[at % used.length]);
  return { address: emitter.constantData(repeated), periodBytes: used.length };
}

/** Clears the undefined bits of a value that were loaded straight from padding. */
export function withoutPadding(emitter: Emitter, original: Value, bits: Value): Value {
  const source = original.op === "load" ? emitter.pointer(original.args[0]) : undefined;
  const pattern = source && patternOf(emitter, source);
  if (!pattern) return bits;
  const { build } = emitter;
  const phase = build.op("urem", build.convert("trunc", source.offset, I32), pattern.periodBytes);
  const at = build.emit("ptradd", PTR, [pattern.address, build.convert("zext", phase, I64)], { scaleBytes: 1 });
  return build.op("and", bits, build.load(bits.type, at, { space: "global", alignBytes: 1 }));
}

function maskOf(type: SourceType): Uint8Array {
  const mask = new Uint8Array(type.sizeBytes);
  if (type.kind === "struct") {
    for (const field of type.fields) mask.set(maskOf(field.type), field.offsetBytes);
  } else if (type.kind === "union") {
    const members = type.fields.map((field) => maskOf(field.type));
    return mask.map((_, at) => (members.every((member) => member[at]) ? 0xff : 0));
  } else if (type.kind === "array") {
    const element = maskOf(type.element);
    for (let index = 0; index < type.length; index++) mask.set(element, index * element.length);
  } else {
    mask.fill(0xff, 0, type.kind === "vector" && type.lanes === 3 ? (type.sizeBytes * 3) / 4 : type.sizeBytes);
  }
  return mask;
}
