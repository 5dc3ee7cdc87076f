// A module that is wrong, or that needs what Cleat lacks, gets a message and never an internal error.

import fc from "fast-check";
import { expect, test } from "vitest";
import { compileForCpu } from "../../src/compiler/pipelines/compile-for-cpu.ts";
import { typicalLaunch } from "../../src/compiler/pipelines/typical-launch.ts";
import { MAX_MODULE_BYTES } from "../../src/frontend/spirv/read/binary.ts";
import { LimitError } from "../../src/support/limit-error.ts";
import { renderDiagnostics } from "../../src/support/render.ts";
import { WASM_TARGET } from "../../src/target/cpu.ts";
import { assemble, compileToSpirv, kernelModule, tryBuildIl } from "./tools.ts";

const logOf = (il) => renderDiagnostics(tryBuildIl(il).diagnostics);
const wordsOf = (il) => new Uint32Array(Uint8Array.from(il).buffer);
const withWord = (il, index, word) => new Uint8Array(wordsOf(il).with(index, word).buffer);

test("the header is checked", () => {
  const il = kernelModule({});
  expect(logOf(il)).toBe("");
  expect(logOf(Buffer.from(il).swap32())).toBe("");
  expect(logOf(Buffer.from("BC\xc0\xde", "latin1"))).toContain("it is LLVM bitcode");
  expect(logOf(Buffer.from("; SPIR-V\n"))).toContain("it is assembly text");
  expect(logOf(il.subarray(0, 8))).toContain("ends inside its header");
  expect(logOf(il.subarray(0, -1))).toContain("not a multiple of 4");
  expect(logOf(il.subarray(0, -4))).toContain("ends inside a function");
  expect(logOf(withWord(il, 1, 0x20000))).toContain("is SPIR-V 2.0");
  expect(logOf(withWord(il, 3, 2))).toContain("outside the module's bound");
  expect(logOf(withWord(il, 5, 0))).toContain("is too short");
  expect(logOf(Buffer.concat([il], MAX_MODULE_BYTES + 4))).toContain("exceeds the limit");
});

test.each([
  [{ code: "%x = OpIAdd %int %c1 %out" }, /not integers of one type \(OpIAdd %\d+ in function 'k'\)/],
  [{ code: "%x = OpIAdd %int %c1 %y\n%y = OpIAdd %int %c1 %c1" }, /not a value that is defined before this use/],
  [{ code: "OpBranch %nowhere\n%rest = OpLabel" }, /is not a block of the function/],
  [{ code: "%x = OpFunctionCall %void %k %out" }, /recursive call/],
  [{ globals: "%pipe = OpTypePipe ReadOnly" }, /uses pipes/],
  [{ globals: "%s = OpTypeStruct %s", code: "%x = OpUndef %s" }, /nesting of types/],
  [{ globals: "%a = OpSpecConstantOp %int IAdd %a %a", code: "%x = OpNot %int %a" }, /nesting of constants/],
  [
    { globals: "%n = OpConstant %int 0x7fffffff\n%a = OpTypeArray %long %n", code: "%x = OpUndef %a" },
    /size of a type .* exceeds the limit/,
  ],
])("an error names its cause: %#", (parts, message) => {
  expect(logOf(kernelModule(parts))).toMatch(message);
});

test("a constant that repeats its parts fills its whole variable", () => {
  const levels = Array.from(
    { length: 24 },
    (_, at) => `%t${at + 1} = OpTypeArray %t${at} %c2\n%v${at + 1} = OpConstantComposite %t${at + 1} %v${at} %v${at}`,
  );
  const globals = `%t0 = OpTypeInt 16 0
    %v0 = OpConstant %t0 0x0201
    ${levels.join("\n")}
    %pointer = OpTypePointer UniformConstant %t24
    %table = OpVariable %pointer UniformConstant %v24`;
  const { program } = tryBuildIl(kernelModule({ globals, code: "%x = OpConvertPtrToU %long %table" }));
  const { bytes } = program.module.variables[0].initializer;
  expect([bytes.length, ...bytes.subarray(-3)]).toEqual([2 ** 25, 2, 1, 2]);
});

test("32-bit modules and shaders are refused", () => {
  expect(logOf(assemble("OpMemoryModel Physical32 OpenCL"))).toContain("compile it for spir64");
  expect(logOf(assemble("OpMemoryModel Logical GLSL450"))).toContain("shaders");
});

const SOURCE = `
  typedef struct { char tag; float3 at; int counts[3]; } Item;
  constant Item first = { 1, (float3)(2), { 3, 4, 5 } };
  Item moved(Item item, half by) { item.at += (float)by; return item; }
  kernel void k(global Item *items, Item extra, local int *shared, read_only image2d_t image, sampler_t sampler) {
    size_t i = get_global_id(0);
    shared[i] = work_group_reduce_add(items[i].counts[i % 3]) + sub_group_broadcast(extra.tag + 1, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < shared[0]; j++) {
      switch (atomic_inc(shared + j)) {
        case 1: items[j] = moved(first, 2); break;
        case 5: items[j].at = sin(read_imagef(image, sampler, (int2)(j)).zyx); break;
        default: printf("%d", convert_uchar_sat(vload4(j, (global float *)items).y) + read_imagei(image, (int2)(j)).x);
      }
    }
  }`;

// SPIRV_FUZZ_RUNS=100000 makes it a longer search.
test.each(["-O0 -g", "-O2"])("damaged modules from clang %s are refused, or compile", (level) => {
  const words = wordsOf(compileToSpirv(`#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n${SOURCE}`, level));
  const position = fc.noBias(fc.nat(words.length - 1));
  const edit = fc.oneof(
    position.map((other) => () => words[other]),
    fc.noBias(fc.nat(words[3])).map((id) => () => id),
    fc.integer({ min: -3, max: 3 }).map((step) => (word) => word + step),
    fc.noBias(fc.nat(31)).map((bit) => (word) => word ^ (1 << bit)),
  );
  const edits = fc.array(fc.tuple(position, edit), { minLength: 1, maxLength: 2 });
  const property = fc.property(edits, (changes) => {
    const damaged = words.slice();
    for (const [at, change] of changes) damaged[at] = change(damaged[at]);
    const result = tryBuildIl(new Uint8Array(damaged.buffer));
    expect(renderDiagnostics(result.diagnostics)).not.toContain("internal compiler error");
    for (const { signature } of result.program?.module.kernels ?? []) {
      const request = { kernelName: signature.name, facts: typicalLaunch(signature), offsetOf: () => 0, verify: true };
      try {
        compileForCpu(result.program, { ...request, strategy: "baseline", target: WASM_TARGET });
      } catch (error) {
        if (!(error instanceof LimitError)) throw error;
      }
    }
  });
  fc.assert(property, { numRuns: Number(process.env.SPIRV_FUZZ_RUNS ?? 200), endOnFailure: true });
});
