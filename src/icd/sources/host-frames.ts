// Turns the host's raw frames into functions, files and lines, and picks the first that is the user's own.
// Native frames are symbolised by addr2line, which is on any machine that compiles C.

import { basename, isAbsolute } from "node:path";
import { nodeModule } from "../../os/node/lazy-modules.ts";
import type { HostFrame } from "../../support/finding.ts";
import { LIBRARY_FILE } from "../install/installation.ts";
import type { SourceRoot } from "./source-root.ts";

interface NativeFrame {
  readonly module: string | undefined;
  readonly offset: number;
}

export type RawFrame = NativeFrame | Pick<HostFrame, "file" | "line" | "functionName">;

/** Installed packages, system headers and libraries, and code that Python generates. */
const LIBRARY_PATH =
  /(^|\/)(site-packages|dist-packages|node_modules|_deps|lib\/python[\d.]+|include\/(c\+\+|sycl)|CL)\/|^\/(usr\/(local\/)?)?(lib|lib64|include)\/|^<(?!ipython|stdin)/;
/** The loader and the C library, whose debug information may name relative paths. */
const SYSTEM_MODULE = /^(libOpenCL|libc|libpthread|libstdc\+\+|ld-linux)\b/;
/** Binutils 2.40 misreads DWARF 5: it gives a unit's first functions the main file's name even if they are in a header. */
const SYMBOLISERS = ["llvm-addr2line", "addr2line"];
const SYMBOLISER_MILLISECONDS = 30_000;

export class HostFrames {
  private readonly root: SourceRoot;
  private readonly stacks = new WeakMap<readonly RawFrame[], readonly HostFrame[]>();
  /** By module and offset. An address has several frames if it is in inlined code. */
  private readonly symbols = new Map<string, readonly HostFrame[]>();

  constructor(root: SourceRoot) {
    this.root = root;
  }

  resolve(stack: readonly RawFrame[]): readonly HostFrame[] {
    const known = this.stacks.get(stack);
    if (known) return known;
    const shown = stack.filter((frame) => !("offset" in frame) || isWorthShowing(frame));
    this.symbolise(shown.filter((frame) => "offset" in frame));
    const frames = shown
      .flatMap((frame): readonly HostFrame[] => ("offset" in frame ? (this.symbols.get(keyOf(frame)) ?? []) : [frame]))
      .map((frame) => ({ ...frame, file: this.shorten(frame.file), module: this.shorten(frame.module) }));
    const own = findOwnFrame(frames);
    const marked = frames.map((frame) => (frame === own ? { ...frame, isOwn: true } : frame));
    this.stacks.set(stack, marked);
    return marked;
  }

  private shorten(path: string | undefined): string | undefined {
    return path === undefined || path.startsWith("<") ? path : (this.root.relativePathOf(path) ?? path);
  }

  private symbolise(frames: readonly NativeFrame[]): void {
    const unknown = frames.filter((frame) => !this.symbols.has(keyOf(frame)));
    for (const module of new Set(unknown.map((frame) => frame.module))) {
      const wanted = unknown.filter((frame) => frame.module === module);
      const results = runSymboliser(module ?? "", wanted);
      for (const [index, frame] of wanted.entries()) this.symbols.set(keyOf(frame), results[index] ?? [{ module }]);
    }
  }
}

function keyOf({ module, offset }: NativeFrame): string {
  return `${offset} ${module}`;
}

function isWorthShowing({ module }: NativeFrame): boolean {
  return module !== undefined && basename(module) !== LIBRARY_FILE && !SYSTEM_MODULE.test(basename(module));
}

export function isLibraryPath(path: string): boolean {
  return LIBRARY_PATH.test(path);
}

/** A line under the source root is best, then a line elsewhere, then a function with no line. */
function findOwnFrame(frames: readonly HostFrame[]): HostFrame | undefined {
  const candidates = frames.filter(({ file, module }) => !isLibraryPath(file ?? module ?? "<"));
  return (
    candidates.find(({ file }) => file !== undefined && !isAbsolute(file)) ??
    candidates.find(({ file }) => file !== undefined) ??
    candidates[0]
  );
}

/** The frames of each address, or none at all if no symboliser works. */
function runSymboliser(module: string, frames: readonly NativeFrame[]): HostFrame[][] {
  const addresses = frames.map(({ offset }) => `0x${offset.toString(16)}`);
  const options = { encoding: "utf8", timeout: SYMBOLISER_MILLISECONDS } as const;
  let stdout = "";
  for (const name of SYMBOLISERS) {
    stdout ||= nodeModule("child_process").spawnSync(name, ["-aifCe", module, ...addresses], options).stdout ?? "";
  }
  // Each address is followed by pairs of lines: a function, and `file:line`. What is unknown is `??`.
  const [, ...sections] = stdout.split(/^0x[\da-f]+\n/m);
  return sections.map((section) =>
    Array.from(section.matchAll(/(.*)\n(.*):(\d+|\?).*\n/g), ([, name, file, line]) => ({
      module,
      functionName: name === "??" ? undefined : name,
      ...(Number(line) > 0 && { file, line: Number(line) }),
    })),
  );
}
