// Turns C into shared libraries with the system's compiler, through the cache.

import * as fs from "node:fs";
import { delimiter, resolve } from "node:path";
import { nodeModule } from "../lazy-modules.ts";
import { type CodeCache, cacheKey, STORE_COMMAND } from "./code-cache.ts";

const MAX_CPU_SECONDS = 60;
const MAX_MEMORY_KIB = 2 ** 20;
/** Enough to hold the first error. */
const LOG_BYTES = 16384;

// A program may well exit before its kernel is compiled. So that its next run finds the code all the
// same, a shell sees the job through, and clears up after it even when told to stop. The script is
// fixed, and only copies the C from its standard input to a file.
const SCRIPT = `
  ulimit -t ${MAX_CPU_SECONDS}; ulimit -d ${MAX_MEMORY_KIB}; umask 077
  key=$1 work=$2 entry=../../$3 file=code.so
  shift 3
  trap 'trap "" HUP INT TERM; rm -rf "$work"' EXIT
  trap 'trap "" HUP INT TERM; exit 1' HUP INT TERM
  mkdir "$work" && (cd -P "./$work" && cat > code.c && TMPDIR=. "$@" && ${STORE_COMMAND})`;

export interface Unit {
  readonly source: string;
  readonly flags: readonly string[];
}

/** The command in CC, or else `cc`. Throws if there is no such program. */
export function findCompiler(): string[] {
  const [name, ...flags] = process.env.CC?.match(/\S+/g) ?? ["cc"];
  const folders = name.includes("/") ? ["."] : (process.env.PATH ?? "/usr/bin:/bin").split(delimiter).filter(Boolean);
  const path = folders.map((folder) => resolve(folder, name)).find(isProgram);
  if (path) return [path, ...flags];
  throw new Error(`'${name}' was not found; install a C compiler (apt-get install gcc libc6-dev), or name one in CC`);
}

function isProgram(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.X_OK);
    return fs.statSync(path).isFile();
  } catch {
    return false;
  }
}

interface Invocation {
  readonly args: readonly string[];
  readonly options: { cwd: string; stdio: number[] };
  /** Takes the exit status, or else what ended the job. Gives the library's path, or throws. */
  conclude(ending: string | number | null): string;
}

export class CCompiler {
  private readonly command: readonly string[];
  private readonly cache: CodeCache;
  private readonly identity: string;

  /** `processor` tells apart the machines that may share a home folder. */
  constructor(command: readonly string[], cache: CodeCache, processor: string) {
    this.command = command;
    this.cache = cache;
    const program = fs.realpathSync(command[0]);
    const { size, mtimeMs } = fs.statSync(program);
    this.identity = JSON.stringify([command, program, size, mtimeMs, process.arch, processor]);
  }

  find(unit: Unit): string | undefined {
    return this.cache.find(this.keyOf(unit));
  }

  /** Gives the library's path. */
  compile(unit: Unit): string {
    const { args, options, conclude } = this.prepare(unit);
    const { status, signal, error } = nodeModule("child_process").spawnSync("/bin/sh", args, options);
    return conclude(error?.message ?? signal ?? status);
  }

  /** The process does not wait for this. */
  async compileInBackground(unit: Unit): Promise<string> {
    const { args, options, conclude } = this.prepare(unit);
    const child = nodeModule("child_process").spawn("/bin/sh", args, options);
    child.unref();
    const ending = await new Promise<string | number | null>((end) => {
      child.on("error", (error) => end(error.message));
      child.on("exit", (status, signal) => end(signal ?? status));
    });
    return conclude(ending);
  }

  private keyOf({ source, flags }: Unit): string {
    return cacheKey(this.identity, flags.join(" "), source);
  }

  private prepare(unit: Unit): Invocation {
    const { cache } = this;
    const key = this.keyOf(unit);
    const { folder, entry } = cache.makeRoomFor(key);
    const source = cache.createUnnamedFile();
    const log = cache.createUnnamedFile();
    const close = (): void => {
      fs.closeSync(source);
      fs.closeSync(log);
    };
    try {
      writeWithoutMoving(source, Buffer.from(unit.source));
    } catch (error) {
      close();
      throw error;
    }
    const conclude = (ending: string | number | null): string => {
      const start = Buffer.alloc(LOG_BYTES);
      const lines = start
        .toString("utf8", 0, fs.readSync(log, start, 0, LOG_BYTES, 0))
        .trim()
        .split("\n");
      close();
      if (ending === 0) return cache.pathOf(key);
      const reason = lines.find((line) => line.includes("error")) ?? lines[0];
      throw new Error(`${this.command[0]} failed: ${reason || `it ended with ${ending}`}`);
    };
    const command = [...this.command, "-shared", "-fPIC", "-pipe", "-o", "code.so", "code.c", ...unit.flags];
    const options = { cwd: cache.root, stdio: [source, log, log] };
    return { args: ["-c", SCRIPT, "sh", key, folder, entry, ...command], options, conclude };
  }
}

/** The child shares the descriptor's position, and has to read from the start. */
function writeWithoutMoving(descriptor: number, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length; ) done += fs.writeSync(descriptor, bytes, done, bytes.length - done, done);
}
