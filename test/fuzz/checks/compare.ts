// Runs a random kernel under the scalar checker, and again with proofs and speculation. The two must give the same
// findings, and leave the same bytes, of which the same are defined.

import { isDeepStrictEqual } from "node:util";
import { completion } from "../../../src/library/device.ts";
import { environment } from "../../../src/os/node/environment.ts";
import { createCpuDevice } from "../../../src/platform/cpu-device.ts";
import { transferCommand } from "../../../src/runtime/commands/array-transfer.ts";
import * as CL from "../../../src/runtime/constants.ts";
import { BufferObject, place, rangeOf } from "../../../src/runtime/memory/memory.ts";
import { Context } from "../../../src/runtime/objects/context.ts";
import { ImageObject } from "../../../src/runtime/objects/image.ts";
import { Kernel } from "../../../src/runtime/objects/kernel.ts";
import { Platform, PlatformDevice } from "../../../src/runtime/objects/platform.ts";
import { Program } from "../../../src/runtime/objects/program.ts";
import { Queue } from "../../../src/runtime/objects/queue.ts";
import type { Finding } from "../../../src/support/finding.ts";
import { renderDiagnostics } from "../../../src/support/render.ts";
import { createKernelChecker } from "../../../src/tools/check-kernel/kernel-checker.ts";
import { checkOptions, imageLayout } from "../../support/run-kernel.ts";
import { HAS_NATIVE } from "../../support/tiers.ts";
import type { Argument, CheckCase } from "./generate.ts";

const TARGETS = {
  wasm: { backend: "wasm" },
  avx2: { backend: "native", cpuFeatures: "avx2" },
  native: { backend: "native" },
};

export interface Comparison {
  readonly failure?: string;
  /** The target, the kinds that were found, and the ways in which the launches were run. */
  readonly labels: readonly string[];
}

class Checkers {
  private readonly findings: Finding[] = [];
  private readonly ways = new Set<string>();
  private readonly footprints = [];
  private readonly options = checkOptions(this.findings, {
    noteWay: (way) => this.ways.add(way),
    touched: (_, footprints) => this.footprints.push(footprints),
  });
  private readonly tool = createKernelChecker(this.options);
  private readonly context: Context;
  private readonly queue: Queue;

  /** One thread makes the findings of a race repeatable. */
  constructor(target: object, verify: boolean) {
    const quick = { threads: 1, environment: { ...environment, hasThreads: false }, thresholdNanoseconds: Infinity };
    const device = this.tool.wrap(createCpuDevice({ ...target, ...quick, verify, strategy: "vectorised" }));
    const ignore = () => {};
    const output = { print: ignore, warn: ignore, note: ignore };
    const platform = new Platform([new PlatformDevice(device)], output, this.tool.observers);
    this.context = new Context(platform, platform.devices, { isQuiet: true });
    this.queue = new Queue(this.context, undefined, {});
  }

  async compare(checkCase: CheckCase): Promise<Comparison> {
    const program = new Program(this.context, { kind: "source", name: "fuzz.cl", text: checkCase.source });
    try {
      if (program.build({ options: "-cl-std=CL2.0" }) !== "built") {
        return { failure: renderDiagnostics(program.buildFor(this.queue.device).diagnostics), labels: [] };
      }
      this.ways.clear();
      const expected = await this.run(program, checkCase, true);
      const actual = await this.run(program, checkCase, false);
      const kinds = new Set(expected.findings.map(({ kind }) => kind));
      const labels = [kinds.size > 0 ? "with findings" : "clean", ...kinds, ...this.ways];
      if (kinds.size === 0 && this.ways.has("rolled back")) labels.push("clean but rolled back");
      return { failure: differenceOf(expected, actual, kinds), labels };
    } finally {
      program.release();
    }
  }

  private async run(
    program: Program,
    { args, counts, global, local, offset, wantsFootprints }: CheckCase,
    isScalar: boolean,
  ) {
    const { queue, tool } = this;
    const { toolMemory } = queue.device.driver;
    Object.assign(this.options, { isScalar, wantsFootprint: () => wantsFootprints });
    const kernel = new Kernel(program, program.executables[0].signatures.get("run"));
    const objects = new Map<Argument, BufferObject | ImageObject>();
    for (const [index, arg] of args.entries()) {
      if (arg.declaration.startsWith("local"))
        kernel.setArgument(index + 2, { kind: "local", sizeBytes: arg.sizeBytes });
      else if (arg.alias) kernel.setMemoryAt(index + 2, objects.get(arg.alias.of), arg.alias.offsetBytes);
      else kernel.setMemory(index + 2, objects.set(arg, this.createObject(arg)).get(arg));
    }
    const triple = (sizes, unused) => [...sizes, unused, unused].slice(0, 3);
    const range = {
      workDim: global.length,
      globalSize: triple(global, 1),
      localSize: triple(local, 1),
      globalOffset: triple(offset, 0).map(BigInt),
    };
    const launches = counts.map((count) => {
      for (const [index, value] of [global[0], count].entries())
        kernel.setValue(index, new Uint8Array(Int32Array.of(value).buffer));
      return completion(queue.enqueue(kernel.launchCommand(queue.device, range)));
    });
    const failures = (await Promise.allSettled(launches)).map((result) => result.reason?.message);
    const footprints = this.footprints.splice(0);
    const memory = [...objects].map(([{ declaration }, object]) => ({
      // Padding has no fixed value.
      bytes: declaration.includes("Record") ? [] : [...toolMemory.read(object.address, object.sizeBytes)],
      touched: footprints.map((ofLaunch) => usesOfBytes(object, ofLaunch)),
      unwritten: [...tool.unwrittenRanges(object.contents)],
    }));
    for (const resource of [kernel, ...objects.values()]) resource.release();
    return { findings: this.findings.splice(0), failures, memory };
  }

  /** The bytes that count as unwritten are the same in each run too. */
  private createObject({ sizeBytes, words, writtenBytes = sizeBytes, width }: Argument) {
    const { context, queue } = this;
    const placement = place(context.memory, sizeBytes);
    const size = [width, sizeBytes / 4 / width];
    const layout = width && imageLayout("2d", { order: "RGBA", type: "UNSIGNED_INT8", size });
    const object = layout
      ? new ImageObject(context, placement, CL.MEM_OBJECT_IMAGE2D, layout)
      : new BufferObject(context, placement, sizeBytes, {});
    const bytes = words
      ? new Uint8Array(Int32Array.from(words).buffer)
      : new Uint8Array(sizeBytes).map((_, at) => at * 37 + (at >> 3));
    queue.device.driver.toolMemory.write(object.address, bytes);
    const box = layout ? object.contents : rangeOf(object, 0, writtenBytes);
    if (writtenBytes > 0) queue.post(transferCommand("write", box, bytes.subarray(0, writtenBytes)));
    return object;
  }
}

/** For each byte: 2 if it is written, or else 1 if it is read. */
function usesOfBytes(object, footprints): Uint8Array {
  const uses = new Uint8Array(object.sizeBytes);
  const own = footprints.filter(({ memory }) => memory === object);
  for (const { start, end } of own.flatMap(({ read }) => read)) uses.fill(1, start, end);
  for (const { start, end } of own.flatMap(({ written }) => written)) uses.fill(2, start, end);
  return uses;
}

/** Undefined bits have no fixed value, and a race may have gone another way in a write-only buffer. */
function differenceOf(expected, actual, kinds: ReadonlySet<string>): string | undefined {
  const withoutAddresses = ({ findings }) =>
    JSON.stringify(findings, (_, value) =>
      typeof value === "bigint" ? undefined : typeof value === "string" ? value.replace(/0x[0-9a-f]+/g, "") : value,
    );
  const show = ({ findings }) =>
    findings
      .map(
        ({ kind, description, stack, count }) => `\n  ${kind}, line ${stack[0]?.line}, ${count} times: ${description}`,
      )
      .join("");
  if (withoutAddresses(expected) !== withoutAddresses(actual))
    return `the scalar checker found:${show(expected)}\nand the other:${show(actual)}`;
  if (kinds.has("deadlock")) return undefined;
  if (expected.failures.some(Boolean) || actual.failures.some(Boolean))
    return `launches failed: ${expected.failures}; ${actual.failures}`;
  const hasFixedValues = !["uninitialized", "barrier-divergence"].some((kind) => kinds.has(kind));
  for (const [index, { bytes, touched, unwritten }] of expected.memory.entries()) {
    const other = actual.memory[index];
    if (!isDeepStrictEqual(unwritten, other.unwritten)) return `other bytes of buffer ${index} are defined`;
    if (!isDeepStrictEqual(touched, other.touched)) return `the footprints in buffer ${index} differ`;
    if (hasFixedValues && !isDeepStrictEqual(bytes, other.bytes))
      return `buffer ${index} differs at byte ${bytes.findIndex((byte, at) => byte !== other.bytes[at])}`;
  }
  return undefined;
}

const checkers = new Map<string, Checkers>();

/** The targets take turns, and some seeds have the IR verified. */
export async function compareCheckers(checkCase: CheckCase, seed: number): Promise<Comparison> {
  const turn = Math.floor(seed / 200) % 4;
  const target = !HAS_NATIVE || turn % 2 === 1 ? "wasm" : turn === 2 ? "avx2" : "native";
  const verify = seed % 200 < 10;
  const key = `${target} ${verify}`;
  if (!checkers.has(key)) checkers.set(key, new Checkers(TARGETS[target], verify));
  const { failure, labels } = await checkers.get(key).compare(checkCase);
  return { failure: failure && `${target}: ${failure}\n${describeCase(checkCase)}`, labels: [target, ...labels] };
}

export function describeCase({ source, args, ...launch }: CheckCase): string {
  const sizes = args.map(({ sizeBytes, writtenBytes, alias }) => ({
    sizeBytes,
    writtenBytes,
    alias: alias?.offsetBytes,
  }));
  return `// ${JSON.stringify({ ...launch, args: sizes })}\n${source}`;
}
