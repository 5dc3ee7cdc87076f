// Scalar replacement of aggregates and promotion to SSA values (LLVM's SROA and mem2reg).
//
// A private variable qualifies if it is only loaded and stored, at constant offsets. It is split
// wherever an access starts or ends, and each piece becomes an SSA slot, so unions and type punning
// turn into shifts and bit casts. `volatile` is ignored: nothing else can observe such a variable, and
// kernels use the qualifier only to steer a GPU compiler's register allocation.
// Needs: SSA form. A variable that is copied or cleared as a whole stays in memory.
// Gives: those variables removed. Returns whether there were any.
// Keeps: the control-flow graph.

import { removeUnreachable } from "../../ir/analysis/cfg.ts";
import type { Builder } from "../../ir/core/builder.ts";
import { MarkMap } from "../../ir/core/mark-map.ts";
import { type Block, type Func, integerValue, undef, type Value, type Variable } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { resolveSlots, Slot } from "../../ir/core/ssa.ts";
import { integerType, sizeBytes, type Type } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import { type Lifetime, variablesOverBudget } from "./promotion-budget.ts";
import { joinBits, sliceBits } from "./reinterpret.ts";

interface Candidate {
  readonly variable: Variable;
  readonly accesses: { readonly offsetBytes: number; readonly type: Type }[];
  /** The pieces, by offset. */
  readonly slots: Map<number, Slot>;
  staysInMemory: boolean;
  /** The first and the last block that declare or access it. */
  first: Block | undefined;
  last: Block | undefined;
}

interface Place {
  readonly candidate: Candidate;
  readonly offsetBytes: number;
}

/** `unwritten` supplies the initial value of each piece when the variable's lifetime begins. */
export function promoteVariables(fn: Func, unwritten: (type: Type, variable: Variable) => Value = undef): boolean {
  if (fn.variables.every((variable) => variable.staysInMemory)) return false;
  removeUnreachable(fn);
  const candidates = new Map<Variable, Candidate>();
  for (const variable of fn.variables) {
    const { staysInMemory = false } = variable;
    candidates.set(variable, {
      variable,
      accesses: [],
      slots: new Map(),
      staysInMemory,
      first: undefined,
      last: undefined,
    });
  }
  const places = findAccesses(fn, candidates);
  const eligible = [...candidates.values()].filter((candidate) => !candidate.staysInMemory && cutIntoSlots(candidate));
  for (const refused of variablesOverBudget(fn, eligible, (candidate) => lifetimeOf(candidate, fn))) {
    refused.staysInMemory = true;
    refused.variable.staysInMemory = true;
  }
  const promoted = eligible.filter((candidate) => !candidate.staysInMemory);
  if (promoted.length === 0) return false;

  const isPromoted = (place: Place | undefined): place is Place => place?.candidate.staysInMemory === false;
  rewriteInsts(fn, (inst, build) => {
    if (inst.op === "declare") {
      const candidate = candidates.get(inst.attr);
      if (!candidate || candidate.staysInMemory) return inst;
      for (const slot of candidate.slots.values()) slot.write(build.block, unwritten(slot.type, inst.attr));
      return undefined;
    }
    const place = places.get(inst);
    if (!isPromoted(place)) return inst;
    if (inst.op === "load") return read(place, inst.type, build);
    if (inst.op === "store") write(place, inst.args[1], build);
    return undefined;
  });
  const slots = promoted.flatMap((candidate) => [...candidate.slots.values()]);
  resolveSlots(fn, slots);
  fn.variables = fn.variables.filter((variable) => candidates.get(variable)?.staysInMemory);
  return true;
}

function lifetimeOf({ slots, accesses, first, last }: Candidate, { blocks: [entry] }: Func): Lifetime {
  return { pieces: slots.size, accesses: accesses.length, first: first ?? entry, last: last ?? entry };
}

function noteUse(candidate: Candidate | undefined, block: Block): void {
  if (!candidate) return;
  candidate.first ??= block;
  candidate.last = block;
}

/** Escape analysis. Maps each pointer into a candidate, and each load and store through one, to its offset there. */
function findAccesses(fn: Func, candidates: ReadonlyMap<Variable, Candidate>): MarkMap<Place> {
  const places = new MarkMap<Place>();
  // A load is mapped to the place that it reads, which says nothing about where a loaded pointer points.
  const pointee = (value: Value) =>
    value.type.element === "ptr" && value.op !== "load" ? places.get(value) : undefined;
  const escapes = (operand: Value): void => {
    const place = pointee(operand);
    if (place) place.candidate.staysInMemory = true;
  };

  for (const block of fn.blocks) {
    const { insts, terminator } = block;
    for (const inst of insts) {
      if (inst.op === "declare") noteUse(candidates.get(inst.attr), block);
      if (inst.op === "address") {
        const candidate = candidates.get(inst.attr);
        if (candidate) places.set(inst, { candidate, offsetBytes: 0 });
        continue;
      }
      const from = inst.args.length > 0 ? pointee(inst.args[0]) : undefined;
      const place = from && follow(inst, from);
      if (place) places.set(inst, place);
      noteUse(place?.candidate, block);
      for (let i = place ? 1 : 0; i < inst.args.length; i++) escapes(inst.args[i]);
    }
    terminator.args.forEach(escapes);
    for (const edge of terminator.edges) edge.args.forEach(escapes);
  }
  return places;
}

/** The place of an instruction whose first operand points to `from`, if promotion can handle it. */
function follow(inst: Value, from: Place): Place | undefined {
  const { candidate, offsetBytes } = from;
  switch (inst.op) {
    case "spaceCast":
      return from;
    case "ptradd": {
      const index = integerValue(inst.args[1]);
      if (index === undefined) return undefined;
      return { candidate, offsetBytes: offsetBytes + Number(index) * inst.attr.scaleBytes };
    }
    case "load":
    case "store": {
      const { type } = inst.op === "load" ? inst : inst.args[1];
      if (!isOutside(from, type)) candidate.accesses.push({ offsetBytes, type });
      return from;
    }
    default:
      return undefined;
  }
}

/** An access wholly out of bounds does not prevent promotion. Unrolling leaves these in code that never runs. */
function isOutside({ candidate, offsetBytes }: Place, type: Type): boolean {
  return offsetBytes >= candidate.variable.sizeBytes || offsetBytes + sizeBytes(type) <= 0;
}

/** Partitions a variable into slots. Fails if that would cut a vector; a run after `splitVectors` handles those. */
function cutIntoSlots(candidate: Candidate): boolean {
  const { accesses, slots } = candidate;
  const [first] = accesses;
  if (accesses.every(({ offsetBytes, type }) => offsetBytes === first.offsetBytes && type === first.type)) {
    if (first) slots.set(first.offsetBytes, new Slot(first.type));
    return true;
  }
  if (accesses.some(({ type }) => type.lanes > 1)) {
    candidate.staysInMemory = true;
    return false;
  }

  const cuts = new Set<number>();
  for (const { offsetBytes, type } of accesses) cuts.add(offsetBytes).add(offsetBytes + sizeBytes(type));
  // A piece takes the type of an access that covers it exactly, preferring a float or a pointer to an integer.
  for (const { offsetBytes, type } of accesses.toSorted(
    (a, b) => Number(a.type.isInteger) - Number(b.type.isInteger),
  )) {
    const end = offsetBytes + sizeBytes(type);
    for (let start = offsetBytes; start < end; ) {
      let slot = slots.get(start);
      if (!slot) {
        let room = 1;
        while (!cuts.has(start + room)) room++;
        const pieceBytes = 2 ** (31 - Math.clz32(room));
        slot = new Slot(pieceBytes === sizeBytes(type) ? type : integerType(pieceBytes * 8));
        slots.set(start, slot);
      }
      start += sizeBytes(slot.type);
    }
  }
  return true;
}

function slotsUnder({ candidate, offsetBytes }: Place, type: Type): Slot[] {
  const slots: Slot[] = [];
  for (let covered = 0; covered < sizeBytes(type); ) {
    const slot = defined(candidate.slots.get(offsetBytes + covered), "a piece of a variable");
    slots.push(slot);
    covered += sizeBytes(slot.type);
  }
  return slots;
}

function read(place: Place, type: Type, build: Builder): Value {
  if (isOutside(place, type)) return undef(type);
  const parts = slotsUnder(place, type).map((slot) => slot.read(build.block));
  return joinBits(build, parts, type);
}

function write(place: Place, value: Value, build: Builder): void {
  if (isOutside(place, value.type)) return;
  let offsetBytes = 0;
  for (const slot of slotsUnder(place, value.type)) {
    slot.write(build.block, sliceBits(build, value, offsetBytes, slot.type));
    offsetBytes += sizeBytes(slot.type);
  }
}
