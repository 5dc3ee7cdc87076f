// Reads the files that people write: sources, headers and `.sim` files.

import { readFileSync } from "node:fs";

/** Takes a path or a descriptor. Windows editors may save UTF-16, which always begins with its byte-order mark. */
export function readSourceFile(file: string | number): string {
  const bytes = readFileSync(file);
  return bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8");
}

export function findSourceFile(path: string): string | undefined {
  try {
    return readSourceFile(path);
  } catch {
    return undefined;
  }
}
