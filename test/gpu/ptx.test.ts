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

const ptxOf = (...args) => compile(...args).map((kernel) => emitPtx(kernel, true));

function compile(text: string, name = "test.cl", options = "", overrides = {}) {
  const { program } = buildProgram({ name, text, options, readFile: readKernelFile }, GPU_TARGET);
  return (program?.module.kernels ?? []).map(({ signature }) => {
    const known = {
      uniformGroups: true,
      smallIds: true,
      noOffset: true,
      distinctBuffers: true,
      smallBuffers: true,
      spareGroups: { axes: ["ragged", "few"], localArgumentBytes: 1024 },
    };
    const facts = {
      ...known,
      localSize: [64, 1, 1],
      args: signature.params.map(() => ({ kind: "unknown" })),
      ...overrides,
    };
    return compileForGpu(program, { kernelName: signature.name, facts, verify: true, addressOf: () => 1n << 40n });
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
  const [text] = ptxOf(
    `kernel void k(global int *in, global int *out) {
    int i = get_global_id(0);
    for (int k = 0; k < 4; k++) out[4 * i + k] = in[8 * i + k] + in[8 * i + 5 + k];
  }`,
    "test.cl",
    "",
    { spareGroups: undefined },
  );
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

test.each([
  ["a short kernel", "x[i] = 1;", 4],
  [
    "a kernel whose groups share a loop's barriers",
    "for (int k = 0; k < n; k++) barrier(CLK_GLOBAL_MEM_FENCE), x[i]++;",
    4,
  ],
  ["a loop that its groups leave at different times", "while (x[i] > n) x[i] /= 3;", 1],
  ["a barrier that only some groups reach", "if (get_group_id(0) < n) barrier(CLK_GLOBAL_MEM_FENCE); x[i] = 1;", 1],
  ["a return before a barrier", "if (i >= n) return; barrier(CLK_GLOBAL_MEM_FENCE); x[i] = 1;", 1],
  ["a sub-group function", "x[i] = sub_group_broadcast(x[0], 0);", 1],
  ["an atomic whose result is used", "x[i] = atomic_inc(x);", 1],
  ["a private array", "int a[99]; a[n] = 1; x[i] = a[x[i]];", 1],
  ["much local memory", "local int a[2048]; a[n] = 1; barrier(CLK_LOCAL_MEM_FENCE); x[i] = a[x[i]];", 1],
])("the groups that a block runs, for %s", (_, body, groups) => {
  const [kernel] = compile(`kernel void k(global int *x, int n) { int i = get_global_id(0); ${body} }`);
  expect(kernel.groupsPerBlock).toEqual([groups, 1, 1]);
});

test("an image is fetched once for all four channels if it has a texture, and loaded otherwise", () => {
  const source = "kernel void k(read_only image2d_t in, global float4 *x) { *x = read_imagef(in, (int2)(1, 2)); }";
  const args = [{ kind: "image", channelOrder: 0x10b5, channelDataType: 0x10d2 }, { kind: "unknown" }];
  const reads = (textures) =>
    ptxOf(source, "test.cl", "", { args, textures, spareGroups: undefined })[0].match(/tex\.2d|ld\.global/g);
  expect([reads([{ offsetBytes: 384, components: [0, 1, 2, 3] }]), reads([])]).toEqual([["tex.2d"], ["ld.global"]]);
});

test("accesses are not widened through a pointer that may be unaligned", () => {
  const source = "kernel void k(global int *x) { x[0] = x[1] = 0; }";
  const stores = (unalignedBuffers) =>
    ptxOf(source, "test.cl", "", { unalignedBuffers, spareGroups: undefined })[0].match(/st\.global\S*/g);
  expect([stores(false), stores(true)]).toEqual([["st.global.v2.u32"], ["st.global.u32", "st.global.u32"]]);
});

test("code for any local size requires none, and does not assume that a warp stays in one row", () => {
  const source = "kernel void k(global int *x) { if (get_local_id(1) == 0) x[0] = sub_group_ballot(1).x; }";
  const count = (localSize) =>
    ptxOf(source, "test.cl", "", { localSize, spareGroups: undefined })[0].match(/reqntid|vote/g);
  expect([count([32, 2, 1]), count(undefined)]).toEqual([
    ["reqntid", "vote"],
    ["vote", "vote"],
  ]);
});
