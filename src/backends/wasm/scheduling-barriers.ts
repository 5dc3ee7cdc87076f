// Inserts scheduling barriers, which stop older versions of V8 from reordering long runs of vector
// code.
//
// Their scheduler sinks each pure operation as late as possible, but keeps loads in order. In a long
// block all the loads end up first, and their results are spilled. A scheduling barrier is a branch,
// never taken, to code that uses the results so far. That forces V8 to compute them before the branch.

import { forEachOperandList } from "../../ir/analysis/cfg.ts";
import type { Block, Func, Value } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { splitSum } from "../patterns.ts";
import type { Expr } from "./expression.ts";
import { emitInstruction } from "./instructions/instructions.ts";
import { CONTROL } from "./opcodes.ts";
import { GLOBAL, type Selection } from "./selection.ts";

// Both count vector instructions. A shorter block fits the registers in any order.
const MIN_BLOCK_LENGTH = 32;
const SPACING = 12;

const NEVER: Expr = { kind: "operation", type: "i32", operands: [], bytes: [CONTROL.globalGet, GLOBAL.zero] };

export class SchedulingBarriers {
  private readonly selection: Selection;
  private readonly fn: Func;
  private usesLeft: Map<Value, number> | undefined;

  constructor(selection: Selection, fn: Func) {
    this.selection = selection;
    this.fn = fn;
  }

  /** Emits a block's instructions, with scheduling barriers between them if the block is long. */
  emitBlock({ insts }: Block): void {
    const { selection } = this;
    let left = selection.module.options.schedulingBarriers ? insts.filter((inst) => inst.type.lanes > 1).length : 0;
    if (left < MIN_BLOCK_LENGTH) {
      for (const inst of insts) emitInstruction(selection, inst);
      return;
    }
    this.usesLeft ??= countUses(this.fn);
    const { usesLeft } = this;
    const recent: Value[] = [];
    for (const inst of insts) {
      emitInstruction(selection, inst);
      for (const arg of inst.args) usesLeft.set(arg, (usesLeft.get(arg) ?? 0) - 1);
      if (inst.type.lanes === 1) continue;
      left--;
      if (recent.push(inst) < SPACING || left < SPACING / 2) continue;
      this.emitBarrier(recent.splice(0).filter((value) => usesLeft.get(value) && needsBarrier(value)));
    }
  }

  private emitBarrier(values: readonly Value[]): void {
    if (values.length === 0) return;
    const { code } = this.selection;
    code.when(NEVER, () => {
      for (const part of values.flatMap((value) => this.selection.parts(value))) {
        code.emit(part);
        code.instruction(CONTROL.globalSet, [GLOBAL.sink]);
      }
      code.instruction(CONTROL.unreachable);
    });
  }
}

/** Excludes values that selection may fold into their users, and those that are cheaper to recompute than to keep. */
function needsBarrier(value: Value): boolean {
  return OPS[value.op].effect === "pure" && !["splat", "fneg", "vector"].includes(value.op) && !splitSum(value);
}

function countUses(fn: Func): Map<Value, number> {
  const uses = new Map<Value, number>();
  for (const block of fn.blocks) {
    forEachOperandList(block, (operands) => {
      for (const operand of operands) uses.set(operand, (uses.get(operand) ?? 0) + 1);
    });
  }
  return uses;
}
