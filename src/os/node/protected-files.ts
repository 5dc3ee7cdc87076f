// Keeps an output option from destroying a user's file. Elsewhere `--json` is often a switch, so
// `cleat check --json ./app input.txt` is an easy mistake, and would otherwise empty the program.

import { type BigIntStats, closeSync, openSync, readSync, statSync } from "node:fs";

const SOURCE_NAME = /\.(cl|clh|spv|sim|c|cc|cpp|cxx|cu|h|hh|hpp|py|ipynb|sh|[cm]?[jt]s|rs|go|java|jar|jl|f90)$/i;
/** Some file systems mark every file as executable. */
const OUTPUT_NAME = /\.(json|jsonl|sarif|log|txt|html|supp|wasm|ptx|ir|s|ts)$/i;
const EXECUTABLE_STARTS = ["\x7fELF", "#!"];

/** Why each file must be left alone, by its device and inode, which see through links. */
const reasons = new Map<string, string>();

/** Words that name no file are ignored. `--input=FILE` counts too. */
export function protectInputs(words: readonly string[]): void {
  for (const word of words) {
    for (const path of [word, word.slice(word.indexOf("=") + 1)]) protect(path, "it is an input of this command");
  }
}

/** Throws if the file is a program, a source, or an input. `isSource` lets it replace a source. */
export function claimOutput(path: string, isSource = false): void {
  const stats = statFile(path);
  if (!stats) return;
  protect("/dev/stdin", "it is the standard input");
  let reason = reasons.get(identityOf(stats));
  if (stats.size > 0n && !isSource && SOURCE_NAME.test(path)) reason ??= "it looks like a source file";
  if (stats.size > 0n && isExecutable(path, stats)) reason ??= "it is a program";
  if (reason) throw new Error(`${reason}; name another file`);
}

function protect(path: string, reason: string): void {
  const stats = statFile(path);
  if (stats) reasons.set(identityOf(stats), reason);
}

function identityOf({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`;
}

/** Undefined for anything but a regular file. */
function statFile(path: string): BigIntStats | undefined {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    return stats?.isFile() ? stats : undefined;
  } catch {
    return undefined;
  }
}

function isExecutable(path: string, { mode }: BigIntStats): boolean {
  if (mode & 0o111n && !OUTPUT_NAME.test(path)) return true;
  const start = Buffer.alloc(4);
  const descriptor = openSync(path, "r");
  readSync(descriptor, start);
  closeSync(descriptor);
  return EXECUTABLE_STARTS.some((magic) => start.toString("latin1").startsWith(magic));
}
