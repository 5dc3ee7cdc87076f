// Coroutine splitting by switched-resume lowering, like LLVM's CoroSplit. The function returns a state at each
// suspension point, and a later call with that state resumes there. This is correct for any control flow.
//
// A value that is live across a suspension is spilled to the frame where it is defined, and reloaded where
// the function resumes, unless it is cheaper to rematerialise. One whose uses are very far from its
// definition is reloaded next to them instead, which keeps the pass linear.
// Needs: reducible control flow; no result.
// Gives: a function that takes its state and returns the next one. It may be irreducible.

import { definingBlocks, forEachOperandList, predecessors } from "../../ir/analysis/cfg.ts";
import { closeLoops } from "../../ir/analysis/loops.ts";
import { structure } from "../../ir/analysis/structure.ts";
import { Builder } from "../../ir/core/builder.ts";
import { cloneInst } from "../../ir/core/clone.ts";
import { type Block, constant, type Func, isLiteral, type Value } from "../../ir/core/module.ts";
import type { Access, Op } from "../../ir/core/ops.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { repairDominance } from "../../ir/core/ssa.ts";
import { I32, PTR, sizeBytes, storedType } from "../../ir/core/types.ts";
import type { Area } from "../../ir/workgroup/scratch-layout.ts";
import { defined } from "../../support/assert.ts";
import { TUNING } from "../../target/tuning.ts";
import { localiseSmallIntegers } from "../lower/localise-small-integers.ts";

export interface Coroutine {
  readonly fn: Func;
  /** Two of the function's parameters: an `i32`, and the frame's address as a pointer or an integer. */
  readonly state: Value;
  readonly frameAddress: Value;
  readonly frame: Area;
  /** Undefined for an instruction that does not suspend. States are numbered by rank, and then in program order. */
  rankOf(inst: Value): number | undefined;
}

interface Suspension {
  readonly inst: Value;
  readonly rank: number;
  readonly before: Block;
  readonly after: Block;
}

const FRAME_ACCESS: Access = { space: "private", alignBytes: 4 };

/** The budget of the liveness search, in blocks: for each value, or shared among all if that gives more. */
const BLOCKS_SEARCHED = { forEach: 256, inAll: 200_000 };
const REMATERIALISABLE: ReadonlySet<Op> = new Set([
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

/**
 * Returns the instructions that suspended, which it has removed. State 0 is the start, the states from 1 are
 * those instructions, and the next state means that the function has finished.
 */
export function splitCoroutine({ fn, state, frameAddress, frame, rankOf }: Coroutine): Value[] {
  const found = splitAtSuspensions(fn, rankOf);
  localiseSmallIntegers(fn);
  // A sum that a loop builds up is then stored once, at the loop's exit.
  closeLoops(fn);
  const suspensions = inStateOrder(fn, found);
  const { live, distant } = liveAfterSuspensions(fn, suspensions);

  const start = detachStart(fn);
  const build = new Builder(fn, fn.blocks[0]);
  const done = constant(I32, suspensions.length + 1);
  for (const block of fn.blocks) {
    if (block.terminator.kind === "return") block.terminator.args = [done];
  }
  const saved = new Spills(fn, frame, frameAddress);
  for (const [block, values] of distant) restoreInBlock(block, values, saved, build);
  const copies = new Map<Value, Value>();
  const resumes = suspensions.map((suspension, i) => {
    build.block = suspension.before === fn.blocks[0] ? start : suspension.before;
    build.return(constant(I32, i + 1));
    build.block = build.newBlock();
    const restored = new Map<Value, Value>();
    for (const value of live.get(suspension.after) ?? []) copies.set(saved.restore(value, build, restored), value);
    build.jump(suspension.after);
    return build.block;
  });
  saved.storeAtDefinitions();
  build.block = fn.blocks[0];
  const cases = suspensions.map((_, i) => BigInt(i + 1));
  build.switch(state, cases, [...resumes, start]);
  fn.resultType = I32;
  repairDominance(fn, copies);
  return suspensions.map(({ inst }) => inst);
}

function splitAtSuspensions(fn: Func, rankOf: Coroutine["rankOf"]): Map<Block, Suspension> {
  const suspensions = new Map<Block, Suspension>();
  rewriteInsts(fn, (inst, build) => {
    const rank = rankOf(inst);
    if (rank === undefined) return inst;
    const suspension = { inst, rank, before: build.block, after: build.newBlock() };
    suspensions.set(suspension.after, suspension);
    build.jump(suspension.after);
    build.block = suspension.after;
    return undefined;
  });
  return suspensions;
}

/** In structured order, a loop's blocks all come before what follows the loop. */
function inStateOrder(fn: Func, suspensions: ReadonlyMap<Block, Suspension>): Suspension[] {
  const ordered = structure(fn).flatMap((step) => (step.kind === "code" ? (suspensions.get(step.block) ?? []) : []));
  return ordered.sort((a, b) => a.rank - b.rank);
}

/** Moves the entry's code to a block of its own, leaving the parameters. */
function detachStart(fn: Func): Block {
  const entry = fn.blocks[0];
  const start = new Builder(fn, entry).newBlock();
  [start.insts, start.terminator, entry.insts] = [entry.insts, entry.terminator, []];
  return start;
}

interface Liveness {
  /** By the block after a suspension: what may be used from there up to the next suspension. */
  readonly live: Map<Block, Value[]>;
  /** By a block that uses them: the values for which the search was given up. */
  readonly distant: Map<Block, Value[]>;
}

/** Walks back from each use of a value, as far as its definition or a suspension. */
function liveAfterSuspensions(fn: Func, suspensions: readonly Suspension[]): Liveness {
  const incoming = predecessors(fn);
  const live = new Map<Block, Value[]>(suspensions.map((suspension) => [suspension.after, []]));
  const distant = new Map<Block, Value[]>();
  const uses = usesInOtherBlocks(fn);
  const maxBlocks = Math.max(BLOCKS_SEARCHED.forEach, BLOCKS_SEARCHED.inAll / uses.size);
  const suspensionsBefore = (home: Block, users: readonly Block[]): Block[] | undefined => {
    const found: Block[] = [];
    const seen = new Set([home]);
    const work = [...users];
    for (let block = work.pop(); block; block = work.pop()) {
      if (seen.has(block)) continue;
      seen.add(block);
      const edges = defined(incoming.get(block));
      if (seen.size + edges.length > maxBlocks + 4 * users.length) return undefined;
      if (live.has(block)) found.push(block);
      else for (const { from } of edges) work.push(from);
    }
    return found;
  };

  for (const [value, { home, users }] of uses) {
    const found = suspensionsBefore(home, users);
    const lists = found ? live : distant;
    for (const block of found ?? users) {
      if (!lists.has(block)) lists.set(block, []);
      lists.get(block)?.push(value);
    }
  }
  return { live, distant };
}

/** The function's parameters are left out, since each call passes them again. */
function usesInOtherBlocks(fn: Func): Map<Value, { readonly home: Block; readonly users: Block[] }> {
  const homes = definingBlocks(fn);
  for (const param of fn.blocks[0].params) homes.delete(param);
  const uses = new Map<Value, { home: Block; users: Block[] }>();
  for (const block of fn.blocks) {
    forEachOperandList(block, (operands) => {
      for (const operand of operands) {
        const home = homes.get(operand);
        if (!home || home === block) continue;
        const users = uses.get(operand)?.users;
        if (!users) uses.set(operand, { home, users: [block] });
        else if (users.at(-1) !== block) users.push(block);
      }
    });
  }
  return uses;
}

function restoreInBlock(block: Block, values: readonly Value[], saved: Spills, build: Builder): void {
  const { insts } = block;
  block.insts = [];
  build.block = block;
  const restored = new Map<Value, Value>();
  const copies = new Map(values.map((value) => [value, saved.restore(value, build, restored)]));
  forEachOperandList({ ...block, insts }, (operands) => {
    for (const [index, operand] of operands.entries()) operands[index] = copies.get(operand) ?? operand;
  });
  block.insts = block.insts.concat(insts);
}

class Spills {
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

  /** `restored` holds the values that the same block has already reloaded. */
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
    const limit = TUNING.maxRematerialisedInsts;
    return this.cost(value, limit) <= limit || isViewOfOperand(value);
  }

  /** Counts no further than `limit`. */
  private cost(value: Value, limit: number): number {
    if (isLiteral(value) || this.params.has(value)) return 0;
    if (!REMATERIALISABLE.has(value.op) || limit <= 0) return Number.POSITIVE_INFINITY;
    return value.args.reduce((total, arg) => total + this.cost(arg, limit - 1), 1);
  }

  private address(value: Value, build: Builder): Value {
    const size = sizeBytes(storedType(value.type));
    const offset = this.offsets.get(value) ?? this.frame.reserve(size, Math.min(size & -size, 64));
    this.offsets.set(value, offset);
    return this.frameAddress.type === PTR
      ? build.offset(this.frameAddress, offset)
      : build.op("add", this.frameAddress, offset);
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

/** Many such values often share one operand, so spilling that instead takes no more room, and often less. */
function isViewOfOperand({ op, args }: Value): boolean {
  return op === "splat" || (op === "add" && args[1].op === "const");
}
