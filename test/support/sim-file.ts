// Writes a source, and a `.sim` file that launches its kernel `k`.

import { writeFileSync } from "node:fs";
import { join } from "node:path";

export function writeSimFile(folder: string, source: string, globalSize: string, localSize: string, args: string[]) {
  writeFileSync(join(folder, "k.cl"), source);
  writeFileSync(join(folder, "k.sim"), ["k.cl", "k", globalSize, localSize, ...args, ""].join("\n"));
  return join(folder, "k.sim");
}
