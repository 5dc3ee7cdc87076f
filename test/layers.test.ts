// The layering of src/, as docs/internals/architecture.md describes it.

import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { expect, test } from "vitest";

/** A folder imports only from the rows above its own. */
const LAYERS = [
  ["support"],
  ["os"],
  ["ir"],
  ["target"],
  ["builtins"],
  ["frontend", "passes", "backends"],
  ["compiler"],
  ["runtime"],
  ["api", "devices"],
  ["tools"],
  ["platform"],
  ["icd", "library"],
  ["launcher"],
  ["cli"],
];

const SOURCE = join(import.meta.dirname, "../src");
const files = readdirSync(SOURCE, { recursive: true }).filter((path) => path.endsWith(".ts"));
const folderOf = (path) => path.split(sep)[0];
const layerOf = (path) => LAYERS.findIndex((row) => row.includes(folderOf(path)));

test("every folder has a layer", () => {
  expect(files.filter((file) => layerOf(file) < 0)).toEqual([]);
});

test("a folder imports only from earlier layers", () => {
  const violations = files.flatMap((file) =>
    [...readFileSync(join(SOURCE, file), "utf8").matchAll(/(?:from |import\()"(\.[^"]*)"/g)]
      .map(([, specifier]) => join(dirname(file), specifier))
      .filter((target) => folderOf(target) !== folderOf(file) && layerOf(target) >= layerOf(file))
      .map((target) => `${file} imports ${target}`),
  );
  expect(violations).toEqual([]);
});
