// Reads a `.sim` file and its program from disk.

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { readDataFile, shortDigest } from "../os/node/data-files.ts";
import { findSourceFile } from "../os/node/source-files.ts";
import { CHECK_OPTIONS, kindsIn } from "../platform/check-options.ts";
import { messageOf } from "../support/message-of.ts";
import type { DataFiles } from "../tools/sim/arguments.ts";
import { SimFile } from "../tools/sim/sim-file.ts";
import type { Simulation } from "../tools/sim/simulate.ts";
import { SimError } from "../tools/sim/tokens.ts";

export type LoadedSim = Pick<Simulation, "file" | "source" | "build" | "strict"> & { readonly path: string };

/** Throws an error that names the file. A command calls this before it empties any output. */
export function loadSimFile(path: string): LoadedSim {
  try {
    return readSimFile(path, false);
  } catch (error) {
    throw withPath(error, path);
  }
}

export function withPath(error: unknown, path: string): unknown {
  return error instanceof SimError ? new Error(`${path}: ${error.message}`) : error;
}

/** Throws a `SimError`. `likeOclgrind` finds and names the program as Oclgrind does, and is as lax about the end. */
export function readSimFile(path: string, likeOclgrind: boolean): LoadedSim {
  const beside = (name: string): string => (isAbsolute(name) ? name : join(dirname(path), name));
  const files = dataFiles(beside);
  const text = findSourceFile(path);
  if (text === undefined) throw new SimError("Unable to open simulator file.");
  const file = new SimFile(text, files);
  const candidates = [beside(file.programPath), file.programPath];
  const programPath = (likeOclgrind ? candidates.reverse() : candidates).find(existsSync) ?? file.programPath;
  const program = readText(programPath, file.programPath);
  if (program.startsWith("BC\udcc0"))
    throw new SimError(`Failed to load bitcode from ${programPath}: Cleat takes only source`);

  const includes = new Map([...file.includes].map(([name, stored]) => [name, readText(beside(stored), stored)]));
  const findHeader = (name: string): string | undefined =>
    findSourceFile(name) ?? findSourceFile(join(dirname(programPath), name));
  const source = program.startsWith("CLEATBIN")
    ? { name: programPath, binary: readDataFile(programPath) }
    : { name: file.sourceName ?? (likeOclgrind ? "input.cl" : programPath), text: program };
  // A capture must not pick up a header of the machine that it has been sent to.
  const readFile = includes.size > 0 ? (name: string) => includes.get(name) : findHeader;
  return { path, file, source, build: { options: file.buildOptions, readFile }, strict: !likeOclgrind };
}

/** Adds the opt-in kinds that a capture was made with to this process's variables, but for those that are disabled. */
export function enableKindsOf({ file }: LoadedSim): void {
  const disabled = kindsIn(process.env, "disable");
  const wanted = file.enabledKinds.filter((kind) => !disabled.includes(kind) && !disabled.includes("all"));
  process.env[CHECK_OPTIONS.enable.variable] = [...kindsIn(process.env, "enable"), ...wanted].join(",");
}

function readText(path: string, name: string): string {
  const text = findSourceFile(path);
  if (text === undefined) throw new SimError(`Unable to open ${name}`);
  return text;
}

function dataFiles(pathOf: (name: string) => string): DataFiles {
  return {
    read(name, expected) {
      let bytes: Uint8Array;
      try {
        bytes = readDataFile(pathOf(name));
      } catch (error) {
        throw new SimError(`Unable to open ${name}: ${messageOf(error)}`);
      }
      const { sizeBytes = bytes.length, sha256 } = expected ?? {};
      if (bytes.length !== sizeBytes)
        throw new SimError(`${name} has ${bytes.length} bytes, but must have ${sizeBytes}`);
      if (sha256 === undefined || sha256.startsWith(shortDigest(bytes))) return bytes;
      throw new SimError(
        `${name} is damaged: its digest is not ${sha256}. If it was edited on purpose, remove 'sha256'`,
      );
    },
  };
}
