import { expect, test } from "vitest";
import * as cl from "../../src/api/index.ts";
import { CHANNEL_ORDERS, CHANNEL_TYPES } from "../../src/builtins/image/formats.ts";
import * as CL from "../../src/runtime/constants.ts";
import { bytesOf, codeOf, count, pointerTo, setArg, settled, useHost, viewAt } from "./host.ts";

const host = useHost();

const R8 = { channelOrder: CL.R, channelDataType: CL.UNSIGNED_INT8 };
const BLANK = {
  width: 0,
  height: 0,
  depth: 0,
  arraySize: 0,
  rowPitch: 0,
  slicePitch: 0,
  mipLevels: 0,
  samples: 0,
  memObject: 0,
};

function image(shape, { format = R8, flags = 0, data = undefined } = {}) {
  const description = { ...BLANK, type: CL.MEM_OBJECT_IMAGE2D, ...shape };
  return cl.clCreateImage(host.context, flags, format, description, data ? pointerTo(data, { later: false }) : null);
}

async function read(handle, origin, region, out = new Uint8Array(region[0] * region[1] * region[2])) {
  await settled(cl.clEnqueueReadImage(host.queue, handle, true, origin, region, 0, 0, pointerTo(out), [], 0));
  return [...out];
}

test.each([
  ["an unknown order", {}, { ...R8, channelOrder: 1 }, CL.INVALID_IMAGE_FORMAT_DESCRIPTOR],
  ["an unsupported format", {}, { ...R8, channelOrder: CL.RGx }, CL.IMAGE_FORMAT_NOT_SUPPORTED],
  ["no height", { height: 0 }, R8, CL.INVALID_IMAGE_SIZE],
  ["a pitch but no pointer", { rowPitch: 8 }, R8, CL.INVALID_IMAGE_DESCRIPTOR],
  ["no buffer behind it", { type: CL.MEM_OBJECT_IMAGE1D_BUFFER }, R8, CL.INVALID_IMAGE_DESCRIPTOR],
])("an image with %s is refused", (_, shape, format, code) => {
  expect(codeOf(() => image({ width: 2, height: 2, ...shape }, { format }))).toBe(code);
});

test.each([CL.MEM_COPY_HOST_PTR, CL.MEM_USE_HOST_PTR])(
  "the host's pitches are followed, with flag %i",
  async (flags) => {
    const volume = { type: CL.MEM_OBJECT_IMAGE3D, width: 2, height: 2, depth: 2, rowPitch: 3, slicePitch: 9 };
    expect(await read(image(volume, { flags, data: count(14) }), [1, 0, 0], [1, 2, 2])).toEqual([1, 4, 10, 13]);
    const layers = { type: CL.MEM_OBJECT_IMAGE1D_ARRAY, width: 2, arraySize: 3, rowPitch: 2, slicePitch: 4 };
    expect(await read(image(layers, { flags, data: count(10) }), [0, 1, 0], [2, 2, 1])).toEqual([4, 5, 8, 9]);
  },
);

test("a region must lie inside the image, on the axes that it lacks too", () => {
  const flat = image({ width: 2, height: 2 });
  for (const [origin, region] of [
    [
      [1, 0, 0],
      [2, 1, 1],
    ],
    [
      [0, 0, 1],
      [1, 1, 1],
    ],
    [
      [0, 0, 0],
      [1, 1, 0],
    ],
  ]) {
    expect(codeOf(() => cl.clEnqueueFillImage(host.queue, flat, count(16), origin, region, [], 0))).toBe(
      CL.INVALID_VALUE,
    );
  }
});

test("pixels move between images and buffers", async () => {
  const [first, second] = [image({ width: 3, height: 2 }), image({ width: 2, height: 2 })];
  const buffer = host.buffer(count(7));
  cl.clEnqueueCopyBufferToImage(host.queue, buffer, first, 1, [0, 0, 0], [3, 2, 1], [], 0);
  cl.clEnqueueCopyImage(host.queue, first, second, [1, 0, 0], [0, 0, 0], [2, 2, 1], [], 0);
  cl.clEnqueueCopyImageToBuffer(host.queue, second, buffer, [0, 0, 0], [2, 2, 1], 0, [], 0);
  expect(await host.read(buffer)).toEqual([2, 3, 5, 6, 4, 5, 6]);
});

test.each([
  ["BGRA", "UNORM_INT8", Float32Array.of(1.5, 0.5, -1, Number.NaN), Uint8Array.of(0, 128, 255, 0)],
  ["RG", "SNORM_INT16", Float32Array.of(-2, 0.25, 0, 0), Int16Array.of(-32767, 8192)],
  ["RA", "SIGNED_INT8", Int32Array.of(300, 0, 0, -300), Int8Array.of(127, -128)],
  ["RGBA", "HALF_FLOAT", Float32Array.of(-1, 65520, 2 ** -24, 1 + 2 ** -11), Uint16Array.of(0xbc00, 0x7c00, 1, 0x3c00)],
  ["RGB", "UNORM_SHORT_565", Float32Array.of(1, 0, 1, 0), Uint16Array.of(0xf81f)],
  ["sRGBA", "UNORM_INT8", Float32Array.of(0.5, 0, 1, 0.5), Uint8Array.of(188, 0, 255, 128)],
])("a fill colour is converted to %s %s", async (order, type, colour, pixel) => {
  const filled = image(
    { width: 2, height: 1 },
    { format: { channelOrder: CHANNEL_ORDERS[order], channelDataType: CHANNEL_TYPES[type] } },
  );
  cl.clEnqueueFillImage(host.queue, filled, bytesOf(colour), [0, 0, 0], [2, 1, 1], [], 0);
  expect(await read(filled, [1, 0, 0], [1, 1, 1], new pixel.constructor(pixel.length))).toEqual([...pixel]);
});

test("an image from a buffer shares its bytes, and maps with its pitch", async () => {
  const buffer = host.buffer(count(8));
  const view = image({ width: 2, height: 2, rowPitch: 4, memObject: buffer });
  cl.clEnqueueFillImage(host.queue, view, bytesOf(Uint32Array.of(9, 0, 0, 0)), [1, 0, 0], [1, 2, 1], [], 0);
  expect(await host.read(buffer)).toEqual([0, 9, 2, 3, 4, 9, 6, 7]);
  const mapped = await settled(
    cl.clEnqueueMapImage(host.queue, view, true, CL.MAP_READ, [0, 1, 0], [2, 1, 1], true, false, [], 0),
  );
  expect(mapped).toMatchObject({ rowPitch: 4, slicePitch: 0 });
  expect([...viewAt(mapped.address, Uint8Array, 2)]).toEqual([4, 9]);
  expect(codeOf(() => image({ width: 3, height: 3, memObject: buffer }))).toBe(CL.INVALID_IMAGE_SIZE);
});

test("a kernel reads an image through a sampler object", async () => {
  const source = `kernel void sample(read_only image2d_t in, sampler_t how, global uint *out) {
    out[get_global_id(0)] = read_imageui(in, how, (float2)(0.25f + 0.5f * get_global_id(0), 0.5f)).x;
  }`;
  const input = image({ width: 2, height: 1 }, { flags: CL.MEM_COPY_HOST_PTR, data: Uint8Array.of(5, 6) });
  const sampler = cl.clCreateSampler(host.context, true, CL.ADDRESS_MIRRORED_REPEAT, CL.FILTER_NEAREST);
  const out = host.buffer(new Uint32Array(4));
  const kernel = host.kernel(source, [input, sampler, out]);
  host.launch(kernel, [4]);
  expect(await host.read(out, Uint32Array)).toEqual([5, 6, 6, 5]);
  expect(codeOf(() => setArg(kernel, 0, image({ width: 1, height: 1 }, { flags: CL.MEM_WRITE_ONLY })))).toBe(
    CL.INVALID_ARG_VALUE,
  );
  expect(codeOf(() => setArg(kernel, 0, out))).toBe(CL.INVALID_MEM_OBJECT);
  expect(codeOf(() => setArg(kernel, 1, out))).toBe(CL.INVALID_SAMPLER);
  expect(codeOf(() => cl.clSetKernelArg(kernel, 1, 8, null))).toBe(CL.INVALID_SAMPLER);
});

test("a format that kernels cannot write is refused as their output", () => {
  const srgb = image({ width: 1, height: 1 }, { format: { channelOrder: CL.sRGBA, channelDataType: CL.UNORM_INT8 } });
  expect(codeOf(() => host.kernel("kernel void k(write_only image2d_t out) {}", [srgb]))).toBe(CL.INVALID_ARG_VALUE);
});
