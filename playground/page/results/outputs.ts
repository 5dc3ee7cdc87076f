// The card for a buffer or image, which shows it as a table, a plot or a picture.

import type { Output } from "../../protocol.ts";
import { VIEWS, type View } from "../../sketch.ts";
import { html } from "../dom.ts";
import { image } from "./image.ts";
import { paged } from "./pages.ts";
import { plot } from "./plot.ts";
import { format, lengthOf } from "./values.ts";

const CELLS_IN_PAGE = 1024;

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

function table(output: Output): Element[] {
  const { values, lanes, stride, width = Infinity } = output;
  const count = lengthOf(output);
  const columns = Math.min(count, width <= 32 ? width : lanes > 1 ? 2 : 8);
  const cell = (index: number): HTMLElement => {
    const parts = Array.from({ length: lanes }, (_, lane) => format(values[index * stride + lane], output));
    return html("td", {}, parts.join(", "));
  };
  const render = (first: number, end: number): HTMLElement => {
    const offsets = Array.from({ length: columns }, (_, column) => html("th", {}, `+${column}`));
    const rows = [html("tr", {}, html("th"), ...offsets)];
    for (let start = first; start < end; start += columns) {
      const cells = Array.from({ length: Math.min(columns, end - start) }, (_, column) => cell(start + column));
      rows.push(html("tr", {}, html("th", {}, String(start)), ...cells));
    }
    return html("table", {}, ...rows);
  };
  const pageSize = CELLS_IN_PAGE - (CELLS_IN_PAGE % columns);
  return paged({ count, pageSize, noun: "element", firstNumber: 0, render });
}
