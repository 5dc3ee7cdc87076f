// Reads the files that people write: sources, headers, suppressions and `.sim` files.

import { readFileSync } from "node:fs";
import { messageOf } from "../../support/message-of.ts";
import { decodeSource } from "../../support/source-encoding.ts";
import { protectInputs } from "./protected-files.ts";

const STDIN = 0;

/** Throws an error that names the file. Without a path, it reads standard input. */
export function readInputFile(path?: string): Buffer {
  try {
    if (path !== undefined) protectInputs([path]);
    return readFileSync(path ?? STDIN);
  } catch (error) {
    throw new Error(`cannot read ${path === undefined ? "standard input" : `'${path}'`}: ${messageOf(error)}`);
  }
}

export function readSourceFile(path?: string): string {
  return decodeSourceFile(readInputFile(path));
}

export function findSourceFile(path: string): string | undefined {
  try {
    return readSourceFile(path);
  } catch {
    return undefined;
  }
}

/** Windows editors may save UTF-16, which always begins with its byte-order mark. */
export function decodeSourceFile(bytes: Buffer): string {
  if (bytes[0] === 0xfe && bytes[1] === 0xff) bytes.subarray(0, bytes.length & ~1).swap16();
  return bytes[0] === 0xff && bytes[1] === 0xfe ? bytes.toString("utf16le") : decodeSource(bytes.toString("latin1"));
}
