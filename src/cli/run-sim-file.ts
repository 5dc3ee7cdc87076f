// Runs a `.sim` file on a platform of its own, for any command that takes one.

import { stderr, stdout } from "../os/node/output.ts";
import { createPlatform, type PlatformOptions } from "../platform/create-platform.ts";
import { simulate } from "../tools/sim/simulate.ts";
import { type LoadedSim, withPath } from "./load-sim-file.ts";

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
  readonly loaded: LoadedSim;
  readonly platform: PlatformOptions;
  readonly dumpsAllMemory?: boolean;
}

const LINES_PER_WRITE = 4096;

/** Prints what the kernel prints, then the dump. Gives the reason if the launch failed; throws a `SimError` if it never began. */
export async function runSimFile({
  loaded,
  platform: options,
  dumpsAllMemory = false,
  streams = STANDARD_STREAMS,
}: SimRun): Promise<string | undefined> {
  const platform = createPlatform({ ...options, print: streams.output });
  try {
    const { failure, dump } = await simulate(platform, { ...loaded, dumpsAllMemory });
    printLines(dump, streams);
    return failure;
  } finally {
    platform.close();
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
    throw withPath(error, run.loaded.path);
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
