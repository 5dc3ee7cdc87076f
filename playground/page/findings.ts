// A card for each finding. That of a race has a picture of the two work-items and what they share.

import type { Finding, Occurrence } from "../../src/library/types.ts";
import { html, svg } from "./dom.ts";

type WorkItem = NonNullable<Occurrence["workItem"]>;

const CELL = 30;
const CELLS_IN_ROW = 9;
const ROW_WIDTH = CELL * CELLS_IN_ROW;
const WIDTH = 2 * ROW_WIDTH + 40;

export function findingCard(finding: Finding, dimensions: number, goTo: (line: number) => void): HTMLElement {
  const { kind, severity, count, related, hint } = finding;
  const rows = [finding, ...related].map(({ line, workItem, description }) =>
    html(
      "li",
      {},
      line ? html("button", { className: "link", onclick: () => goTo(line) }, `Line ${line}`) : undefined,
      workItem ? ` Work-item ${spell(workItem.global, dimensions)}: ${description}` : ` ${description}`,
    ),
  );
  return html(
    "section",
    { className: `card finding ${severity}` },
    html("h2", {}, kind, html("small", {}, count > 1 ? `${count} times; this is the first` : "once")),
    html("ul", {}, ...rows),
    kind === "data-race" ? racePicture(finding, related.at(0), dimensions) : undefined,
    hint ? html("p", { className: "hint" }, `Hint: ${hint}`) : undefined,
  );
}

function spell(id: WorkItem["global"], dimensions: number): string {
  return dimensions > 1 ? `(${id.slice(0, dimensions).join(", ")})` : String(id[0]);
}

function racePicture(first: Occurrence, second: Occurrence | undefined, dimensions: number): SVGElement | undefined {
  if (!first.workItem || !second?.workItem) return undefined;
  const element = /\b(?:from|to|at) ([^\s,]+)/.exec(first.description)?.[1] ?? "the same memory";
  const label = `Work-items ${spell(second.workItem.global, dimensions)} and ${spell(first.workItem.global, dimensions)} both touch ${element}`;
  const boxWidth = 24 + 9 * element.length;
  return svg(
    "svg",
    { class: "race", viewBox: `0 0 ${WIDTH} 160`, role: "img", "aria-label": label },
    raceSide(second, second.workItem, "left", dimensions),
    raceSide(first, first.workItem, "right", dimensions),
    svg("rect", { class: "element", x: (WIDTH - boxWidth) / 2, y: 122, width: boxWidth, height: 34, rx: 6 }),
    svg("text", { class: "name", x: WIDTH / 2, y: 144 }, element),
  );
}

/** A work-item at the end of a row of those before it in its group, and an arrow that goes the way the data does. */
function raceSide(
  { description, line }: Occurrence,
  { global, local, group }: WorkItem,
  side: "left" | "right",
  dimensions: number,
): SVGElement {
  const verb = /reads|writes|updates/.exec(description)?.[0] ?? "touches";
  const count = Math.min(local[0] + 1, CELLS_IN_ROW);
  const centre = side === "left" ? ROW_WIDTH / 2 : WIDTH - ROW_WIDTH / 2;
  const left = centre - (count * CELL) / 2;
  const cells = Array.from({ length: count }, (_, index) =>
    svg(
      "g",
      { class: index === count - 1 ? "cell chosen" : "cell" },
      svg("rect", { x: left + index * CELL + 1, y: 24, width: CELL - 2, height: CELL - 2, rx: 5 }),
      svg("text", { x: left + (index + 0.5) * CELL, y: 42 }, String(global[0] - (count - 1 - index))),
    ),
  );
  const atItem = { x: left + (count - 0.5) * CELL, y: 56 };
  const atElement = { x: WIDTH / 2 + (side === "left" ? -16 : 16), y: 118 };
  const [from, to] = verb === "reads" ? [atElement, atItem] : [atItem, atElement];
  const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
  const labelX = (atItem.x + atElement.x) / 2 + (side === "left" ? -75 : 75);
  return svg(
    "g",
    { class: side },
    svg(
      "text",
      { class: "caption", x: centre, y: 14 },
      `work-item ${spell(global, dimensions)} in group ${spell(group, dimensions)}`,
    ),
    ...cells,
    svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y }),
    svg("path", { d: "M2 0 L-10 -5 V5 Z", transform: `translate(${to.x} ${to.y}) rotate(${degrees})` }),
    svg("text", { class: "verb", x: labelX, y: 104 }, `${verb} on line ${line}`),
  );
}
