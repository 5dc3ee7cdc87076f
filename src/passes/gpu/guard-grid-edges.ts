// Lets a grid of whole blocks cover a global size that the local size does not divide: the threads past
// its edge return at once. One launch and one variant then serve every size.
// Needs: a kernel that cannot observe its work-groups, before `bindLaunch`.
// Gives: a test in front of its code.
// Keeps: reducibility.

import { Builder } from "../../ir/core/builder.ts";
import type { Triple } from "../../ir/core/kernel.ts";
import { type Func, TRUE, type Value } from "../../ir/core/module.ts";
import type { WorkItemQuery } from "../../ir/core/ops.ts";
import { I64 } from "../../ir/core/types.ts";

export function guardGridEdges(kernel: Func, localSize: Triple): void {
  exitUnless(kernel, (build) => {
    let isInside = TRUE;
    for (const [dimension, size] of localSize.entries()) {
      if (size === 1) continue;
      const read = (query: WorkItemQuery): Value => build.emit("workItem", I64, [], { query, dimension });
      const index = build.op("add", build.op("mul", read("groupId"), size), read("localId"));
      isInside = build.op("and", build.op("ult", index, read("globalSize")), isInside);
    }
    return isInside;
  });
}

/** Puts a test in front of a kernel's code. */
export function exitUnless(kernel: Func, test: (build: Builder) => Value): void {
  const [entry] = kernel.blocks;
  const build = new Builder(kernel, entry);
  const [body, exit] = [build.newBlock(), build.newBlock()];
  [body.insts, body.terminator, entry.insts] = [entry.insts, entry.terminator, []];
  build.branch(test(build), body, exit);
  build.block = exit;
  build.return();
}
