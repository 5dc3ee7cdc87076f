// Builds a copy of a flattened kernel with checks, block by block. Block parameters gain parameters for their
// shadows and provenance, and a loop around a convergent operation gains an iteration counter. The most deeply
// nested blocks have their checks inline, up to a budget, and the rest are outlined.
// Gives: a kernel that must run scalar, and takes the launch's state and the group's.

import { type Loop, LoopForest } from "../../../ir/analysis/loops.ts";
import { addParam, type Block, createFunc, createTerminator, type Edge, type Value } from "../../../ir/core/module.ts";
import { OPS, type Op } from "../../../ir/core/ops.ts";
import { I32, I64, PTR, VOID } from "../../../ir/core/types.ts";
import { defined } from "../../../support/assert.ts";
import type { Target } from "../../../target/target.ts";
import { findRenewedVariables } from "../analysis/renewed-variables.ts";
import { findLoopsAround } from "../analysis/source-loops.ts";
import { type CheckPlan, type Instrumented, needsItemState } from "../check-plan.ts";
import { ITEM_STATE } from "../layout.ts";
import { emitAtomic, emitClear, emitCopy, emitDeclare, emitLoad, emitStore } from "./accesses.ts";
import { checkArithmetic } from "./arithmetic.ts";
import { emitBuiltinCall } from "./builtin-calls.ts";
import { emitBarrier, emitSubGroupBarrier, hashOf } from "./convergent-operations.ts";
import { findMaybeUndefined, propagate } from "./definedness.ts";
import { Emitter, shadowType, word } from "./emitter.ts";
import { checkFloatingPoint } from "./floating-point.ts";
import { startGenerations } from "./lifetimes.ts";
import { emitFence } from "./ordering.ts";
import { Outliner } from "./outliner.ts";
import { derivePointer } from "./provenance.ts";
import { findSpinLoops, ProgressCheck } from "./spin-loops.ts";

/** Inline checks run faster, but make an access twenty times as costly to compile. */
const MAX_INLINE_ACCESSES = 160;
const ACCESSES: ReadonlySet<Op> = new Set(["load", "store", "copy", "atomic"]);

export function instrument(plan: CheckPlan, target: Target): Instrumented {
  const source = plan.analysis.fn;
  const fn = createFunc(source.name, "linked", [...source.paramTypes, PTR, PTR], VOID);
  const emitter = new Emitter(plan, fn, target);
  new Instrumenter(emitter).run();
  const { sites, recordedSiteCount } = emitter;
  return { plan, fn, sites, recordedSiteCount, data: Uint8Array.from(emitter.data) };
}

class Instrumenter {
  private readonly emitter: Emitter;
  private readonly forest: LoopForest;
  private readonly maybeUndefined: ReadonlySet<Value>;
  private readonly blocks = new Map<Block, Block>();
  private readonly counters = new Map<Loop, Value>();
  private readonly loopsAround: ReadonlyMap<Value, readonly Loop[]>;
  private readonly progressChecks: readonly ProgressCheck[];
  private readonly outliner: Outliner;
  private readonly inlineBlocks: ReadonlySet<Block>;

  constructor(emitter: Emitter) {
    this.emitter = emitter;
    this.forest = new LoopForest(emitter.plan.analysis.fn);
    this.maybeUndefined = findMaybeUndefined(emitter.plan);
    this.loopsAround = findLoopsAround(this.forest, isConvergent);
    const spinLoops = emitter.plan.kinds.has("deadlock") ? findSpinLoops(this.forest, isConvergent) : [];
    this.progressChecks = spinLoops.map((spin) => new ProgressCheck(emitter, spin));
    this.outliner = new Outliner(emitter.build);
    this.inlineBlocks = chooseInlineBlocks(this.forest, emitter.plan.outlinesAllChecks ? -1 : MAX_INLINE_ACCESSES);
  }

  run(): void {
    const { emitter } = this;
    const { order } = this.forest.dominators;
    if (emitter.plan.kinds.has("use-after-free")) {
      startGenerations(emitter, findRenewedVariables(emitter.plan.analysis, this.forest));
    }
    this.blocks.set(order[0], emitter.build.newBlock());
    for (const block of order.slice(1)) this.blocks.set(block, this.createBlock(block));
    for (const loop of new Set([...this.loopsAround.values()].flat())) {
      this.counters.set(loop, addParam(this.copyOf(loop.header), I32));
    }
    this.emitPrologue();
    for (const block of order) {
      emitter.build.block = this.copyOf(block);
      for (const param of block.params) for (const check of this.progressChecks) check.onValue(param);
      for (const inst of block.insts) {
        if (this.inlineBlocks.has(block) || !canOutline(inst)) this.emitInst(inst);
        else this.emitOutlined(inst);
        for (const check of this.progressChecks) check.onValue(inst);
      }
      this.emitTerminator(block);
    }
    this.outliner.finish();
  }

  private emitOutlined(inst: Value): void {
    const { values, shadows, provenances } = this.emitter;
    const none = word(0);
    const [value, bits, origin, index, offset, generation] = this.outliner.outline(() => {
      this.emitInst(inst);
      const [shadow, provenance] = [shadows.get(inst), provenances.get(inst)];
      const made = [
        values.get(inst),
        shadow?.bits,
        shadow?.origin,
        provenance?.index,
        provenance?.offset,
        provenance?.generation,
      ];
      return made.map((each) => each ?? none);
    });
    if (values.has(inst)) values.set(inst, value);
    if (shadows.has(inst)) shadows.set(inst, { bits, origin });
    if (provenances.has(inst)) provenances.set(inst, { index, offset, generation });
  }

  private copyOf(block: Block): Block {
    return defined(this.blocks.get(block));
  }

  private createBlock(block: Block): Block {
    const { emitter } = this;
    const copy = emitter.build.newBlock();
    // Unrolled checks take long to compile, and gain little.
    copy.unroll = 1;
    for (const param of block.params) {
      emitter.values.set(param, addParam(copy, param.type));
      if (param.type === PTR) {
        const [index, offset] = [addParam(copy, I32), addParam(copy, I64)];
        const generation = emitter.generations.size > 0 ? addParam(copy, I32) : word(0);
        emitter.provenances.set(param, { index, offset, generation });
      }
      if (this.maybeUndefined.has(param)) {
        emitter.shadows.set(param, { bits: addParam(copy, shadowType(param.type)), origin: addParam(copy, I32) });
      }
    }
    return copy;
  }

  private copyEdge(from: Block, { to, args }: Edge): Edge {
    const { emitter } = this;
    const values: Value[] = [];
    for (const [position, arg] of args.entries()) {
      values.push(emitter.value(arg));
      if (arg.type === PTR) {
        const { index, offset, generation } = emitter.pointer(arg);
        values.push(index, offset);
        if (emitter.generations.size > 0) values.push(generation);
      }
      if (this.maybeUndefined.has(to.params[position])) {
        const { bits, origin } = emitter.shadow(arg);
        values.push(bits, origin);
      }
    }
    const loop = this.forest.loopHeadedBy(to);
    const counter = loop && this.counters.get(loop);
    if (counter) values.push(this.forest.contains(loop, from) ? emitter.build.op("add", counter, 1) : word(0));
    const edge = { to: this.copyOf(to), args: values };
    return loop ? this.instrumentLoopEdge(loop, this.forest.contains(loop, from), edge) : edge;
  }

  /** Splits an edge to a loop's header, if anything is to run on it. */
  private instrumentLoopEdge(loop: Loop, isBackEdge: boolean, edge: Edge): Edge {
    const { emitter } = this;
    const { build } = emitter;
    const progress = this.progressChecks.find(({ spin }) => spin.loop === loop);
    const isCounted = isBackEdge && emitter.plan.countsBackEdges;
    if (!progress && !isCounted) return edge;
    const [from, split] = [build.block, build.newBlock()];
    build.block = split;
    if (isCounted) emitter.call("__count_back_edge", [emitter.group, emitter.localId]);
    if (isBackEdge) progress?.onBackEdge();
    else progress?.onEntry();
    build.jump(edge.to, edge.args);
    build.block = from;
    return { to: split, args: [] };
  }

  private emitPrologue(): void {
    const { emitter } = this;
    const { build, plan } = emitter;
    const { analysis } = plan;
    const [entry] = analysis.fn.blocks;
    for (const [position, param] of entry.params.entries()) {
      emitter.values.set(param, build.fn.blocks[0].params[position]);
      if (param.type !== PTR) continue;
      const offset = emitter.field(emitter.pointer(param), "argument_offset");
      emitter.provenances.set(param, { index: word(0), offset, generation: word(0) });
    }

    const groupNumber = emitter.linear("groupId", "groupCount");
    if (plan.quick) {
      const isLast = build.op("eq", build.op("add", groupNumber, 1), emitter.volume("groupCount"));
      const [runs, skips] = [build.newBlock(), build.newBlock()];
      build.branch(build.op("or", build.op("eq", groupNumber, 0), isLast), runs, skips);
      build.block = skips;
      build.return();
      build.block = runs;
    }
    emitter.when(build.op("eq", emitter.localId, 0), () => {
      const itemBytes = needsItemState(plan) ? ITEM_STATE.bytes : 0;
      emitter.call("__open_group", [emitter.group, emitter.state, groupNumber, emitter.groupSize, itemBytes]);
      if (this.progressChecks.length > 0) emitter.call("__count_running_group", [emitter.group, 1]);
      for (const variable of analysis.localVariables) {
        const { index } = analysis.objects.ofVariable(variable);
        emitter.call("__open_local", [emitter.group, index, build.address(emitter.variable(variable))]);
      }
      for (const param of entry.params) {
        const object = param.type === PTR ? analysis.objectOf(param) : undefined;
        if (object?.space === "local")
          emitter.call("__open_local", [emitter.group, object.index, emitter.value(param)]);
      }
    });
    if (plan.countsBackEdges) emitter.call("__start_counting", [emitter.group, emitter.localId]);
    build.jump(this.copyOf(entry));
  }

  private iterationsAt(inst: Value): Value {
    const counters = this.loopsAround.get(inst)?.map((loop) => defined(this.counters.get(loop)));
    return counters ? hashOf(this.emitter, counters, I32) : word(0);
  }

  private emitInst(inst: Value): void {
    const { emitter } = this;
    emitter.build.location = inst.location;
    const iterations = this.iterationsAt(inst);
    if (inst.op === "load") emitLoad(emitter, inst);
    else if (inst.op === "store") emitStore(emitter, inst);
    else if (inst.op === "copy") emitCopy(emitter, inst);
    else if (inst.op === "clear") emitClear(emitter, inst);
    else if (inst.op === "declare") emitDeclare(emitter, inst);
    else if (inst.op === "atomic") emitAtomic(emitter, inst);
    else if (inst.op === "fence") emitFence(emitter, inst);
    else if (inst.op === "barrier") emitBarrier(emitter, inst, iterations);
    else if (inst.op === "subGroupBarrier") emitSubGroupBarrier(emitter, inst);
    else if (inst.op === "call") emitBuiltinCall(emitter, inst, iterations, this.maybeUndefined.has(inst));
    else this.emitOperation(inst);
  }

  private emitOperation(inst: Value): void {
    const { emitter } = this;
    const args = inst.args.map((arg) => emitter.value(arg));
    const attr = inst.op === "address" ? emitter.variable(inst.attr) : inst.attr;
    emitter.values.set(inst, emitter.build.emit(inst.op, inst.type, args, attr));
    if (inst.type === PTR) emitter.provenances.set(inst, derivePointer(emitter, inst));
    if (this.maybeUndefined.has(inst)) emitter.shadows.set(inst, propagate(emitter, inst));
    checkArithmetic(emitter, inst);
    checkFloatingPoint(emitter, inst);
  }

  private emitTerminator(block: Block): void {
    const { emitter } = this;
    const { build } = emitter;
    const { kind, args, edges, location, cases } = block.terminator;
    build.location = location;
    const maySpin = this.progressChecks.length > 0;
    if (kind === "return" && (maySpin || emitter.plan.analysis.hasCopies)) {
      emitter.call("__leave_group", [emitter.group, Number(maySpin)]);
    }
    if (kind === "branch" || kind === "switch") {
      const { bits, origin } = emitter.shadow(args[0]);
      const check = (): Value[] => {
        emitter.when(emitter.isAnySet(bits), () =>
          emitter.report(emitter.site({ kind: "branch", location }), "UNDEFINED_BRANCH", 0, 0, origin),
        );
        return [];
      };
      if (this.inlineBlocks.has(block)) check();
      else this.outliner.outline(check);
    }
    const operands = args.map((arg) => emitter.value(arg));
    const copies = edges.map((edge) => this.copyEdge(block, edge));
    build.block.terminator = createTerminator(kind, operands, copies, location, cases);
  }
}

function chooseInlineBlocks(forest: LoopForest, budget: number): Set<Block> {
  const depthOf = (block: Block): number => forest.loopOf(block)?.depth ?? 0;
  const chosen = new Set<Block>();
  let left = budget;
  for (const block of forest.dominators.order.toSorted((a, b) => depthOf(b) - depthOf(a))) {
    const accesses = block.insts.filter(({ op }) => ACCESSES.has(op)).length;
    if (accesses > left || left === 0) continue;
    left -= accesses;
    chosen.add(block);
  }
  return chosen;
}

/** Calls of the library are left out, since they may wait for other work-items or be specialised for an image. */
function canOutline({ op }: Value): boolean {
  return ACCESSES.has(op) || OPS[op].effect === "pure";
}

function isConvergent(inst: Value): boolean {
  const kind = inst.op === "call" ? inst.attr.role?.kind : undefined;
  return inst.op === "barrier" || kind === "asyncCopy" || kind === "waitForCopies" || kind === "groupCollective";
}
