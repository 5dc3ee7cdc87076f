// Links the scheduler, a resumable kernel and the conditions of its breakpoints into one kernel. A condition
// is then tested in compiled code, and costs no stop when it is false.

import { Builder } from "../../../ir/core/builder.ts";
import { cloneFunc } from "../../../ir/core/clone.ts";
import { constant, createFunc, type Func, type Value, type Variable } from "../../../ir/core/module.ts";
import { rewriteInsts } from "../../../ir/core/rewrite.ts";
import { I8, I32, PTR, VOID } from "../../../ir/core/types.ts";
import type { Target } from "../../../target/target.ts";
import { inlineAll } from "../../instrument/flatten.ts";
import { debuggerRuntime } from "../runtime/layout.ts";
import type { Resumable } from "./make-resumable.ts";

/**
 * The result takes the kernel's arguments, the control record and a group's memory. Each condition takes a
 * frame and the address for its `bool`, and they are numbered from 1.
 */
export function linkScheduler({ fn: resumable }: Resumable, conditions: readonly Func[], target: Target): Func {
  const [schedule, resume, testCondition] = ["__schedule", "__resume", "__test_condition"].map((name) =>
    debuggerRuntime.helper(name, target),
  );
  const entry = Builder.define(
    createFunc("schedule", "linked", [...resumable.paramTypes.slice(0, -2), PTR, PTR], VOID),
  );
  entry.call(schedule, entry.block.params.slice(-2));
  entry.return();
  const fn = inlineAll(entry.fn, Number.POSITIVE_INFINITY, (callee) =>
    callee.blocks.length > 0 ? cloneFunc(callee) : undefined,
  );
  const kernelArgs = fn.blocks[0].params.slice(0, -2);
  rewriteInsts(fn, (inst, build) => {
    if (inst.op !== "call") return inst;
    if (inst.attr === resume) return build.call(resumable, [...kernelArgs, ...inst.args]);
    return inst.attr === testCondition ? emitConditions(build, conditions, inst.args) : inst;
  });
  return fn;
}

function emitConditions(build: Builder, conditions: readonly Func[], [frame, number]: readonly Value[]): Value {
  if (conditions.length === 0) return constant(I32, 0);
  const result: Variable = { name: "", space: "private", sizeBytes: 1, alignBytes: 1, linkage: "internal" };
  build.fn.variables.push(result);
  for (const [index, condition] of conditions.entries()) {
    build.when(build.op("eq", number, index + 1), () => build.call(condition, [frame, build.address(result)]));
  }
  return build.convert("zext", build.load(I8, build.address(result), { space: "private", alignBytes: 1 }), I32);
}
