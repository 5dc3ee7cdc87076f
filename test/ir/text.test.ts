import { expect, test } from "vitest";
import { OPS } from "../../src/ir/core/ops.ts";
import { parseFunc, parseModule } from "../../src/ir/text/parse.ts";
import { printFunc, printModule } from "../../src/ir/text/print.ts";
import { verifyModule } from "../../src/ir/verify/verify.ts";

const EVERYTHING = `variable @table constant size 16 align 8 internal = "01ff" [8: @#1 4] at "a.cl":1:14
variable @#1 constant size 8 align 1 internal = ""
variable @table#2 global size 4 align 4 linked
kernel @k(out: buffer global, n: value size 4 align 4, picture: image 2d_array read_only) requires 8 1 1

func @k(%0: ptr, %1: i32, %2: ptr) -> void at "a.cl":2:13 {
  variable $x private size 16 align 16 internal
  variable $x#2 private size 4 align 4 internal
  declare [$x#2]
  %3: ptr = address [$x]
  %4: ptr = address [@table#2]
  %5: i64 = workItem [globalId 0]
  %6: ptr = ptradd %0, %5 [scale 4 length 9]
  %7: ptr = spaceCast %6 [global to generic]
  %8: i1 = inSpace %7 [local]
  %9: f32x4 = load %3 [private align 16 volatile invariant]
  %10: f32x4 = fma %9, f32x4 0.1, f32x4 -0
  %11: f32x2 = shuffle %10, f32x4 undef [0 7]
  %12: f32 = extract %11 [1]
  %13: f32x4 = vector %12, f32 nan, f32 -inf, f32 1e+30
  copy %3, %0 [size 16 to private align 16 from global align 4]
  clear %3 [size 16 to private align 16]
  %14: i32 = atomic %6, %1, i32 -1 [compareExchange global seqCst device]
  fence [acquire workGroup]
  %15: i32 = imageInfo %2 [rowPitch]
  jump b1(i32 0)
b1(%16: i32): unroll full
  %17: i32 = call %16 [@"later<int>"] at "b.h":3:4 inlined at "a.cl":9:2
  %18: i32 = add %17, i32 1 [signed]
  switch %18, -1: b1(%18), 7: b2, default: b3
b2: unroll 4
  branch %8, b2, b3
b3:
  return
}

func @"later<int>"(i32) -> i32 library inline never
`;

test("text survives parsing and printing", () => {
  const module = parseModule(EVERYTHING);
  verifyModule(module);
  expect(printModule(module)).toBe(EVERYTHING);
  expect(module.variables.map((variable) => variable.name)).toEqual(["table", "", "table"]);
});

test("any names will do, and a value may be used above its definition", () => {
  const fn = parseFunc(`
    func @f(%n: i32) -> i32 { // a comment
      jump body
    done:
      return %twice
    body:
      %twice: i32 = shl %n, i32 0x1
      jump done
    }`);
  expect(printFunc(fn)).toBe(
    "func @f(%0: i32) -> i32 {\n  jump b2\nb1:\n  return %1\nb2:\n  %1: i32 = shl %0, i32 1\n  jump b1\n}\n",
  );
});

test("a function printed apart from its module brings declarations of what it uses", () => {
  const text = printModule({ functions: [parseFunc(EVERYTHING)], variables: [], kernels: [] });
  expect(parseModule(text).functions.map((fn) => fn.name)).toEqual(["later<int>", "k"]);
});

test("no operation has the name of a terminator or keyword", () => {
  for (const word of ["jump", "branch", "switch", "return", "trap", "variable"]) expect(OPS).not.toHaveProperty(word);
});

test.each([
  ["%1: i32 = frob %0", "line 2 of the IR: 'frob' is not an operation"],
  ["return %9", "'%9' is not defined"],
  ["%0: i32 = clz %0", "'%0' is defined twice"],
  ["%1: i32 = load %0", "expected one of private"],
])("rejects %s", (line, message) => {
  expect(() => parseModule(`func @f(%0: i32) -> void {\n${line}\n}`)).toThrow(message);
});
