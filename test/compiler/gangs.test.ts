import { expect, test } from "vitest";
import { compileForCpu } from "../../src/compiler/pipelines/compile-for-cpu.ts";
import { buildProgram } from "../../src/compiler/program/build.ts";
import { generalFacts } from "../../src/devices/jit/launch-facts.ts";
import { TARGET } from "../support/preprocess-text.ts";

test("a gang is narrow where each work-item walks a row that shares its cache sets with the others", () => {
  const gangFor = (pitch: number) => {
    const source = `kernel void k(global int *out, global const int *in, int n) {
      for (int j = 0; j < n; j++) out[get_global_id(0)] += in[get_global_id(0) * ${pitch} + j];
    }`;
    const { program } = buildProgram({ name: "rows.cl", text: source, options: "" }, TARGET);
    const facts = { ...generalFacts(program.module.kernels[0].signature), localSize: [64, 1, 1] };
    return compileForCpu(program, { kernelName: "k", facts, strategy: "auto", lanes: 8 }).remark.split(" ")[0];
  };
  expect([1024, 1000].map(gangFor)).toEqual(["8", "32"]);
});
