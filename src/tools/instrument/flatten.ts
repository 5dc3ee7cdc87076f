// Inlining and mem2reg without any folding, so that a tool sees every access, division and branch of the
// source. Afterwards each instruction has one call stack, and most pointers have one underlying object.
// Gives: calls only to the built-in library. Reading an uninitialised variable gives an `undef` that
// `variableOfUndef` maps back to it.

import { countInsts, forEachOperandList, removeUnreachable } from "../../ir/analysis/cfg.ts";
import { cloneFunc } from "../../ir/core/clone.ts";
import type { Location } from "../../ir/core/debug.ts";
import { type Func, integerValue, undef, type Value, type Variable } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { scalarOf, sizeBytes, type Type } from "../../ir/core/types.ts";
import { promoteVariables } from "../../passes/memory/promote-variables.ts";
import { accessAt } from "../../passes/memory/reinterpret.ts";
import { inlineWithoutFolding } from "../../passes/scalar/inline-calls.ts";
import { LimitError } from "../../support/limit-error.ts";
import { isOutOfScope } from "./lifetimes.ts";

const MAX_INSTRUCTIONS = 500_000;
/** Promoting a pointer can make the variable that it points to promotable. */
const PROMOTION_ROUNDS = 4;

const flattened = new WeakMap<Func, Func>();
const undefVariables = new WeakMap<Value, Variable>();

/** The variable that an `undef` stands for. */
export function variableOfUndef(value: Value): Variable | undefined {
  return undefVariables.get(value);
}

/** The result is shared, and must not be edited. */
export function flatten(original: Func): Func {
  let fn = flattened.get(original);
  if (!fn) {
    fn = inlineAll(original, MAX_INSTRUCTIONS, (callee) =>
      callee.linkage === "library" ? undefined : promoted(callee),
    );
    promote(fn);
    removeUnreachable(fn);
    flattened.set(original, fn);
  }
  return fn;
}

/**
 * Gives a copy of a function with its calls inlined. `prepare` gives the code to use for the function and for
 * each callee, or undefined for a call that is to stay. It is asked once for each.
 */
export function inlineAll(original: Func, maxInsts: number, prepare: (fn: Func) => Func | undefined): Func {
  const fn = prepare(original) ?? cloneFunc(original);
  const bodies = new Map<Func, Func | undefined>();
  let added = 0;
  inlineWithoutFolding(fn, (callee) => {
    if (!bodies.has(callee)) {
      const prepared = prepare(callee);
      if (prepared) removeUnreachable(prepared);
      bodies.set(callee, prepared);
    }
    const body = bodies.get(callee);
    added += body ? countInsts(body) : 0;
    if (added > maxInsts)
      throw new LimitError(`with its calls inlined, '${fn.name}' has over ${maxInsts} instructions`);
    return body;
  });
  return fn;
}

/**
 * In a flattened function, the pointers into private structs that are only copied whole or accessed at constant
 * offsets. Scalar replacement of aggregates puts those in registers.
 */
export function findRegisterPointers(fn: Func): Set<Value> {
  const { places, kept } = findPlainAccesses(fn, true);
  const isRegister = ({ variable }: Place): boolean => variable.space === "private" && !kept.has(variable);
  return new Set([...places].flatMap(([pointer, place]) => (isRegister(place) ? pointer : [])));
}

function promoted(original: Func): Func {
  const fn = cloneFunc(original);
  promote(fn);
  return fn;
}

function promote(fn: Func): void {
  for (let round = 0; round < PROMOTION_ROUNDS && fn.variables.length > 0; round++) {
    removeUnreachable(fn);
    const { places, kept } = findPlainAccesses(fn);
    const mustStay = fn.variables.filter((variable) => kept.has(variable));
    if (mustStay.length === fn.variables.length) return;
    fn.variables = fn.variables.filter((variable) => !kept.has(variable));
    promoteVariables(fn, undefOf);
    // What is left is accessed both as a whole vector and by its lanes.
    const mixed = new Set(fn.variables);
    if (mixed.size > 0) {
      splitAccesses(fn, (inst) => mixed.has(places.get(inst.args[0])?.variable as Variable));
      promoteVariables(fn, undefOf);
    }
    fn.variables = [...fn.variables, ...mustStay];
  }
}

function undefOf(type: Type, variable: Variable): Value {
  const value = undef(type);
  undefVariables.set(value, variable);
  return value;
}

interface Place {
  readonly variable: Variable;
  readonly offsetBytes: number;
  readonly takenAt: Location | undefined;
}

/** `kept` has the variables that must stay in memory: those with any use but an aligned access at a constant offset. */
function findPlainAccesses(fn: Func, allowsCopies = false): { places: Map<Value, Place>; kept: Set<Variable> } {
  const places = new Map<Value, Place>();
  const kept = new Set<Variable>();
  const keep = (operands: readonly Value[]): void => {
    for (const operand of operands) {
      const place = places.get(operand);
      if (place) kept.add(place.variable);
    }
  };
  for (const block of fn.blocks) {
    for (const inst of block.insts) {
      const from = places.get(inst.args[0]);
      const next =
        inst.op === "address"
          ? { variable: inst.attr, offsetBytes: 0, takenAt: inst.location }
          : from && step(inst, from);
      if (next) places.set(inst, next);
      else if (allowsCopies && (inst.op === "copy" || inst.op === "clear")) continue;
      else keep(from && isPlainAccess(inst, from) ? inst.args.slice(1) : inst.args);
    }
    forEachOperandList({ ...block, insts: [] }, keep);
  }
  return { places, kept };
}

function step(inst: Value, from: Place): Place | undefined {
  if (inst.op === "spaceCast") return from;
  if (inst.op !== "ptradd") return undefined;
  const index = integerValue(inst.args[1]);
  const { scaleBytes, length } = inst.attr;
  if (index === undefined || (length !== undefined && (index < 0 || index >= length))) return undefined;
  return { ...from, offsetBytes: from.offsetBytes + Number(index) * scaleBytes };
}

function isPlainAccess(inst: Value, { variable, offsetBytes, takenAt }: Place): boolean {
  if ((inst.op !== "load" && inst.op !== "store") || inst.attr.volatile) return false;
  if (isOutOfScope(variable, inst.location, takenAt)) return false;
  const end = offsetBytes + sizeBytes(inst.op === "load" ? inst.type : inst.args[1].type);
  const { within, alignBytes } = inst.attr;
  const isAligned = (offsetBytes - (within?.offsetBytes ?? 0)) % (within?.alignBytes ?? alignBytes) === 0;
  return offsetBytes >= 0 && end <= variable.sizeBytes && isAligned;
}

function splitAccesses(fn: Func, isChosen: (access: Value) => boolean): void {
  rewriteInsts(fn, (inst, build) => {
    if (inst.op !== "load" && inst.op !== "store") return inst;
    const [pointer, stored] = inst.args;
    const { type } = inst.op === "load" ? inst : stored;
    if (type.lanes === 1 || !isChosen(inst)) return inst;
    const lanes: Value[] = [];
    for (let lane = 0; lane < type.lanes; lane++) {
      const offsetBytes = (lane * type.bits) / 8;
      const [address, access] = [
        build.offset(pointer, offsetBytes),
        accessAt({ ...inst.attr, within: undefined }, offsetBytes),
      ];
      if (inst.op === "load") lanes.push(build.load(scalarOf(type), address, access));
      else build.store(address, build.extract(stored, lane), access);
    }
    return inst.op === "load" ? build.vector(lanes) : undefined;
  });
}
