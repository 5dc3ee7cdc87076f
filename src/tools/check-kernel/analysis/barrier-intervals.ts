// Finds which instructions may run in the same barrier interval, by a forward dataflow of the barriers that last ordered
// local memory. It holds if every barrier is reached by the whole group.

import { type Block, integerValue, type Value } from "../../../ir/core/module.ts";

/** CLK_LOCAL_MEM_FENCE and CLK_GLOBAL_MEM_FENCE. */
const FENCES = { local: 1n, global: 2n } as const;

/** Whether an instruction is a barrier that is known to order a space. */
export function orders({ op, args }: Value, space: keyof typeof FENCES): boolean {
  return op === "barrier" && ((integerValue(args[0]) ?? 0n) & FENCES[space]) !== 0n;
}

/** Gives each instruction a set of intervals, as bits. `order` is the reverse postorder. */
export function findBarrierIntervals(order: readonly Block[]): Map<Value, bigint> {
  const barriers = order.flatMap(({ insts }) => insts.filter((inst) => orders(inst, "local")));
  const opened = new Map(barriers.map((barrier, index) => [barrier, 2n << BigInt(index)]));
  const onEntry = new Map([[order[0], 1n]]);
  const intervals = new Map<Value, bigint>();
  for (let changed = true; changed; ) {
    changed = false;
    for (const block of order) {
      let current = onEntry.get(block) ?? 0n;
      for (const inst of block.insts) {
        current = opened.get(inst) ?? current;
        intervals.set(inst, current);
      }
      for (const { to } of block.terminator.edges) {
        const known = onEntry.get(to) ?? 0n;
        changed ||= (known | current) !== known;
        onEntry.set(to, known | current);
      }
    }
  }
  return intervals;
}
