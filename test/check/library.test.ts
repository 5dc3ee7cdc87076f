import { expect, test } from "vitest";
import { openDevice } from "../../src/library/index.ts";

test("each run gets its own findings, even when runs overlap", async () => {
  using device = await openDevice({ check: true, backend: "wasm" });
  const program = await device.compile("kernel void fill(global int *out) { out[get_global_id(0)] = 1; }");
  const buffer = device.createBuffer(Int32Array, 4);
  const results = await Promise.all([4, 6, 4].map((globalSize) => program.run("fill", [buffer], { globalSize })));
  expect(results.map(({ findings }) => findings)).toMatchObject([
    [],
    [{ kind: "out-of-bounds", line: 1, count: 2, rendered: expect.stringMatching(/^Invalid write of size 4/) }],
    [],
  ]);
});

test("an unknown kind is refused", async () => {
  await expect(openDevice({ check: { enable: ["races"] } })).rejects.toThrow(/'races', which is not a kind/);
});
