// The form for a launch: its sizes, and a row for each parameter of the chosen kernel.

import { type KernelOutline, type Parameter, unknownParameter } from "../protocol.ts";
import { type ArgumentSetting, FILLS, type Sketch, settingOf } from "../sketch.ts";
import { choice, html } from "./dom.ts";

export interface SketchStore {
  get(): Sketch;
  change(changes: Partial<Sketch>): void;
}

const PLACEHOLDERS: Readonly<Record<Parameter["kind"], string>> = {
  buffer: "one per work-item",
  local: "one per group member",
  image: "a pixel per work-item",
  value: "",
  sampler: "",
  unknown: "",
};

export function launchForm(kernels: readonly KernelOutline[], store: SketchStore): HTMLElement[] {
  const sketch = store.get();
  const kernel = kernels.find(({ name }) => name === sketch.kernel) ?? kernels.at(0) ?? savedOutline(sketch);
  const names = (kernels.length > 0 ? kernels : [kernel]).map(({ name }) => name);
  const setting = (label: string, key: "globalSize" | "localSize" | "buildOptions", placeholder: string) =>
    html(
      "label",
      {},
      label,
      field(label, sketch[key], placeholder, (text) => store.change({ [key]: text })),
    );
  const sizes = html(
    "div",
    { className: "sizes" },
    html(
      "label",
      {},
      "Kernel",
      choice("Kernel", names, kernel.name, (name) => store.change({ kernel: name })),
    ),
    setting("Global size", "globalSize", "64, or 16 x 16"),
    setting("Local size", "localSize", "automatic"),
    setting("Build options", "buildOptions", "none"),
  );
  const rows = kernel.parameters.flatMap((parameter) => parameterRow(parameter, store));
  return [sizes, html("div", { className: "parameters" }, ...rows)];
}

/** Stands in until the source has a kernel that can be read. */
function savedOutline({ kernel, args }: Sketch): KernelOutline {
  return { name: kernel, parameters: Object.keys(args).map(unknownParameter) };
}

function parameterRow({ name, typeName, kind, initialText }: Parameter, store: SketchStore): HTMLElement[] {
  const current = (): ArgumentSetting => settingOf(store.get(), name) ?? { text: initialText };
  const change = (changes: Partial<ArgumentSetting>): void =>
    store.change({ args: { ...store.get().args, [name]: { ...current(), ...changes } } });
  const { text, fill } = current();
  const hasContents = kind === "buffer" || kind === "image" || (kind === "unknown" && fill !== undefined);
  return [
    html("code", {}, html("span", { className: "type" }, `${kind === "local" ? "local " : ""}${typeName} `), name),
    html("span", {}, hasContents || kind === "local" ? "size" : kind === "unknown" ? "" : "value"),
    field(name, text, PLACEHOLDERS[kind], (text) => change({ text })),
    hasContents ? choice(`Contents of ${name}`, FILLS, fill ?? "zeros", (fill) => change({ fill })) : html("span"),
  ];
}

function field(label: string, value: string, placeholder: string, changed: (text: string) => void): HTMLInputElement {
  const input = html("input", { ariaLabel: label, value, placeholder, spellcheck: false });
  input.oninput = () => changed(input.value);
  return input;
}
