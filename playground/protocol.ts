// What the page and its workers say to each other. A worker answers each request once.

import type { Diagnostic, Finding, TypedArray } from "../src/library/types.ts";
import type { Sketch } from "./sketch.ts";

export interface Parameter {
  readonly name: string;
  readonly typeName: string;
  readonly kind: "buffer" | "local" | "value" | "image" | "sampler";
  /** What its field holds until the user changes it. */
  readonly initialText: string;
}

export interface KernelOutline {
  readonly name: string;
  readonly parameters: readonly Parameter[];
}

export interface Analysis {
  readonly diagnostics: readonly Diagnostic[];
  /** Undefined if the source has errors. */
  readonly kernels?: readonly KernelOutline[];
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
  readonly milliseconds: number;
  readonly dimensions: number;
  readonly findings: readonly Finding[];
  readonly outputs: readonly Output[];
  readonly printed: string;
}

export interface Answers {
  readonly analyse: Analysis;
  readonly run: Outcome;
}

export interface Request {
  readonly id: number;
  readonly action: keyof Answers;
  readonly sketch: Sketch;
}

export type Reply = { readonly id: number } & (
  | { readonly answer: Answers[keyof Answers] }
  | { readonly error: string }
);
