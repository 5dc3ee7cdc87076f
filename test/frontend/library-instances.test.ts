import { expect, test } from "vitest";
import { libraryInstances } from "../../src/frontend/library-instances.ts";
import { InternalError } from "../../src/support/assert.ts";
import { TARGET } from "../support/preprocess-text.ts";

const DECLARATIONS = {
  pair: "typedef struct { T first, second; } pair;",
  weights: "constant float weights[] = {1, 2};",
  weight: "float weight(int i) { return weights[i] * weights[i] + 1; }",
  sum: "float sum(int i) { pair p = {i, 2}; return p.first + p.second; }",
  both: "float both(int i) { return weight(i) + sum(i); }",
  broken: "int broken(void) { return missing; }",
};

const library = { builtin: () => undefined, names: () => [], declaration: (name) => DECLARATIONS[name] };
const instances = libraryInstances(library, TARGET, false);
const insts = (fn, op: string) => fn.blocks.flatMap((block) => block.insts).filter((inst) => inst.op === op);

test("a declaration is shared unless it depends on a binding, however indirectly", () => {
  const [ofInt, ofChar] = ["int", "char"].map((T) => insts(instances.function("both", { T }), "call"));
  expect(ofInt.map(({ attr }) => attr.name)).toEqual(["weight", "sum.int"]);
  expect(ofChar[0].attr).toBe(ofInt[0].attr);
  expect(ofChar[1].attr).not.toBe(ofInt[1].attr);
  expect(instances.function("sum", { T: "int", UNUSED: "1" })).toBe(ofInt[1].attr);
});

test("instances are kept for each target and accuracy", () => {
  expect(libraryInstances(library, { ...TARGET }, false)).toBe(instances);
  expect(libraryInstances(library, TARGET, true)).not.toBe(instances);
  expect(libraryInstances(library, { ...TARGET, hasFma: false }, false)).not.toBe(instances);
});

test("library code is not contracted", () => {
  const fn = instances.function("weight", {});
  expect([insts(fn, "fma").length, insts(fn, "fmul").length]).toEqual([0, 1]);
});

test("a mistake in the library is a bug of ours", () => {
  expect(() => instances.function("broken", {})).toThrow(InternalError);
  expect(() => instances.function("absent", {})).toThrow("no function 'absent'");
});
