// Reads and writes a row of pixels in the formats of the table, against the specification's rules.

import { afterAll, expect, test } from "vitest";
import { IMAGE_FORMATS } from "../../src/builtins/image/formats.ts";
import { buildKernels } from "../support/run-kernel.ts";
import { fromHalf, toHalf } from "../support/scalars.ts";
import { SCALAR } from "../support/tiers.ts";
import { roundToInteger } from "./evaluate.ts";

const program = buildKernels(
  `constant sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
  #define KERNELS(T, suffix) \\
    kernel void read_##T(read_only image1d_t image, global T##4 *colours) { \\
      colours[get_global_id(0)] = read_image##suffix(image, bordered, (int)get_global_id(0)); \\
    } \\
    kernel void write_##T(write_only image1d_t image, global T##4 *colours) { \\
      write_image##suffix(image, (int)get_global_id(0), colours[get_global_id(0)]); \\
    }
  KERNELS(float, f) KERNELS(int, i) KERNELS(uint, ui)`,
  { tier: SCALAR },
);
afterAll(() => program.release());

const clamp = (value, lowest, highest) => Math.max(lowest, Math.min(value, highest));
const nearest = (value) => Number(roundToInteger(Math.fround(value), "rte"));

const normalised = (Stored, lowest, highest) => ({
  Stored,
  scalar: "float",
  encode: (value) => (Number.isNaN(value) ? 0 : clamp(nearest(value * highest), lowest, highest)),
  decode: (code) => Math.max(-1, code / highest),
});
const whole = (Stored, lowest, highest) => ({
  Stored,
  scalar: lowest < 0 ? "int" : "uint",
  encode: (value) => clamp(value, lowest, highest),
  decode: Number,
});
const packed = (Stored, fieldBits) => ({ Stored, scalar: "float", fieldBits });

const TYPES = {
  UNORM_INT8: normalised(Uint8Array, 0, 255),
  UNORM_INT16: normalised(Uint16Array, 0, 65535),
  SNORM_INT8: normalised(Int8Array, -128, 127),
  SNORM_INT16: normalised(Int16Array, -32768, 32767),
  SIGNED_INT8: whole(Int8Array, -128, 127),
  SIGNED_INT16: whole(Int16Array, -32768, 32767),
  SIGNED_INT32: whole(Int32Array, -(2 ** 31), 2 ** 31 - 1),
  UNSIGNED_INT8: whole(Uint8Array, 0, 255),
  UNSIGNED_INT16: whole(Uint16Array, 0, 65535),
  UNSIGNED_INT32: whole(Uint32Array, 0, 2 ** 32 - 1),
  HALF_FLOAT: {
    Stored: Uint16Array,
    scalar: "float",
    encode: toHalf,
    decode: fromHalf,
  },
  FLOAT: { Stored: Float32Array, scalar: "float", encode: Number, decode: Number },
  UNORM_SHORT_565: packed(Uint16Array, [5, 6, 5]),
  UNORM_SHORT_555: packed(Uint16Array, [5, 5, 5]),
  UNORM_INT_101010: packed(Uint32Array, [10, 10, 10]),
};

const COLOURS = {
  float: Float32Array.of(0.25, 0.5, 0.75, 0.1, 1, 1, 1, 1, 2, -3, -1, 0, NaN, -0.3, 0.9, 0.01),
  int: Int32Array.of(1, -2, 3, -4, 127, -128, 128, -129, 40000, -40000, 0, 9, 2 ** 31 - 1, -(2 ** 31), 5, 6),
  uint: Uint32Array.of(1, 2, 3, 4, 255, 256, 0, 128, 65535, 65536, 7, 9, 2 ** 32 - 1, 2 ** 31, 5, 6),
};
const WIDTH = 4;

function channelTypes({ type, components }) {
  const { fieldBits } = TYPES[type];
  return components.map((_, index) => (fieldBits ? normalised(undefined, 0, 2 ** fieldBits[index] - 1) : TYPES[type]));
}

function store({ type }, codes) {
  const { fieldBits } = TYPES[type];
  return fieldBits ? [codes.reduce((word, code, index) => (word << fieldBits[index]) | code)] : codes;
}

function colourOf(format, codes) {
  const values = channelTypes(format).map(({ decode }, index) => decode(codes[index]));
  if (format.order === "INTENSITY") return Array(4).fill(values[0]);
  if (format.order === "LUMINANCE") return [...Array(3).fill(values[0]), 1];
  return [0, 0, 0, 1].map((missing, component) => values[format.components.indexOf(component)] ?? missing);
}

/** The code treats order and type apart, so each order once and each type twice covers it. */
const SAMPLED = IMAGE_FORMATS.filter(
  ({ order, type, writable }) =>
    writable && order !== "DEPTH" && (["RGBA", "RGB", "RA"].includes(order) || type === "UNORM_INT8"),
);

test.each(SAMPLED)("$order $type is written and read back", async (format) => {
  const { Stored, scalar } = TYPES[format.type];
  const colours = COLOURS[scalar];
  const pixels = Array.from({ length: WIDTH }, (_, x) =>
    channelTypes(format).map(({ encode }, index) => encode(colours[4 * x + format.components[index]])),
  );
  const data = new Stored((WIDTH * format.pixelBytes) / Stored.BYTES_PER_ELEMENT);
  const image = { data, order: format.order, type: format.type, size: [WIDTH] };
  await program.run({ kernel: `write_${scalar}`, global: WIDTH, args: [image, colours.slice()] });
  const comparable = (array) => (format.type === "HALF_FLOAT" ? Array.from(array, fromHalf) : [...array]);
  expect(comparable(data)).toEqual(comparable(Stored.from(pixels.flatMap((codes) => store(format, codes)))));

  const read = new colours.constructor(4 * (WIDTH + 1));
  await program.run({ kernel: `read_${scalar}`, global: WIDTH + 1, args: [image, read] });
  const hasAlpha = format.components.includes(3) || format.order === "INTENSITY";
  const expected = [...pixels.flatMap((codes) => colourOf(format, codes)), 0, 0, 0, hasAlpha ? 0 : 1];
  expect([...read]).toEqual(expected.map((value) => (value % 1 ? expect.closeTo(value, 6) : value)));
});

test("sRGB decodes the colours, but not alpha", async () => {
  const data = Uint8Array.from({ length: 4 * 256 }, (_, index) => index >> 2);
  const read = new Float32Array(data.length);
  const image = { data, order: "sRGBA", type: "UNORM_INT8", size: [256] };
  await program.run({ kernel: "read_float", global: 256, args: [image, read] });
  const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  const expected = Array.from(data, (code, index) => (index % 4 === 3 ? code / 255 : linear(code / 255)));
  expect([...read]).toEqual(expected.map((value) => (value % 1 ? expect.closeTo(value, 6) : value)));
});
