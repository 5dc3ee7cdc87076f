// Makes a kernel one function, with a mark wherever a work-item may come to a new line,
// and another wherever it goes round a loop.
// Gives: calls only to library functions that know nothing of the work-item. Variables stay in memory.

import { reversePostorder, splitEdge } from "../../ir/analysis/cfg.ts";
import { LoopForest } from "../../ir/analysis/loops.ts";
import { cloneFunc } from "../../ir/core/clone.ts";
import type { Location } from "../../ir/core/debug.ts";
import { type Block, createFunc, createValue, type Func, TRUE, type Value } from "../../ir/core/module.ts";
import { I1, VOID } from "../../ir/core/types.ts";
import { summarise } from "../../passes/scalar/call-graph.ts";
import type { Span } from "../../support/source.ts";
import { inlineAll } from "../instrument/flatten.ts";

const MAX_INSTRUCTIONS = 100_000;

export function isMark(inst: Value): boolean {
  return inst.op === "unlikely" && inst.args[0] === TRUE;
}

const LAP = createFunc("lap", "library", [], VOID);

export function isLap(inst: Value): boolean {
  return inst.op === "call" && inst.attr === LAP;
}

/** Adds to `parameters` where each parameter of the functions is declared. */
export function markAndInline(original: Func, parameters: Set<Span>): Func {
  return inlineAll(original, MAX_INSTRUCTIONS, (callee) => {
    if (callee.linkage === "library")
      return callee !== LAP && summarise(callee).needsKernel ? cloneFunc(callee) : undefined;
    const fn = cloneFunc(callee);
    markLines(fn, callee, parameters);
    markLaps(fn);
    return fn;
  });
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
      if (!location || parameters.has(location.span)) return;
      const { line } = location.span.file.position(location.span.start);
      if (always || line !== lastLine) block.insts.push(createValue("unlikely", I1, [TRUE], undefined, location));
      lastLine = line;
    };
    block.insts = [];
    for (const inst of insts) {
      mark(inst.location, false);
      block.insts.push(inst);
      // The callee may loop, and a finding in the rest of the line then has more laps than the line's start.
      if (inst.op === "call" && inst.attr.linkage !== "library") lastLine = undefined;
    }
    // A watchpoint sees a function's last store only from a mark that follows it.
    if (terminator.kind !== "jump" || jumps.has(originals[index]))
      mark(terminator.location, terminator.kind === "return");
  }
}

function markLaps(fn: Func): void {
  for (const { edge } of new LoopForest(fn).loops.flatMap(({ backEdges }) => backEdges)) {
    splitEdge(fn, edge).insts.push(createValue("call", VOID, [], LAP, undefined));
  }
}

/** The front end's own jumps borrow the location of the code before them, so only its first use counts. */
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
