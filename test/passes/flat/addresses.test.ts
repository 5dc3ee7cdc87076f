// Runs the vectoriser's kernel tests in the flat address model, where no stray byte may be touched.

import { describe, expect, test } from "vitest";
import { compileForCpu } from "../../../src/compiler/pipelines/compile-for-cpu.ts";
import { typicalLaunch } from "../../../src/compiler/pipelines/typical-launch.ts";
import { AVX2_TARGET, AVX512_TARGET } from "../../../src/target/cpu.ts";
import { buildKernels, runKernel } from "../../support/run-kernel.ts";
import { listKernelFiles, readKernelFile, runKernelTest } from "../../support/run-kernel-file.ts";
import { interpretedTier } from "./interpreted-device.ts";

const TIERS = [
  interpretedTier("8 lanes", AVX2_TARGET, "vectorised"),
  interpretedTier("16 lanes", AVX512_TARGET, "vectorised"),
  interpretedTier("large buffers and ids", AVX2_TARGET, "vectorised", { smallBuffers: false, smallIds: false }),
  interpretedTier("scalar", AVX2_TARGET, "scalar"),
];

describe.each(listKernelFiles().filter((path) => path.startsWith("gangs/")))("%s", (path) => {
  test.each(TIERS)("$name", (tier) => runKernelTest(path, readKernelFile(path), tier));
});

// Each of these would land in the buffer if the index were extended as signed, or the address cut to 32 bits.
describe.each([
  ["an unsigned index below zero", "(a + 2)[i - 1] = 1;"],
  ["the same under a mask", "if (i < 5) (a + 2)[i - 1] = 1;"],
  ["the same beside another access", "a[64] = (a + 2)[i - 1] + (a + 2)[i];"],
  ["the same in a scatter", "(a + 2)[(uint)a[i] - 1] = 1;"],
  ["a 64-bit index", "a[a[i] + (1L << 32)] = 1;"],
  ["an index of large elements", "((global int8 *)a)[a[i] + (1 << 30)].s0 = 1;"],
])("%s does not wrap back into the buffer", (_, statement) => {
  test.each(TIERS)("$name", async (tier) => {
    const source = `kernel void k(global int *a) { uint i = get_global_id(0); ${statement} }`;
    const launch = runKernel(source, { global: 32, local: 32, args: [new Int32Array(80)], tier });
    await expect(launch).rejects.toThrow("outside every buffer");
  });
});

function compile(body: string, facts = {}) {
  const program = buildKernels(`kernel void k(global float *out, global const float *in, global const int *at, int n) {
    ${body}
  }`);
  const target = { ...AVX2_TARGET, addressModel: "flat" };
  const known = { ...typicalLaunch(program.signature()), ...facts };
  return compileForCpu(program.compiled, { kernelName: "k", facts: known, strategy: "vectorised", target }).entry;
}

const instsOf = (fn) => fn.blocks.flatMap((block) => block.insts);
const hasWideLanes = ({ type }) => type.bits === 64 && type.lanes > 1;

describe.each(["int", "uint", "size_t"])("with an index of type %s", (type) => {
  test.each([
    ["a stencil is contiguous", "if (i > 0) out[i] = in[i - 1] + in[i + n] + in[i + 1];", []],
    ["a loop over rows is contiguous", "for (T k = 0; k < 99; k++) out[i] += in[k * n + i];", []],
    ["pairs are transposed", "out[i] = in[2 * (i + n)] * in[2 * (i + n) + 1];", []],
    ["a constant stride is a gather", "out[i] = in[i * 100];", ["gather"]],
    ["a loaded index is a gather", "out[i] = in[(T)at[i] + 1];", ["gather"]],
    ["a local array is a gather", "local float t[8][8]; t[0][i] = 1; out[i] = t[(T)at[i]][(T)at[i + n]];", ["gather"]],
  ])("%s, in 32-bit lanes", (_, body, expected) => {
    const insts = instsOf(compile(`typedef ${type} T; T i = get_global_id(0); ${body}`));
    const byLane = insts.map(({ op }) => op).filter((op) => op === "gather" || op === "scatter");
    expect([...new Set(byLane)]).toEqual(expected);
    expect(insts.filter(hasWideLanes)).toEqual([]);
  });

  test("streaming over huge buffers is contiguous, with no test", () => {
    const facts = { smallBuffers: false, smallIds: false };
    const insts = instsOf(compile(`${type} i = get_global_id(0); out[i] = 2 * in[i];`, facts));
    expect(insts.filter((inst) => inst.op === "gather" || inst.op === "scatter" || hasWideLanes(inst))).toEqual([]);
  });
});
