import { expect, test } from "vitest";
import { cloneFunc } from "../../src/ir/core/clone.ts";
import { parseModule } from "../../src/ir/text/parse.ts";
import { verifyFunc } from "../../src/ir/verify/verify.ts";
import { unrotateLoops } from "../../src/passes/loops/unrotate-loops.ts";
import { interpret } from "./interpret.ts";

/** The operands are narrow, so that a loop which wraps around still ends soon. */
function rotatedLoop({ guard, start, extension, step, exitTest }) {
  const wide = extension ? "i16" : "i8";
  return parseModule(`
    func @f(%a: i8, %n: i8) -> i32 {
      %low: i8 = and %a, i8 15
      %guard: i1 = ${guard.replace("START", start)}
      branch %guard, enter, done(i32 -1, ${wide} 0)
    enter:
      ${extension ? `%first: i16 = ${extension} ${start}\n%bound: i16 = ${extension} %n` : ""}
      jump loop(${extension ? "%first" : start}, i32 0)
    loop(%i: ${wide}, %count: i32):
      %more: i32 = add %count, i32 1
      %next: ${wide} = add %i, ${wide} ${step}
      %test: i1 = ${exitTest.replace("BOUND", extension ? "%bound" : "%n").replace("WIDE", wide)}
      branch %test, loop(%next, %more), done(%more, %i)
    done(%iterations: i32, %last: ${wide}):
      %high: i32 = shl %iterations, i32 16
      %extended: i32 = zext %last
      %result: i32 = xor %high, %extended
      return %result
    }`).functions[0];
}

const LOOPS = ["slt START, %n", "ult START, %n", "sle START, %n", "slt START, i8 19", "ne %n, i8 0"].flatMap((guard) =>
  ["%a", "%low"].flatMap((start) =>
    ["", "sext", "zext"].flatMap((extension) =>
      [1, 3].flatMap((step) =>
        ["slt %next, BOUND", "ult %next, BOUND", "ne %next, BOUND", "slt %i, WIDE 16", "slt %i, WIDE 125"].map(
          (exitTest) => ({ guard, start, extension, step, exitTest }),
        ),
      ),
    ),
  ),
);

test("a loop whose test has moved runs the same iterations", () => {
  const values = [-128n, -3n, 0n, 1n, 15n, 19n, 126n, 127n];
  for (const loop of LOOPS) {
    const original = rotatedLoop(loop);
    const fn = cloneFunc(original);
    if (!unrotateLoops(fn)) continue;
    verifyFunc(fn);
    for (const args of values.flatMap((a) => values.map((n) => [[a], [n]]))) {
      expect(interpret(fn, args), `${JSON.stringify(loop)} on ${args}`).toEqual(interpret(original, args));
    }
  }
});

test.each([
  ["slt START, %n", "%a", "", 3, "slt %next, BOUND", true],
  ["slt START, %n", "%a", "sext", 1, "ne %next, BOUND", true],
  ["slt START, %n", "%low", "zext", 1, "ult %next, BOUND", true],
  ["slt START, i8 19", "%low", "", 3, "slt %i, WIDE 16", true],
  ["slt START, %n", "%a", "zext", 1, "ne %next, BOUND", false],
  ["slt START, %n", "%a", "", 3, "ne %next, BOUND", false],
  ["sle START, %n", "%a", "", 1, "slt %next, BOUND", false],
])("behind '%s' from %s, with '%s', step %d and '%s': %s", (guard, start, extension, step, exitTest, moves) => {
  expect(unrotateLoops(rotatedLoop({ guard, start, extension, step, exitTest }))).toBe(moves);
});
