// Runs random control flow on a model of a warp whose lanes are scheduled independently, as a GPU's are.
// Every ballot must count exactly the lanes that reach it in the same iteration of each loop around it.

import { expect, test } from "vitest";
import { LoopForest } from "../../src/ir/analysis/loops.ts";
import { Builder } from "../../src/ir/core/builder.ts";
import { constant, createFunc, normaliseConstant, TRUE } from "../../src/ir/core/module.ts";
import { I32, VOID } from "../../src/ir/core/types.ts";
import { verifyFunc } from "../../src/ir/verify/verify.ts";
import { ScratchLayout } from "../../src/ir/workgroup/scratch-layout.ts";
import { addMemberMasks } from "../../src/passes/gpu/add-member-masks.ts";
import { analyseWarp } from "../../src/passes/gpu/warp-uniformity.ts";
import { makeReducible } from "../../src/passes/loops/make-reducible.ts";
import { evaluate } from "../../src/passes/scalar/fold/evaluate.ts";
import { scalarTiling } from "../../src/passes/workgroup/choose-tiling.ts";
import { Random } from "../fuzz/random.ts";

/** A partial warp. */
const LANES = 7;

/** Each block takes the steps left, and branches on a hash of them or, to diverge, of the lane too. */
function randomKernel(random) {
  const build = Builder.define(createFunc("f", "linked", [I32], VOID));
  const [lane] = build.block.params;
  const blocks = Array.from({ length: 9 }, () => build.newBlock([I32]));
  build.jump(blocks[0], [constant(I32, 12)]);
  const ballots = new Set();
  for (const [index, block] of blocks.entries()) {
    build.block = block;
    if (random.chance(0.5)) ballots.add(build.emit("subGroupBallot", I32, [TRUE], undefined));
    const later = blocks.slice(index + 1, index + 5);
    if (later.length === 0 || random.chance(0.05)) {
      build.return();
      continue;
    }
    const [steps] = block.params;
    const seed = random.chance(0.6) ? build.op("add", steps, lane) : steps;
    const hash = build.op("lshr", build.op("mul", seed, 0x2545f491 + 0x1357_9bde * index), 30);
    const forward = () => ({ to: random.pick(later), args: [steps] });
    if (random.chance(0.3)) {
      const back = { to: random.pick(blocks.slice(0, index + 1)), args: [build.op("sub", steps, 1)] };
      build.branch(build.op("and", build.op("ne", steps, 0), build.op("ne", hash, 0)), back, forward());
    } else if (random.chance(0.25)) {
      build.switch(hash, [0n, 1n], [forward(), forward(), forward()]);
    } else {
      build.branch(build.op("ult", hash, 2), forward(), forward());
    }
  }
  makeReducible(build.fn);
  return { fn: build.fn, ballots };
}

/** Yields at each ballot, with a name for this execution of it, and is given the result. */
function* runLane(fn, forest, lane) {
  const values = new Map();
  const read = (value) => (value.op === "const" ? value.attr : (values.get(value) ?? 0n));
  const iterations = new Map();
  let edge = { to: fn.blocks[0], args: [constant(I32, lane)] };
  for (let from = edge.to; edge; ) {
    const block = edge.to;
    const args = edge.args.map(read);
    for (const [index, param] of block.params.entries()) values.set(param, args[index]);
    const headed = forest.loopHeadedBy(block);
    if (headed) iterations.set(headed, forest.contains(headed, from) ? iterations.get(headed) + 1 : 0);
    for (const inst of block.insts) {
      const operands = inst.args.map(read);
      if (inst.op === "subGroupBallot") {
        let instance = `${inst.id}`;
        for (let loop = forest.loopOf(block); loop; loop = loop.parent) instance += `:${iterations.get(loop)}`;
        values.set(inst, yield { inst, instance, vote: operands[0], mask: operands[1] });
      } else {
        values.set(inst, normaliseConstant(inst.type, evaluate(inst.op, inst.type, inst.args[0].type, operands)));
      }
    }
    const { kind, args: tested, edges, cases } = block.terminator;
    const choice = tested.map(read)[0];
    edge = kind === "switch" ? edges.at(cases.indexOf(choice)) : edges[choice === 0n ? 1 : 0];
    from = block;
  }
}

test.each([0, 1, 2, 3])("ballots count the lanes that reach them together, series %i", (series) => {
  for (let seed = 100 * series; seed < 100 * (series + 1); seed++) {
    const random = new Random(seed);
    const { fn, ballots } = randomKernel(random);
    fn.kernelBody = {
      tiling: scalarTiling({}),
      layout: new ScratchLayout(I32),
      inputs: [{ kind: "position", dimension: 0 }],
    };
    addMemberMasks(fn, analyseWarp(fn, LANES));
    verifyFunc(fn);
    const forest = new LoopForest(fn);
    const lanes = Array.from({ length: LANES }, (_, index) => {
      const run = runLane(fn, forest, index);
      return { bit: 1n << BigInt(index), run, waiting: run.next().value };
    });

    // `vote.sync` completes once every lane of its mask has exited, or waits at a vote with the same mask.
    const membersOf = ({ mask }) => lanes.filter(({ bit, waiting }) => waiting && mask & bit);
    const isReady = ({ waiting }) =>
      waiting && membersOf(waiting).every((other) => other.waiting.mask === waiting.mask);
    const reached = new Map();
    const results = [];
    for (let ready = lanes.filter(isReady); ready.length > 0; ready = lanes.filter(isReady)) {
      const members = membersOf(random.pick(ready).waiting);
      const result = members.reduce((bits, { bit, waiting }) => bits | (bit * waiting.vote), 0n);
      for (const lane of members) {
        const { inst, instance } = lane.waiting;
        if (ballots.has(inst)) results.push([instance, result]);
        reached.set(instance, (reached.get(instance) ?? 0n) | lane.bit);
        lane.waiting = lane.run.next(result).value;
      }
    }
    expect(lanes.filter(({ waiting }) => waiting).length, `lanes deadlocked, with seed ${seed}`).toBe(0);
    expect(results, `seed ${seed}`).toEqual(results.map(([instance]) => [instance, reached.get(instance)]));
  }
});
