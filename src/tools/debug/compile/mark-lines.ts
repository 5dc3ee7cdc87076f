// Inlines a kernel into one function, with a mark wherever a work-item may reach a new line, and another
// on each back edge of a loop.
// Gives: calls only to library functions that do not depend on the work-item. Variables stay in memory.

import { reversePostorder, someInst, splitEdge } from "../../../ir/analysis/cfg.ts";
import { LoopForest } from "../../../ir/analysis/loops.ts";
import { cloneFunc } from "../../../ir/core/clone.ts";
import type { Location } from "../../../ir/core/debug.ts";
import { type Block, createFunc, createValue, type Func, type Value } from "../../../ir/core/module.ts";
import { VOID } from "../../../ir/core/types.ts";
import { summarise } from "../../../passes/scalar/call-graph.ts";
import type { Span } from "../../../support/source.ts";
import { inlineAll } from "../../instrument/flatten.ts";

const MAX_INSTRUCTIONS = 100_000;

/** A mark is a call of one of these. */
const LINE = createFunc("line", "library", [], VOID);
const BACK_EDGE = createFunc("back edge", "library", [], VOID);

export function isLineMark(inst: Value): boolean {
  return inst.op === "call" && inst.attr === LINE;
}

export function isBackEdgeMark(inst: Value): boolean {
  return inst.op === "call" && inst.attr === BACK_EDGE;
}

/** Adds to `parameters` where each parameter of the functions is declared. */
export function markAndInline(kernel: Func, parameters: Set<Span>): Func {
  return inlineAll(kernel, MAX_INSTRUCTIONS, (fn) =>
    fn.linkage === "library" ? copyIfItNeedsKernel(fn) : withMarks(fn, parameters),
  );
}

export function copyIfItNeedsKernel(fn: Func): Func | undefined {
  return summarise(fn).needsKernel || testsSpace(fn) ? cloneFunc(fn) : undefined;
}

function testsSpace(fn: Func): boolean {
  return someInst(fn, (inst) => inst.op === "inSpace" || (inst.op === "call" && testsSpace(inst.attr)));
}

/** Where the debugger can stop in a function. */
export function stoppingPlaces(fn: Func): Location[] {
  const marks = withMarks(fn, new Set()).blocks.flatMap(({ insts }) => insts.filter(isLineMark));
  return marks.flatMap(({ location }) => location ?? []);
}

function withMarks(original: Func, parameters: Set<Span>): Func {
  const fn = cloneFunc(original);
  markLines(fn, original, parameters);
  for (const { backEdges, blocks } of new LoopForest(fn).loops) {
    // Even `for (;;);` must reach a line, where it can be interrupted.
    const isEmpty = !blocks.some(({ insts }) => insts.some(isLineMark));
    for (const { from, edge } of backEdges) {
      const { insts } = splitEdge(fn, edge);
      insts.push(createValue("call", VOID, [], BACK_EDGE));
      if (isEmpty) insts.push(createValue("call", VOID, [], LINE, from.terminator.location));
    }
  }
  return fn;
}

function markLines(fn: Func, original: Func, parameters: Set<Span>): void {
  const [entry] = fn.blocks;
  for (const { op, args, location } of entry.insts) {
    if (location && (op === "store" || op === "copy") && entry.params.includes(args[1])) parameters.add(location.span);
  }
  const originals = reversePostorder(original);
  const jumps = writtenJumps(original);
  for (const [index, block] of fn.blocks.entries()) {
    const { insts, terminator } = block;
    let lastLine: number | undefined;
    const mark = (location: Location | undefined, always: boolean): void => {
      if (!location || location.span.file.isSystem || parameters.has(location.span)) return;
      const { line } = location.span.file.position(location.span.start);
      if (always || line !== lastLine) block.insts.push(createValue("call", VOID, [], LINE, location));
      lastLine = line;
    };
    block.insts = [];
    for (const inst of insts) {
      // The variables of debug information are all declared at the function's entry, wherever their lines are.
      if (inst.op !== "declare" || !inst.attr.outlivesScope) mark(inst.location, false);
      block.insts.push(inst);
      // The callee may loop, so a finding in the rest of the line can have more back edges than the line's start.
      if (inst.op === "call" && inst.attr.linkage !== "library") lastLine = undefined;
    }
    // A watchpoint on a function's last store should stop while the function's variables are still visible.
    if (terminator.kind !== "jump" || jumps.has(originals[index]))
      mark(terminator.location, terminator.kind === "return");
  }
}

/** The blocks that end in a `break`, `continue` or `goto`. Jumps that the front end adds reuse its location. */
function writtenJumps({ blocks }: Func): Set<Block> {
  const firstUses = new Map<Span, Block>();
  for (const block of blocks) {
    const span = block.terminator.location?.span;
    if (span && !firstUses.has(span) && /^(break|continue|goto)\b/.test(span.file.text.slice(span.start, span.end))) {
      firstUses.set(span, block);
    }
  }
  return new Set(firstUses.values());
}
