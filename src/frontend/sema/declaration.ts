// One declared name, as the parser hands it to semantic analysis, and the checking of typedefs.

import { integerOfBits } from "../../builtins/types.ts";
import type { Span } from "../../support/source.ts";
import { MAX_ALIGN_BYTES } from "../limits.ts";
import { sameQualifiers, sameType } from "../types/compare.ts";
import { sizeOf } from "../types/layout.ts";
import { quote } from "../types/print.ts";
import {
  type CType,
  ERROR_TYPE,
  isInteger,
  isVectorElement,
  numberType,
  qualify,
  SCALARS,
  VECTOR_WIDTHS,
} from "../types/type.ts";
import { previousDefinition, type Sema } from "./sema.ts";

/** An `__attribute__` that means something here, with its name stripped of underscores. */
export interface Attribute {
  readonly name: string;
  readonly span: Span;
  readonly numbers: readonly number[];
  readonly type?: CType;
  readonly text?: string;
}

export type StorageClass = "typedef" | "extern" | "static";

export interface Declaration {
  readonly name: string;
  /** The span of the name. */
  readonly span: Span;
  readonly type: CType;
  readonly storage: StorageClass | undefined;
  readonly isKernel: boolean;
  readonly isInline: boolean;
  readonly attributes: readonly Attribute[];
  /** A function in the old style, `f(a, b)`, whose parameters have no types yet. */
  readonly hasIdentifierList?: boolean;
  /** A parameter that was written as an array. */
  readonly isDecayedArray?: boolean;
}

/** What `aligned` means with no argument: enough for the widest vector. */
const LARGEST_ALIGN_BYTES = 128;

export function hasAttribute(attributes: readonly Attribute[], name: string): boolean {
  return attributes.some((attribute) => attribute.name === name);
}

export function isMaybeUnused(attributes: readonly Attribute[]): boolean {
  return attributes.some(({ name }) => name === "unused" || name === "maybe_unused" || name === "used");
}

export function requestedAlignment(sema: Sema, attributes: readonly Attribute[]): number | undefined {
  let alignBytes: number | undefined;
  for (const { name, numbers, span } of attributes) {
    if (name !== "aligned") continue;
    const bytes = numbers[0] ?? LARGEST_ALIGN_BYTES;
    if (bytes > MAX_ALIGN_BYTES) sema.error(span, `requested alignment must be ${MAX_ALIGN_BYTES} bytes or smaller`);
    else if (bytes < 1 || (bytes & (bytes - 1)) !== 0) sema.error(span, "requested alignment is not a power of 2");
    else alignBytes = Math.max(alignBytes ?? 1, bytes);
  }
  return alignBytes;
}

/** Applies `mode`, `ext_vector_type` and `vector_size`. */
export function applyTypeAttributes(sema: Sema, type: CType, attributes: readonly Attribute[]): CType {
  if (attributes.length === 0) return type;
  return applyVectorAttributes(sema, applyMode(sema, type, attributes), attributes);
}

function applyMode(sema: Sema, type: CType, attributes: readonly Attribute[]): CType {
  const mode = attributes.find(({ name }) => name === "mode");
  if (!mode || type.kind === "error") return type;
  if (type.kind === "number" && isInteger(type)) {
    return qualify(numberType(integerOfBits(mode.numbers[0], SCALARS[type.scalar].isSigned)), type);
  }
  sema.error(mode.span, `'mode' attribute needs an integer type (${quote(type)} invalid)`);
  return ERROR_TYPE;
}

function applyVectorAttributes(sema: Sema, type: CType, attributes: readonly Attribute[]): CType {
  const attribute = attributes.find(({ name }) => name === "ext_vector_type" || name === "vector_size");
  if (!attribute || type.kind === "error") return type;
  if (type.kind !== "number" || type.lanes > 1 || !isVectorElement(type.scalar)) {
    sema.error(attribute.span, `invalid vector element type ${quote(type)}`);
    return ERROR_TYPE;
  }
  const lanes = attribute.numbers[0] / (attribute.name === "vector_size" ? sizeOf(type) : 1);
  if (lanes === 1 || VECTOR_WIDTHS.includes(lanes)) return qualify(numberType(type.scalar, lanes), type);
  sema.error(attribute.span, "a vector must have 2, 3, 4, 8 or 16 elements");
  return ERROR_TYPE;
}

export function declareTypedef(sema: Sema, { name, span, type: written, attributes }: Declaration): void {
  const type = { ...written, alias: name, alignBytes: requestedAlignment(sema, attributes) ?? written.alignBytes };
  const previous = sema.scope.names.get(name);
  if (previous?.kind !== "typedef") sema.bind(name, { kind: "typedef", type, span }, span);
  else if (!sameType(previous.type, type) || !sameQualifiers(previous.type, type)) {
    const types = `${quote(written)} vs ${quote(previous.type)}`;
    sema.error(span, `typedef redefinition with different types (${types})`, previousDefinition(previous));
  }
}

/** What an array is an array of, through every dimension. */
export function innermostElement(type: CType): CType {
  let element = type;
  while (element.kind === "array") element = element.element;
  return element;
}
