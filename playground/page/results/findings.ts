// A card for each finding. That of a race has a picture of the two work-items and what they share.

import type { Finding, Occurrence } from "../../../src/library/types.ts";
import { html, note, svg } from "../dom.ts";

type WorkItem = NonNullable<Occurrence["workItem"]>;

/** Of the picture's monospaced labels, rounded up. */
const CHARACTER_WIDTH = 9;
const CAPTION_WIDTH = 140;

export function findingCard(finding: Finding, dimensions: number, goTo: (line: number) => void): HTMLElement {
  const { kind, severity, count, related, hint } = finding;
  const rows = [finding, ...related].map(({ line, workItem, description }) =>
    html(
      "li",
      {},
      line ? html("button", { className: "link", onclick: () => goTo(line) }, `Line ${line}`) : undefined,
      workItem ? ` Work-item ${formatId(workItem.global, dimensions)}: ${description}` : ` ${description}`,
    ),
  );
  return html(
    "section",
    { className: `card finding ${severity}` },
    html("h2", {}, kind, html("small", {}, count > 1 ? `${count} times; this is the first` : "once")),
    html("ul", {}, ...rows),
    kind === "data-race" ? racePicture(finding, related.at(0), dimensions) : undefined,
    hint ? note(`Hint: ${hint}`) : undefined,
  );
}

function formatId(id: WorkItem["global"], dimensions: number): string {
  return dimensions > 1 ? `(${id.slice(0, dimensions).join(", ")})` : String(id[0]);
}

function racePicture(later: Occurrence, earlier: Occurrence | undefined, dimensions: number): SVGElement | undefined {
  if (!later.workItem || !earlier?.workItem) return undefined;
  const element = /\b(?:from|to|at) ([^\s,]+)/.exec(later.description)?.[1] ?? "the same memory";
  const ids = [earlier.workItem, later.workItem].map(({ global }) => formatId(global, dimensions));
  // A group's id, in the caption, is no longer than its work-item's.
  const width = Math.max(...ids.map((id) => 2 * (CAPTION_WIDTH + boxWidth(id))), boxWidth(element));
  return svg(
    "svg",
    {
      class: "race",
      viewBox: `0 0 ${width} 160`,
      role: "img",
      "aria-label": `Work-items ${ids.join(" and ")} both touch ${element}`,
    },
    raceSide(earlier, earlier.workItem, -1, width, dimensions),
    raceSide(later, later.workItem, 1, width, dimensions),
    box("element", element, width / 2, 124),
  );
}

/** A work-item, and an arrow that goes the way the data does. `side` is -1 for the left, and 1 for the right. */
function raceSide(
  { description, line }: Occurrence,
  { global, group }: WorkItem,
  side: -1 | 1,
  width: number,
  dimensions: number,
): SVGElement {
  const verb = /reads|writes|updates/.exec(description)?.[0] ?? "touches";
  const atItem = { x: width / 2 + (side * width) / 4, y: 58 };
  const atElement = { x: width / 2 + side * 16, y: 120 };
  const [from, to] = verb === "reads" ? [atElement, atItem] : [atItem, atElement];
  const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
  return svg(
    "g",
    { class: side < 0 ? "left" : "right" },
    svg("text", { class: "caption", x: atItem.x, y: 14 }, `work-item of group ${formatId(group, dimensions)}`),
    box("work-item", formatId(global, dimensions), atItem.x, 22),
    svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y }),
    svg("path", { d: "M2 0 L-10 -5 V5 Z", transform: `translate(${to.x} ${to.y}) rotate(${degrees})` }),
    svg("text", { class: "verb", x: atItem.x + side * 20, y: 108 }, `${verb} on line ${line}`),
  );
}

function box(className: string, label: string, centre: number, top: number): SVGElement {
  const width = boxWidth(label);
  return svg(
    "g",
    { class: className },
    svg("rect", { x: centre - width / 2, y: top, width, height: 32, rx: 6 }),
    svg("text", { x: centre, y: top + 21 }, label),
  );
}

function boxWidth(label: string): number {
  return 24 + CHARACTER_WIDTH * label.length;
}
