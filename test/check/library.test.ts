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

test("each run that exceeds a limit of the checker says so", async () => {
  using device = await openDevice({ check: true, backend: "wasm" });
  const program = await device.compile(`kernel void gather(global const int *in, int count) {
    local int tile[600];
    event_t event = 0;
    for (int i = 0; i < count; i++) event = async_work_group_copy(tile + i, in, 1, event);
    wait_group_events(1, &event);
  }`);
  const run = (count) => program.run("gather", [new Int32Array(1), count], { globalSize: 1 });
  const passed = {
    findings: [{ kind: "incomplete" }],
    notices: [expect.stringContaining("over 512 copies in flight")],
  };
  expect([await run(600), await run(512), await run(600)]).toMatchObject([
    passed,
    { findings: [], notices: [] },
    passed,
  ]);
});

test("a subscript that leaves its array and its buffer is one finding, with the index", async () => {
  using device = await openDevice({ check: true, backend: "wasm" });
  const program = await device.compile(`typedef struct { int count; int items[3]; } List;
    kernel void put(global int *words, int at) { List list; list.items[at] = 1; }`);
  const { findings } = await program.run("put", [new Int32Array(1), 5], { globalSize: 1 });
  expect(findings).toMatchObject([
    {
      message: expect.stringMatching(/^Invalid write of size 4/),
      description:
        "writes element 5 of list.items, which has 3 elements; that is outside 'list' too, which has 16 bytes",
      count: 1,
    },
  ]);
});

test("a race is one finding, whichever side came second", async () => {
  using device = await openDevice({ check: true, backend: "wasm" });
  const program = await device.compile(`kernel void swap(global int *data, global int *out) {
    int i = get_global_id(0);
    out[i] = data[i ^ 1];
    data[i] = 1;
  }`);
  const { findings } = await program.run("swap", [new Int32Array(2), new Int32Array(2)], { globalSize: 2 });
  expect(findings).toMatchObject([{ kind: "data-race", line: 3, related: [{ line: 4 }], count: 2 }]);
});
