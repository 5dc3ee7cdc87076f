import { expect, test } from "vitest";
import { EXAMPLES } from "../../playground/gallery/examples.ts";
import { fromFragment, toFragment } from "../../playground/sketch.ts";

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
