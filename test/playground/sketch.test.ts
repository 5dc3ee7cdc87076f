import { expect, test } from "vitest";
import { EXAMPLES } from "../../playground/gallery/examples.ts";
import { fromFragment, toFragment } from "../../playground/sketch.ts";
import { analyseSketch } from "../../playground/worker/analysis.ts";
import { automaticLocalSize, parseSizes } from "../../playground/worker/sizes.ts";
import { parseValue } from "../../playground/worker/values.ts";

// Links like this one are in people's notes. It must open for ever.
const VERSION_1 =
  "#v1=eyJzb3VyY2UiOiIvLyDPgCDiiYggM1xua2VybmVsIHZvaWQgayhnbG9iYWwgaW50ICpvdXQsIGludCBuKSB7IG91dFtnZXRfZ2xvYmFsX2lkKDApXSAqPSBuOyB9IiwiYnVpbGRPcHRpb25zIjoiLXciLCJrZXJuZWwiOiJrIiwiZ2xvYmFsU2l6ZSI6IjQiLCJsb2NhbFNpemUiOiIiLCJhcmdzIjp7Im91dCI6eyJ0ZXh0IjoiIiwiZmlsbCI6ImluZGV4In0sIm4iOnsidGV4dCI6IjMifX0sImNoZWNrIjp0cnVlLCJ2aWV3IjoidGFibGUifQ";

test("a link of version 1 opens", () => {
  expect(fromFragment(VERSION_1)).toEqual({
    source: "// π ≈ 3\nkernel void k(global int *out, int n) { out[get_global_id(0)] *= n; }",
    buildOptions: "-w",
    kernel: "k",
    globalSize: "4",
    localSize: "",
    args: { out: { text: "", fill: "index" }, n: { text: "3" } },
    check: true,
    view: "table",
  });
});

test("every example survives a link", () => {
  for (const { sketch } of EXAMPLES) expect(fromFragment(toFragment(sketch))).toEqual(sketch);
});

test("a link that cannot be read says why", () => {
  expect(() => fromFragment("#v2=e30")).toThrow("has format 2");
  const wrongFill = toFragment({ ...EXAMPLES[0].sketch, args: { a: { text: "", fill: "twos" } } });
  for (const fragment of ["#top", "#v1=e30", "#v1=!", VERSION_1.slice(0, -9), wrongFill]) {
    expect(() => fromFragment(fragment)).toThrow("damaged");
  }
});

test.each([
  ["640 x 480", [640, 480]],
  ["640, 480", [640, 480]],
  ["16,16", [16, 16]],
  ["4 4 4", [4, 4, 4]],
  ["1,000,000", [1000000]],
  ["1,024 × 768", [1024, 768]],
  ["16_384", [16384]],
])("the size '%s' is read", (text, sizes) => expect(parseSizes("it", text)).toEqual(sizes));

test.each(["16,384", "16 384"])("the size '%s' gets a question", (text) => {
  expect(() => parseSizes("it", text)).toThrow("Do you mean 16384, or 16 x 384?");
});

test.each(["", "0", "1.5", "1 x 2 x 3 x 4", "0x10"])("the size '%s' is refused", (text) => {
  expect(() => parseSizes("it", text)).toThrow("must be 1 to 3 whole numbers");
});

test("an automatic local size divides the launch", () => {
  expect([[512], [100], [97], [6, 40], [4, 4, 8]].map(automaticLocalSize)).toEqual([
    [64],
    [50],
    [1],
    [6, 10],
    [4, 4, 4],
  ]);
});

test.each([
  ["2.5f", 2.5],
  [".5", 0.5],
  ["-0x10", -16],
  ["1e3", 1000],
  ["-INFINITY", -Infinity],
  ["true", true],
  ['{"x1": [18446744073709551615, 0x1f], "2": 7u}', { x1: [2n ** 64n - 1n, 31], 2: 7 }],
])("the value '%s' is read", (text, value) => expect(parseValue({ name: "it" }, text)).toEqual(value));

test("a function that is never defined is marked before the sketch is run", () => {
  const source = "void absent(void);\nkernel void k(void) { absent(); }";
  const { problems } = analyseSketch({ source, buildOptions: "" });
  expect(problems.map(({ severity, from, to }) => [severity, source.slice(from, to)])).toEqual([
    ["error", expect.stringContaining("absent")],
  ]);
});
