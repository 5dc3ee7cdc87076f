// A context that holds the CPU and a real GPU. The last test leaves the GPU unusable, as a fault does.

import { describe, expect, test } from "vitest";
import { createPlatform } from "../../src/platform/create-platform.ts";
import { transferCommand } from "../../src/runtime/commands/array-transfer.ts";
import * as CL from "../../src/runtime/constants.ts";
import { BufferObject, rangeOf } from "../../src/runtime/memory/memory.ts";
import { Context } from "../../src/runtime/objects/context.ts";
import { Kernel } from "../../src/runtime/objects/kernel.ts";
import { Program } from "../../src/runtime/objects/program.ts";
import { Queue } from "../../src/runtime/objects/queue.ts";
import { USES_GPU } from "../support/tiers.ts";

const SOURCE = `
  kernel void add(global int *x) { x[get_global_id(0)] += 1; }
  kernel void tally(global int *x) { atomic_inc(&x[get_global_id(0) + get_global_size(0) * get_global_id(1)]); }
  kernel void grouped(global int *x) { x[get_group_id(0) * get_local_size(0) + get_local_id(0)] += sub_group_any(1); }
  kernel void last(global char *x, ulong at) { x[at] = 7; }
  kernel void wild(global int *x) { x[0] = *(global int *)(ulong)(8 * x[0]); }`;

describe.runIf(USES_GPU)("a GPU beside the CPU", () => {
  const context = USES_GPU && new Context(createPlatform());
  const [cpu, gpu] = USES_GPU ? context.devices.map((device) => new Queue(context, device, { profiling: true })) : [];
  const ended = (task) => new Promise((resolve) => task.whenSettled(() => resolve(task)));
  const launch = (queue, name, buffer, items, value) => {
    const program = new Program(context, { kind: "source", name: "test.cl", text: SOURCE });
    program.build({ options: "" });
    const kernel = new Kernel(program, program.executables[0].signatures.get(name));
    kernel.setMemory(0, buffer);
    if (value) kernel.setValue(1, new Uint8Array(value.buffer));
    return ended(queue.enqueue(kernel.launchCommand(queue.device, { workDim: 1, globalSize: [items, 1, 1] })));
  };
  const read = async (box, data) => (await ended(gpu.enqueue(transferCommand("read", box, data)))) && data;
  const filled = (sizeBytes, value) => {
    const buffer = BufferObject.create(context, sizeBytes);
    gpu.post({ kind: "fill", box: buffer.contents, pattern: new Uint8Array(Int32Array.of(value).buffer) });
    return buffer;
  };

  test("each device works on its own half of a buffer, then on the other's", async () => {
    const buffer = filled(1024, 5);
    const halves = [0, 512].map((offset) => buffer.subBuffer(offset, 512));
    await Promise.all([launch(cpu, "add", halves[0], 128), launch(gpu, "add", halves[1], 128)]);
    await Promise.all([launch(gpu, "add", halves[0], 128), launch(cpu, "add", halves[1], 128)]);
    expect(await read(buffer.contents, new Int32Array(256))).toEqual(new Int32Array(256).fill(7));
  });

  test("a transfer larger than the staging buffer arrives whole, and a launch has its own times", async () => {
    const data = Int32Array.from({ length: 9_000_001 }, (_, i) => i);
    const buffer = BufferObject.create(context, data.byteLength);
    gpu.post(transferCommand("write", buffer.contents, data));
    const { profile } = await launch(gpu, "add", buffer, data.length);
    expect((await read(buffer.contents, new Int32Array(data.length))).findIndex((value, i) => value !== i + 1)).toBe(
      -1,
    );
    expect(profile.ended).toBeGreaterThan(profile.started);
  });

  test.each([1, 2, 4, 16])("a pattern of %i bytes fills its range and no more", async (length) => {
    const buffer = filled(160, 0);
    const pattern = Uint8Array.from({ length }, (_, i) => 255 - i);
    gpu.post({ kind: "fill", box: rangeOf(buffer, 16, 112), pattern });
    const expected = Uint8Array.from({ length: 160 }, (_, i) => (i < 16 || i >= 128 ? 0 : pattern[i % length]));
    expect(await read(buffer.contents, new Uint8Array(160))).toEqual(expected);
  });

  test("blocks that run several groups run each once", async () => {
    const items = 256 * 50_001;
    const buffer = filled(4 * items + 4, 0);
    await launch(gpu, "add", buffer, items);
    expect((await read(buffer.contents, new Int32Array(items + 1))).findIndex((value) => value !== 1)).toBe(items);
  });

  test.each([
    ["add", 1],
    ["tally", 1],
    ["tally", 1009],
    ["grouped", 1],
  ])("%s runs each work-item once, at many sizes with no local size, in %i rows", async (name, rows) => {
    const widths = [1, 3, 63, 64, 65, 97, 210, 1000, 1001, 4099, 6006, 9973, 12_345, 64, 128, 1000];
    const items = rows * Math.max(...widths) + 300;
    const buffer = filled(4 * items, 0);
    const program = new Program(context, { kind: "source", name: "test.cl", text: SOURCE });
    program.build({ options: "" });
    const kernel = new Kernel(program, program.executables[0].signatures.get(name));
    kernel.setMemory(0, buffer);
    for (const width of widths) {
      await ended(gpu.enqueue(kernel.launchCommand(gpu.device, { workDim: 2, globalSize: [width, rows, 1] })));
    }
    const counts = await read(buffer.contents, new Int32Array(items));
    expect(counts.findIndex((count, i) => count !== widths.filter((width) => i < width * rows).length)).toBe(-1);
  });

  test("both devices can work on a buffer of over 4 GiB", async () => {
    const at = 5 * 2 ** 30;
    const buffer = filled(at + 4, 0);
    await launch(gpu, "last", buffer, 1, BigUint64Array.of(BigInt(at)));
    expect([...(await read(rangeOf(buffer, at), new Uint8Array(4)))]).toEqual([7, 0, 0, 0]);
    await launch(cpu, "last", buffer, 1, BigUint64Array.of(BigInt(at + 1)));
    expect([...(await read(rangeOf(buffer, at), new Uint8Array(4)))]).toEqual([7, 7, 0, 0]);
  });

  test("running out of memory is named", () => {
    expect(BufferObject.create(context, 2 ** 42)).toBeUndefined();
    expect(context.describeShortage("it")).toMatch(/the GPU is out of memory/);
  });

  test("a fault fails its event, and the CPU device lives on", async () => {
    expect(await launch(gpu, "wild", filled(4, 1), 1)).toMatchObject({
      status: CL.OUT_OF_RESOURCES,
      failure: expect.stringMatching(/accessed memory outside every buffer/),
    });
    const alone = new Context(context.platform, [cpu.device]);
    const done = await ended(
      new Queue(alone).enqueue({
        kind: "fill",
        box: BufferObject.create(alone, 4).contents,
        pattern: Uint8Array.of(1),
      }),
    );
    expect(done.status).toBe(CL.COMPLETE);
    expect(BufferObject.create(context, 4)).toBeUndefined();
    expect(context.describeShortage("it")).toMatch(/cannot be used again/);
  });
});
