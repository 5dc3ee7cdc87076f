// Queries whose answer is an array of pointers to strings. The ICD library holds those strings, as one static array.

import { SPIRV_EXTENSIONS, SPIRV_INSTRUCTION_SETS } from "../../frontend/spirv/features.ts";

/** Each string has a NUL before and after it. All are ASCII. */
export const STATIC_TEXT = ["", ...SPIRV_INSTRUCTION_SETS, ...SPIRV_EXTENSIONS, ""].join("\0");

/** `textAddress` is where the host program has STATIC_TEXT. */
export function stringPointers(strings: readonly string[], textAddress: bigint): bigint[] {
  return strings.map((string) => textAddress + BigInt(STATIC_TEXT.indexOf(`\0${string}\0`) + 1));
}
