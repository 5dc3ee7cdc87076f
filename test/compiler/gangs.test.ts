import { expect, test } from "vitest";
import { compileForCpu } from "../../src/compiler/pipelines/compile-for-cpu.ts";
import { buildProgram } from "../../src/compiler/program/build.ts";
import { generalFacts } from "../../src/devices/jit/launch-facts.ts";
import { AVX2_TARGET, AVX512_TARGET } from "../../src/target/cpu.ts";
import { TARGET } from "../support/preprocess-text.ts";

test("a gang is narrow where each work-item walks a row that shares its cache sets with the others", () => {
  const gangFor = (pitch: number) => {
    const source = `kernel void k(global int *out, global const int *in, int n) {
      for (int j = 0; j < n; j++) out[get_global_id(0)] += in[get_global_id(0) * ${pitch} + j];
    }`;
    const { program } = buildProgram({ name: "rows.cl", text: source, options: "" }, TARGET);
    const facts = { ...generalFacts(program.module.kernels[0].signature), localSize: [64, 1, 1] };
    return compileForCpu(program, { kernelName: "k", facts, strategy: "auto", target: AVX2_TARGET }).remark.split(
      " ",
    )[0];
  };
  expect([1024, 1000].map(gangFor)).toEqual(["8", "32"]);
});

test.each([
  ["a long row", [64, 1, 1], "1", 16],
  ["rows of 8", [8, 8, 1], "1", 8],
  ["a small group", [8, 1, 1], "1", 8],
  ["a sub-group operation", [64, 1, 1], "sub_group_broadcast(*out, 0)", 8],
])("with AVX-512, %s chooses its vector width", (_, localSize, value, lanes) => {
  const text = `kernel void k(global int *out) { out[get_global_id(0)] = ${value}; }`;
  const { program } = buildProgram({ name: "width.cl", text, options: "-cl-std=CL3.0" }, TARGET);
  const facts = { ...generalFacts(program.module.kernels[0].signature), localSize };
  const request = { kernelName: "k", facts, strategy: "auto", target: AVX512_TARGET, verify: true };
  expect(compileForCpu(program, request).lanes).toBe(lanes);
});
