// Makes a kernel one function, with its plain variables in SSA values, and changes nothing else:
// no access, division or branch of the source is folded away. Each site then has one call stack,
// and most pointers one object.
// Gives: calls only to the built-in library; an `undef` for each unwritten variable, which remembers it.

import { countInsts, forEachOperandList, removeUnreachable } from "../../ir/analysis/cfg.ts";
import { Builder } from "../../ir/core/builder.ts";
import { cloneFunc } from "../../ir/core/clone.ts";
import type { Location } from "../../ir/core/debug.ts";
import { type Func, integerValue, undef, type Value, type Variable } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { scalarOf, sizeBytes, type Type, VOID } from "../../ir/core/types.ts";
import { promoteVariables } from "../../passes/memory/promote-variables.ts";
import { accessAt } from "../../passes/memory/reinterpret.ts";
import { LimitError } from "../../support/limit-error.ts";

const MAX_INSTRUCTIONS = 500_000;
/** Promoting a pointer can free the variable that it points to. */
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
    fn = cloneFunc(original);
    promote(fn);
    if (inlineCalls(fn)) promote(fn);
    removeUnreachable(fn);
    flattened.set(original, fn);
  }
  return fn;
}

function inlineCalls(fn: Func): boolean {
  let added = 0;
  rewriteInsts(fn, (inst, build) => {
    if (inst.op !== "call" || inst.attr.linkage === "library") return inst;
    const body = cloneFunc(flatten(inst.attr));
    added += countInsts(body);
    if (added > MAX_INSTRUCTIONS) {
      throw new LimitError(`'${fn.name}' is too large to check: with its calls, over ${MAX_INSTRUCTIONS} instructions`);
    }
    return splice(body, inst, build);
  });
  return added > 0;
}

/** Moves a copy of the called function to where the builder is, and gives its result. */
export function splice(body: Func, call: Value, build: Builder): Value | undefined {
  const [entry] = body.blocks;
  for (const [index, param] of entry.params.splice(0).entries()) param.forward = call.args[index];
  for (const variable of body.variables) build.fn.variables.push(variable);
  build.jump(entry);

  const returns = body.blocks.filter(({ terminator }) => terminator.kind === "return");
  const onlyResult = returns.length === 1 ? returns[0].terminator.args.at(0) : undefined;
  const after = build.newBlock(call.type === VOID || onlyResult ? [] : [call.type]);
  for (const block of returns) new Builder(build.fn, block).jump(after, onlyResult ? [] : block.terminator.args);

  const locate = withinCall(call.location);
  for (const block of body.blocks) {
    build.fn.blocks.push(block);
    for (const inst of block.insts) inst.location = locate(inst.location);
    block.terminator.location = locate(block.terminator.location);
  }
  build.block = after;
  return onlyResult ?? after.params.at(0);
}

function withinCall(call: Location | undefined): (location: Location | undefined) => Location | undefined {
  const known = new Map<Location, Location>();
  const locate = (location: Location | undefined): Location | undefined => {
    if (!location) return call;
    const inlined = known.get(location) ?? { ...location, inlinedAt: locate(location.inlinedAt) };
    known.set(location, inlined);
    return inlined;
  };
  return locate;
}

function promote(fn: Func): void {
  for (let round = 0; round < PROMOTION_ROUNDS && fn.variables.length > 0; round++) {
    removeUnreachable(fn);
    const { places, kept } = findPlainAccesses(fn);
    const mustStay = fn.variables.filter((variable) => kept.has(variable));
    if (mustStay.length === fn.variables.length) return;
    fn.variables = fn.variables.filter((variable) => !kept.has(variable));
    promoteVariables(fn, unwritten);
    // What is left is accessed both as a whole vector and by its lanes.
    const mixed = new Set(fn.variables);
    if (mixed.size > 0) {
      splitAccesses(fn, (inst) => mixed.has(places.get(inst.args[0])?.variable as Variable));
      promoteVariables(fn, unwritten);
    }
    fn.variables = [...fn.variables, ...mustStay];
  }
}

function unwritten(type: Type, variable: Variable): Value {
  const value = undef(type);
  undefVariables.set(value, variable);
  return value;
}

interface Place {
  readonly variable: Variable;
  readonly offsetBytes: number;
}

/** `kept` has the variables with any use but an access that is plainly inside them and aligned. */
function findPlainAccesses(fn: Func): { places: Map<Value, Place>; kept: Set<Variable> } {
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
      const next = inst.op === "address" ? { variable: inst.attr, offsetBytes: 0 } : from && step(inst, from);
      if (next) places.set(inst, next);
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
  return { variable: from.variable, offsetBytes: from.offsetBytes + Number(index) * scaleBytes };
}

function isPlainAccess(inst: Value, { variable, offsetBytes }: Place): boolean {
  if ((inst.op !== "load" && inst.op !== "store") || inst.attr.volatile) return false;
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
