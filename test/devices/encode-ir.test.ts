// A kernel that has been sent to a compiler thread must compile to the same code.

import { expect, test } from "vitest";
import { decodeKernel } from "../../src/devices/jit/compiler/decode-ir.ts";
import { encodeKernel } from "../../src/devices/jit/compiler/encode-ir.ts";
import { generateCode } from "../../src/devices/jit/generate-code.ts";
import { likelyFacts } from "../../src/devices/jit/launch-facts.ts";
import { layOutVariables } from "../../src/devices/shared/variable-layout.ts";
import { render } from "../fuzz/kernels/generator/code.ts";
import { BUILD_OPTIONS, generateCase } from "../fuzz/kernels/generator/generate.ts";
import { tryBuild } from "../support/run-kernel.ts";

const RARE = `
  constant int table[] = {1, 2, 3};
  constant int *constant pointers[] = {table + 1, table};
  global struct Link { global struct Link *next; } ring = {&ring};
  kernel void k(global float *out, read_only image2d_t image, sampler_t sampler, long big) {
    local float tile[8];
    tile[get_local_id(0) & 7] = -0.0f / out[0] + INFINITY * *pointers[big & 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma unroll 2
    for (int i = 0; i < big; i++) out[i] += sin(tile[i & 7]) + read_imagef(image, sampler, (float2)i).x;
    switch (big) { case -1: out[1] = NAN; break; case 1L << 40: printf("%p", ring.next); }
  }`;

test.each([RARE, ...[1, 2, 3].map((seed) => render(generateCase(seed).program))])("kernel %#", (text) => {
  const { program } = tryBuild(text, { options: text === RARE ? "-cl-std=CL3.0" : BUILD_OPTIONS });
  const [kernel] = program.module.kernels;
  const layout = layOutVariables(program.module);
  const source = { program, kernel, offsetOf: layout.offsetOf };
  const copy = decodeKernel(structuredClone(encodeKernel(source)), new Map());
  const request = {
    target: { kind: "wasm", sharedMemory: true, relaxedSimd: true },
    facts: likelyFacts(kernel.signature),
    strategy: "scalar",
    verify: true,
  };
  expect(generateCode(copy, request).bytes).toEqual(generateCode(source, request).bytes);
});
