import { describe, expect, test } from "vitest";
import { renderDiagnostics } from "../../src/support/render.ts";
import { compile, messages, textOf } from "./support.ts";

const inKernel = (body: string) => `
struct point { int x, y; };
void take(int *p) {}
kernel void k(global int *g, constant int *c, int n, float f, float4 v, int4 w, read_only image2d_t image) { ${body} }`;

describe("a mistake gets one error, at its place", () => {
  test.each([
    ["g[0] = missing + 1;", "use of undeclared identifier 'missing'", "missing"],
    ["flaot x = 1; x++;", "unknown type name 'flaot'", "flaot"],
    ["point p; p.x = 1;", "must use 'struct' tag", "point"],
    ["int n;", "redefinition of 'n'", "n"],
    ["v = w;", "cannot implicitly convert 'int4' to 'float4'", "w"],
    ["f = v;", "cannot implicitly convert 'float4' to 'float'", "v"],
    ["v = (float4)w;", "invalid conversion between vector types", "(float4)w"],
    ["v + w;", "implicit conversions between vector types", "+"],
    ["w * f;", "scalar operand type has greater rank", "*"],
    ["f % 2;", "invalid operands to binary expression ('float' and 'int')", "%"],
    ["~f;", "invalid argument type 'float'", "~f"],
    ["v = (float4)(1, 2, 3);", "too few elements in vector initialization", "(float4)(1, 2, 3)"],
    ["v = (float4)(w.xy, 1, 2);", "cannot use 'int2' as part of a 'float4'", "w.xy"],
    ["v.xq;", "illegal vector component name 'xq'", "xq"],
    ["v.s4;", "vector component access exceeds type 'float4'", "s4"],
    ["v.xyzxy;", "invalid length 5", "xyzxy"],
    ["v.xx = 1;", "duplicate components", "v.xx"],
    ["&v.x;", "address of vector element", "&v.x"],
    ["if (v) {}", "requires expression of scalar type", "v"],
    ["v ? 1 : 2;", "floating point type is not allowed", "?"],
    ["w ? 1l : 2l;", "elements of the same size", "?"],
    ["as_long(f);", "sizes of 'long' and 'float' must match", "as_long(f)"],
    ["*c = 1;", "read-only location of type '__constant int'", "*c"],
    ["const int a = 1; a++;", "cannot assign to variable 'a'", "a"],
    ["n + 1 = 2;", "expression is not assignable", "n + 1"],
    ["take(g);", "passing '__global int *' to parameter of type '__private int *' changes address space", "g"],
    ["(local int *)g;", "changes address space of pointer", "(local int *)g"],
    ["g == c;", "non-overlapping address spaces", "=="],
    ["take();", "too few arguments to function call, expected 1, have 0", "take()"],
    ["n(1);", "called object type 'int' is not a function", "n"],
    ["&take;", "taking address of function is not allowed", "take"],
    ["sin(w);", "no matching function for call to 'sin'", "sin"],
    ["write_imagef(image, w.xy, v);", "no matching function", "write_imagef"],
    ["atomic_add((global float *)g, f);", "call to 'atomic_add' is ambiguous", "atomic_add"],
    ["struct point p; p.z;", "no member named 'z' in 'struct point'", "z"],
    ["struct point p; p->x;", "is not a pointer", "x"],
    ["struct point p = {.z = 1};", "field designator 'z'", "z"],
    ["struct point p = 1;", "incompatible types initializing 'struct point'", "1"],
    ["struct unknown u;", "incomplete type 'struct unknown'", "u"],
    ["g[f];", "array subscript is not an integer", "f"],
    ["int a[n];", "variable length arrays", "n"],
    ["int a[-1];", "array size is negative", "-1"],
    ["int a[2] = {[2] = 1};", "exceeds array bounds", "["],
    ["local int a = 1;", "cannot have an initializer", "a"],
    ["global int a;", "cannot be declared in global address space", "a"],
    ["constant int a = n;", "not a compile-time constant", "n"],
    ["static int a;", "must reside in constant address space", "a"],
    ["image2d_t other;", "can only be used as a function parameter", "other"],
    ["break;", "not in loop or switch", "break"],
    ["switch (n) { case 1: continue; }", "not in loop statement", "continue"],
    ["switch (n) { case 0 ... 3: case 2: ; }", "duplicate case value '2'", "case 2"],
    ["switch (n) { case n: ; }", "not an integer constant expression", "n"],
    ["switch (f) {}", "requires expression of integer type", "f"],
    ["goto nowhere;", "use of undeclared label 'nowhere'", "nowhere"],
    ["goto in; n = ({ in: 1; });", "cannot jump into a statement expression", "in"],
    ["return 1;", "void function 'k' should not return a value", "1"],
    ["n = 09;", "invalid digit '9' in octal constant", "09"],
    ["f = 1f;", "invalid suffix 'f' on integer constant", "1f"],
    ["n = 0x1ffffffffffffffffffffffffffffffff;", "too large", "0x1ffffffffffffffffffffffffffffffff"],
    [
      '_Static_assert(sizeof(int) == 8, "wide");',
      "static assertion failed: wide",
      '_Static_assert(sizeof(int) == 8, "wide")',
    ],
    ["n = (1 + ;", "expected expression", ";"],
    ["__auto_type a;", "needs a variable with an initializer", "__auto_type"],
    ["__auto_type *a = n;", "cannot deduce '__auto_type'", "n"],
    ["enum : uchar { A = 256 };", "not representable in the underlying type 'uchar'", "A"],
    ["union u { int i; }; (union u)f;", "has no member of that type", "(union u)f"],
    ["{ __label__ a; goto a; } a:;", "use of undeclared label 'a'", "a"],
    ["__builtin_add_overflow(n, f, g);", "must be an integer", "f"],
    ["__builtin_add_overflow(n, n, c);", "pointer to a writable integer", "c"],
    ["__builtin_memcpy(c, g, 4);", "no matching function", "__builtin_memcpy(c, g, 4)"],
    ["__sync_fetch_and_add((global float *)g, 1.5f);", "ambiguous", "__sync_fetch_and_add"],
    ["__attribute__((address_space(9))) int *p;", "no address space 9", "address_space"],
    ["n = L'ab';", "must have one character", "L'ab'"],
    ['asm("nop");', "inline assembly is not supported", "asm"],
  ])("%s", (body, message, place) => {
    const { diagnostics, module } = compile(inKernel(body));
    expect(diagnostics.map((diagnostic) => diagnostic.message)).toEqual([expect.stringContaining(message)]);
    expect(textOf(diagnostics[0].span)).toBe(place);
    expect(module).toBeUndefined();
  });

  test.each([
    ["kernel int k() { return 1; }", "kernel must have void return type"],
    ["kernel void k(int *p) {}", "pointer arguments to kernel functions must reside in"],
    ["kernel void k(bool b) {}", "'bool' cannot be used as the type of a kernel parameter"],
    ["kernel void k(global int x) {}", "parameter may not be qualified with an address space"],
    ["__attribute__((reqd_work_group_size(1, 0, 1))) kernel void k() {}", "must be greater than 0"],
    ["void f() { local int a; }", "non-kernel function variable cannot be declared in local address space"],
    ["int counter;", "program scope variable must reside in constant address space"],
    ["constant int a;", "must be initialized"],
    ["int f(int); float f(int x) { return x; }", "conflicting types for 'f'"],
    ["int f(a) int a, b; { return a; }", "'b' is not a parameter"],
    ["void f(flaot);", "unknown type name 'flaot'"],
    ["void f() {} void f() {}", "redefinition of 'f'"],
    ["int f() { return; }", "non-void function 'f' should return a value"],
    ["void f(int a, ...) {}", "variadic arguments are not allowed"],
    ["void (*f)(int);", "pointers to functions are not allowed"],
    ["struct s { int a : 3; };", "bit-fields are not supported"],
    ["struct s { int a; char a; };", "duplicate member 'a'"],
    ["struct s { struct s inner; };", "field has incomplete type"],
    ["typedef int t; typedef float t;", "typedef redefinition with different types"],
    [
      "int g(int); int f(int x) { return g(x); } int g(int x) { return f(x); } kernel void k() { g(1); }",
      "recursion is not allowed in OpenCL C: g -> f -> g",
    ],
    ["static int f(void); int g() { return f(); }", "has internal linkage but is not defined"],
    ["void f(global atomic_int *a) { int x = *a; }", "an atomic object cannot be read or written directly"],
    ["void f() { if (1) {", "expected '}'"],
  ])("%s", (source, message) => {
    expect(messages(source)).toEqual([expect.stringContaining(message)]);
  });
});

test.each([
  "kernel void k(read_only pipe int p) {}",
  "kernel void k() { int (^next)(int) = ^(int x) { return x + 1; }; }",
  "kernel void k() { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{}); }",
  "kernel void k() { queue_t q; }",
])("says what is out of scope: %s", (source) => {
  const { diagnostics } = compile(source, "-cl-std=CL2.0");
  expect(diagnostics).not.toEqual([]);
  for (const { hint } of diagnostics) expect(hint).toContain("out of scope");
});

test.each([
  ["global float *p = g;", "incompatible pointer types"],
  ["const int a = 1; take(&a);", "discards qualifiers"],
  ["long address = g;", "pointer to integer conversion"],
  ["int a __attribute__((shiny(1, (2))));", "unknown attribute 'shiny' ignored"],
  ["\n#pragma OPENCL EXTENSION cl_shiny : enable\n", "unsupported OpenCL extension 'cl_shiny'"],
  ["\n#pragma unroll n\nwhile (n--);", "'#pragma unroll' ignored"],
  ["int a[1] = {1, 2, {3}};", "excess elements in array initializer"],
  ["float4 zero = {0}, ones = {1};", "too few elements in vector initialization"],
  ["n /= 0;", "division by zero"],
  ["n = ctz(n);", "'ctz' is not part of OpenCL C before version 2.0"],
])("only warns: %s", (body, message) => {
  const { diagnostics, module } = compile(inKernel(body));
  expect(diagnostics).toMatchObject([{ severity: "warning", message: expect.stringContaining(message) }]);
  expect(module).toBeDefined();
});

test.each([
  'int printf(constant char *format, ...); kernel void k() { printf("%d", 1); }',
  "typedef unsigned int uint; typedef long long int64; typedef int64 int64;",
  "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#pragma OPENCL EXTENSION all : disable",
  "void f(int generic, int pipe) { label: ; { other: } };;",
  "void f(global const volatile float *restrict p) { prefetch(p, 1); vload4(0, p); }",
  "struct list { int count; int items[]; }; int first(global struct list *l) { return l->items[0]; }",
])("accepts in silence: %s", (source) => {
  expect(messages(source)).toEqual([]);
});

test("goes on after syntax errors", () => {
  const { diagnostics } = compile(`struct s { int a, +; int b; };
    constant int table[] = {1, 2 3};
    void f(int n) {
      int a = 1
      for (int i = 0; i < ; i++) { n++; }
      if (n +) { n--; } else { n++; }
      a = first;
    }
    void g(int, ) { }
    void h(struct s x) { x.b = second; }`);
  const lines = diagnostics.map(({ span }) => span.file.position(span.start).line);
  expect(lines).toEqual([1, 2, 4, 5, 6, 7, 9, 10]);
});

test("gives hints", () => {
  const { diagnostics } = compile(
    "kernel void k(global int4 *pixels) {\n  float4 sum = pixels[0];\n  pixel[1] = 0;\n}",
  );
  const log = renderDiagnostics(diagnostics);
  expect(log).toContain("main.cl:2:16: error: cannot implicitly convert 'int4' to 'float4'");
  expect(log).toContain("write convert_float4(pixels[0]) to convert each component");
  expect(log).toContain("did you mean 'pixels'?");
});

test("stops after twenty errors", () => {
  const all = messages(`void f() { ${"unknown;".repeat(100)} }`);
  expect(all).toHaveLength(21);
  expect(all.at(-1)).toContain("too many errors");
});
