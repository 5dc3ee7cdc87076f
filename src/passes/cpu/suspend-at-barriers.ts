// Makes a routine resumable: it returns at each barrier, and a later call goes on from there. This
// is right for any control flow, and serves both a single work-item and a vectorised gang.
//
// A value that is needed after a barrier is stored in the frame where it is defined, and loaded
// where the routine resumes, unless it is cheaper to compute again.
// Needs: machine form with barriers; no result.
// Gives: a routine that takes its state and gives its next one. It may be irreducible.

import { defined } from "../../diagnostics/assert.ts";
import { Builder } from "../../ir/builder.ts";
import { definingBlocks, forEachOperandList, predecessors } from "../../ir/cfg.ts";
import { cloneInst } from "../../ir/clone.ts";
import { closeLoops } from "../../ir/loops.ts";
import { type Block, constant, type Func, isLiteral, type Value } from "../../ir/module.ts";
import type { Access, Op } from "../../ir/ops.ts";
import { rewriteInsts } from "../../ir/rewrite.ts";
import { repairDominance } from "../../ir/ssa.ts";
import { structure } from "../../ir/structure.ts";
import { I32, sizeBytes, type Type, withLanes } from "../../ir/types.ts";
import { localiseSmallIntegers } from "./localise-small-integers.ts";
import type { Routine } from "./routine.ts";
import type { Area } from "./scratch-layout.ts";

/** State 0 is the start. Then come the sub-group waits, earliest first; then the barriers; then `done`. */
export interface States {
  readonly lastSubGroupWait: number;
  readonly done: number;
}

interface Wait {
  readonly before: Block;
  readonly after: Block;
  readonly wholeGroup: boolean;
}

const FRAME_ACCESS: Access = { space: "private", alignBytes: 4 };

/** The most instructions that are run again in place of one load. */
const MOST_RECOMPUTED = 6;
const QUICK_OPS: ReadonlySet<Op> = new Set([
  "add",
  "sub",
  "mul",
  "shl",
  "and",
  "trunc",
  "splat",
  "vector",
  "eq",
  "slt",
  "ult",
]);

export function suspendAtBarriers(routine: Routine, frame: Area): States {
  const { fn } = routine;
  const frameAddress = routine.input({ kind: "frame" });
  const state = routine.input({ kind: "state" });
  const found = splitAtWaits(fn);
  localiseSmallIntegers(fn);
  // A sum that a loop builds up is then stored once, at the loop's exit.
  closeLoops(fn);
  const waits = inStateOrder(fn, found);
  const live = liveAfterWaits(fn, waits);

  const start = detachStart(fn);
  const build = new Builder(fn, fn.blocks[0]);
  const done = constant(I32, waits.length + 1);
  for (const block of fn.blocks) {
    if (block.terminator.kind === "return") block.terminator.args = [done];
  }
  const saved = new SavedValues(fn, frame, frameAddress);
  const copies = new Map<Value, Value>();
  const resumes = waits.map((wait, i) => {
    build.block = wait.before === fn.blocks[0] ? start : wait.before;
    build.return(constant(I32, i + 1));
    build.block = build.newBlock();
    const restored = new Map<Value, Value>();
    for (const value of live.get(wait.after) ?? []) copies.set(saved.restore(value, build, restored), value);
    build.jump(wait.after);
    return build.block;
  });
  saved.storeAtDefinitions();
  build.block = fn.blocks[0];
  const cases = waits.map((_, i) => BigInt(i + 1));
  build.switch(state, cases, [...resumes, start]);
  fn.resultType = I32;
  repairDominance(fn, copies);
  return { lastSubGroupWait: waits.filter((wait) => !wait.wholeGroup).length, done: waits.length + 1 };
}

function splitAtWaits(fn: Func): Map<Block, Wait> {
  const waits = new Map<Block, Wait>();
  rewriteInsts(fn, (inst, build) => {
    if (inst.op !== "barrier" && inst.op !== "subGroupBarrier") return inst;
    const wait = { before: build.block, after: build.newBlock(), wholeGroup: inst.op === "barrier" };
    waits.set(wait.after, wait);
    build.jump(wait.after);
    build.block = wait.after;
    return undefined;
  });
  return waits;
}

/** In structured order, a loop's blocks all come before what follows the loop. */
function inStateOrder(fn: Func, waits: ReadonlyMap<Block, Wait>): Wait[] {
  const ordered = structure(fn).flatMap((step) => (step.kind === "code" ? (waits.get(step.block) ?? []) : []));
  return [...ordered.filter((wait) => !wait.wholeGroup), ...ordered.filter((wait) => wait.wholeGroup)];
}

/** Moves the entry's code to a block of its own, leaving the parameters. */
function detachStart(fn: Func): Block {
  const entry = fn.blocks[0];
  const start = new Builder(fn, entry).newBlock();
  [start.insts, start.terminator, entry.insts] = [entry.insts, entry.terminator, []];
  return start;
}

/** Walks back from each use of a value to its definition. The function's parameters come afresh with each call. */
function liveAfterWaits(fn: Func, waits: readonly Wait[]): Map<Block, Value[]> {
  const homes = definingBlocks(fn);
  for (const param of fn.blocks[0].params) homes.delete(param);
  const users = new Map<Value, Block[]>();
  for (const block of fn.blocks) {
    forEachOperandList(block, (operands) => {
      for (const operand of operands) {
        if ((homes.get(operand) ?? block) === block) continue;
        if (!users.has(operand)) users.set(operand, []);
        users.get(operand)?.push(block);
      }
    });
  }
  const incoming = predecessors(fn);
  const live = new Map<Block, Value[]>(waits.map((wait) => [wait.after, []]));
  for (const [value, work] of users) {
    const seen = new Set([homes.get(value)]);
    for (let block = work.pop(); block; block = work.pop()) {
      if (seen.has(block)) continue;
      seen.add(block);
      live.get(block)?.push(value);
      for (const { from } of defined(incoming.get(block))) work.push(from);
    }
  }
  return live;
}

class SavedValues {
  private readonly fn: Func;
  private readonly frame: Area;
  private readonly frameAddress: Value;
  private readonly params: ReadonlySet<Value>;
  private readonly offsets = new Map<Value, number>();

  constructor(fn: Func, frame: Area, frameAddress: Value) {
    this.fn = fn;
    this.frame = frame;
    this.frameAddress = frameAddress;
    this.params = new Set(fn.blocks[0].params);
  }

  /** `restored` holds what the same block has already brought back. */
  restore(value: Value, build: Builder, restored: Map<Value, Value>): Value {
    if (isLiteral(value) || this.params.has(value)) return value;
    let copy = restored.get(value);
    if (!copy && this.isCheap(value)) {
      const args = value.args.map((arg) => this.restore(arg, build, restored));
      copy = cloneInst(value, args);
      build.block.insts.push(copy);
    }
    copy ??= this.load(value, build);
    restored.set(value, copy);
    return copy;
  }

  storeAtDefinitions(): void {
    const build = new Builder(this.fn, this.fn.blocks[0]);
    for (const block of this.fn.blocks) {
      const { insts } = block;
      block.insts = [];
      build.block = block;
      for (const param of block.params) this.store(param, build);
      for (const inst of insts) {
        block.insts.push(inst);
        this.store(inst, build);
      }
    }
  }

  private isCheap(value: Value): boolean {
    return this.cost(value, MOST_RECOMPUTED) <= MOST_RECOMPUTED || isViewOfOperand(value);
  }

  /** Counts no further than `limit`. */
  private cost(value: Value, limit: number): number {
    if (isLiteral(value) || this.params.has(value)) return 0;
    if (!QUICK_OPS.has(value.op) || limit <= 0) return Number.POSITIVE_INFINITY;
    return value.args.reduce((total, arg) => total + this.cost(arg, limit - 1), 1);
  }

  private address(value: Value, build: Builder): Value {
    const size = sizeBytes(storedType(value.type));
    const offset = this.offsets.get(value) ?? this.frame.reserve(size, Math.min(size, 64));
    this.offsets.set(value, offset);
    return build.op("add", this.frameAddress, offset);
  }

  private load(value: Value, build: Builder): Value {
    const stored = build.load(storedType(value.type), this.address(value, build), FRAME_ACCESS);
    return value.type.bits === 1 ? build.op("slt", stored, 0) : stored;
  }

  private store(value: Value, build: Builder): void {
    if (!this.offsets.has(value)) return;
    build.store(this.address(value, build), build.convert("sext", value, storedType(value.type)), FRAME_ACCESS);
  }
}

/** Many of these share one operand, which is then saved once and is no larger. */
function isViewOfOperand({ op, args }: Value): boolean {
  return op === "splat" || (op === "add" && args[1].op === "const");
}

function storedType(type: Type): Type {
  return type.bits === 1 ? withLanes(I32, type.lanes) : type;
}
