// Builds elements. Strings only ever become text nodes, so nothing that a user wrote is read as HTML.

import { defined } from "../../src/support/assert.ts";

type Child = Node | string | undefined;

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== undefined));
  return element;
}

export function svg(tag: string, attributes: Record<string, string | number>, ...children: Child[]): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children.filter((child) => child !== undefined));
  return element;
}

export function note(text: string): HTMLElement {
  return html("p", { className: "hint" }, text);
}

export function byId<T extends HTMLElement>(id: string, type: new () => T): T {
  const element = document.getElementById(id);
  return defined(element instanceof type ? element : undefined, `element ${id}`);
}

export function choice<T extends string>(
  label: string,
  values: readonly T[],
  chosen: T,
  choose: (value: T) => void,
): HTMLSelectElement {
  const options = values.map((value) => html("option", { selected: value === chosen }, value));
  const select = html("select", { ariaLabel: label, onchange: () => choose(values[select.selectedIndex]) }, ...options);
  return select;
}
