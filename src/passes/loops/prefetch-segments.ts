// Software prefetching for loops over one segment of an array, whose start is loaded from an array of offsets: a row of a
// sparse matrix, or a vertex's edges. Successive work-items walk successive segments, so together they stream through
// the array. But each short loop ends in a mispredicted branch, which keeps the processor from running ahead.
// Needs: scalar machine form with flat addresses, and loop invariants hoisted.
// Gives: before each such innermost loop, a `prefetch` for a later segment of each array that it reads.
// Keeps: machine form, and reducibility.

import { canonicaliseLoops, type Loop } from "../../ir/analysis/loops.ts";
import { constant, type Func, integerValue, type Value } from "../../ir/core/module.ts";
import { I64, VOID } from "../../ir/core/types.ts";
import { TUNING } from "../../target/tuning.ts";
import { expandAddress } from "../lower/address-terms.ts";
import { Folder } from "../scalar/fold/folder.ts";
import { isIndexExtension } from "../scalar/fold/patterns.ts";
import { findInductionVariables } from "./reduce-strength.ts";

export function prefetchSegments(fn: Func): void {
  const forest = canonicaliseLoops(fn);
  const definedIn = forest.definitions();
  for (const loop of forest.loops.filter(({ children }) => children.length === 0)) {
    prefetchBefore(fn, loop, (value) => {
      const block = definedIn.get(value);
      return !block || !forest.contains(loop, block);
    });
  }
}

function prefetchBefore(fn: Func, loop: Loop, isInvariant: (value: Value) => boolean): void {
  const variables = findInductionVariables(loop, isInvariant);
  const preheader = new Folder(fn, loop.entries[0].from);
  const prefetched = new Set<string>();
  for (const { op, attr, args } of loop.blocks.flatMap(({ insts }) => insts)) {
    if (op !== "load" || attr.space !== "global" || prefetched.size === TUNING.maxPrefetchesInBlock) continue;
    const terms = [...expandAddress(args[0], isInvariant).terms];
    const [index, ...others] = terms.map(([term]) => term).filter((term) => !isInvariant(term));
    if (!index || others.length > 0) continue;
    const counter = variables.get(isIndexExtension(index) ? index.args[0] : index);
    const key = terms.map(([term, coefficient]) => `${term.id}*${coefficient}`).join();
    if (!counter || !isLoaded(counter.first) || integerValue(counter.step) !== 1n || prefetched.has(key)) continue;
    prefetched.add(key);
    const first = isIndexExtension(index) ? preheader.convert(index.op, counter.first, I64) : counter.first;
    const ahead = terms.reduce<Value>(
      (sum, [term, coefficient]) =>
        preheader.op("add", preheader.op("mul", term === index ? first : term, coefficient), sum),
      constant(I64, TUNING.prefetchedSegmentBytes),
    );
    preheader.emit("prefetch", VOID, [ahead], undefined);
  }
}

function isLoaded(value: Value): boolean {
  return (isIndexExtension(value) ? value.args[0] : value).op === "load";
}
