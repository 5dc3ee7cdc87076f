// Each pass that needs no memory must leave a random function's results as they were.
// CLEAT_TEST_RUNS raises the number of functions.

import fc from "fast-check";
import { expect, test } from "vitest";
import { cloneFunc } from "../../src/ir/core/clone.ts";
import { printFunc } from "../../src/ir/text/print.ts";
import { verifyFunc } from "../../src/ir/verify/verify.ts";
import { verifyMachineForm } from "../../src/ir/verify/verify-machine-form.ts";
import { hoistInvariants } from "../../src/passes/loops/hoist-invariants.ts";
import { makeReducible } from "../../src/passes/loops/make-reducible.ts";
import { reduceStrength } from "../../src/passes/loops/reduce-strength.ts";
import { unrollLoops } from "../../src/passes/loops/unroll-loops.ts";
import { unrollPartly } from "../../src/passes/loops/unroll-partly.ts";
import { splitVectors } from "../../src/passes/lower/split-vectors.ts";
import { widenSmallIntegers } from "../../src/passes/lower/widen-small-integers.ts";
import { convertIfs } from "../../src/passes/scalar/convert-ifs.ts";
import { divideByConstants } from "../../src/passes/scalar/divide-by-constants.ts";
import { narrowIntegers } from "../../src/passes/scalar/narrow-integers.ts";
import { simplify } from "../../src/passes/scalar/simplify.ts";
import { Random } from "../fuzz/random.ts";
import { interpret } from "./interpret.ts";
import { randomArguments, randomGraphFunction, randomLoopFunction, randomStraightFunction } from "./random-function.ts";

const numRuns = Number(process.env.CLEAT_TEST_RUNS ?? 25);
const LOWERING = [widenSmallIntegers, narrowIntegers, simplify, divideByConstants, simplify];
const unrollGenerously = (fn) => unrollPartly(fn, () => 3);
const LOOPS = [hoistInvariants, reduceStrength, simplify, convertIfs, simplify];

test.each([
  ["scalar arithmetic", (random) => randomStraightFunction(random, false), [simplify, ...LOWERING]],
  ["unsimplified arithmetic", (random) => randomStraightFunction(random, false), LOWERING],
  ["vectors", (random) => randomStraightFunction(random, true), [simplify, splitVectors, ...LOWERING]],
  ["any graph", randomGraphFunction, [simplify, makeReducible, simplify, ...LOOPS, ...LOWERING]],
  ["a counted loop", randomLoopFunction, [simplify, ...LOWERING, ...LOOPS]],
  ["a partly unrolled loop", (random) => randomLoopFunction(random, true), [simplify, unrollGenerously, ...LOWERING]],
  ["an unrolled loop", randomLoopFunction, [simplify, unrollLoops, simplify, ...LOWERING]],
])(
  "passes keep the results of %s, and end in machine form",
  (_, generate, passes) => {
    const holds = (seed: number) => {
      const random = new Random(seed);
      const original = generate(random);
      const inputs = Array.from({ length: 6 }, () => randomArguments(random));
      const expected = inputs.map((args) => interpret(original, args));
      const fn = cloneFunc(original);
      for (const pass of passes) {
        const before = cloneFunc(fn);
        pass(fn);
        verifyFunc(fn);
        inputs.forEach((args, index) => {
          const actual = expected[index] && interpret(fn, args);
          if (!actual || actual[0] === expected[index][0]) return;
          expect(actual, `${pass.name} on ${args}\n${printFunc(before)}\n${printFunc(fn)}`).toEqual(expected[index]);
        });
      }
      verifyMachineForm(fn, 4);
    };
    fc.assert(fc.property(fc.noShrink(fc.nat()), holds), { numRuns, seed: numRuns });
  },
  numRuns * 2000,
);
