// What the IR must keep of the source, for the optimiser and for the tools.

import { describe, expect, test } from "vitest";
import { TARGET } from "../support/preprocess-text.ts";
import { instsOf, moduleOf, textOf } from "./support.ts";

const globalAccesses = (module, op: string) => instsOf(module, op).filter(({ attr }) => attr.space === "global");

test("variables keep their names, types and scopes", () => {
  const module = moduleOf("void f(uint n) { float4 v[2]; { global char *n; } }");
  const [outer, array, inner] = module.functions[0].variables;
  expect(outer).toMatchObject({ name: "n", sourceType: { kind: "scalar", scalar: "uint" } });
  expect(array).toMatchObject({ sizeBytes: 32, alignBytes: 16, sourceType: { name: "float4[2]", length: 2 } });
  expect(inner.sourceType).toMatchObject({ kind: "pointer", space: "global" });
  expect(outer.location.scope).toEqual({ functionName: "f" });
  expect(inner.location.scope.parent).toBe(outer.location.scope);
  expect(instsOf(module, "declare").map(({ attr }) => attr)).toEqual([outer, array, inner]);
});

test("every instruction has a place, and the library's have none", () => {
  const module = moduleOf(
    "kernel void k(global float *a) { for (int i = 0; i < 2 && a[i]; i++) a[i] = sin(a[i + 1]); }",
  );
  for (const fn of module.functions) {
    const places = fn.blocks.flatMap((block) => [...block.insts, block.terminator]).map(({ location }) => location);
    expect(places.every((place) => (place === undefined) === (fn.linkage === "library"))).toBe(true);
  }
  expect(module.functions.some(({ linkage }) => linkage === "library")).toBe(true);
  expect(globalAccesses(module, "load").map(({ location }) => textOf(location.span))).toEqual(["a[i]", "a[i + 1]"]);
});

test("subscripts of arrays carry their bounds, and those of pointers do not", () => {
  const module = moduleOf("struct s { short m[3][5]; }; int f(global struct s *p, int i) { return p[i].m[i][i]; }");
  expect(instsOf(module, "ptradd").map(({ attr }) => attr)).toEqual([
    { scaleBytes: 30 },
    { scaleBytes: 10, length: 3 },
    { scaleBytes: 2, length: 5 },
  ]);
});

test("an access has the size and alignment of the source", () => {
  const module = moduleOf(`
    struct __attribute__((packed)) s { char c; int n[2]; };
    void f(global struct s *p, global float3 *v, global volatile int4 *w) { p->n[1] = 1; *v = 0; w->zw = 0; w->yx = 0; }`);
  const stores = globalAccesses(module, "store").map(({ args, attr }) => [
    args[1].type.name,
    attr.alignBytes,
    !!attr.volatile,
  ]);
  expect(stores).toEqual([
    ["i32", 1, false],
    ["f32x3", 16, false],
    ["i32x2", 8, true],
    ["i32", 4, true],
    ["i32", 4, true],
  ]);
});

test("only signed arithmetic is marked", () => {
  const module = moduleOf("void f(int a, uint b) { a + a; b + b; -a; a * b; }");
  expect(instsOf(module, "add", "sub", "mul").map(({ attr }) => attr)).toEqual([
    "signed",
    undefined,
    "signed",
    undefined,
  ]);
});

test("constant expressions fold, and nothing else does", () => {
  const module = moduleOf("int f(int x) { const int one = 1; return (2 + 3) * x + one * 0; }");
  expect(instsOf(module, "add", "mul").map(({ op }) => op)).toEqual(["mul", "mul", "add"]);
});

test("unreachable code and unused private functions are left out", () => {
  const module = moduleOf("static void unused() {} inline void spare() {} void g(void); void f() { return; g(); }");
  expect(module.functions.map(({ name, blocks }) => [name, blocks.length])).toEqual([["f", 1]]);
});

describe("contraction", () => {
  const operations = (body: string, target = TARGET) =>
    instsOf(
      moduleOf(`void f(float a, float b, float c) { ${body} }`, "", target),
      "fma",
      "fmul",
      "fadd",
      "fsub",
      "fneg",
    )
      .map(({ op }) => op)
      .join(" ");

  test.each([
    ["a * b + c;", "fma"],
    ["c - a * b;", "fneg fma"],
    ["(a * b) - c;", "fneg fma"],
    ["c += a * b;", "fma"],
    ["a * b + b * c;", "fmul fma"],
    ["a * b * c + a;", "fmul fma"],
    ["a *= b; a += c;", "fmul fadd"],
    ["a * b + 1.0;", "fmul fadd"],
    ["{\n#pragma OPENCL FP_CONTRACT OFF\na * b + c; } a * b + c;", "fmul fadd fma"],
  ])("%s", (body, expected) => {
    expect(operations(body)).toBe(expected);
  });

  test("needs a target that fuses", () => {
    expect(operations("a * b + c;", { ...TARGET, hasFma: false })).toBe("fmul fadd");
  });
});

test.each([
  ["#pragma unroll", "full"],
  ["#pragma unroll 4", 4],
  ["#define N 2\n#pragma unroll (N * 4)", 8],
  ["#pragma nounroll", 1],
  ["__attribute__((opencl_unroll_hint(3)))", 3],
])("%s marks the next loop only", (hint, unroll) => {
  const [fn] = moduleOf(`void f(int n) {\n${hint}\nwhile (n--) while (n) n--; do n++; while (n); }`).functions;
  expect(fn.blocks.flatMap((block) => block.unroll ?? [])).toEqual([unroll]);
  expect(fn.blocks[1].unroll).toBe(unroll);
});

test("what is only declared is left for the linker", () => {
  const module = moduleOf(`
    extern constant int table[];
    __attribute__((overloadable)) int get(const global float4 *);
    static __attribute__((noinline)) int own() { return table[0] + get(0); }
    int f() { return own(); }`);
  expect(module.functions.map(({ name, linkage, blocks, inline }) => [name, linkage, blocks.length, inline])).toEqual([
    ["f", "linked", 1, undefined],
    ["own", "internal", 1, "never"],
    ["get.const_global_float4_ptr", "linked", 0, undefined],
  ]);
  expect(module.variables).toMatchObject([{ name: "table", linkage: "linked" }]);
  expect(module.variables[0].initializer).toBeUndefined();
});

test("a kernel's signature is as the host queries it", () => {
  const [{ signature }] = moduleOf(`
    typedef struct { char c; double d; } pair;
    __attribute__((reqd_work_group_size(8, 2 * 2, 1), vec_type_hint(float4)))
    kernel void k(const global unsigned *restrict a, constant pair *b, volatile local struct tag *c, const pair d,
                  write_only image3d_t e, sampler_t f) {}`).kernels;
  expect(signature).toMatchObject({
    requiredWorkGroupSize: [8, 4, 1],
    attributes: "reqd_work_group_size(8,4,1) vec_type_hint(float4)",
    params: [
      { name: "a", kind: "buffer", space: "global", typeName: "uint*", qualifiers: ["const", "restrict"] },
      { kind: "buffer", space: "constant", typeName: "pair*", qualifiers: ["const"] },
      { kind: "local", typeName: "struct tag*", qualifiers: ["volatile"] },
      { kind: "value", typeName: "pair", sizeBytes: 16, alignBytes: 8, qualifiers: [] },
      { kind: "image", typeName: "image3d_t", image: "3d", access: "write_only" },
      { kind: "sampler", typeName: "sampler_t" },
    ],
  });
});
