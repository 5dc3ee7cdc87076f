// Draws an output as a picture. Three or four components are a colour; otherwise the first one picks a shade.

import type { Output } from "../../protocol.ts";
import { html, note } from "../dom.ts";
import { describeNotFinite, format, lengthOf, rangeOf } from "./values.ts";

/** Browsers refuse a canvas with a longer side. */
const MAX_SIDE = 16384;
/** From the minimum to the maximum. */
const SHADES = [
  [16, 20, 60],
  [36, 88, 211],
  [60, 190, 170],
  [255, 236, 140],
];

export function image(output: Output): Element[] {
  const { values, lanes, stride } = output;
  const length = lengthOf(output);
  const rowLength =
    output.width && Math.max(output.width, length / output.width) <= MAX_SIDE ? output.width : undefined;
  const width = rowLength ?? Math.ceil(Math.sqrt(length));
  const pixels = new ImageData(width, Math.ceil(length / width));
  const isColour = lanes === 3 || lanes === 4;
  const { range, notFinite } = rangeOf(output, isColour ? 3 : 1);
  const gain = values instanceof Float32Array || values instanceof Float64Array ? 255 : 1;
  for (let index = 0; index < length; index++) {
    const first = Number(values[index * stride]);
    const position = range && Number.isFinite(first) ? range.scale(first) : undefined;
    for (let channel = 0; channel < 3; channel++) {
      pixels.data[4 * index + channel] = isColour
        ? gain * Number(values[index * stride + channel])
        : shade(position, channel);
    }
    pixels.data[4 * index + 3] = 255;
  }
  const canvas = html("canvas", { width, height: pixels.height, role: "img", ariaLabel: `Image of ${output.name}` });
  canvas.getContext("2d")?.putImageData(pixels, 0, 0);
  const remarks = [
    range && !isColour ? `Dark is ${format(range.min, output)}, and light is ${format(range.max, output)}.` : "",
    notFinite > 0 ? `${describeNotFinite(notFinite)}.` : "",
    rowLength ? "" : `It is drawn in rows of ${width}; for other rows, give its size as width x height.`,
  ];
  return [canvas, note(remarks.join(" ").trim())];
}

/** `position` is from 0 to 1. Black for a value that has none, since it is not finite. */
function shade(position: number | undefined, channel: number): number {
  if (position === undefined) return 0;
  const scaled = position * (SHADES.length - 1);
  const below = Math.min(Math.floor(scaled), SHADES.length - 2);
  return SHADES[below][channel] + (scaled - below) * (SHADES[below + 1][channel] - SHADES[below][channel]);
}
