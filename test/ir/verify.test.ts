import { expect, test } from "vitest";
import { parseFunc } from "../../src/ir/text/parse.ts";
import { verifyFunc } from "../../src/ir/verify/verify.ts";
import { verifyMachineForm } from "../../src/ir/verify/verify-machine-form.ts";

const funcOf = (body: string) => parseFunc(`func @f(%c: i1, %n: i32) -> void {\n${body.replaceAll(";", "\n")}\n}`);

test.each([
  ["%a: i32 = add %n, i64 1", "types do not fit"],
  ["%a: i1 = add %c, %c", "types do not fit"],
  ["%a: i1 = trunc %n", "types do not fit"],
  ["%a: f64 = bitcast %n", "types do not fit"],
  ["%a: i1 = flt %n, %n", "types do not fit"],
  ["%a: i32 = extract i32x4 0 [4]", "types do not fit"],
  ["%a: i32x4 = select i1x2 1, i32x4 0, i32x4 1", "types do not fit"],
  ["store %n, %c [global align 1]", "types do not fit"],
  ["%a: i32 = atomic %n, %n [compareExchange global relaxed device]", "types do not fit"],
  ["call %n [@f]", "types do not fit"],
  ["return %n", "do not fit the terminator"],
  ["branch %n, a, a; a:", "do not fit the terminator"],
  ["switch %n, -1: a, 4294967295: a, default: a; a:", "case is listed twice"],
  ["jump a(%c); a(%p: i32):", "do not fit its block's parameters"],
  ["jump b0(%c, %n)", "leads to the entry"],
  ["%a: i32 = clz %b; %b: i32 = clz %n", "does not dominate"],
  ["branch %c, a, b; a:; %a: i32 = clz %n; jump b; b:; %b: i32 = clz %a", "does not dominate"],
  ["jump b; a:; %a: i32 = clz %n; jump b; b:; %b: i32 = clz %a", "does not dominate"],
])("rejects %s", (body, problem) => {
  expect(() => verifyFunc(funcOf(body))).toThrow(problem);
});

test("rejects what a careless pass leaves behind", () => {
  const broken = (damage) => {
    const fn = funcOf("variable $v private size 4 align 4; %p: ptr = address [$v]; store %p, %n [private align 4]");
    verifyFunc(fn);
    damage(fn, fn.blocks[0]);
    return () => verifyFunc(fn);
  };
  expect(broken((_, entry) => entry.insts.shift())).toThrow("not defined in the function");
  expect(broken((_, entry) => entry.insts.push(entry.insts[1]))).toThrow("listed twice");
  expect(broken((_, entry) => Object.assign(entry.insts[0], { forward: entry.params[1] }))).toThrow("forwarded");
  expect(broken((fn) => fn.variables.pop())).toThrow("does not list this private variable");
});

test.each([
  ["%a: i64 = workItem [localId 0]", "'workItem' is left"],
  ["store ptr 0, %n [global align 4]", "a pointer is left"],
  ["%a: i32x8 = splat %n", "does not have 4 lanes"],
  ["%a: i8 = trunc %n; %b: i1 = eq %a, %a", "an i8 may not be used here"],
  ["%a: i16 = zext %c", "'zext' may not give an i16"],
  ["store i64 0, %n [global align 4]", "an address is an i64"],
  ["%a: i32x4 = maskedLoad %n, i1x4 1 [global align 4]", "no masked loads"],
  ["%a: i32x4 = gather %n, i32x4 0, i1x4 1 [scale 4 global align 4]", "no base, scale or masked gather"],
  ["branch %c, a, b; a:; jump b; b:; jump a", "not reducible"],
])("machine form excludes %s", (body, problem) => {
  expect(() => verifyMachineForm(funcOf(body), 4)).toThrow(problem);
});

test("machine form has loops, and narrow values next to memory", () => {
  const fn = funcOf(
    "jump a; a:; %a: i8x4 = load %n [global align 1]; %b: i32x4 = sext %a; branch %c, a, b; b:; return",
  );
  expect(() => verifyMachineForm(fn, 4)).not.toThrow();
});
