// Shows a buffer or image as a table, a plot or a picture.

import type { Output } from "../protocol.ts";
import { VIEWS, type View } from "../sketch.ts";
import { html, svg } from "./dom.ts";

const MAX_TABLE_CELLS = 1024;
const MAX_PLOT_POINTS = 2048;
const PLOT = { width: 600, height: 220, left: 70, top: 10, bottom: 196 };
const LANE_COLOURS = ["#2458d3", "#d9480f", "#1a7f4b", "#8b2fb0"];
/** From the least value to the greatest. */
const SHADES = [
  [16, 20, 60],
  [36, 88, 211],
  [60, 190, 170],
  [255, 236, 140],
];

export function outputCard(output: Output, initial: View, chosen: (view: View) => void): HTMLElement {
  const body = html("div", { className: "view" });
  const tabs = VIEWS.map((view) => {
    const onclick = (): void => {
      show(view);
      chosen(view);
    };
    return html("button", { onclick }, view);
  });
  const show = (view: View): void => {
    for (const [index, tab] of tabs.entries()) tab.ariaPressed = String(VIEWS[index] === view);
    body.replaceChildren(...{ table, plot, image }[view](output));
  };
  show(initial);
  const summary = html("small", {}, `${output.typeName}, ${lengthOf(output)} elements`);
  const heading = html("h2", {}, html("code", {}, output.name), summary, html("span", { className: "tabs" }, ...tabs));
  return html("section", { className: "card output" }, heading, body);
}

function lengthOf({ values, stride }: Output): number {
  return values.length / stride;
}

/** The shortest text that gives the value back. */
function spell(value: number | bigint, { values }: Output): string {
  if (typeof value === "number" && values instanceof Float32Array) {
    for (let digits = 1; digits <= 9; digits++) {
      const rounded = Number(value.toPrecision(digits));
      if (Math.fround(rounded) === value) return String(rounded);
    }
  }
  return String(value);
}

/** Of the finite values. */
function rangeOf({ values, lanes, stride }: Output): { least: number; most: number; scale(value: number): number } {
  let [least, most] = [Infinity, -Infinity];
  for (let index = 0; index < values.length; index++) {
    const value = Number(values[index]);
    if (index % stride >= lanes || !Number.isFinite(value)) continue;
    least = Math.min(least, value);
    most = Math.max(most, value);
  }
  return { least, most, scale: (value) => (most > least ? (value - least) / (most - least) : 0.5) };
}

function note(text: string): HTMLElement {
  return html("p", { className: "hint" }, text);
}

function table(output: Output): Element[] {
  const { values, lanes, stride, width = Infinity } = output;
  const shown = Math.min(lengthOf(output), MAX_TABLE_CELLS);
  const columns = Math.min(shown, width <= 32 ? width : lanes > 1 ? 2 : 8);
  const cell = (index: number): HTMLElement => {
    const parts = Array.from({ length: lanes }, (_, lane) => spell(values[index * stride + lane], output));
    return html("td", {}, parts.join(", "));
  };
  const rows = [
    html("tr", {}, html("th"), ...Array.from({ length: columns }, (_, column) => html("th", {}, `+${column}`))),
  ];
  for (let start = 0; start < shown; start += columns) {
    const cells = Array.from({ length: Math.min(columns, shown - start) }, (_, column) => cell(start + column));
    rows.push(html("tr", {}, html("th", {}, String(start)), ...cells));
  }
  return [html("table", {}, ...rows), ...(shown < lengthOf(output) ? [note(`The first ${shown} are shown.`)] : [])];
}

function plot(output: Output): Element[] {
  const { values, lanes, stride } = output;
  const { width, height, left, top, bottom } = PLOT;
  const { least, most, scale } = rangeOf(output);
  const last = lengthOf(output) - 1;
  const step = Math.ceil((last + 1) / MAX_PLOT_POINTS);
  const lines = LANE_COLOURS.slice(0, lanes).map((stroke, lane) => {
    const points: string[] = [];
    for (let index = 0; index <= last; index += step) {
      const y = bottom - scale(Number(values[index * stride + lane])) * (bottom - top);
      if (Number.isFinite(y)) points.push(`${left + (index / (last || 1)) * (width - left)},${y}`);
    }
    return svg("polyline", { points: points.join(" "), stroke });
  });
  const label = (x: number, y: number, value: number): SVGElement =>
    svg("text", { x, y }, String(Number.isInteger(value) ? value : Number(value.toPrecision(4))));
  const picture = svg(
    "svg",
    { class: "plot", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Plot of ${output.name}` },
    svg("path", { d: `M${left} ${top} V${bottom} H${width}` }),
    ...lines,
    label(left - 8, top + 8, most),
    label(left - 8, bottom, least),
    label(left + 4, height - 6, 0),
    label(width, height - 6, last),
  );
  return [picture, ...(step > 1 ? [note(`One element in ${step} is plotted.`)] : [])];
}

/** Three or four components are a colour; otherwise the first one picks a shade. */
function image(output: Output): Element[] {
  const { values, lanes, stride } = output;
  const length = lengthOf(output);
  const width = output.width ?? Math.ceil(Math.sqrt(length));
  const pixels = new ImageData(width, Math.ceil(length / width));
  const { least, most, scale } = rangeOf(output);
  const isColour = lanes === 3 || lanes === 4;
  const gain = values instanceof Float32Array || values instanceof Float64Array ? 255 : 1;
  for (let index = 0; index < length; index++) {
    const position = scale(Number(values[index * stride])) * (SHADES.length - 1);
    for (let channel = 0; channel < 3; channel++) {
      pixels.data[4 * index + channel] = isColour
        ? gain * Number(values[index * stride + channel])
        : shade(position, channel);
    }
    pixels.data[4 * index + 3] = 255;
  }
  const canvas = html("canvas", { width, height: pixels.height, role: "img", ariaLabel: `Image of ${output.name}` });
  canvas.getContext("2d")?.putImageData(pixels, 0, 0);
  return isColour ? [canvas] : [canvas, note(`Dark is ${spell(least, output)}, and light is ${spell(most, output)}.`)];
}

/** Black for a value that is not finite. */
function shade(position: number, channel: number): number {
  if (!Number.isFinite(position)) return 0;
  const below = Math.min(Math.floor(position), SHADES.length - 2);
  return SHADES[below][channel] + (position - below) * (SHADES[below + 1][channel] - SHADES[below][channel]);
}
