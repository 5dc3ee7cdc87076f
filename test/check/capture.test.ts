// Captures, and the parts of the `.sim` format that they need. `cleat sim` can itself capture, which needs no host.

import { readdirSync, renameSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CLI, run } from "../icd/support.ts";
import { useProjects } from "./project.ts";

const newProject = useProjects();
const essence = ({ kind, source, description, workItem, arguments: values }) => ({
  kind,
  source,
  description,
  workItem,
  values,
});

const STEP = {
  "limit.h": "#define LIMIT (COUNT + 1)\n",
  "step.cl": `#include "limit.h"
kernel void advance(global int *at, global float *out, float2 by) {
  size_t i = get_global_id(0) - get_global_offset(0);
  if (++at[i] < LIMIT) out[at[i]] = by.y;
}`,
  "step.sim": `@version 2
@options "-D COUNT=4 -D NOTE=\\"#1\\"" # a comment
@offset 10 0 0
step.cl advance 2 1 1 1 1 1
<size=8> 0 3
<size=16 noinit>
<size=8> -0 0.1`,
};

test("a capture has the data from before the launch, and replays with its project gone", async () => {
  const original = newProject(STEP);
  const first = await original.findings("sim", "--capture", "saved", "step.sim");
  expect(first.findings).toMatchObject([
    {
      kind: "out-of-bounds",
      capture: "saved/1-advance/launch.sim",
      arguments: { by: "(-0, 0.1)" },
      workItem: { global: [11, 0, 0] },
    },
  ]);
  const elsewhere = newProject({ "limit.h": "#error not this one" });
  renameSync(original.path("saved/1-advance"), elsewhere.path("sent"));
  rmSync(original.folder, { recursive: true });
  const again = await elsewhere.findings("sim", "sent/launch.sim");
  expect(again.findings.map(essence)).toEqual(first.findings.map(essence));
  expect(await elsewhere.cleat("profile", "sent/launch.sim")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("advance"),
  });
});

test("a damaged capture is refused by the name of its file", async () => {
  const project = newProject(STEP);
  await project.cleat("sim", "--capture", "saved", "step.sim");
  const data = project.path("saved/1-advance/argument0.bin");
  for (const [damage, message] of [
    [() => writeFileSync(data, "12345678"), "argument0.bin is damaged"],
    [() => truncateSync(data, 4), "argument0.bin has 4 bytes, but must have 8"],
    [() => rmSync(data), "Unable to open argument0.bin"],
    [
      () => writeFileSync(project.path("saved/1-advance/launch.sim"), "@version 3"),
      "launch.sim: Line 1: @version needs",
    ],
  ]) {
    damage();
    expect(await project.cleat("sim", "saved/1-advance/launch.sim")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
  }
});

test("a capture never replaces an earlier one, and needs a folder that it can write to", async () => {
  const project = newProject(STEP);
  for (let times = 0; times < 2; times++) await project.cleat("sim", "--capture", "saved", "step.sim");
  expect(readdirSync(project.path("saved"))).toEqual(["1-advance", "1-advance.2"]);
  symlinkSync("step.cl", project.path("file"));
  expect(await project.cleat("sim", "--capture", "file", "step.sim")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("cannot write captures"),
  });
});

test.runIf(process.platform === "linux")("a capture that cannot be written whole leaves nothing", async () => {
  const project = newProject({
    "k.cl": "kernel void k(global int *x) { *x = 1; }",
    "k.sim": "k.cl k 1 1 1 1 1 1 <size=1048576 fill=0>",
  });
  const script = 'ulimit -f 100; exec "$@" sim --backend wasm --launch 1 --capture saved k.sim';
  const outcome = await run(["sh", "-c", script, "sh", process.execPath, CLI], { cwd: project.folder });
  expect(outcome).toMatchObject({ status: 2, stderr: expect.stringContaining("cannot write the capture") });
  expect(readdirSync(project.path("saved"))).toEqual([]);
});

test("images, samplers, shared memory and pointers in SVM survive a capture", async () => {
  const project = newProject({
    "k.cl": `typedef struct { global int *next; } Link;
kernel void k(read_only image2d_t image, sampler_t sampler, global int *whole, global int *half_, global Link *link) {
  half_[0] = 7;
  printf("%g %d %d\\n", read_imagef(image, sampler, (float2)(1.5f, 0.25f)).x, whole[1], link->next[0]);
}`,
    "k.sim": `@version 2
@memory both <size=8 int> 1 2
@memory first <size=8 ulong hex svm=0x10000> 20004
@memory second <size=8 int svm=0x20000> 41 42
k.cl k 1 1 1 1 1 1
<image=2x2 order=R channel=FLOAT> 1 3 5 7
<normalized addressing=repeat filter=linear>
<size=8 in=both> <size=4 in=both offset=4> <size=8 in=first>`,
  });
  const clean = { status: 0, stdout: "2 7 42\n", stderr: "" };
  expect(await project.cleat("sim", "--launch", "1", "--capture", "saved", "k.sim")).toMatchObject(clean);
  expect(await project.cleat("sim", "saved/1-k/launch.sim")).toMatchObject(clean);
});

test("bytes that were never written stay so", async () => {
  const holes = new Uint8Array(BigUint64Array.of(4n, 8n, 1n).buffer);
  const project = newProject({
    "k.cl": "kernel void k(global int *in, global int *out) { out[get_global_id(0)] = in[get_global_id(0)]; }",
    "in.bin": new Uint8Array(12),
    "in.unwritten": holes,
    "k.sim": "k.cl k 3 1 1 1 1 1 <size=12 file=in.bin unwritten=in.unwritten> <size=12 noinit>",
  });
  const expected = [{ kind: "uninitialized", count: 1, workItem: { global: [1, 0, 0] } }];
  expect((await project.findings("sim", "--capture", "saved", "k.sim")).findings).toMatchObject(expected);
  expect((await project.findings("sim", "saved/1-k/launch.sim")).findings).toMatchObject(expected);
});
