// Turns C into shared libraries with the system's compiler, through the cache. No shell is involved.

import * as fs from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { nodeModule } from "../lazy-modules.ts";
import { type CodeCache, cacheKey } from "./code-cache.ts";

const TIMEOUT_MILLISECONDS = 120_000;
const FILES = { source: "code.c", library: "code.so", log: "log.txt" };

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

export class CCompiler {
  readonly command: readonly string[];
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
    const { spawnSync } = nodeModule("child_process");
    const { status, signal, error } = spawnSync(this.command[0], args, { ...options, timeout: TIMEOUT_MILLISECONDS });
    return conclude(error?.message ?? signal ?? status);
  }

  /** The process does not wait for this, and takes the compiler with it when it exits. */
  compileInBackground(unit: Unit): Promise<string> {
    return new Promise<() => string>((ended) => {
      const { args, options, conclude } = this.prepare(unit);
      // In a process group of its own, so that its stages can be ended with it.
      const child = nodeModule("child_process").spawn(this.command[0], args, { ...options, detached: true });
      const abort = (): void => {
        try {
          if (child.pid) process.kill(-child.pid, "SIGKILL");
          fs.rmSync(options.cwd, { recursive: true, force: true });
        } catch {
          // It has ended by itself. What is left of the folder goes when it is stale.
        }
      };
      const timer = setTimeout(abort, TIMEOUT_MILLISECONDS).unref();
      const end = (ending: string | number | null): void => {
        clearTimeout(timer);
        process.off("exit", abort);
        ended(() => conclude(ending));
      };
      process.on("exit", abort);
      child.on("error", (error) => end(error.message));
      child.on("exit", (status, signal) => end(signal ?? status));
      child.unref();
    }).then((conclude) => conclude());
  }

  private keyOf({ source, flags }: Unit): string {
    return cacheKey(this.identity, flags.join(" "), source);
  }

  private prepare(unit: Unit): Invocation {
    const cwd = this.cache.createWorkFolder();
    fs.writeFileSync(join(cwd, FILES.source), unit.source);
    const log = fs.openSync(join(cwd, FILES.log), "w");
    return {
      args: [...this.command.slice(1), "-shared", "-fPIC", "-pipe", "-o", FILES.library, FILES.source, ...unit.flags],
      options: { cwd, env: { ...process.env, TMPDIR: cwd }, stdio: ["ignore", log, log] },
      conclude: (ending) => {
        try {
          if (ending === 0) return this.cache.store(this.keyOf(unit), join(cwd, FILES.library));
          const lines = fs.readFileSync(join(cwd, FILES.log), "utf8").trim().split("\n");
          const reason = lines.find((line) => line.includes("error")) ?? lines[0];
          throw new Error(`${this.command[0]} failed: ${reason || `it ended with ${ending}`}`);
        } finally {
          fs.closeSync(log);
          fs.rmSync(cwd, { recursive: true, force: true });
        }
      },
    };
  }
}

interface Invocation {
  readonly args: readonly string[];
  readonly options: { cwd: string; env: NodeJS.ProcessEnv; stdio: ["ignore", number, number] };
  /** Takes the exit status, or else what ended the compiler. Gives the library's path, or throws. */
  conclude(ending: string | number | null): string;
}
