// Turns each switch into a binary search over its cases.

import { splitEdge } from "../../../ir/analysis/cfg.ts";
import { Builder } from "../../../ir/core/builder.ts";
import type { Block, Edge, Func, Value } from "../../../ir/core/module.ts";

/** Up to this many cases are tested one after another. */
const MAX_LINEAR_CASES = 3;

interface Case {
  readonly value: bigint;
  readonly edge: Edge;
}

export function lowerSwitches(fn: Func): void {
  for (const block of fn.blocks.filter(({ terminator }) => terminator.kind === "switch")) {
    const { args, edges, cases } = block.terminator;
    const otherwise = edges[cases.length];
    // Several tests lead to the default, and need not each pass its arguments.
    const fallback = splitEdge(fn, otherwise);
    const sorted = cases
      .map((value, index) => ({ value: BigInt.asIntN(args[0].type.bits, value), edge: edges[index] }))
      .sort((a, b) => (a.value < b.value ? -1 : 1));
    search(new Builder(fn, block), args[0], sorted, fallback);
  }
}

function search(build: Builder, subject: Value, cases: readonly Case[], fallback: Block): void {
  if (cases.length <= MAX_LINEAR_CASES) {
    for (const { value, edge } of cases) {
      const next = build.newBlock();
      build.branch(build.op("eq", subject, value), edge, next);
      build.block = next;
    }
    build.jump(fallback);
    return;
  }
  const middle = cases.length >> 1;
  const [below, above] = [build.newBlock(), build.newBlock()];
  build.branch(build.op("slt", subject, cases[middle].value), below, above);
  search(new Builder(build.fn, below), subject, cases.slice(0, middle), fallback);
  search(new Builder(build.fn, above), subject, cases.slice(middle), fallback);
}
