// Every kernel test compiles for a GPU and, where NVIDIA's assembler is installed, assembles.

import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { emitPtx } from "../../src/backends/ptx/emit.ts";
import { compileForGpu } from "../../src/compiler/pipelines/compile-for-gpu.ts";
import { buildProgram } from "../../src/compiler/program/build.ts";
import { GPU_TARGET } from "../../src/target/gpu.ts";
import { temporaryFolder } from "../icd/support.ts";
import { parseKernelFile } from "../support/kernel-file.ts";
import { listKernelFiles, readKernelFile } from "../support/run-kernel-file.ts";

const folder = temporaryFolder();
const hasAssembler = spawnSync("ptxas", ["--version"]).status === 0;

function ptxOf(text: string, name = "test.cl", options = "", overrides = {}): string[] {
  const { program } = buildProgram({ name, text, options, readFile: readKernelFile }, GPU_TARGET);
  return (program?.module.kernels ?? []).map(({ signature }) => {
    const known = {
      uniformGroups: true,
      smallIds: true,
      noOffset: true,
      distinctBuffers: true,
      smallBuffers: true,
      manyGroups: true,
    };
    const facts = {
      ...known,
      localSize: [64, 1, 1],
      args: signature.params.map(() => ({ kind: "unknown" })),
      ...overrides,
    };
    return emitPtx(
      compileForGpu(program, { kernelName: signature.name, facts, verify: true, addressOf: () => 1n << 40n }),
    );
  });
}

describe.runIf(hasAssembler)("ptxas assembles", () => {
  // A GPU has sub-groups of one size, and refuses to build a kernel that requires another.
  const runnable = listKernelFiles().filter((path) => {
    const source = readKernelFile(path);
    return parseKernelFile(source).runs.length > 0 && !source.includes("intel_reqd_sub_group_size");
  });
  test.each(runnable)("%s", (path) => {
    const source = readKernelFile(path);
    const texts = ptxOf(source, path, parseKernelFile(source).options);
    expect(texts.length).toBeGreaterThan(0);
    for (const text of texts) {
      writeFileSync(join(folder, "kernel.ptx"), text);
      const { status, stderr } = spawnSync("ptxas", ["-arch=sm_90", "-O1", "kernel.ptx"], {
        cwd: folder,
        encoding: "utf8",
      });
      expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    }
  });
});

test("neighbouring words that are provably aligned move together, and read-only", () => {
  const [text] = ptxOf(`kernel void k(global int *in, global int *out) {
    int i = get_global_id(0);
    for (int k = 0; k < 4; k++) out[4 * i + k] = in[8 * i + k] + in[8 * i + 5 + k];
  }`);
  expect(text.match(/(ld|st)\.global\S*/g).sort()).toEqual([
    "ld.global.nc.u32",
    "ld.global.nc.u32",
    "ld.global.nc.v2.u32",
    "ld.global.nc.v4.u32",
    "st.global.v4.u32",
  ]);
});

test("a reciprocal square root is one instruction", () => {
  expect(ptxOf("kernel void k(global float *x) { x[0] = rsqrt(x[1]); }")[0]).toContain("rsqrt.approx.f32");
});

test("division is exact only when that is asked for", () => {
  const source = "kernel void k(global float *x) { x[0] /= x[1]; }";
  expect(ptxOf(source)[0]).toContain("div.full.f32");
  expect(ptxOf(source, "test.cl", "-cl-fp32-correctly-rounded-divide-sqrt")[0]).toContain("div.rn.f32");
});

test("a reduction that a whole sub-group reaches after a divergent loop has the full mask, and needs no vote", () => {
  const [text] = ptxOf(`kernel void k(global float *x, int n) {
    if (get_sub_group_id() != 1) return;
    float sum = 0;
    for (int i = get_sub_group_local_id(); i < n; i += 32) sum += x[i];
    x[get_global_id(0)] = sub_group_reduce_add(sum);
  }`);
  expect(text.match(/(shfl|vote|activemask).*/g)).toEqual(Array(6).fill(expect.stringMatching(/^shfl.*, -1;$/)));
});

test("a block runs several work-groups only if they use no sub-group function", () => {
  const loops = (value) =>
    ptxOf(`kernel void k(global int *x) { x[get_global_id(0)] = ${value}; }`)[0].includes("setp");
  expect([loops("1"), loops("sub_group_broadcast(x[0], 0)")]).toEqual([true, false]);
});

test("code for any local size requires none, and does not assume that a warp stays in one row", () => {
  const source = "kernel void k(global int *x) { if (get_local_id(1) == 0) x[0] = sub_group_ballot(1).x; }";
  const count = (localSize) => ptxOf(source, "test.cl", "", { localSize })[0].match(/reqntid|vote/g);
  expect([count([32, 2, 1]), count(undefined)]).toEqual([
    ["reqntid", "vote"],
    ["vote", "vote"],
  ]);
});
