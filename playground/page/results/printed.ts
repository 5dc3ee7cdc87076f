// The card for what a kernel printed.

import { html } from "../dom.ts";
import { paged } from "./pages.ts";

const LINES_IN_PAGE = 1000;

export function printedCard(text: string): HTMLElement {
  const lines = text.split(/(?<=\n)/);
  const render = (start: number, end: number): HTMLElement =>
    html("pre", { className: "printed" }, lines.slice(start, end).join(""));
  const list = { count: lines.length, pageSize: LINES_IN_PAGE, noun: "line", firstNumber: 1, render };
  return html("section", { className: "card" }, html("h2", {}, "Printed"), ...paged(list));
}
