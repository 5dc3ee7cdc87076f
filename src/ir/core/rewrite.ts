// Replacing values. With no use lists, a pass sets `forward` on the old value, and one sweep at
// the end updates every operand. Never forward a constant: those are shared.

import { removeUnreachable } from "../analysis/cfg.ts";
import { Builder } from "./builder.ts";
import type { Func, Value } from "./module.ts";

export function resolve(value: Value): Value {
  let latest = value;
  while (latest.forward) latest = latest.forward;
  // Shortening the chain keeps a long run of replacements linear.
  for (let link = value; link.forward && link.forward !== latest; ) {
    const next: Value = link.forward;
    link.forward = latest;
    link = next;
  }
  return latest;
}

export function resolveOperands(operands: Value[]): void {
  for (let i = 0; i < operands.length; i++) {
    if (operands[i].forward) operands[i] = resolve(operands[i]);
  }
}

/** Updates every operand, and drops the instructions that were forwarded. Parameters stay. */
export function applyForwarding(fn: Func): void {
  for (const { insts, terminator } of fn.blocks) {
    let kept = 0;
    for (let i = 0; i < insts.length; i++) {
      if (insts[i].forward) continue;
      resolveOperands(insts[i].args);
      insts[kept++] = insts[i];
    }
    if (kept < insts.length) insts.length = kept;
    resolveOperands(terminator.args);
    for (const edge of terminator.edges) resolveOperands(edge.args);
  }
}

/**
 * Offers each instruction to `rewrite`, definitions before uses, with its operands up to date and
 * a builder just before it, at its location. `rewrite` returns the instruction itself (to keep it), another
 * value (to replace it), or undefined (to drop it). It may add blocks: the rest of the block follows
 * wherever it leaves the builder. What it emits is not offered again.
 */
export function rewriteInsts(fn: Func, rewrite: (inst: Value, build: Builder) => Value | undefined): void {
  removeUnreachable(fn);
  const build = new Builder(fn, fn.blocks[0]);
  for (const block of [...fn.blocks]) {
    const { insts, terminator } = block;
    block.insts = [];
    build.block = block;
    for (const inst of insts) {
      resolveOperands(inst.args);
      build.location = inst.location;
      const replacement = rewrite(inst, build);
      if (replacement === inst) build.block.insts.push(inst);
      else inst.forward = replacement;
    }
    build.block.terminator = terminator;
  }
  applyForwarding(fn);
}
