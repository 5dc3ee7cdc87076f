// Loads a `.sim` file and its program, and runs it on a platform of its own, for any command that takes one.

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { stderr, stdout } from "../os/node/output.ts";
import { findSourceFile } from "../os/node/source-files.ts";
import { createPlatform, type PlatformOptions } from "../platform/create-platform.ts";
import { SimError, SimFile } from "../tools/sim/sim-file.ts";
import { simulate } from "../tools/sim/simulate.ts";

export interface Streams {
  output(text: string | Uint8Array): void;
  error(text: string): void;
}

export const STANDARD_STREAMS: Streams = {
  output: (text) => stdout.write(text),
  error: (text) => stderr.write(text),
};

export interface SimRun {
  readonly streams?: Streams;
  readonly path: string;
  readonly platform: PlatformOptions;
  /** Finds and names the program as Oclgrind does, and is as lax about the end of the file. */
  readonly likeOclgrind?: boolean;
  readonly dumpsAllMemory?: boolean;
}

const LINES_PER_WRITE = 4096;

/** Prints what the kernel prints, then the dump. Gives the reason if the launch failed; throws a `SimError` if it never began. */
export async function runSimFile({
  path,
  platform: options,
  likeOclgrind = false,
  dumpsAllMemory = false,
  streams = STANDARD_STREAMS,
}: SimRun): Promise<string | undefined> {
  const { file, programPath, source } = readSimFile(path, likeOclgrind);
  const platform = createPlatform({ ...options, print: streams.output });
  try {
    const { failure, dump } = await simulate(platform, {
      file,
      source: { name: likeOclgrind ? "input.cl" : programPath, text: source },
      build: {
        options: "",
        readFile: (name) => findSourceFile(name) ?? findSourceFile(join(dirname(programPath), name)),
      },
      strict: !likeOclgrind,
      dumpsAllMemory,
    });
    printLines(dump, streams);
    return failure;
  } finally {
    platform.close();
  }
}

function readSimFile(path: string, likeOclgrind: boolean): { file: SimFile; programPath: string; source: string } {
  const text = findSourceFile(path);
  if (text === undefined) throw new SimError("Unable to open simulator file.");
  const file = new SimFile(text);
  const beside = isAbsolute(file.programPath) ? file.programPath : join(dirname(path), file.programPath);
  const candidates = likeOclgrind ? [file.programPath, beside] : [beside, file.programPath];
  const programPath = candidates.find(existsSync) ?? file.programPath;
  const source = findSourceFile(programPath);
  if (source === undefined) throw new SimError(`Unable to open ${file.programPath}`);
  if (source.startsWith("BC\udcc0"))
    throw new SimError(`Failed to load bitcode from ${programPath}: Cleat takes only source`);
  return { file, programPath, source };
}

/** Throws if the file or its program cannot be read. A command calls this before it empties any output file. */
export function loadSimFile(path: string): void {
  try {
    readSimFile(path, false);
  } catch (error) {
    throw error instanceof SimError ? new Error(`${path}: ${error.message}`) : error;
  }
}

/** For a command that takes either a program or a `.sim` file. */
export function isSimFile([path, extra]: readonly string[]): boolean {
  if (path.endsWith(".sim") && extra !== undefined) throw new Error(`unexpected argument '${extra}' after ${path}`);
  return path.endsWith(".sim");
}

/** `runSimFile`, with the messages and the exit status of a `cleat` command. */
export async function runSimCommand(run: SimRun): Promise<number> {
  try {
    const failure = await runSimFile(run);
    if (failure !== undefined) (run.streams ?? STANDARD_STREAMS).error(`cleat: ${failure}\n`);
    return failure === undefined ? 0 : 1;
  } catch (error) {
    throw error instanceof SimError ? new Error(`${run.path}: ${error.message}`) : error;
  }
}

function printLines(lines: Iterable<string>, { output }: Streams): void {
  let batch: string[] = [];
  for (const line of lines) {
    if (batch.push(`${line}\n`) < LINES_PER_WRITE) continue;
    output(batch.join(""));
    batch = [];
  }
  output(batch.join(""));
}
