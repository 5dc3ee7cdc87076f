// What the IR remembers of the source, for diagnostics and for tools that look inside a kernel.

import type { Span } from "../../support/source.ts";
import type { AddressSpace } from "./types.ts";

/** `long long` has 128 bits. In the IR it is an `i64x2`, the low half first. */
export type ScalarName =
  | "bool"
  | "char"
  | "uchar"
  | "short"
  | "ushort"
  | "int"
  | "uint"
  | "long"
  | "ulong"
  | "long long"
  | "unsigned long long"
  | "half"
  | "float"
  | "double";

export interface SourceField {
  readonly name: string;
  readonly offsetBytes: number;
  readonly type: SourceType;
}

/** A type as the programmer wrote it. Records may refer to themselves through pointers. */
export type SourceType = { readonly name: string; readonly sizeBytes: number } & (
  | { readonly kind: "scalar"; readonly scalar: ScalarName }
  | { readonly kind: "vector"; readonly scalar: ScalarName; readonly lanes: number }
  | { readonly kind: "pointer"; readonly space: AddressSpace; readonly pointee: SourceType }
  | { readonly kind: "array"; readonly element: SourceType; readonly length: number }
  | { readonly kind: "struct" | "union"; readonly fields: readonly SourceField[] }
  /** `void`, images, samplers, events and incomplete records. */
  | { readonly kind: "opaque" }
);

/** A lexical block. The outermost scope of a function has no parent. */
export interface Scope {
  readonly functionName: string;
  readonly parent?: Scope;
  /** Whether this is the scope of a whole loop statement, which includes the code on the paths that leave the loop. */
  readonly isLoop?: boolean;
}

export interface Location {
  readonly span: Span;
  readonly scope: Scope;
  /** The call that this code was inlined into. */
  readonly inlinedAt?: Location;
}
