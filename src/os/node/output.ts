// What Cleat's programs write for their user: the standard streams, and files that options name.
// Each write is made at once, so that it keeps its place among those of the program that is being run.
//
// A file that cannot be created throws, before any work is done. A later failure, such as a full disk,
// comes in the middle of a launch, which must still end. It is reported once, and makes the exit status 2.

import {
  constants,
  fstatSync,
  ftruncateSync,
  openSync,
  realpathSync,
  statSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { messageOf } from "../../support/message-of.ts";
import { isDescriptorPath } from "./linux.ts";
import { claimOutput } from "./protected-files.ts";

/** For a usage error, or a failure of Cleat's own. */
export const EXIT_FAILURE = 2;

const STDOUT = 1;
const STDERR = 2;

/** Opening one of these again would empty the file behind it, and write over what others put there. */
const STANDARD_PATHS = new Map([
  ["/dev/stdout", STDOUT],
  ["/dev/stderr", STDERR],
]);

type Text = string | Uint8Array;

interface OpenOptions {
  readonly appends?: boolean;
  /** What is written is source code, so the file may have a source's name. */
  readonly isSource?: boolean;
}

export class Output {
  private readonly name: string;
  private readonly descriptor: number;
  /** Only of a regular file. */
  private readonly path: string | undefined;
  private hasFailed = false;

  /** Creates or empties it now. It stays open, since the reader of a pipe would take a close for the end. */
  static open(path: string, options: OpenOptions = {}): Output {
    const output = Output.claim(path, options);
    if (!options.appends) output.empty();
    return output;
  }

  /** As `open`, but empties none of the files unless all can be written. */
  static openAll(paths: readonly (string | undefined)[]): (Output | undefined)[] {
    const outputs = paths.map((path) => (path === undefined ? undefined : Output.claim(path, {})));
    const files = outputs.flatMap((output) => (output?.path ? [realpathSync(output.path)] : []));
    const repeated = files.find((file, index) => files.indexOf(file) !== index);
    if (repeated) throw new Error(`two options write to '${repeated}'`);
    for (const output of outputs) output?.empty();
    return outputs;
  }

  private static claim(path: string, { appends, isSource }: OpenOptions): Output {
    const standard = STANDARD_PATHS.get(path);
    if (standard !== undefined) return new Output(`'${path}'`, standard);
    try {
      const descriptor = openSync(path, appends ? "a" : constants.O_WRONLY | constants.O_CREAT);
      claimOutput(path, isSource);
      return new Output(`'${path}'`, descriptor, fstatSync(descriptor).isFile() ? path : undefined);
    } catch (error) {
      throw new Error(`cannot write '${path}': ${messageOf(error)}`);
    }
  }

  constructor(name: string, descriptor: number, path?: string) {
    this.name = name;
    this.descriptor = descriptor;
    this.path = path;
  }

  /** Whether `save` can be called more than once. */
  get isRewritable(): boolean {
    return this.path !== undefined;
  }

  /** Follows the last write, unless it is given an offset in bytes. */
  write(text: Text, offset?: number): void {
    this.attempt(() => writeAll(this.descriptor, typeof text === "string" ? Buffer.from(text) : text, offset));
  }

  /** Writes the output's whole contents. A file is found by its name again, since a program may have removed it. */
  save(text: Text): void {
    const { path } = this;
    if (path === undefined) this.write(text);
    else this.attempt(() => writeFileSync(path, text));
  }

  private empty(): void {
    if (this.isRewritable) ftruncateSync(this.descriptor);
  }

  private attempt(write: () => void): void {
    if (this.hasFailed) return;
    try {
      write();
    } catch (error) {
      this.hasFailed = true;
      // A reader such as `head` has had all that it wants.
      if ((error as NodeJS.ErrnoException).code === "EPIPE") return;
      warn(`cannot write ${this.name}: ${messageOf(error)}`);
      process.once("exit", () => {
        process.exitCode = EXIT_FAILURE;
      });
    }
  }
}

export const stdout = new Output("standard output", STDOUT);
export const stderr = new Output("standard error", STDERR);

/** One line of Cleat's own. */
export function warn(message: string): void {
  try {
    writeSync(STDERR, `cleat: ${message}\n`);
  } catch {
    // A host program may have no stderr, or a full one. Its OpenCL calls must work all the same.
  }
}

/** A descriptor, a pipe or a device. It cannot be rewritten or read twice. */
export function isStream(path: string): boolean {
  try {
    return isDescriptorPath(path) || !statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Waits even for a full pipe that someone has made non-blocking. */
function writeAll(descriptor: number, bytes: Uint8Array, offset: number | undefined): void {
  for (let done = 0; done < bytes.length; ) {
    try {
      done += writeSync(descriptor, bytes, done, bytes.length - done, offset === undefined ? null : offset + done);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}
