import { describe, expect, test } from "vitest";
import { renderDiagnostics } from "../../src/support/render.ts";
import { compile, messages, textOf } from "./support.ts";

const inKernel = (body: string) => `enum mode { A, B };
void sync(void) { barrier(CLK_LOCAL_MEM_FENCE); }
kernel void k(global float *out, int n, uint u, uchar c, float x, enum mode m) {
${body}
}`;
const source = (code: string) => (code.startsWith("@") ? code.slice(1) : inKernel(code));
const flags = (code: string, options = "") =>
  compile(source(code), options).diagnostics.map(({ flag, message }) => flag ?? message);

// A leading @ marks a whole source.
describe("by default", () => {
  test.each([
    ["float w[4] = {0}; *out = w[4];", "array-bounds", "w[4]"],
    ["float4 v = x; *out = v[-1];", "array-bounds", "v[-1]"],
    ["*out = n % 0;", "division-by-zero", "%"],
    ["if (n = 3) *out = n;", "parentheses", "n = 3"],
    ["if (n & 1 == 0) *out = 1;", "parentheses", "&"],
    ["if (0 < n < 9) *out = 1;", "parentheses", "<"],
    ["if (!n & 4) *out = 1;", "logical-not-parentheses", "!n"],
    ["*out = 1 << n + 1;", "shift-op-parentheses", "<<"],
    ["if (n && 4) *out = 1;", "constant-logical-operand", "&&"],
    ["barrier(CLK_LOCAL_MEM_FENCE || CLK_GLOBAL_MEM_FENCE);", "constant-logical-operand", "||"],
    ["*out = 2 ^ 8;", "xor-used-as-pow", "^"],
    ["*out = 65536 * 65536;", "integer-overflow", "*"],
    ["c = 300; *out = c;", "constant-conversion", "300"],
    ["n = 0.5f; *out = n;", "literal-conversion", "0.5f"],
    ["n == 3;", "unused-comparison", "=="],
    ["x * 2;", "unused-value", "*"],
    ["out[0];", "unused-value", "out[0]"],
    ["clamp(x, 0.0f, 1.0f);", "unused-value", "clamp(x, 0.0f, 1.0f)"],
    ["if (c == 256) *out = 1;", "tautological-compare", "=="],
    ["for (; u >= 0; u--) out[u] = 1;", "tautological-compare", ">="],
    ["out[n] = n++;", "unsequenced", "out[n] = n++"],
    ["n = n++;", "unsequenced", "n = n++"],
    ["if (n); *out = 1;", "empty-body", ";"],
    ["for (; n; n--); { *out = 1; }", "empty-body", ";"],
    ['printf("%d", x);', "format", "x"],
    ['printf("%d", get_global_id(0));', "format", "get_global_id(0)"],
    ['printf("%f", (float4)x);', "format", "(float4)x"],
    ['printf("%d %d", n);', "format", '"%d %d"'],
    ['printf("%y", n);', "format", '"%y"'],
    ['printf("%d", n, u);', "format", "u"],
    ["if (get_local_id(0) == 0) barrier(CLK_LOCAL_MEM_FENCE);", "divergent-barrier", "barrier(CLK_LOCAL_MEM_FENCE)"],
    ["int id = get_local_id(0); if (id < 4) *out = 1; else if (n) sync();", "divergent-barrier", "sync()"],
    ["@int f(int a) { if (a) return 1; }", "return-type", "}"],
    ["@int f(int a) { while (1) if (a--) break; }", "return-type", "}"],
    ["@int *f(void) { int a[2]; return a + 1; }", "return-stack-address", "a + 1"],
    ["@int f(int a[4]) { return sizeof a; }", "sizeof-array-argument", "a"],
  ])("%s", (code, flag, place) => {
    const { diagnostics } = compile(source(code));
    expect(diagnostics.map((each) => [each.severity, each.flag, textOf(each.span)])).toEqual([
      ["warning", flag, place],
    ]);
  });
});

describe("only under -Wall", () => {
  test.each([
    ["int unused;", "unused-variable"],
    ["int set; set = 1; set++;", "unused-but-set-variable"],
    ["#pragma shiny", "unknown-pragmas"],
    ["done: ;", "unused-label"],
    ["@static void f(void) {}", "unused-function"],
    ["float y; *out = y;", "uninitialized"],
    ["float sum; for (int i = 0; i < n; i++) sum += out[i]; *out = sum;", "uninitialized"],
    ["float sum[2]; for (; n; n--) sum[n] += x;", "uninitialized"],
    ["int y = y + 1; *out = y;", "uninitialized"],
    ["float y; if (n) y = 1; *out = y;", "sometimes-uninitialized"],
    ["*out = 1 << 40;", "shift-count-overflow"],
    ["*out = n >> -1;", "shift-count-negative"],
    ["*out = n || u && c;", "logical-op-parentheses"],
    ["*out = n & 1 | u;", "bitwise-op-parentheses"],
    ["n = n;", "self-assign"],
    ["*out = n < n;", "self-comparison"],
    ["for (int i = 0; i < n; u++) out[i] = u;", "for-loop-analysis"],
    ["switch (m) { case A: *out = 1; }", "switch"],
    ["if (n) if (u) *out = 1; else *out = 2;", "dangling-else"],
    ["if (n)\n  out[0] = 1;\n  out[1] = 2;", "misleading-indentation"],
    ["*out = x * 0.5;", "double-promotion"],
    ["*out *= M_PI;", "double-promotion"],
    ["*out = pow(x, 0.1);", "double-promotion"],
    ["if (get_global_id(0) < n) sync();", "maybe-divergent-barrier"],
    ["if (get_global_id(0) >= n) return; sync();", "maybe-divergent-barrier"],
    ["for (int i = get_local_id(0); i < n; i += 64) sync();", "maybe-divergent-barrier"],
    [
      "int some = 0; if (out[get_global_id(0)] > 0) some = 1; while (n--) { if (some) break; sync(); }",
      "maybe-divergent-barrier",
    ],
  ])("%s", (code, flag) => {
    expect([flags(code), flags(code, "-Wall")]).toEqual([[], [flag]]);
  });
});

test.each([
  "float w[4] = {0}; if (sizeof w > 16) *out = w[4]; *out = 0 ? w[4] : &w[4] - w;",
  "const int zero = 0; if (zero) *out = n / 0;",
  "while ((n = u--)) *out = n == 1 & u == 2;",
  "c = -1; c = ~0x80; n = 0xffffffff; n = 1e3; *out = c + n;",
  "(void)n; n++, u++; n = n + 1; out[n++] = out[u++]; *out = n++ && n;",
  "#define NOTHING(x)\nif (n) NOTHING(x);\nwhile (n--);\n*out = 1;",
  "#define ROTATE(x, n) (n ? x << n | x >> 32 - n : x)\n*out = ROTATE(u, 0);",
  'printf("%5.*f %hhu %lu %v2hld %s %c 100%%", n, x, c, get_global_id(0), (int2)n, "a", c);',
  "float y; if (n) y = 1; if (n) *out = y;",
  "float y; if (n) y = 1; else if (u) y = 2; else return; *out = y;",
  "float last; for (int i = 0; i < n; i++) { if (i) out[i] = last; last = i; }",
  "float whole; float4 v; v.x = modf(x, &whole); *out = whole + v.x;",
  "int y; switch (m) { case A: y = 1; break; case B: y = 2; } *out = y;",
  "int y; goto set; use: *out = y; return; set: y = 1; goto use;",
  "int spare __attribute__((unused)); int sized; *out = sizeof sized;",
  "double d = x * 0.5; *out = d;",
  "*out = (double)x * 0.1 + x * 2; *out = x != x;",
  "if (get_group_id(0) < n) sync(); if (get_local_id(0) == 0) *out = 1; sync();",
  "int i; for (i = get_local_id(0); i < n; i += 64) if (out[i] > 0) break; for (i = 0; i < n; i++) sync();",
  '_Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \\"-Wunused\\"") int a; _Pragma("clang diagnostic pop")',
  "@int f(int a) { for (;;) if (a--) return 1; } int g(int a) { switch (a) { case 1: return 2; default: __builtin_trap(); } }",
  "@int f(int a) { do { return a; } while (0); } static inline void g(void) {}",
])("nothing is wrong with %s", (code) => {
  expect(flags(code, "-Wall")).toEqual([]);
});

test("options turn single warnings on and off, and make them errors", () => {
  const code = "int unused; n == 1; *out = n < u; if (get_local_id(0) == 0) sync();";
  const severities = (options) => messages(inKernel(code), options).map((message) => message.split(":")[0]);
  expect(flags(code, "-Wno-unused -Wall -Wno-divergent-barrier -Wno-such-thing")).toEqual([]);
  expect(flags(code, "-Wsign-compare -Wno-unused-comparison")).toEqual(["sign-compare", "divergent-barrier"]);
  expect(flags(code, "-w -Wall")).toEqual([]);
  expect(severities("-Werror")).toEqual(["error", "warning"]);
  expect(severities("-Werror -Wno-error=unused -Werror=divergent-barrier")).toEqual(["warning", "error"]);
  expect(renderDiagnostics(compile(inKernel(code)).diagnostics)).toContain("result unused [-Wunused-comparison]");
});

test.each([
  ["*out = get_gloabl_id(0);", "get_global_id"],
  ["*out = sqrtf(x);", "sqrt"],
  ["barrier(CLK_LOCAL_MEM_FENSE);", "CLK_LOCAL_MEM_FENCE"],
  ["flaot y = 0;", "float"],
  ["flaot4 y = 0;", "float4"],
  ["*uot = 1;", "out"],
  ["goto dnoe; done: ;", "done"],
  ["struct { int count; } s = {.cuont = 1};", "count"],
  ["@__kernal void k() {}", "__kernel"],
])("suggests a name for %s", (code, name) => {
  expect(compile(source(code)).diagnostics[0]).toMatchObject({ hint: `did you mean '${name}'?`, fix: { text: name } });
});

test.each([
  ["if (n = 3) *out = n;", "if (n == 3) *out = n;"],
  ["*out = x * 0.5 + M_PI * x;", "*out = x * 0.5f + M_PI_F * x;"],
  ["float4 v = (int4)n; *out = v.x;", "float4 v = convert_float4((int4)n); *out = v.x;"],
  ["float4 v = x; *out = v->x", "float4 v = x; *out = v.x;"],
])("the fixes mend %s", (code, mended) => {
  let text = inKernel(code);
  const fixes = compile(text, "-Wall").diagnostics.map(({ fix }) => fix);
  for (const { span, text: replacement } of fixes.toSorted((a, b) => b.span.start - a.span.start)) {
    text = text.slice(0, span.start) + replacement + text.slice(span.end);
  }
  expect(text).toBe(inKernel(mended));
});
