// Symbols: the entities that a name can refer to.

import type { Triple } from "../ir/core/kernel.ts";
import type { Linkage } from "../ir/core/module.ts";
import type { Span } from "../support/source.ts";
import type { Block } from "./tree.ts";
import type { CType, FunctionType, NumberType } from "./types/type.ts";

export interface DataPointer {
  readonly offsetBytes: number;
  readonly target: VariableSymbol;
  readonly addendBytes: number;
}

/** The bytes of an object that is known when compiling. Those past the end are zero. */
export interface StaticData {
  readonly bytes: Uint8Array;
  readonly pointers: readonly DataPointer[];
}

/** A variable, a parameter, or the unnamed object of a string or compound literal. */
export interface VariableSymbol {
  readonly kind: "variable";
  readonly name: string;
  readonly span: Span;
  /** Qualified with its address space. An initialiser or a later declaration may complete an array. */
  type: CType;
  /** From an `aligned` attribute. */
  alignBytes: number | undefined;
  readonly linkage: Linkage;
  /** The initial value, in the global and constant spaces; and for a private `const`, if it is known. */
  data: StaticData | undefined;
  hasInitializer: boolean;
  /** A definition in another unit may replace this one. */
  isWeak: boolean;
  /** How often the source names it. The `unused` attribute makes this infinite. */
  mentions: number;
  /** A parameter that was declared as an array, and is a pointer. */
  isDecayedArray: boolean;
}

export interface FunctionDefinition {
  readonly params: readonly VariableSymbol[];
  readonly body: Block;
  readonly closingBrace: Span;
}

export interface FunctionSymbol {
  readonly kind: "function";
  readonly name: string;
  span: Span;
  type: FunctionType;
  readonly isOverloadable: boolean;
  isKernel: boolean;
  isStatic: boolean;
  isNoreturn: boolean;
  isMaybeUnused: boolean;
  /** It calls a function that all work-items of a group must reach, such as `barrier`. */
  hasBarrier: boolean;
  isWeak: boolean;
  /** Every declaration so far says `inline` and none `extern`, so other units do not see it. */
  isInlineOnly: boolean;
  inline: "always" | "never" | undefined;
  requiredWorkGroupSize: Triple | undefined;
  requiredSubGroupSize?: number;
  /** By name, each in the form that CL_KERNEL_ATTRIBUTES returns. */
  readonly kernelAttributes: Map<string, string>;
  definition: FunctionDefinition | undefined;
  /** The functions that it calls, each with its first call. */
  readonly calls: Map<FunctionSymbol, Span>;
}

export interface FunctionSet {
  readonly kind: "functions";
  /** Several only if they are `overloadable`. */
  readonly overloads: FunctionSymbol[];
}

export type Declared =
  | VariableSymbol
  | FunctionSet
  | { readonly kind: "typedef"; readonly type: CType; readonly span?: Span }
  | { readonly kind: "enumerator"; readonly type: NumberType; readonly value: bigint; readonly span?: Span };

export function createVariable(name: string, type: CType, span: Span, linkage: Linkage = "internal"): VariableSymbol {
  return {
    kind: "variable",
    name,
    span,
    type,
    alignBytes: undefined,
    linkage,
    data: undefined,
    hasInitializer: false,
    isWeak: false,
    mentions: 0,
    isDecayedArray: false,
  };
}
