// Optimistic constant propagation for the unroller's cost model. A value is *static* if it would fold
// to a constant once every loop with a constant trip count is fully unrolled. This also finds the
// loops whose unrolling would leave a private array with only constant indices, so that it can be
// promoted to registers.

import type { Loop, LoopForest } from "../../ir/analysis/loops.ts";
import type { Func, Value, Variable } from "../../ir/core/module.ts";
import { OPS } from "../../ir/core/ops.ts";
import { TUNING } from "../../target/tuning.ts";
import { exitTests } from "./trip-count.ts";

export class StaticValues {
  /** For each static value, what it is computed from. */
  private readonly sources = new Map<Value, readonly Value[]>();
  private readonly headerParams = new Map<Value, Loop>();
  private readonly fn: Func;

  /** Needs canonical loops. Assumes that all header parameters are static, then retracts what is unsupported. */
  constructor(fn: Func, forest: LoopForest) {
    this.fn = fn;
    for (const loop of forest.loops) {
      for (const param of loop.header.params) this.sources.set(param, []);
    }
    for (const block of fn.blocks) {
      for (const inst of block.insts) {
        if (canFold(inst) && inst.args.every(this.has)) this.sources.set(inst, inst.args);
      }
    }
    for (const loop of forest.loops) this.addHeaderParams(loop, forest);
    this.retractUnsupported();
  }

  readonly has = (value: Value): boolean => value.op === "const" || this.sources.has(value);

  loopsThatIndexArrays(): Set<Loop> {
    const work = this.addressesInPromotableArrays();
    const seen = new Set<Value>();
    const loops = new Set<Loop>();
    for (let value = work.pop(); value; value = work.pop()) {
      if (seen.has(value)) continue;
      seen.add(value);
      const loop = this.headerParams.get(value);
      if (loop) loops.add(loop);
      work.push(...(this.sources.get(value) ?? []));
    }
    return loops;
  }

  private addHeaderParams(loop: Loop, forest: LoopForest): void {
    const { params } = loop.header;
    const tests = exitTests(loop, forest).filter(({ condition }) => this.has(condition));
    params.forEach((param, index) => {
      const passed = [loop.entries[0].edge.args[index], loop.backEdges[0].edge.args[index]];
      this.headerParams.set(param, loop);
      if (tests.length > 0) this.sources.set(param, [...passed, tests[0].condition]);
      else this.sources.delete(param);
    });
  }

  private retractUnsupported(): void {
    const users = new Map<Value, Value[]>();
    const work: Value[] = [];
    for (const [value, sources] of this.sources) {
      if (!sources.every(this.has)) work.push(value);
      for (const source of sources) {
        if (source.op !== "const" && !users.get(source)?.push(value)) users.set(source, [value]);
      }
    }
    for (let value = work.pop(); value; value = work.pop()) {
      if (!this.sources.delete(value)) continue;
      for (const user of users.get(value) ?? []) work.push(user);
    }
  }

  /** The addresses of the accesses to each array that is only ever accessed at static addresses. */
  private addressesInPromotableArrays(): Value[] {
    const addresses = new Map<Variable, Value[]>();
    for (const variable of this.fn.variables)
      if (variable.sizeBytes <= TUNING.maxUnrolledArrayBytes) addresses.set(variable, []);
    if (addresses.size === 0) return [];

    const arrays = new Map<Value, Variable>();
    const escapes = (operand: Value): void => {
      const array = arrays.get(operand);
      if (array) addresses.delete(array);
    };
    for (const { insts, terminator } of this.fn.blocks) {
      for (const inst of insts) {
        const array = inst.op === "address" ? inst.attr : arrays.get(inst.args[0]);
        const isAccess = inst.op === "load" || inst.op === "store";
        if (array && isAccess) addresses.get(array)?.push(inst.args[0]);
        else if (array && inst.type.element === "ptr" && this.has(inst)) arrays.set(inst, array);
        else if (array) addresses.delete(array);
        for (let i = 1; i < inst.args.length; i++) escapes(inst.args[i]);
      }
      for (const { to, args } of terminator.edges) {
        args.forEach((arg, index) => {
          const array = arrays.get(arg);
          if (array && this.has(to.params[index])) arrays.set(to.params[index], array);
          else escapes(arg);
        });
      }
    }
    return [...addresses.values()].flat();
  }
}

function canFold(inst: Value): boolean {
  switch (inst.op) {
    case "load":
      return inst.attr.space === "constant";
    case "address":
    case "ptradd":
    case "spaceCast":
    case "select":
    case "bitcast":
      return true;
    default:
      return OPS[inst.op].form !== "special";
  }
}
