// Shows a long list a page at a time, with a way to reach any of its items.

import { html } from "../dom.ts";

export interface PagedList {
  readonly count: number;
  readonly pageSize: number;
  /** What an item is called, and the number of the first one. */
  readonly noun: string;
  readonly firstNumber: number;
  render(start: number, end: number): HTMLElement;
}

export function paged({ count, pageSize, noun, firstNumber, render }: PagedList): HTMLElement[] {
  if (count <= pageSize) return [html("div", { className: "page" }, render(0, count))];
  const page = html("div", { className: "page" });
  const range = html("span");
  const previous = html("button", { onclick: () => show(start - pageSize) }, "Previous");
  const next = html("button", { onclick: () => show(start + pageSize) }, "Next");
  const field = html("input", { ariaLabel: `Go to ${noun}`, placeholder: `Go to ${noun}`, inputMode: "numeric" });
  field.oninput = () => show(Number(field.value.replace(/\D/g, "")) - firstNumber);
  let start = 0;
  const show = (wanted: number): void => {
    start = Math.max(0, Math.min(wanted, count - 1));
    const end = Math.min(start + pageSize, count);
    page.replaceChildren(render(start, end));
    page.scrollTop = 0;
    range.textContent = `${start + firstNumber} to ${end - 1 + firstNumber}, of ${count}`;
    previous.disabled = start === 0;
    next.disabled = end === count;
  };
  show(0);
  return [html("div", { className: "pager" }, range, previous, next, field), page];
}
