// Plots an output against its index. A long one is reduced by min-max decimation: each short run of
// elements gives its minimum and its maximum, so that no spike or oscillation is lost.

import type { Output } from "../../protocol.ts";
import { html, note, svg } from "../dom.ts";
import { describeNotFinite, format, lengthOf, rangeOf, type ValueRange } from "./values.ts";

const MAX_RUNS = 1024;
/** Of the drawing, which is stretched to fit. */
const SIZE = 1000;
const LANE_COLOURS = ["#2458d3", "#d9480f", "#1a7f4b", "#8b2fb0"];

export function plot(output: Output): Element[] {
  const colours = LANE_COLOURS.slice(0, output.lanes);
  const { range, notFinite } = rangeOf(output, colours.length);
  if (!range) return [note("There is nothing to plot: every value is NaN or infinite.")];
  const lines = colours.map((stroke, lane) => svg("path", { d: trace(output, lane, range), stroke }));
  const drawing = { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none", role: "img" };
  const axis = (className: string, ...labels: string[]): HTMLElement =>
    html("div", { className }, ...labels.map((label) => html("span", {}, label)));
  const picture = html(
    "div",
    { className: "plot" },
    axis("y-axis", format(range.max, output), format(range.min, output)),
    svg("svg", { ...drawing, "aria-label": `Plot of ${output.name}` }, ...lines),
    axis("x-axis", "0", String(lengthOf(output) - 1)),
  );
  return [
    picture,
    ...(notFinite > 0 ? [note(`${describeNotFinite(notFinite)}, and left out.`)] : []),
    ...(output.lanes > colours.length ? [note(`Only the first ${colours.length} components are plotted.`)] : []),
  ];
}

/** The path of one component, with a gap where a run has no finite value. */
function trace(output: Output, lane: number, { scale }: ValueRange): string {
  const length = lengthOf(output);
  const runLength = Math.ceil(length / MAX_RUNS);
  const valueAt = (index: number): number => Number(output.values[index * output.stride + lane]);
  const point = (index: number): string =>
    `${((SIZE * index) / (length - 1 || 1)).toFixed(2)},${(SIZE * (1 - scale(valueAt(index)))).toFixed(2)}`;
  let [path, isAfterGap] = ["", true];
  for (let start = 0; start < length; start += runLength) {
    let [lowest, highest] = [-1, -1];
    for (let index = start; index < Math.min(start + runLength, length); index++) {
      const value = valueAt(index);
      if (!Number.isFinite(value)) continue;
      if (lowest < 0 || value < valueAt(lowest)) lowest = index;
      if (highest < 0 || value > valueAt(highest)) highest = index;
    }
    if (lowest >= 0) {
      path += `${isAfterGap ? "M" : "L"}${point(Math.min(lowest, highest))}L${point(Math.max(lowest, highest))}`;
    }
    isAfterGap = lowest < 0;
  }
  return path;
}
