// Adds counters to a copy of a kernel: one for each block, and one for each branch and access. The kernel is
// counted as written, after only inlining and mem2reg.

import { someInst } from "../../ir/analysis/cfg.ts";
import { type Loop, LoopForest } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import { cloneFunc } from "../../ir/core/clone.ts";
import type { Location } from "../../ir/core/debug.ts";
import {
  addParam,
  type Block,
  constant,
  type Func,
  type Kernel,
  type Terminator,
  type Value,
} from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { type AddressSpace, I1, I32, I64, PTR, sizeBytes } from "../../ir/core/types.ts";
import { makeReducible } from "../../passes/loops/make-reducible.ts";
import { defined } from "../../support/assert.ts";
import { SourceFile } from "../../support/source.ts";
import type { Target } from "../../target/target.ts";
import { builtinName } from "../instrument/builtin-calls.ts";
import { findRegisterPointers, flatten } from "../instrument/flatten.ts";
import { inLockstep } from "../instrument/lockstep.ts";
import { callHelper } from "../instrument/runtime-library.ts";
import { trafficOf } from "./builtin-traffic.ts";
import type { CountName, Counts } from "./profile.ts";
import { COUNTERS, profilerRuntime } from "./runtime.ts";

/** SPIR-V without debug information is counted as one line. */
const NO_LINES: Location = {
  span: { file: new SourceFile("SPIR-V", "(compile with -g to see lines)"), start: 0, end: 0 },
  scope: { functionName: "" },
};

/** What one counter contributes to the counts of one source location. */
export interface Charge {
  readonly counter: number;
  readonly location: Location;
  /** What each execution adds. */
  readonly each: Partial<Counts>;
  /** Where the counter's requests, and their penalty, are added. */
  readonly byWarp?: readonly [requests: CountName, penalty: CountName];
  /** Absent if the counter is of bytes, not of executions. */
  readonly instruction?: string;
  readonly sizeBytes?: number;
}

export interface CountingKernel {
  /** It takes two more pointers: to its counters, and to the table of requests. */
  readonly fn: Func;
  readonly counters: number;
  readonly charges: readonly Charge[];
}

interface MemoryUse {
  readonly pointer: Value;
  readonly space: AddressSpace;
  readonly sizeBytes: number;
  readonly kind: "load" | "store" | "atomic";
}

/** Hashes the iteration counts of nested loops into one number. */
const ITERATION_MULTIPLIER = 0x9e3779b1;
const BY_WARP = {
  branch: ["branches", "divergentBranches"],
  global: ["globalRequests", "uncoalescedRequests"],
  local: ["localRequests", "bankConflicts"],
} as const;
/** A GPU would run no instruction for these. */
const FREE = new Set(["address", "declare", "spaceCast", "bitcast", "unlikely", "bounded", "extract", "insert"]);

export function addCounters(kernel: Kernel, target: Target): CountingKernel {
  const { signature } = kernel;
  const fn = cloneFunc(inLockstep(kernel, flatten(kernel.fn)));
  // A struct that is passed by value is an argument like any other, though the IR reads it through a pointer.
  const byValue = fn.blocks[0].params.filter((_, position) => signature.params[position].kind === "value");
  return new Instrumenter(fn, new Set([...findRegisterPointers(fn), ...byValue]), target).run();
}

class Instrumenter {
  private readonly build: Builder;
  private readonly target: Target;
  /** Accesses through these are no memory traffic. */
  private readonly registerPointers: ReadonlySet<Value>;
  private readonly charges: Charge[] = [];
  private readonly firstCounter: Value;
  private readonly table: Value;
  private warp = constant(I64, 0);
  private iteration = constant(I64, 0);
  private readonly defaultLocation: Location | undefined;
  private counters = 0;

  constructor(fn: Func, registerPointers: ReadonlySet<Value>, target: Target) {
    this.registerPointers = registerPointers;
    this.target = target;
    this.defaultLocation = someInst(fn, ({ location }) => location !== undefined) ? undefined : NO_LINES;
    makeReducible(fn);
    this.build = new Builder(fn, fn.blocks[0]);
    this.firstCounter = addParam(fn.blocks[0], PTR);
    this.table = addParam(fn.blocks[0], PTR);
    fn.paramTypes.push(PTR, PTR);
  }

  run(): CountingKernel {
    const { build } = this;
    const { fn } = build;
    const originals = new Map(fn.blocks.map((block) => [block, block.insts.length]));
    const iterationIn = numberIterations(fn);
    for (const [block, writtenCount] of originals) {
      const { insts, terminator } = block;
      block.insts = [];
      build.block = block;
      if (block === fn.blocks[0]) this.warp = this.call("__warp_number", [this.table]);
      this.iteration = iterationIn(block);
      const counter = this.count();
      for (const [index, inst] of insts.entries()) {
        const location = inst.location ?? this.defaultLocation;
        if (index < writtenCount && location) this.visit(inst, location, counter);
        build.block.insts.push(inst);
      }
      this.visitTerminator(terminator);
      build.block.terminator = terminator;
    }
    return { fn, counters: this.counters, charges: this.charges };
  }

  private visit(inst: Value, location: Location, blockCounter: number): void {
    const { build } = this;
    const uses = memoryUses(inst);
    if (uses.length === 0 && !FREE.has(inst.op) && inst.attr !== "lockstep") {
      this.charges.push({ counter: blockCounter, location, each: operationsOf(inst), instruction: nameOf(inst) });
    }
    const traffic = inst.op === "call" ? trafficOf(build, inst.attr, inst.args, this.target) : undefined;
    if (traffic) {
      this.call("__count_bytes", [this.nextCounter(), traffic.bytes]);
      this.charges.push({ counter: this.counters++, location, each: traffic.each });
    }
    for (const use of uses.filter(({ pointer }) => !this.registerPointers.has(pointer))) {
      if (use.space !== "generic") this.access(use, use.space, location);
      else {
        for (const space of ["global", "local", "private"] as const) {
          build.when(build.emit("inSpace", I1, [use.pointer], space), () => this.access(use, space, location));
        }
      }
    }
  }

  private access(
    { pointer, sizeBytes, kind }: MemoryUse,
    space: Exclude<AddressSpace, "generic">,
    location: Location,
  ): void {
    const each: Partial<Counts> = {};
    if (kind !== "store") each[`${space}BytesRead`] = sizeBytes;
    if (kind !== "load" && space !== "constant") each[`${space}BytesWritten`] = sizeBytes;
    const charge = { location, each, instruction: `${kind} ${space}`, sizeBytes };
    if (space !== "global" && space !== "local") {
      this.charges.push({ ...charge, counter: this.count() });
      return;
    }
    const counter = this.note(`__note_${space}`, pointer, constant(I32, sizeBytes));
    this.charges.push({ ...charge, counter, byWarp: BY_WARP[space] });
  }

  private visitTerminator({ kind, args: [tested], edges, cases, location = this.defaultLocation }: Terminator): void {
    if (!location || (kind !== "branch" && kind !== "switch")) return;
    const { build } = this;
    const targetTo = (edge: number): Value => constant(I32, edges[edge].to.id);
    let target = targetTo(edges.length - 1);
    if (kind === "branch") target = build.select(tested, targetTo(0), target);
    for (const [edge, value] of cases.entries())
      target = build.select(build.op("eq", tested, value), targetTo(edge), target);
    const counter = this.note("__note_branch", target);
    this.charges.push({ counter, location, each: {}, byWarp: BY_WARP.branch, instruction: kind });
  }

  private count(): number {
    this.call("__count", [this.nextCounter()]);
    return this.counters++;
  }

  private note(helper: string, ...args: Value[]): number {
    this.call(helper, [this.nextCounter(), this.table, this.warp, this.iteration, ...args]);
    return this.counters++;
  }

  private call(helper: string, args: readonly Value[]): Value {
    return callHelper(this.build, profilerRuntime.helper(helper, this.target), args);
  }

  private nextCounter(): Value {
    return this.build.offset(this.firstCounter, this.counters * COUNTERS.bytes);
  }
}

/** Gives each loop a hash of its iteration count and those of the loops around it. */
function numberIterations(fn: Func): (block: Block) => Value {
  const forest = new LoopForest(fn);
  const numbers = new Map(forest.loops.map((loop) => [loop, addParam(loop.header, I64)]));
  const numberOf = (loop: Loop | undefined): Value => (loop ? defined(numbers.get(loop)) : constant(I64, 0));
  for (const loop of forest.loops) {
    for (const { from, edge } of loop.entries) {
      edge.args.push(new Builder(fn, from).op("mul", numberOf(loop.parent), ITERATION_MULTIPLIER));
    }
    for (const { from, edge } of loop.backEdges) edge.args.push(new Builder(fn, from).op("add", numberOf(loop), 1));
  }
  return (block) => numberOf(forest.loopOf(block));
}

function memoryUses(inst: Value): MemoryUse[] {
  const [pointer, second] = inst.args;
  switch (inst.op) {
    case "load":
    case "store":
      return [{ pointer, space: inst.attr.space, sizeBytes: sizeBytes((second ?? inst).type), kind: inst.op }];
    case "atomic": {
      const { operation, space } = inst.attr;
      const kind = operation === "load" || operation === "store" ? operation : "atomic";
      return [{ pointer, space, sizeBytes: sizeBytes((second ?? inst).type), kind }];
    }
    case "copy":
      return [
        { pointer: second, space: inst.attr.from.space, sizeBytes: inst.attr.sizeBytes, kind: "load" },
        { pointer, space: inst.attr.to.space, sizeBytes: inst.attr.sizeBytes, kind: "store" },
      ];
    case "clear":
      return [{ pointer, space: inst.attr.to.space, sizeBytes: inst.attr.sizeBytes, kind: "store" }];
    default:
      return [];
  }
}

function operationsOf({ op, type }: Value): Partial<Counts> {
  const { form } = OPS[op];
  const operations = type.lanes * (op === "fma" ? 2 : 1);
  if (form === "float") return { operations, floatOperations: operations };
  return form === "integer" || form === "compare" || op === "call" ? { operations } : {};
}

function nameOf(inst: Value): string {
  if (inst.op === "call") return `call ${builtinName(inst.attr)}()`;
  return inst.op === "workItem" ? inst.attr.query : inst.op;
}
