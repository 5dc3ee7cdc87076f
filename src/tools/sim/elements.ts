// The element types of a `.sim` file: how their values are read, and how they are dumped.

import { expandFormat } from "../../builtins/printf/conversions.ts";
import type { ScalarName } from "../../ir/core/debug.ts";
import { SCALAR_ARRAYS } from "../../ir/core/scalar-arrays.ts";

export interface Elements extends ArrayBufferView {
  readonly length: number;
  [index: number]: number | bigint;
}

interface ElementsConstructor {
  readonly BYTES_PER_ELEMENT: number;
  new (length: number): Elements;
}

export type ElementType = Exclude<ScalarName, "bool" | "half" | `${string}long long`>;

export const ELEMENT_TYPES: Readonly<Record<ElementType, ElementsConstructor>> = SCALAR_ARRAYS;

export function isElementType(word: string): word is ElementType {
  return Object.hasOwn(SCALAR_ARRAYS, word) && !/^(bool|half|.*long long)$/.test(word);
}

export function elementsOf(bytes: Uint8Array, type: ElementType): Elements {
  const elements = new ELEMENT_TYPES[type](bytes.length / ELEMENT_TYPES[type].BYTES_PER_ELEMENT);
  new Uint8Array(elements.buffer).set(bytes);
  return elements;
}

const isFloat = (type: ElementType): boolean => type === "float" || type === "double";

/** Undefined if the text is no value of the type. A negative value wraps in the wider unsigned types. */
export function parseElement(text: string, type: ElementType, hex: boolean): number | bigint | undefined {
  if (isFloat(type)) {
    const value = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text) : Number.NaN;
    return Number.isFinite(type === "float" ? Math.fround(value) : value) ? value : undefined;
  }
  const parts = (hex ? /^([-+]?)(?:0x)?([\da-f]{1,32})$/i : /^([-+]?)(\d{1,32})$/).exec(text);
  if (!parts) return undefined;
  const value = BigInt((hex ? "0x" : "") + parts[2]) * (parts[1] === "-" ? -1n : 1n);
  const bits = 8 * ELEMENT_TYPES[type].BYTES_PER_ELEMENT;
  const limit = 1n << BigInt(type.startsWith("u") || hex ? bits : bits - 1);
  if (value >= limit || value < (type === "uchar" ? 0n : -limit)) return undefined;
  return bits === 64 ? value : Number(value);
}

export function formatElement(value: number | bigint, type: ElementType, hex: boolean): string {
  const { BYTES_PER_ELEMENT: size } = ELEMENT_TYPES[type];
  let text = String(value);
  if (isFloat(type)) text = expandFormat("%g", [{ bits: 64, lanes: [value] }], () => "");
  else if (hex) text = BigInt.asUintN(type === "char" ? 32 : 8 * size, BigInt(value)).toString(16);
  return hex ? `0x${text.padStart(2 * size, "0")}` : text;
}
