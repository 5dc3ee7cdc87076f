// Programs: a source, a SPIR-V module or binaries, and what has been built from them for each device.

import { loadBinary, saveBinary } from "../../compiler/program/binary.ts";
import { buildProgram, compileProgram, linkPrograms } from "../../compiler/program/build.ts";
import { parseBuildOptions } from "../../compiler/program/build-options.ts";
import type { BuildResult, CompiledProgram, ProgramInput, SourceInput } from "../../compiler/program/program.ts";
import { defined } from "../../support/assert.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import type { Context } from "./context.ts";
import { Executable } from "./executable.ts";
import type { PlatformDevice } from "./platform.ts";
import { Resource } from "./resource.ts";

export type ProgramOrigin =
  | { readonly kind: "source"; readonly name: string; readonly text: string }
  /** With the size in bytes of each specialisation constant, by its id. */
  | { readonly kind: "il"; readonly il: Uint8Array; readonly constantSizes: ReadonlyMap<number, number> }
  | { readonly kind: "binary" | "link" };

export type BuildStatus = BuildResult["status"] | "out-of-memory";

export type SourceOptions = Pick<SourceInput, "options" | "headers" | "readFile">;

/** The latest build, compilation or link for one device. */
export interface Build {
  /** Absent for a binary that has only been loaded. */
  readonly status?: BuildStatus;
  readonly options: string;
  readonly diagnostics: readonly Diagnostic[];
  readonly compiled?: CompiledProgram;
  readonly executable?: Executable;
}

export class Program extends Resource {
  readonly context: Context;
  readonly origin: ProgramOrigin;
  readonly devices: readonly PlatformDevice[];
  /** Kernel objects that have been created from it and not destroyed. */
  kernelCount = 0;
  /** The bits of the specialisation constants that have been set, for the next build. */
  readonly specialisation = new Map<number, bigint>();
  private readonly builds = new Map<PlatformDevice, Build>();

  constructor(context: Context, origin: ProgramOrigin, devices = context.devices) {
    super();
    this.context = context.retain();
    this.origin = origin;
    this.devices = devices.map((device) => device.retain());
  }

  /** A sub-device with no build of its own runs its parent's. */
  buildFor(device: PlatformDevice): Build | undefined {
    return this.builds.get(device) ?? (device.partition && this.buildFor(device.partition.parent));
  }

  /** One for each device that has one. */
  get executables(): Executable[] {
    return [...this.builds.values()].flatMap((build) => build.executable ?? []);
  }

  /** Of the kernels in any of its executables. */
  get kernelNames(): string[] {
    return [...new Set(this.executables.flatMap((executable) => [...executable.signatures.keys()]))];
  }

  /** Empty if the device has none. */
  binaryFor(device: PlatformDevice): Uint8Array {
    const compiled = this.builds.get(device)?.compiled;
    return compiled ? saveBinary(compiled) : new Uint8Array();
  }

  /** Says whether the bytes are a binary for the device. */
  loadBinary(device: PlatformDevice, bytes: Uint8Array, readFile?: SourceOptions["readFile"]): boolean {
    const result = loadBinary(bytes, device.info.target, readFile);
    if (result.status !== "built") return false;
    const { compiled, executable } = load(device, result, "");
    this.builds.set(device, { options: "", diagnostics: [], compiled: compiled ?? result.program, executable });
    return true;
  }

  /** Makes an executable, from the source, the module or the binaries. */
  build(settings: SourceOptions, devices = this.devices): BuildStatus {
    const input = this.inputWith(settings);
    if (input) return this.run(devices, settings.options, (device) => buildProgram(input, device.info.target));
    // The options cannot change a binary, but wrong ones are still an error.
    const parsed = parseBuildOptions(settings.options, "compile");
    return this.run(devices, settings.options, (device) => {
      if (!parsed.valid) return { status: "invalid-options", diagnostics: parsed.diagnostics };
      const program = defined(this.buildFor(device)?.compiled, "the device's binary");
      if (program.kind === "executable") return { status: "built", program, diagnostics: [] };
      return linkPrograms([program], "", device.info.target);
    });
  }

  compile(settings: SourceOptions, devices = this.devices): BuildStatus {
    const input = defined(this.inputWith(settings), "the program's source");
    return this.run(devices, settings.options, (device) => compileProgram(input, device.info.target));
  }

  /** Every input has an object or a library for each of the devices. */
  link(inputs: readonly Program[], options: string, devices = this.devices): BuildStatus {
    return this.run(devices, options, (device) => {
      const compiled = inputs.map((input) => defined(input.buildFor(device)?.compiled, "an input's binary"));
      return linkPrograms(compiled, options, device.info.target);
    });
  }

  /** Undefined for a program that was made from binaries or by linking. */
  private inputWith(settings: SourceOptions): ProgramInput | undefined {
    const { origin } = this;
    const { buildOptions } = this.context.platform;
    const options = buildOptions === "" ? settings.options : `${settings.options} ${buildOptions}`;
    if (origin.kind === "source") return { ...origin, ...settings, options };
    if (origin.kind !== "il") return undefined;
    return { il: origin.il, specialisation: new Map(this.specialisation), options, readFile: settings.readFile };
  }

  private run(
    devices: readonly PlatformDevice[],
    options: string,
    translate: (device: PlatformDevice) => BuildResult,
  ): BuildStatus {
    let status: BuildStatus = "built";
    for (const device of devices) {
      const previous = this.builds.get(device);
      previous?.executable?.release();
      const build = load(device, translate(device), options);
      // A binary is all that such a program has, so a failed build must not lose it.
      const compiled = build.compiled ?? (this.origin.kind === "binary" ? previous?.compiled : undefined);
      this.builds.set(device, { ...build, compiled });
      if (status === "built") status = build.status;
    }
    return status;
  }

  protected destroy(): void {
    for (const build of this.builds.values()) build.executable?.release();
    for (const device of this.devices) device.release();
    this.context.release();
  }
}

function load(device: PlatformDevice, result: BuildResult, options: string): Build & { status: BuildStatus } {
  const { status, diagnostics } = result;
  if (result.status !== "built") return { status, options, diagnostics };
  if (result.program.kind !== "executable") return { status, options, diagnostics, compiled: result.program };
  // An executable is never linked again, so its syntax tree can be freed.
  const compiled = { ...result.program, lowerWholeModule: undefined };
  const loaded = device.driver.load(compiled);
  if (loaded) return { status, options, diagnostics, compiled, executable: new Executable(compiled, loaded) };
  const neededBytes = compiled.module.variables.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  const room = `the limit of 4 GiB or than is free of the device's ${device.info.globalMemoryBytes} bytes`;
  const message = `the program's variables need ${neededBytes} bytes, more than ${room}`;
  return { status: "out-of-memory", options, diagnostics: [...diagnostics, { severity: "error", message }] };
}
