// Induction variable widening for 64-bit addresses, as in LLVM's IndVarSimplify. An access at
// `base + sext(first + step * iteration) * scale` becomes one at `start + offset`, where `start` is computed before
// the loop and `offset` is a 64-bit induction variable that accesses with the same step share.
//
// The two agree as long as the index does not wrap. It cannot if it is `inbounds`, and is used in every iteration.
// Needs: machine form with flat addresses, loop invariants hoisted and strength reduced.
// Gives: no index arithmetic for those accesses in innermost loops.
// Keeps: machine form, and reducibility.

import { definingBlocks, someInst } from "../../ir/analysis/cfg.ts";
import { canonicaliseLoops, type Loop, type LoopForest } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import { addParam, type Block, constant, type Func, sameValue, type Value } from "../../ir/core/module.ts";
import { I64 } from "../../ir/core/types.ts";
import { expandAddress } from "../lower/address-terms.ts";
import { Folder } from "../scalar/fold/folder.ts";
import { removeDeadCode } from "../scalar/remove-dead-code.ts";
import { findInductionVariables } from "./reduce-strength.ts";

export function widenInductionVariables(fn: Func): void {
  if (!someInst(fn, ({ attr }) => attr === "inbounds")) return;
  const forest = canonicaliseLoops(fn);
  const definedIn = definingBlocks(fn);
  for (const loop of forest.loops) if (loop.children.length === 0) widenLoop(fn, loop, forest, definedIn);
  removeDeadCode(fn);
}

function widenLoop(fn: Func, loop: Loop, forest: LoopForest, definedIn: ReadonlyMap<Value, Block>): void {
  const isInvariant = (value: Value): boolean => {
    const block = definedIn.get(value);
    return !block || !forest.contains(loop, block);
  };
  const variables = findInductionVariables(loop, isInvariant);
  const [[entry], [backEdge]] = [loop.entries, loop.backEdges];
  const preheader = new Folder(fn, entry.from);
  const offsets: { step: Value; scale: bigint; offset: Value }[] = [];
  const bases = new Map<string, Value>();

  const offsetFor = (step: Value, scale: bigint): Value => {
    const known = offsets.find((other) => sameValue(other.step, step) && other.scale === scale);
    if (known) return known.offset;
    const offset = addParam(loop.header, I64);
    offsets.push({ step, scale, offset });
    return offset;
  };

  const widen = (address: Value, build: Builder): Value => {
    const { terms, offsetBytes } = expandAddress(address, isInvariant);
    const [[index, scale] = [], ...others] = [...terms].filter(([term]) => !isInvariant(term));
    if (index?.attr !== "inbounds" || scale === undefined || others.length > 0) return address;
    const [sum] = index.args;
    const [counter, addend] = sum.op === "add" ? (isInvariant(sum.args[0]) ? sum.args.toReversed() : sum.args) : [sum];
    const recurrence = variables.get(counter);
    if (!recurrence || (addend && !isInvariant(addend))) return address;

    const key = [...terms].map(([term, coefficient]) => `${term.id}*${coefficient}`).join();
    let base = bases.get(key);
    if (!base) {
      const first = preheader.convert("sext", preheader.op("add", recurrence.first, addend ?? 0), I64);
      const scaled = [...terms].map(([term, by]) => preheader.op("mul", term === index ? first : term, by));
      const start = scaled.reduce((a, b) => preheader.op("add", a, b));
      base = build.op("add", start, offsetFor(recurrence.step, scale));
      bases.set(key, base);
    }
    return offsetBytes === 0n ? base : build.op("add", base, offsetBytes);
  };

  // Each of these blocks dominates the next. A masked access is left out, since it may touch nothing.
  for (const block of loop.blocks.filter((each) => forest.dominators.dominates(each, backEdge.from))) {
    const build = new Builder(fn, block);
    for (const inst of block.insts.splice(0)) {
      build.location = inst.location;
      if (inst.op === "load" || inst.op === "store") inst.args[0] = widen(inst.args[0], build);
      block.insts.push(inst);
    }
  }
  for (const { step, scale, offset } of offsets) {
    const stepBytes = preheader.op("mul", preheader.convert("sext", step, I64), scale);
    entry.edge.args.push(constant(I64, 0));
    backEdge.edge.args.push(new Builder(fn, backEdge.from).op("add", offset, stepBytes));
  }
}
