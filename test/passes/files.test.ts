// Runs each `.ir` file in the folders here. One names its passes, gives a module, and then says
// what the module's first function must become:
//
//   // passes: unrollLoops simplify
//   func @f(...) { ... }
//   // gives:
//   func @f(...) { ... }
//
// `// gives: the same` says that nothing may change. In place of `// gives:`, a file may have lines
// `// check: TEXT`, which must be found in the result in that order, and `// check-not: TEXT`, which must not be
// found anywhere. In TEXT, `%_` stands for any value.
//
// `// facts: distinctBuffers smallBuffers` and `// target: avx2 flat` are given to the passes that take them.

import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { prepareKernel } from "../../src/compiler/pipelines/optimise.ts";
import { passRunner } from "../../src/compiler/pipelines/pass-runner.ts";
import { removeUnreachable } from "../../src/ir/analysis/cfg.ts";
import { parseModule } from "../../src/ir/text/parse.ts";
import { printFunc } from "../../src/ir/text/print.ts";
import { verifyFunc } from "../../src/ir/verify/verify.ts";
import { unrollLoops } from "../../src/passes/loops/unroll-loops.ts";
import { unrollPartly } from "../../src/passes/loops/unroll-partly.ts";
import { lowerPointers } from "../../src/passes/lower/lower-pointers.ts";
import { promoteVariables } from "../../src/passes/memory/promote-variables.ts";
import { AVX2_TARGET, AVX512_TARGET, WASM_TARGET } from "../../src/target/cpu.ts";
import { GPU_PASSES } from "./gpu/adapters.ts";
import { CPU_PASSES } from "./workgroup/adapters.ts";

const PASSES = Object.assign(
  {},
  ...Object.values(import.meta.glob("../../src/passes/{scalar,loops,memory,lower}/*.ts", { eager: true })),
  GPU_PASSES,
  CPU_PASSES,
  {
    lowerPointers: (fn, { target }) => lowerPointers(fn, target.addressModel),
    promoteVariables: (fn) => promoteVariables(fn),
    unrollLoops: (fn) => unrollLoops(fn),
    unrollPartly: (fn) => unrollPartly(fn, () => 2),
    prepareKernel(fn, { distinctBuffers }) {
      const [kernel] = prepareKernel(fn, {
        optimise: true,
        distinctBuffers,
        specialise() {},
        run: passRunner({}),
      });
      Object.assign(fn, kernel);
    },
  },
);

const TARGETS = [WASM_TARGET, AVX2_TARGET, AVX512_TARGET];

const firstFunction = (text: string) => parseModule(text).functions.find((fn) => fn.blocks.length > 0);

function print(fn): string {
  removeUnreachable(fn);
  return printFunc(fn);
}

const patternOf = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll("%_", "%\\d+");

const files = readdirSync(import.meta.dirname, { recursive: true }).filter((path) => path.endsWith(".ir"));

test.each(files)("%s", (path) => {
  const [input, output] = readFileSync(`${import.meta.dirname}/${path}`, "utf8").split(/^\/\/ gives:/m);
  const fn = firstFunction(input);
  verifyFunc(fn);
  const directives = (name) => [...input.matchAll(new RegExp(`^// ${name}: (.*)`, "gm"))].map(([, text]) => text);
  const words = (name) => directives(name).flatMap((text) => text.split(" "));
  const [targetName = "wasm", addressModel = "arena"] = words("target");
  const facts = {
    isKernel: true,
    distinctBuffers: false,
    ...Object.fromEntries(words("facts").map((fact) => [fact, true])),
    target: {
      ...TARGETS.find(({ name }) => name === targetName),
      addressModel,
      ...(addressModel === "arena" && { hasPermute: false }),
    },
  };
  for (const name of words("passes")) {
    PASSES[name](fn, facts);
    verifyFunc(fn);
  }
  if (output === undefined) {
    expect(directives("check")).not.toEqual([]);
    expect(print(fn)).toMatch(new RegExp(directives("check").map(patternOf).join("[^]*?")));
    for (const text of directives("check-not")) expect(print(fn)).not.toMatch(new RegExp(patternOf(text)));
    return;
  }
  // The result may refer to the variables and functions of the input.
  const expected = output.trim() === "the same" ? input : output + input.replace("func @f(", "func @input(");
  expect(print(fn)).toBe(print(firstFunction(expected)));
});
