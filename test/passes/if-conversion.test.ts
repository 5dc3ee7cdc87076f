// If-conversion must keep the result and the memory of random diamonds whose sides load and store.

import { expect, test } from "vitest";
import { Builder } from "../../src/ir/core/builder.ts";
import { cloneFunc } from "../../src/ir/core/clone.ts";
import { createFunc } from "../../src/ir/core/module.ts";
import { I64, PTR } from "../../src/ir/core/types.ts";
import { printFunc } from "../../src/ir/text/print.ts";
import { verifyFunc } from "../../src/ir/verify/verify.ts";
import { convertIfs } from "../../src/passes/scalar/convert-ifs.ts";
import { Random } from "../fuzz/random.ts";
import { interpret } from "./interpret.ts";

const ACCESS = { space: "global", alignBytes: 8 };

/** Up to three tests lead to two sides. Each side advances its own index, and mostly mirrors the other's accesses. */
function randomDiamond(random) {
  const build = Builder.define(createFunc("f", "linked", [PTR, I64, I64, I64], I64));
  const [base, ...indices] = build.block.params;
  const at = (index) => build.emit("ptradd", PTR, [base, index], { scaleBytes: 8 });
  const [sides, join] = [[build.newBlock(), build.newBlock()], build.newBlock([I64, I64, I64])];
  const dominating = [[...indices], [...indices]];
  const entered = new Set();
  for (let left = random.below(3); ; left--) {
    const loaded = build.load(I64, at(random.pick(indices)), ACCESS);
    const condition = build.op("ne", build.op("and", loaded, 8 << random.below(2)), 0);
    for (const side of [0, 1]) if (!entered.has(side)) dominating[side].push(loaded);
    if (left === 0) {
      build.branch(condition, sides[0], sides[1]);
      break;
    }
    const [side, next] = [random.below(2), build.newBlock()];
    entered.add(side);
    build.branch(condition, sides[side], next);
    build.block = next;
  }

  const steps = Array.from({ length: 1 + random.below(3) }, () => random.below(4));
  for (const [side, block] of sides.entries()) {
    build.block = block;
    let value = random.pick(dominating[side]);
    for (const mirrored of steps) {
      const step = random.chance(0.9) ? mirrored : random.below(4);
      const address = at(indices[step & 1 ? side : 2]);
      if (step & 2) build.store(address, value, ACCESS);
      else value = build.op("xor", value, build.load(I64, address, ACCESS));
    }
    build.jump(join, [value, ...[0, 1].map((i) => (i === side ? build.op("add", indices[i], 1) : indices[i]))]);
  }
  build.block = join;
  build.return(join.params.reduce((hash, param) => build.op("add", build.op("mul", hash, 31), param)));
  return build.fn;
}

/** A word that was never written holds its own address. */
function outcome(fn, args) {
  const words = new Map();
  const memory = {
    load: (_type, address) => words.get(address) ?? address,
    store: (_type, address, value) => words.set(address, value),
  };
  return [interpret(fn, args, memory), words];
}

test("merging the accesses of a diamond changes neither its result nor memory", () => {
  let converted = 0;
  for (let seed = 0; seed < 400; seed++) {
    const random = new Random(seed);
    const original = randomDiamond(random);
    const fn = cloneFunc(original);
    if (convertIfs(fn)) converted++;
    verifyFunc(fn);
    for (let run = 0; run < 8; run++) {
      const args = [[0n], ...[0, 1, 2].map(() => [BigInt(random.below(4))])];
      expect(outcome(fn, args), printFunc(original)).toEqual(outcome(original, args));
    }
  }
  expect(converted).toBeGreaterThan(150);
});
