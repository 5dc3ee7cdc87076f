import { expect, test } from "vitest";
import { indexDeclarations } from "../../src/builtins/declarations.ts";

test("each kind of declaration is found by its name", () => {
  const texts = {
    twice: "float twice(float x) {\n  return 2 * x;\n}\n\n// About the table.\n",
    table: "constant uint table[2] = {\n  1, 2,\n};\n",
    pair: "typedef struct {\n  float high, low;\n} pair;\n",
    handle: "typedef const constant void *handle;\n",
    slots: "__attribute__((noinline)) local void *slots(void) { return 0; }\n",
  };
  const declarations = indexDeclarations([`// About the file.\n\n${Object.values(texts).join("")}`]);
  expect(Object.fromEntries(declarations)).toEqual(texts);
});

test("a name may be declared only once", () => {
  expect(() => indexDeclarations(["int f(void) {}\n", "int f(void) {}\n"])).toThrow("declares f twice");
});
