// What the page and its workers say to each other. A worker answers each request once.

import type { Finding, TypedArray } from "../src/library/types.ts";
import type { Completion } from "../src/tools/lsp/complete.ts";
import type { Sketch } from "./sketch.ts";

/** What messages call the source. */
export const FILE_NAME = "kernel.cl";

export interface Parameter {
  readonly name: string;
  readonly typeName: string;
  readonly kind: "buffer" | "local" | "value" | "image" | "sampler" | "unknown";
  /** What its field holds until the user changes it. */
  readonly initialText: string;
}

/** One whose declaration has an error. */
export function unknownParameter(name: string): Parameter {
  return { name, typeName: "", kind: "unknown", initialText: "" };
}

export interface KernelOutline {
  readonly name: string;
  readonly parameters: readonly Parameter[];
}

/** Offsets in the source. */
interface Extent {
  readonly from: number;
  readonly to: number;
}

export interface Problem extends Extent {
  readonly severity: "error" | "warning";
  readonly message: string;
}

/** A buffer or image that the kernel could write to. */
export interface Output {
  readonly name: string;
  readonly typeName: string;
  readonly values: TypedArray;
  /** The components of an element, and the values from one element to the next. */
  readonly lanes: number;
  readonly stride: number;
  /** The elements in a row, if it has rows. */
  readonly width?: number;
}

export interface Outcome {
  /** Why the launch failed. */
  readonly failure?: string;
  readonly milliseconds: number;
  /** With as many dimensions as the launch. */
  readonly localSize: readonly number[];
  readonly findings: readonly Finding[];
  readonly outputs: readonly Output[];
  readonly printed: string;
  readonly warnings: readonly string[];
}

export interface Answers {
  readonly analyse: { readonly problems: readonly Problem[]; readonly kernels: readonly KernelOutline[] };
  readonly hover: (Extent & { readonly code: string; readonly notes: readonly string[] }) | null;
  readonly complete: readonly Completion[];
  readonly run: Outcome;
}

export interface Request {
  readonly id: number;
  readonly action: keyof Answers;
  readonly sketch: Sketch;
  /** Of the cursor, for `hover` and `complete`. */
  readonly offset: number;
}

export type Reply = { readonly id: number } & (
  | { readonly answer: Answers[keyof Answers] }
  | { readonly error: string }
);
