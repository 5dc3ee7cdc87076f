// Compiles generated C and loads it into this process.

import type { NativeCode, NativeToolchain } from "../../environment.ts";
import { CCompiler, findCompiler, type Unit } from "./c-compiler.ts";
import { CodeCache, defaultCacheFolder } from "./code-cache.ts";
import { describeProcessor } from "./processor.ts";
import { loadRunnerAddon, RUNNER_FLAGS, RUNNER_SOURCE, type RunnerAddon } from "./runner-addon.ts";

// The code is vectorised already. It needs no start-up files, and the few library functions that an
// old processor makes it call are in the process.
const KERNEL_FLAGS = [
  ...["-O2", "-w", "-fno-tree-vectorize", "-fno-tree-slp-vectorize", "-fno-trapping-math"],
  ...["-fno-asynchronous-unwind-tables", "-fno-stack-protector", "-nostdlib", "-lgcc"],
];
const RUNNER: Unit = { source: RUNNER_SOURCE, flags: RUNNER_FLAGS };

/** One for the process, whatever the toolchains: it owns signal handlers. */
let runner: { readonly path: string; readonly addon: RunnerAddon } | undefined;

export function loadedRunnerAddon(): RunnerAddon | undefined {
  return runner?.addon;
}

export class Toolchain implements NativeToolchain {
  readonly lanes: number;
  readonly description: string;
  private readonly compiler: CCompiler;
  private readonly flags: readonly string[];
  /** Background work is done a kernel at a time, so that it takes only one core from the others. */
  private backlog: Promise<unknown> = Promise.resolve();

  /** Throws an error that tells the user what is missing. */
  constructor() {
    if (process.platform !== "linux" || !process.arch.endsWith("64")) throw new Error("it needs 64-bit Linux");
    const processor = describeProcessor();
    const command = findCompiler();
    const cache = new CodeCache(defaultCacheFolder());
    this.compiler = new CCompiler(command, cache, processor.identity);
    this.lanes = processor.lanes;
    this.flags = [...processor.flags, ...KERNEL_FLAGS];
    this.description = `${32 * this.lanes}-bit vectors, compiled by ${command.join(" ")}, cached in ${cache.folder}`;
  }

  build(source: string, flags: readonly string[]): NativeCode {
    const pathOf = (unit: Unit): string => this.compiler.find(unit) ?? this.compiler.compile(unit);
    return load(runner?.path ?? pathOf(RUNNER), pathOf(this.unitOf(source, flags)));
  }

  findBuilt(source: string, flags: readonly string[]): NativeCode | undefined {
    const path = this.compiler.find(this.unitOf(source, flags));
    const runnerPath = path && (runner?.path ?? this.compiler.find(RUNNER));
    return path && runnerPath ? load(runnerPath, path) : undefined;
  }

  buildInBackground(source: string, flags: readonly string[]): Promise<NativeCode> {
    const pathOf = async (unit: Unit): Promise<string> =>
      this.compiler.find(unit) ?? this.compiler.compileInBackground(unit);
    const built = this.backlog.then(async () => {
      const paths = await Promise.all([runner?.path ?? pathOf(RUNNER), pathOf(this.unitOf(source, flags))]);
      return load(...paths);
    });
    this.backlog = built.catch(() => undefined);
    return built;
  }

  private unitOf(source: string, flags: readonly string[]): Unit {
    return { source, flags: [...flags, ...this.flags] };
  }
}

function load(runnerPath: string, path: string): NativeCode {
  runner ??= { path: runnerPath, addon: loadRunnerAddon(runnerPath) };
  const { addon } = runner;
  const library = addon.open(Buffer.from(`${path}\0`));
  return { entry: { addonPath: runner.path, address: addon.entryOf(library) }, unload: () => addon.close(library) };
}
