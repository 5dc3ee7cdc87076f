// Runs the launch that a `.sim` file describes, and dumps its buffers as Oclgrind does.

import { transferCommand } from "../../runtime/commands/array-transfer.ts";
import type { Box } from "../../runtime/memory/memory.ts";
import { Context } from "../../runtime/objects/context.ts";
import { Kernel } from "../../runtime/objects/kernel.ts";
import type { Platform } from "../../runtime/objects/platform.ts";
import { Program, type SourceOptions } from "../../runtime/objects/program.ts";
import { Queue } from "../../runtime/objects/queue.ts";
import { defined } from "../../support/assert.ts";
import { renderDiagnostics } from "../../support/render.ts";
import type { SimArgument } from "./arguments.ts";
import { bindArguments } from "./bind-arguments.ts";
import { ELEMENT_TYPES, type Elements, formatElement } from "./elements.ts";
import type { SimFile } from "./sim-file.ts";
import { SimError } from "./tokens.ts";

export interface Simulation {
  readonly file: SimFile;
  /** A source, or a program binary. */
  readonly source:
    | { readonly name: string; readonly text: string }
    | { readonly name: string; readonly binary: Uint8Array };
  readonly build: SourceOptions;
  /** See `SimFile.readArguments`. */
  readonly strict: boolean;
  readonly dumpsAllMemory: boolean;
}

export interface SimulationResult {
  /** Why the launch failed, if it did. */
  readonly failure: string | undefined;
  /** The lines of the dump, made as they are asked for. */
  readonly dump: Iterable<string>;
}

interface Dumped {
  readonly arg: SimArgument;
  readonly contents: Elements;
}

/** Throws a `SimError` if the launch cannot be set up. */
export async function simulate(platform: Platform, simulation: Simulation): Promise<SimulationResult> {
  const { file, strict, dumpsAllMemory } = simulation;
  const queue = new Queue(new Context(platform));
  const kernel = buildKernel(queue, simulation);
  const args = file.readArguments(kernel.signature.params, strict);
  const boxes = bindArguments(kernel, queue, args, [...file.blocks.values()]);
  checkSizes(kernel, queue, file);

  const { workDim, globalSize, globalOffset, localSize } = file;
  const launch = queue.enqueue(kernel.launchCommand(queue.device, { workDim, globalSize, globalOffset, localSize }));
  const readBack = ([arg, box]: [SimArgument, Box]): Dumped[] => {
    if (!dumpsAllMemory && !arg.words.has("dump")) return [];
    const Elements = ELEMENT_TYPES[arg.type];
    const contents = new Elements(arg.sizeBytes / Elements.BYTES_PER_ELEMENT);
    queue.post(transferCommand("read", box, contents));
    return [{ arg, contents }];
  };
  const placed = [...boxes].flatMap(readBack);
  await new Promise<void>((done) => queue.finish(done));
  return { failure: launch.failure, dump: dump(placed, dumpsAllMemory) };
}

function buildKernel({ context, device }: Queue, { file, source, build }: Simulation): Kernel {
  const program = new Program(context, "text" in source ? { kind: "source", ...source } : { kind: "binary" });
  if ("binary" in source && !program.loadBinary(device, source.binary)) {
    throw new SimError(`${source.name} is damaged, or is a program binary of a later Cleat`);
  }
  program.build(build);
  const { executable, diagnostics } = defined(program.buildFor(device));
  if (!executable) throw new SimError(`Build failure:\n${renderDiagnostics(diagnostics).trimEnd()}`);
  const signature = executable.signatures.get(file.kernelName);
  if (signature) return new Kernel(program, signature);
  throw new SimError(
    `Failed to create kernel ${file.kernelName}; the source has ${program.kernelNames.join(", ") || "none"}`,
  );
}

function checkSizes(kernel: Kernel, { device }: Queue, { globalSize, localSize }: SimFile): void {
  const { executable, signature, code } = defined(kernel.loadedOn(device));
  if (executable.compiled.uniformWorkGroups && globalSize.some((size, axis) => size % localSize[axis] !== 0)) {
    throw new SimError("Work group size must divide NDRange exactly.");
  }
  const required = signature.requiredWorkGroupSize?.join(" ");
  if (required && required !== localSize.join(" "))
    throw new SimError(`The kernel requires a work-group size of ${required}`);
  const { target, localMemoryBytes } = device.info;
  if (localSize[0] * localSize[1] * localSize[2] > target.maxWorkGroupSize) {
    throw new SimError(`The work-group size is over the device's limit of ${target.maxWorkGroupSize}`);
  }
  const localBytes = code.localMemoryBytes + kernel.localArgumentBytes;
  if (localBytes > localMemoryBytes) {
    throw new SimError(`The kernel needs ${localBytes} bytes of local memory, and the device has ${localMemoryBytes}`);
  }
}

function* dump(placed: readonly Dumped[], allMemory: boolean): Generator<string> {
  for (const { arg, contents } of placed.filter(({ arg }) => arg.words.has("dump"))) {
    const { name } = arg.param;
    yield* ["", `Argument '${name}': ${arg.sizeBytes} bytes`];
    for (let i = 0; i < contents.length; i++)
      yield `  ${name}[${i}] = ${formatElement(contents[i], arg.type, arg.words.has("hex"))}`;
    yield "";
  }
  if (!allMemory) return;
  yield* ["", "Global Memory:", ""];
  const hex = (value: number, digits: number): string => value.toString(16).toUpperCase().padStart(digits, "0");
  for (const [index, { contents }] of placed.entries()) {
    const bytes = new Uint8Array(contents.buffer);
    for (let at = 0; at < bytes.length; at += 4) {
      // An address is the buffer's number above an offset of 48 bits.
      const address = (hex(index + 1, 1) + hex(at, 12)).padStart(16);
      yield `${address}: ${Array.from(bytes.subarray(at, at + 4), (byte) => hex(byte, 2)).join(" ")}`;
    }
  }
}
