// What a host needs to know of a kernel in order to call it.

import { shortDemangledName } from "../../support/demangle.ts";
import type { SourceType } from "./debug.ts";

export type Triple = readonly [number, number, number];

export function volume(sizes: Triple): number {
  return sizes[0] * sizes[1] * sizes[2];
}

export type ImageKind = "1d" | "1d_array" | "1d_buffer" | "2d" | "2d_array" | "2d_depth" | "2d_array_depth" | "3d";
export type ImageAccess = "read_only" | "write_only" | "read_write";

/**
 * The kernel's function takes a `ptr` for a buffer, local memory or an image's descriptor, and an
 * `i32` of CLK_* bits for a sampler. It takes a scalar or vector as itself, and a struct or union
 * as a `ptr` to constant bytes, which it copies.
 */
export type KernelParam = {
  readonly name: string;
  /** As CL_KERNEL_ARG_TYPE_NAME reports it. */
  readonly typeName: string;
  readonly sourceType: SourceType;
  readonly qualifiers: readonly ("const" | "restrict" | "volatile")[];
} & (
  | { readonly kind: "buffer"; readonly space: "global" | "constant" }
  | { readonly kind: "local" }
  | { readonly kind: "value"; readonly sizeBytes: number; readonly alignBytes: number }
  | { readonly kind: "image"; readonly image: ImageKind; readonly access: ImageAccess }
  | { readonly kind: "sampler" }
);

export interface KernelSignature {
  readonly name: string;
  readonly params: readonly KernelParam[];
  readonly requiredWorkGroupSize?: Triple;
  readonly requiredSubGroupSize?: number;
  /** As CL_KERNEL_ATTRIBUTES reports them. */
  readonly attributes: string;
}

/** The name to show to users. A C++ kernel's own is mangled. */
export function displayName({ name }: KernelSignature): string {
  return shortDemangledName(name);
}

/** Whether a kernel is declared to be able to change an argument's memory. */
export function mayWrite(param: KernelParam): boolean {
  if (param.kind === "image") return param.access !== "read_only";
  return param.kind === "buffer" && param.space === "global" && !param.qualifiers.includes("const");
}
