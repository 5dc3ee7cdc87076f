// Runs kernels over typed arrays, straight on the `Device` interface. README.md shows its use.

import { CHANNEL_ORDERS, CHANNEL_TYPES, findImageFormat } from "../../src/builtins/image/formats.ts";
import { compileForCpu } from "../../src/compiler/pipelines/compile-for-cpu.ts";
import { buildProgram } from "../../src/compiler/program/build.ts";
import type { CompiledProgram, SourceInput } from "../../src/compiler/program/program.ts";
import { findCudaDevice } from "../../src/devices/cuda/cuda-device.ts";
import type { KernelParam } from "../../src/ir/core/kernel.ts";
import { MAX_ALIGN_BYTES } from "../../src/ir/core/launch-block.ts";
import { verifyModule } from "../../src/ir/verify/verify.ts";
import { createCpuDevice } from "../../src/platform/cpu-device.ts";
import type { Device, Launch, LaunchArgument, MemoryRange } from "../../src/runtime/device.ts";
import { packed } from "../../src/runtime/memory/segment.ts";
import { FINDING_KINDS, type Finding } from "../../src/support/finding.ts";
import { renderDiagnostics } from "../../src/support/render.ts";
import { WASM_TARGET } from "../../src/target/cpu.ts";
import type { KernelCheckOptions } from "../../src/tools/check/kernel-checks.ts";
import { createKernelChecker } from "../../src/tools/check-kernel/kernel-checker.ts";
import { bytesOf, encode } from "./scalars.ts";
import { DEFAULT_BACKEND, type Tier, VECTORISED } from "./tiers.ts";

export interface BuildSetup extends Partial<Omit<SourceInput, "text">> {
  readonly tier?: Tier;
  readonly forbidFma?: boolean;
}

type Sizes = number | readonly number[];

export interface RunSetup {
  readonly kernel?: string;
  readonly global?: Sizes;
  readonly local?: Sizes;
  readonly globalOffset?: Sizes;
  readonly overrides?: Partial<Launch>;
  readonly args?: readonly unknown[] | Readonly<Record<string, unknown>>;
}

export class LaunchFailure extends Error {}

const devices = new Map<string, Device>();

export function deviceFor({ tier = VECTORISED, forbidFma = false }: BuildSetup = {}): Device {
  if (tier.isGpu) return gpu(tier);
  if (tier.createDevice) return tier.createDevice();
  const options = { backend: DEFAULT_BACKEND, threads: 2, verify: true, forbidFma, ...tier.device };
  const key = JSON.stringify([options, tier.isChecked, tier.outlinesAllChecks]);
  if (!devices.has(key))
    devices.set(key, tier.isChecked ? checked(createCpuDevice(options), tier) : createCpuDevice(options));
  return devices.get(key);
}

function gpu({ name, device }: Tier): Device {
  const found = devices.get(name) ?? findCudaDevice({ hostMemory: deviceFor().memory, verify: true, ...device });
  if (typeof found === "string") throw new Error(found);
  devices.set(name, found);
  return found;
}

/** What the checked tier has found, until a test takes it. */
export const findings: Finding[] = [];

function checked(device: Device, { outlinesAllChecks }: Tier): Device {
  return createKernelChecker(checkOptions(findings, { outlinesAllChecks })).wrap(device);
}

export function checkOptions(found: Finding[], overrides: Partial<KernelCheckOptions> = {}): KernelCheckOptions {
  return {
    kinds: new Set(Object.keys(FINDING_KINDS).filter((kind) => FINDING_KINDS[kind])),
    checksLaunch: () => true,
    uniformWrites: false,
    quick: false,
    report: (finding) => found.push(finding),
    wantsFootprint: () => false,
    touched: () => {},
    ...overrides,
  };
}

export function tryBuild(text: string, setup: BuildSetup = {}) {
  const options = `${setup.options ?? ""} ${setup.tier?.buildOptions ?? ""}`;
  const result = buildProgram({ name: "test.cl", ...setup, text, options }, deviceFor(setup).info.target);
  if (result.status === "built") verifyModule(result.program.module);
  return result;
}

export function buildKernels(text: string, setup: BuildSetup = {}): TestProgram {
  const result = tryBuild(text, setup);
  if (result.status !== "built") throw new Error(`the build failed:\n${renderDiagnostics(result.diagnostics)}`);
  return new TestProgram(result.program, deviceFor(setup));
}

export async function runKernel(text: string, setup: BuildSetup & RunSetup) {
  const program = buildKernels(text, setup);
  try {
    return await program.run(setup);
  } finally {
    program.release();
  }
}

export class TestProgram {
  readonly compiled: CompiledProgram;
  private readonly device: Device;
  private readonly loaded;

  constructor(compiled: CompiledProgram, device: Device) {
    this.compiled = compiled;
    this.device = device;
    this.loaded = device.load(compiled);
  }

  /** With no name, that of the only kernel. */
  signature(name?: string) {
    const signatures = this.compiled.module.kernels.map((kernel) => kernel.signature);
    const found = signatures.filter((signature) => name === undefined || signature.name === name);
    if (found.length !== 1) throw new Error(`choose a kernel from: ${signatures.map((each) => each.name).join(", ")}`);
    return found[0];
  }

  async run(setup: RunSetup = {}): Promise<{ output: string }> {
    const { name, params } = this.signature(setup.kernel);
    const memory = new LaunchMemory(this.device);
    try {
      const args = params.map((param, index) => {
        const value = Array.isArray(setup.args) ? setup.args[index] : setup.args?.[param.name];
        if (value === undefined) throw new Error(`no argument for '${param.name}'`);
        return toArgument(param, value, memory);
      });
      const launch = { ...this.range(setup), args, reachesSharedMemory: false, ...setup.overrides };
      const result = await new Promise((resolve) => this.loaded.kernel(name).launch(launch, resolve));
      if (result.failure !== undefined) throw new LaunchFailure(result.failure);
      memory.copyBack();
      return { output: new TextDecoder().decode(result.output?.text) };
    } finally {
      memory.free();
    }
  }

  /** What the compiler makes of a launch like this when it is told to vectorise. */
  vectorise(setup: RunSetup = {}): { vectorised: boolean; remark: string } {
    const { name, params } = this.signature(setup.kernel);
    const { globalSize, globalOffset, localSize } = this.range(setup);
    const facts = {
      localSize,
      groupRun: 1,
      uniformGroups: globalSize.every((size, dimension) => size % localSize[dimension] === 0),
      smallIds: true,
      noOffset: globalOffset.every((offset) => offset === 0n),
      distinctBuffers: false,
      args: params.map(() => ({ kind: "unknown" })),
    };
    const request = {
      kernelName: name,
      facts,
      strategy: "vectorised",
      target: WASM_TARGET,
      offsetOf: () => 0,
    };
    return compileForCpu(this.compiled, request);
  }

  release(): void {
    this.loaded.release();
  }

  private range({ kernel, global = 1, local, globalOffset = 0 }: RunSetup) {
    const { name, requiredWorkGroupSize } = this.signature(kernel);
    const globalSize = triple(global, 1);
    return {
      workDim: [global].flat().length,
      globalSize,
      globalOffset: triple(globalOffset, 0).map(BigInt),
      localSize: local
        ? triple(local, 1)
        : (requiredWorkGroupSize ?? this.loaded.kernel(name).chooseLocalSize(globalSize)),
    };
  }
}

function triple(sizes: Sizes, unused: number) {
  return [sizes, unused, unused].flat().slice(0, 3);
}

const GUARD_BYTES = MAX_ALIGN_BYTES;
const GUARD = 0xa5;

function fetch(allocation, writes: boolean): void {
  const region = [allocation.range.sizeBytes, 1, 1];
  allocation.remote?.fetch({ layout: packed(region), region }, writes);
}

/** Device copies of a launch's arrays, each between guards that show a stray store. */
class LaunchMemory {
  private readonly device: Device;
  private readonly copies = new Map();

  constructor(device: Device) {
    this.device = device;
  }

  /** An array that is passed twice is one piece of memory. */
  rangeOf(array: ArrayBufferView, name: string): MemoryRange {
    if (!this.copies.has(array)) {
      const allocation = this.device.memory.allocate(array.byteLength + 2 * GUARD_BYTES);
      const { segment, offsetBytes } = allocation.range;
      const bytes = new Uint8Array(segment.buffer, offsetBytes, array.byteLength + 2 * GUARD_BYTES);
      fetch(allocation, true);
      bytes.fill(GUARD).set(bytesOf(array), GUARD_BYTES);
      this.copies.set(array, { allocation, bytes, name });
    }
    return { allocation: this.copies.get(array).allocation, offsetBytes: GUARD_BYTES, sizeBytes: array.byteLength };
  }

  copyBack(): void {
    for (const [array, { allocation, bytes, name }] of this.copies) {
      fetch(allocation, false);
      const guards = [...bytes.subarray(0, GUARD_BYTES), ...bytes.subarray(-GUARD_BYTES)];
      if (guards.some((byte) => byte !== GUARD)) throw new Error(`the kernel wrote outside '${name}'`);
      bytesOf(array).set(bytes.subarray(GUARD_BYTES, -GUARD_BYTES));
    }
  }

  free(): void {
    for (const { allocation } of this.copies.values()) allocation.free();
  }
}

function toArgument(param: KernelParam, value, memory: LaunchMemory): LaunchArgument {
  switch (param.kind) {
    case "buffer":
      return value === null ? { kind: "buffer" } : { kind: "buffer", memory: memory.rangeOf(value, param.name) };
    case "local":
      return { kind: "local", sizeBytes: value.byteLength };
    case "sampler":
      return { kind: "sampler", bits: value };
    case "image": {
      const layout = imageLayout(param.image, value);
      const sizeBytes = layout.slicePitch * layout.depth * layout.arraySize;
      if (value.data.byteLength !== sizeBytes) throw new Error(`'${param.name}' needs ${sizeBytes} bytes of data`);
      return { kind: "image", memory: memory.rangeOf(value.data, param.name), layout };
    }
    case "value": {
      const bytes = new Uint8Array(param.sizeBytes);
      bytes.set(bytesOf(ArrayBuffer.isView(value) ? value : encode(param.sourceType.scalar, [value].flat())));
      return { kind: "value", bytes };
    }
  }
}

export function imageLayout(kind: string, { order, type, size }) {
  const format = findImageFormat(CHANNEL_ORDERS[order], CHANNEL_TYPES[type]);
  if (!format) throw new Error(`${order} with ${type} is not an image format`);
  const [width, second, third] = triple(size, 1);
  const height = kind.startsWith("1d") ? 1 : second;
  return {
    width,
    height,
    depth: kind === "3d" ? third : 1,
    arraySize: kind === "1d_array" ? second : kind.includes("array") ? third : 1,
    rowPitch: width * format.pixelBytes,
    slicePitch: width * height * format.pixelBytes,
    channelOrder: format.channelOrder,
    channelDataType: format.channelDataType,
  };
}
