// Runs each `.ir` file in the folders here. One names its passes, gives a module, and then says
// what the module's first function must become:
//
//   // passes: unrollLoops simplify
//   func @f(...) { ... }
//   // gives:
//   func @f(...) { ... }
//
// `// gives: the same` says that nothing may change. `// facts: distinctBuffers` tells the passes so.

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
import { promoteVariables } from "../../src/passes/memory/promote-variables.ts";
import { GPU_PASSES } from "./gpu/adapters.ts";

const PASSES = Object.assign(
  {},
  ...Object.values(import.meta.glob("../../src/passes/{scalar,loops,memory,lower}/*.ts", { eager: true })),
  GPU_PASSES,
  {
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

const firstFunction = (text: string) => parseModule(text).functions.find((fn) => fn.blocks.length > 0);

function print(fn): string {
  removeUnreachable(fn);
  return printFunc(fn);
}

const files = readdirSync(import.meta.dirname, { recursive: true }).filter((path) => path.endsWith(".ir"));

test.each(files)("%s", (path) => {
  const [input, output] = readFileSync(`${import.meta.dirname}/${path}`, "utf8").split(/^\/\/ gives:/m);
  const fn = firstFunction(input);
  verifyFunc(fn);
  const facts = { isKernel: true, distinctBuffers: input.includes("// facts: distinctBuffers") };
  for (const name of input.match(/^\/\/ passes: (.*)/m)[1].split(" ")) {
    PASSES[name](fn, facts);
    verifyFunc(fn);
  }
  // The result may refer to the variables and functions of the input.
  const expected = output.trim() === "the same" ? input : output + input.replace("func @f(", "func @input(");
  expect(print(fn)).toBe(print(firstFunction(expected)));
});
