// Writes a kernel's asynchronous copies as loops of loads and stores, and its waits as barriers, so that they can be
// checked like other code. That hides no defect if each copy is waited for at once, and if the new barriers order
// nothing but the copies. Any other use throws `NeedsScalarChecks`.

import { reversePostorder } from "../../../ir/analysis/cfg.ts";
import type { Builder } from "../../../ir/core/builder.ts";
import { cloneFunc } from "../../../ir/core/clone.ts";
import {
  type Block,
  constant,
  type Func,
  type Inst,
  integerValue,
  type Value,
  type Variable,
} from "../../../ir/core/module.ts";
import { OPS, type WorkItemQuery } from "../../../ir/core/ops.ts";
import { rewriteInsts } from "../../../ir/core/rewrite.ts";
import { I32, I64, integerType, PTR, VOID } from "../../../ir/core/types.ts";
import { splitOffset } from "../../../passes/scalar/fold/memory-rules.ts";
import { shapeOfCopy } from "../../instrument/builtin-calls.ts";
import { type Accesses, NeedsScalarChecks, pathOf } from "./accesses.ts";
import { orders } from "./barrier-intervals.ts";
import type { PointsToAnalysis } from "./points-to.ts";

const EVENT_BYTES = 8;
const MAX_ELEMENTS = 2 ** 30;
const HASH_FACTOR = 0x9e3779b97f4a7c15n;

/** `copying` has the loads and stores that the copies have become. */
export function expandAsyncCopies(analysis: PointsToAnalysis): {
  readonly fn: Func;
  readonly copying: ReadonlySet<Value>;
} {
  for (const block of analysis.fn.blocks) requirePromptWaits(block, analysis);
  requireQuietLocalMemory(analysis);
  const fn = cloneFunc(analysis.fn);
  const copying = new Set<Value>();
  rewriteInsts(fn, (inst, build) => {
    if (roleOf(inst) === "waitForCopies") return build.emit("barrier", VOID, [constant(I32, 1)], undefined);
    if (inst.op !== "call" || roleOf(inst) !== "asyncCopy") return inst;
    emitCopy(inst, build, copying);
    return constant(inst.type, 1);
  });
  fn.blocks = reversePostorder(fn);
  return { fn, copying };
}

/** A copy belongs to no work-item, so it can conflict even with the one that is now taken to make it. */
export function requireSoleUse({ regions }: Accesses, copying: ReadonlySet<Value>): void {
  for (const { kind, accesses } of regions) {
    const copies = accesses.filter(({ inst }) => copying.has(inst));
    const isShared = copies.length > 0 && copies.length < accesses.length && accesses.some(({ writes }) => writes);
    if (kind === "buffer" && isShared) throw new NeedsScalarChecks("a buffer is both copied and accessed");
  }
}

function roleOf(inst: Value): string | undefined {
  return inst.op === "call" ? inst.attr.role?.kind : undefined;
}

/** Follows events through private variables, within one block. An event is the first copy that it was returned by. */
function requirePromptWaits({ insts }: Block, analysis: PointsToAnalysis): void {
  if (!insts.some((inst) => roleOf(inst) === "asyncCopy" || roleOf(inst) === "waitForCopies")) return;
  const stored = new Map<Variable, Map<number, Value>>();
  const known = new Map<Value, Value | undefined>();
  const resolve = (value: Value): Value | undefined => (value.op === "const" ? value : known.get(value));
  const slotAt = (pointer: Value, index = 0): Value | undefined => {
    const { base, offsetBytes } = splitOffset(pointer);
    return base.op === "address" ? stored.get(base.attr)?.get(offsetBytes + index * EVENT_BYTES) : undefined;
  };
  let pending: Value[] = [];
  const isPending = (event: Value | undefined): boolean => event !== undefined && pending.includes(event);
  const require = (holds: boolean): void => {
    if (!holds) throw new NeedsScalarChecks("a copy is not waited for at once");
  };

  for (const inst of insts) {
    const [first, second] = inst.args;
    if (roleOf(inst) === "asyncCopy") {
      const given = resolve(inst.args[5]);
      require(isPending(given) || (given !== undefined && integerValue(given) === 0n));
      const [to, from] = [first, second].map((pointer) => analysis.objectOf(pointer));
      const sides = pending.map(({ args }) => args.slice(0, 2).map((pointer) => analysis.objectOf(pointer)));
      require(!!to && !!from && sides.every(([target, source]) => target !== to && target !== from && source !== to));
      known.set(inst, isPending(given) ? given : inst);
      pending.push(inst);
    } else if (roleOf(inst) === "waitForCopies") {
      const count = Number(integerValue(first));
      require(count > 0 && count <= pending.length);
      const events = Array.from({ length: count }, (_, index) => slotAt(second, index));
      require(events.every(isPending) && pending.every((copy) => events.includes(known.get(copy))));
      pending = [];
    } else if (inst.op === "load" && inst.attr.space === "private") {
      known.set(inst, inst.type === I64 ? slotAt(first) : undefined);
    } else if (inst.op === "store" && inst.attr.space === "private") {
      const { base, offsetBytes } = splitOffset(first);
      const event = second.type === I64 && offsetBytes % EVENT_BYTES === 0 ? resolve(second) : undefined;
      if (base.op !== "address" || !event) stored.clear();
      else stored.set(base.attr, (stored.get(base.attr) ?? new Map()).set(offsetBytes, event));
    } else if (inst.op === "declare") stored.delete(inst.attr);
    else if (OPS[inst.op].effect !== "pure") {
      require(pending.length === 0);
      stored.clear();
    }
  }
  require(pending.length === 0);
}

/** A forward dataflow: no access to local memory may reach a copy but through a barrier. */
function requireQuietLocalMemory(analysis: PointsToAnalysis): void {
  const isLocalAccess = (inst: Value): boolean =>
    OPS[inst.op].effect !== "pure" &&
    !roleOf(inst) &&
    inst.args.some((arg) => arg.type === PTR && (analysis.objectOf(pathOf(arg).start)?.space ?? "local") === "local");
  const reached = new Set<Block>();
  const sweep = (block: Block, isOpenAtStart: boolean): void => {
    let isOpen = isOpenAtStart;
    for (const inst of block.insts) {
      if (isOpen && roleOf(inst) === "asyncCopy")
        throw new NeedsScalarChecks("a copy follows an access with no barrier");
      isOpen = isLocalAccess(inst) || (isOpen && !orders(inst, "local"));
    }
    if (isOpen) for (const { to } of block.terminator.edges) reached.add(to);
  };
  for (const block of analysis.fn.blocks) sweep(block, false);
  for (const block of reached) sweep(block, true);
}

/** The barrier's flags are a hash of the arguments, which are thus checked to be the same in the whole group. */
function emitCopy({ args, attr }: Inst<"call">, build: Builder, copying: Set<Value>): void {
  const [to, from, count, toStride, fromStride] = args;
  const { toSpace, fromSpace, elementBytes } = shapeOfCopy(attr, args);
  const hash = args
    .slice(0, 5)
    .map((arg) => build.convert("ptrtoint", arg, I64))
    .reduce((sum, value) => build.op("mul", build.op("add", sum, value), HASH_FACTOR), constant(I64, 0));
  build.emit("barrier", VOID, [build.convert("trunc", build.op("lshr", hash, 32), I32)], undefined);
  build.emit("assert", VOID, [build.op("ult", count, MAX_ELEMENTS)], undefined);

  const ask = (query: WorkItemQuery, dimension: number): Value =>
    build.convert("trunc", build.emit("workItem", I64, [], { query, dimension }), I32);
  const localId = [2, 1, 0].reduce(
    (outer, axis) => build.op("add", build.op("mul", outer, ask("localSize", axis)), ask("localId", axis)),
    constant(I32, 0),
  );
  const groupSize = [0, 1, 2].map((axis) => ask("localSize", axis)).reduce((a, b) => build.op("mul", a, b));
  const [header, body, after] = [build.newBlock([I32]), build.newBlock(), build.newBlock()];
  const [index] = header.params;
  build.jump(header, [localId]);
  build.block = header;
  build.branch(build.op("slt", index, build.convert("trunc", count, I32)), body, after);

  build.block = body;
  const at = (start: Value, stride: Value): Value =>
    build.emit("ptradd", PTR, [start, build.op("mul", build.convert("sext", index, I64), stride)], {
      scaleBytes: elementBytes,
    });
  const laneBytes = Math.min(elementBytes, elementBytes > 64 ? 8 : 4);
  const value = build.load(integerType(8 * laneBytes, elementBytes / laneBytes), at(from, fromStride), {
    space: fromSpace,
    alignBytes: elementBytes,
  });
  copying
    .add(value)
    .add(build.emit("store", VOID, [at(to, toStride), value], { space: toSpace, alignBytes: elementBytes }));
  build.jump(header, [build.op("add", index, groupSize)]);
  build.block = after;
}
