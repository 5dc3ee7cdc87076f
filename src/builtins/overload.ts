// What the front end sees of a built-in function: its overloads, and how to lower a call to one.

import type { Builder } from "../ir/core/builder.ts";
import type { ScalarName } from "../ir/core/debug.ts";
import type { ImageAccess, ImageKind } from "../ir/core/kernel.ts";
import type { Value } from "../ir/core/module.ts";
import type { Constant } from "../ir/core/ops.ts";
import type { AddressSpace } from "../ir/core/types.ts";
import type { Target } from "../target/target.ts";

export type BuiltinType =
  | { readonly kind: "void" }
  /** In the IR a `bool` is an `i1` and a `half` an `i16`. `size_t` is `ulong`; an enum is `int`. */
  | { readonly kind: "number"; readonly scalar: ScalarName; readonly lanes: number }
  /** Only as a pointee. `atomic_flag` is `atomic_int`. */
  | { readonly kind: "atomic"; readonly scalar: ScalarName }
  /** A parameter with no `space` takes a pointer into any space that allows the access, unconverted. */
  | {
      readonly kind: "pointer";
      readonly pointee: BuiltinType;
      readonly space?: AddressSpace;
      readonly isConst: boolean;
    }
  /** A `ptr` to the descriptor. A parameter lists every access that it takes. */
  | { readonly kind: "image"; readonly image: ImageKind; readonly access: readonly ImageAccess[] }
  /** An `i32` of CLK_* bits. */
  | { readonly kind: "sampler" }
  /** An `i64`. */
  | { readonly kind: "event" };

/** Names that one instance of a library function sees as object-like macros: `{ T: "uint" }`. */
export type Bindings = Readonly<Record<string, string>>;

export interface BuiltinCall {
  readonly build: Builder;
  readonly target: Target;
  /** Whether the options allow -cl-fast-relaxed-math's accuracy. */
  readonly relaxedMath: boolean;
  /** Converted to the parameters' types. Variadic ones have had C's default promotions. */
  readonly args: readonly Value[];
  /** The types of `args`. Every pointer here has its `space`. */
  readonly argTypes: readonly BuiltinType[];
  /** Calls a function of the library, compiling that instance of it on first use. */
  library(name: string, args: readonly Value[], bindings?: Bindings): Value;
}

export interface Overload {
  readonly name: string;
  readonly params: readonly BuiltinType[];
  readonly variadic: boolean;
  readonly result: BuiltinType;
  /** See `Row.isRecent`. */
  readonly isRecent: boolean;
  /** Emits the call. A `void` function may give any value, or none. */
  lower(call: BuiltinCall): Value | undefined;
  /** The result for constant scalar arguments, where a constant expression may call it. */
  readonly fold?: (args: readonly Constant[]) => Constant | undefined;
}

export interface Builtin {
  readonly name: string;
  /** The first version of OpenCL C that has it: 100, 110, 120, 200 or 300. */
  readonly since: number;
  /** Whether equal arguments give different results in different types, as for `clz` or `add_sat`. */
  readonly dependsOnWidth: boolean;
  readonly overloads: readonly Overload[];
}

/** Whether programs may call a built-in. Other names that begin with `__` are the library's own primitives. */
export function isPublicName(name: string): boolean {
  return !name.startsWith("__") || /^__(builtin|sync|atomic)_/.test(name);
}

/** The built-in library as the front end uses it. Everything is looked up on demand. */
export interface BuiltinLibrary {
  builtin(name: string): Builtin | undefined;
  /** The names of all the built-ins that a program may call. */
  names(): readonly string[];
  /**
   * The OpenCL C text of one top-level declaration of the library: a function, a constant table or
   * a typedef. The front end asks for each name that library code uses and has not declared.
   */
  declaration(name: string): string | undefined;
}
