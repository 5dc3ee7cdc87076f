// An environment for the CPU device that spends as little as it can on compiling what Cleat has made: the
// engine's baseline compiler for WebAssembly, `cc -O0` for C, no cache and no threads.
//
// Starting `cc` costs as much as a small kernel does. So C waits until some of it has to run, and all
// that is waiting then goes into one library. A rehearsal is a launch that only adds its C to that.

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { REQUIRED_FLAGS } from "../../../src/backends/c/emit.ts";
import type { Environment, NativeEntry, NativeToolchain } from "../../../src/os/environment.ts";
import { environment as nodeEnvironment } from "../../../src/os/node/environment.ts";
import { findCompiler } from "../../../src/os/node/native/c-compiler.ts";
import { describeProcessor } from "../../../src/os/node/native/processor.ts";
import { loadedRunnerAddon } from "../../../src/os/node/native/toolchain.ts";

const FLAGS = ["-O0", "-w", "-shared", "-fPIC", "-pipe", "-nostdlib", "-fno-asynchronous-unwind-tables"];
/** A library has one entry, so the kernel's index is passed above this bit of the first group's. */
const INDEX_SHIFT = 40;

interface Unit extends NativeEntry {
  readonly source: string;
  library?: Library;
}

interface Library {
  readonly entry: NativeEntry;
  readonly units: readonly Unit[];
  /** Each unit calls it once. */
  release(): void;
}

export type QuickEnvironment = Environment & { isPreRunning: boolean };

/** With `lanes`, the C is for that vector width and not this machine's. */
export function quickEnvironment(lanes = describeProcessor().lanes): QuickEnvironment {
  const waiting = new Set<Unit>();

  function build(source: string) {
    const unit: Unit = { addonPath: "", address: 0, source };
    waiting.add(unit);
    return { entry: unit, unload: () => waiting.delete(unit) || unit.library?.release() };
  }

  const toolchain: NativeToolchain = {
    lanes,
    description: "cc -O0",
    build,
    findBuilt: () => undefined,
    buildInBackground: async (source) => build(source),
  };

  const environment: QuickEnvironment = {
    ...nodeEnvironment,
    isPreRunning: false,
    hasThreads: false,
    compileWasm: (bytes) => nodeEnvironment.compileWasm(bytes, false),
    openToolchain: () => toolchain,
    bindNative: (unit: Unit, memory) => (launchBlock, scratch, first, count) => {
      if (environment.isPreRunning) return;
      if (!unit.library) {
        const units = [...waiting];
        waiting.clear();
        // If another kernel's C is at fault, this one still has to run.
        const together = units.includes(unit) && units.length > 1 ? compile(units) : undefined;
        const result = together instanceof Object ? together : compile([unit]);
        if (typeof result === "string") throw new Error(`cc failed\n${result}`);
      }
      const { entry, units } = unit.library;
      nodeEnvironment.bindNative(entry, memory)(
        launchBlock,
        scratch,
        first + units.indexOf(unit) * 2 ** INDEX_SHIFT,
        count,
      );
    },
  };
  return environment;
}

function combine(units: readonly Unit[]): string {
  const sources = units.map(({ source }, index) =>
    source.replace(/\b(cleat_run|function\d+|\w+_pair)\b/g, `$1_${index}`),
  );
  return `${sources.join("")}
void cleat_run(u8 *m, i32 block, i32 scratch, i64 first, i32 count) {
  static __typeof__(cleat_run) *const entries[] = { ${units.map((_, index) => `cleat_run_${index}`)} };
  entries[first >> ${INDEX_SHIFT}](m, block, scratch, first & ${2 ** INDEX_SHIFT - 1}, count);
}`;
}

let addonPath: string | undefined;

/** Gives the compiler's messages if it fails. */
function compile(units: readonly Unit[]): Library | string {
  // Any real build loads the addon that runs native code.
  addonPath ??= nodeEnvironment.openToolchain().build("void (*cleat_fail_hook)(int);", []).entry.addonPath;
  const addon = loadedRunnerAddon();
  const folder = mkdtempSync(join(tmpdir(), "cleat-fuzz-"));
  try {
    const path = join(folder, "code.so");
    const [compiler, ...flags] = [...findCompiler(), ...describeProcessor().flags, ...REQUIRED_FLAGS, ...FLAGS];
    const { status, stderr } = spawnSync(compiler, [...flags, "-xc", "-", "-o", path], { input: combine(units) });
    if (status !== 0) return String(stderr);
    const handle = addon.open(Buffer.from(`${path}\0`));
    let users = units.length;
    const release = () => --users === 0 && addon.close(handle);
    const library = { entry: { addonPath, address: addon.entryOf(handle) }, units, release };
    for (const unit of units) unit.library = library;
    return library;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
