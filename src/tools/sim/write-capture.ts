// Describes a launch as the files of a capture: a `.sim` file, its program, and its data.

import { saveBinary } from "../../compiler/program/binary.ts";
import { type CompiledProgram, isSourceUnit } from "../../compiler/program/program.ts";
import type { KernelParam } from "../../ir/core/kernel.ts";
import type { LaunchCommand } from "../../runtime/commands/command.ts";
import * as CL from "../../runtime/constants.ts";
import type { Allocation, LaunchArgument } from "../../runtime/device.ts";
import type { MemoryObject } from "../../runtime/memory/memory.ts";
import { defined } from "../../support/assert.ts";
import { encodeSource } from "../../support/source-encoding.ts";
import type { ByteRange } from "../check/kernel-checks.ts";
import { encodeRanges, typeOfParam } from "./arguments.ts";
import { CAPTURE_FILE, CAPTURE_SOURCE } from "./capture-files.ts";
import { ELEMENT_TYPES, elementsOf } from "./elements.ts";
import { writeImage, writeSampler } from "./images.ts";
import { SIM_VERSION } from "./sim-file.ts";

/** What a kernel can reach of one allocation, as it was before the launch. */
export interface MemorySnapshot {
  /** It covers all that is reached. */
  readonly object: MemoryObject;
  readonly bytes: Uint8Array;
  /** As offsets in `bytes`. */
  readonly unwritten: readonly ByteRange[];
  readonly isSvm: boolean;
}

export interface CapturedLaunch {
  readonly command: LaunchCommand;
  readonly memory: ReadonlyMap<Allocation, MemorySnapshot>;
  readonly optInKinds: readonly string[];
  /** Gives the start of a SHA-256 digest, in hexadecimal. */
  digest(bytes: Uint8Array): string;
}

export type CaptureFiles = Map<string, Uint8Array>;

export function writeCapture({ command, memory, optInKinds, digest }: CapturedLaunch): CaptureFiles {
  const { kernel, launch, bound } = command;
  const files: CaptureFiles = new Map();
  const describeData = (name: string, { bytes, unwritten }: MemorySnapshot): string[] => {
    if (unwritten.length === 1 && unwritten[0].end - unwritten[0].start === bytes.length) return ["noinit"];
    files.set(`${name}.bin`, bytes);
    if (unwritten.length > 0) files.set(`${name}.unwritten`, encodeRanges(unwritten));
    return [
      `file=${name}.bin sha256=${digest(bytes)}`,
      ...(unwritten.length > 0 ? [`unwritten=${name}.unwritten`] : []),
    ];
  };

  const usersOf = ({ object }: MemorySnapshot): number =>
    bound.memory.filter(({ storage }) => storage === object.storage).length;
  const blocks = [...memory.values()].filter((snapshot) => snapshot.isSvm || usersOf(snapshot) > 1);
  const blockLines = blocks.map((block, index) => {
    const { object, isSvm } = block;
    const svm = isSvm ? [`svm=0x${object.address.toString(16)}`, ...accessOf(object)] : [];
    return `@memory block${index} ${header([`size=${object.sizeBytes}`, ...svm, ...describeData(`block${index}`, block)])}`;
  });

  // The bound objects are in the order of the arguments that have one.
  const objects = [...bound.memory];
  const describe = (param: KernelParam, argument: LaunchArgument, index: number): string => {
    if (argument.kind === "value") return describeValue(param, argument.bytes);
    if (argument.kind === "local") return header([`size=${argument.sizeBytes} uchar`]);
    if (argument.kind === "sampler") return header(writeSampler(argument.bits));
    if (!argument.memory) return header(["null uchar"]);
    const { allocation, offsetBytes, sizeBytes } = argument.memory;
    const snapshot = defined(memory.get(allocation));
    const block = blocks.indexOf(snapshot);
    const isImage = argument.kind === "image" && param.kind === "image";
    const type = typeOfParam(param);
    const needsType = !isImage && (!type || sizeBytes % ELEMENT_TYPES[type].BYTES_PER_ELEMENT !== 0);
    const object = defined(objects.shift());
    return header([
      ...(isImage ? writeImage(argument.layout, param.image) : [`size=${sizeBytes}`]),
      ...(needsType ? ["uchar"] : []),
      ...(param.kind === "buffer" && param.space !== "global" ? [] : accessOf(object)),
      ...(block < 0
        ? describeData(`argument${index}`, snapshot)
        : [`in=block${block} offset=${offsetBytes - snapshot.object.offsetBytes}`]),
    ]);
  };

  const program = describeProgram(kernel.executable.compiled, files);
  const lines = [
    `@version ${SIM_VERSION}`,
    ...program.directives,
    `@dimensions ${launch.workDim}`,
    ...(launch.globalOffset.some(Boolean) ? [`@offset ${launch.globalOffset.join(" ")}`] : []),
    ...optInKinds.map((kind) => `@enable ${kind}`),
    ...blockLines,
    "",
    program.file,
    kernel.signature.name,
    launch.globalSize.join(" "),
    launch.localSize.join(" "),
    "",
    ...kernel.signature.params.map((param, index) => `${describe(param, launch.args[index], index)} # ${param.name}`),
    "",
  ];
  return files.set(CAPTURE_FILE, encodeSource(lines.join("\n")));
}

function header(words: readonly string[]): string {
  return `<${words.join(" ")}>`;
}

function accessOf({ flags }: MemoryObject): string[] {
  return flags & CL.MEM_READ_ONLY ? ["ro"] : flags & CL.MEM_WRITE_ONLY ? ["wo"] : [];
}

/** One source is saved as it is, to be edited and run again. Anything else becomes a program binary. */
function describeProgram(program: CompiledProgram, files: CaptureFiles): { file: string; directives: string[] } {
  const [unit] = program.units;
  if (program.units.length > 1 || !isSourceUnit(unit) || unit.isFormat1) {
    files.set("program.bin", saveBinary(program));
    return { file: "program.bin", directives: [] };
  }
  files.set(CAPTURE_SOURCE, encodeSource(unit.text));
  const includes = [...unit.files].map(([path, text], index) => {
    const file = `include${index}-${path
      .replace(/.*\//, "")
      .replace(/[^\w.-]/g, "_")
      .slice(-64)}`;
    files.set(file, encodeSource(text));
    return `@include ${JSON.stringify(path)} "${file}"`;
  });
  const directives = [`@name ${JSON.stringify(unit.name)}`, `@options ${JSON.stringify(unit.options)}`, ...includes];
  return { file: CAPTURE_SOURCE, directives };
}

/** As numbers where that is exact, and otherwise as bytes. */
function describeValue(param: KernelParam, bytes: Uint8Array): string {
  const type = typeOfParam(param);
  if (type) {
    const values = Array.from(elementsOf(bytes, type), (value) => (Object.is(value, -0) ? "-0" : String(value)));
    if (values.every((value) => /\d/.test(value))) return `<size=${bytes.length}> ${values.join(" ")}`;
  }
  return `<size=${bytes.length} uchar hex> ${Array.from(bytes, (byte) => byte.toString(16)).join(" ")}`;
}
