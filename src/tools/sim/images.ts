// Images and samplers in the headers of a `.sim` file, read and written.

import { findImageFormat, IMAGE_FORMATS, type ImageFormat } from "../../builtins/image/formats.ts";
import type { ImageKind } from "../../ir/core/kernel.ts";
import type { ImageLayout } from "../../runtime/device.ts";
import { defined } from "../../support/assert.ts";
import type { ElementType } from "./elements.ts";
import { type Header, readCount } from "./header.ts";

/** In the order of their CLK_ADDRESS_* values, which are even. */
const ADDRESSING_MODES = ["none", "clamp-to-edge", "clamp", "repeat", "mirrored-repeat"];
const SAMPLER = { normalized: 1, addressing: 0xe, nearest: 0x10, linear: 0x20 } as const;

/** `type` is that of one channel, for values and dumps. */
export function readImage(header: Header, kind: ImageKind): { layout: ImageLayout; type: ElementType } {
  const { settings, fail } = header;
  const shape = ["WIDTH", "HEIGHT", "DEPTH"].slice(0, Number(kind[0]));
  const sizes = settings.get("image")?.split("x") ?? [];
  if (sizes.length !== shape.length || !sizes.every((size) => /^[1-9]\d{0,9}$/.test(size))) {
    fail(`this image needs image=${shape.join("x")}`);
  }
  const [width, height = 1, depth = 1] = sizes.map(Number);
  const [order, channel] = [settings.get("order") ?? "RGBA", settings.get("channel") ?? "FLOAT"];
  const format =
    IMAGE_FORMATS.find((each) => each.order === order && each.type === channel) ??
    fail(`order=${order} channel=${channel} is not a supported format`);
  const arraySize = readCount(header, "layers") ?? 1;
  if (arraySize < 1 || (arraySize > 1 && !kind.includes("array"))) fail("Invalid value for 'layers'");
  const rowPitch = readCount(header, "row-pitch") ?? width * format.pixelBytes;
  const slicePitch = readCount(header, "slice-pitch") ?? rowPitch * height;
  if (rowPitch < width * format.pixelBytes || slicePitch < rowPitch * height) fail("a pitch is too small");
  const { channelOrder, channelDataType } = format;
  return {
    layout: { width, height, depth, arraySize, rowPitch, slicePitch, channelOrder, channelDataType },
    type: channelType(format),
  };
}

export function writeImage(layout: ImageLayout, kind: ImageKind): string[] {
  const { width, height, depth, arraySize, rowPitch, slicePitch } = layout;
  const format = defined(findImageFormat(layout.channelOrder, layout.channelDataType));
  return [
    `image=${[width, height, depth].slice(0, Number(kind[0])).join("x")}`,
    ...(arraySize > 1 ? [`layers=${arraySize}`] : []),
    `order=${format.order} channel=${format.type}`,
    ...(rowPitch > width * format.pixelBytes ? [`row-pitch=${rowPitch}`] : []),
    ...(slicePitch > rowPitch * height ? [`slice-pitch=${slicePitch}`] : []),
  ];
}

function channelType({ type }: ImageFormat): ElementType {
  if (type === "FLOAT") return "float";
  const integer = type.endsWith("INT8") ? "char" : /32$|101010$/.test(type) ? "int" : "short";
  return type.startsWith("S") ? integer : `u${integer}`;
}

/** Gives the CLK_* bits. */
export function readSampler({ words, settings, fail }: Header): number {
  const addressing = ADDRESSING_MODES.indexOf(settings.get("addressing") ?? "none");
  if (addressing < 0) fail(`'addressing' must be one of ${ADDRESSING_MODES.join(", ")}`);
  const filter = settings.get("filter") ?? "nearest";
  if (filter !== "nearest" && filter !== "linear") return fail("'filter' must be nearest or linear");
  return Number(words.has("normalized")) | (2 * addressing) | SAMPLER[filter];
}

export function writeSampler(bits: number): string[] {
  return [
    `addressing=${ADDRESSING_MODES[(bits & SAMPLER.addressing) / 2]}`,
    `filter=${bits & SAMPLER.linear ? "linear" : "nearest"}`,
    ...(bits & SAMPLER.normalized ? ["normalized"] : []),
  ];
}
