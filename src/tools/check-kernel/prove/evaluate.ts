// Abstract interpretation of a kernel for one launch, whose sizes and integer arguments are known. It gives each integer
// and each pointer's offset a linear form, and each block the facts that its branches imply.
//
// It takes two sweeps. The first knows nothing of what a loop carries, and finds each induction variable's step and the
// bound that its loop's test gives. The second writes the variable as its start plus the step times the iteration.

import { type IncomingEdge, predecessors } from "../../../ir/analysis/cfg.ts";
import type { Loop, LoopForest } from "../../../ir/analysis/loops.ts";
import { type Block, type Func, type Inst, integerValue, type Value } from "../../../ir/core/module.ts";
import { OPS } from "../../../ir/core/ops.ts";
import { I1, PTR } from "../../../ir/core/types.ts";
import type { Launch } from "../../../runtime/device.ts";
import { defined } from "../../../support/assert.ts";
import { flatten } from "../../instrument/flatten.ts";
import { Arithmetic, anyValue, hull } from "./arithmetic.ts";
import {
  type Atom,
  addScaled,
  atomForm,
  constantForm,
  constrain,
  type Facts,
  type Interval,
  type LinearForm,
  NO_FACTS,
  rangeOf,
  type Split,
  someValueIn,
  splitOf,
} from "./linear-form.ts";

/** A form for each lane. */
type Lanes = readonly LinearForm[];

const ZERO = constantForm(0);
const MAX_CONDITION_DEPTH = 8;
/** Enough for the built-in functions that compute ids. */
const MAX_CALLEE_INSTS = 64;

/** The backward slice of some values and of all branches: the only part of a kernel that is evaluated. */
export class Slice {
  readonly forest: LoopForest;
  readonly incoming: ReadonlyMap<Block, readonly IncomingEdge[]>;
  readonly values: Set<Value>;
  readonly insts = new Map<Block, Value[]>();

  constructor(fn: Func, forest: LoopForest, wanted: readonly Value[]) {
    this.forest = forest;
    this.incoming = predecessors(fn);
    const owners = new Map(fn.blocks.flatMap((block) => block.params.map((param) => [param, block] as const)));
    this.values = new Set([...wanted, ...fn.blocks.flatMap(({ terminator }) => terminator.args)]);
    for (const value of this.values) {
      const owner = owners.get(value);
      const passed = owner && this.incoming.get(owner)?.map(({ edge }) => edge.args[owner.params.indexOf(value)]);
      const operands = passed ?? (OPS[value.op].effect === "pure" || value.op === "call" ? value.args : []);
      for (const operand of operands) if (!operand.type.isFloat) this.values.add(operand);
    }
    for (const block of fn.blocks) {
      this.insts.set(
        block,
        block.insts.filter((inst) => this.values.has(inst) && inst.type.bits > 1),
      );
    }
  }
}

interface Induction {
  readonly step: number;
  /** The furthest value that it can have at the start of an iteration other than the first. */
  readonly limit: number;
}

/** `box` limits it to some of the work-items: a range of ids in each dimension. */
export function evaluate(slice: Slice, launch: Launch, box?: readonly Interval[]): Evaluation {
  const first = new Evaluation(slice, launch, new Map(), box);
  const inductions = first.findInductions();
  return inductions.size === 0 ? first : new Evaluation(slice, launch, inductions, box);
}

export class Evaluation {
  /** For each dimension: the global id, less the offset, split into the group's id and the local id. */
  readonly ids: readonly Split[];
  private readonly slice: Slice;
  private readonly launch: Launch;
  private readonly inductions: ReadonlyMap<Value, Induction>;
  private readonly arithmetic = new Arithmetic();
  private readonly forms = new Map<Value, Lanes>();
  private readonly blockFacts = new Map<Block, Facts>();

  constructor(slice: Slice, launch: Launch, inductions: ReadonlyMap<Value, Induction>, box?: readonly Interval[]) {
    this.slice = slice;
    this.launch = launch;
    this.inductions = inductions;
    this.ids = launch.globalSize.map((size, axis) => {
      const id: Atom = { low: 0, high: size - 1, splits: [] };
      return splitOf(id, launch.localSize[axis]);
    });
    let start: Facts | undefined = NO_FACTS;
    for (const [axis, { low, high }] of box?.entries() ?? [])
      start &&= constrain(atomForm(this.ids[axis].whole), low, high, start);
    const { order } = slice.forest.dominators;
    for (const [position, param] of order[0].params.entries()) {
      if (slice.values.has(param)) this.forms.set(param, this.argument(param, position));
    }
    for (const block of order) {
      const facts = block === order[0] ? start : this.enter(block);
      if (!facts) continue;
      this.blockFacts.set(block, facts);
      for (const inst of defined(slice.insts.get(block))) this.forms.set(inst, this.transfer(inst, facts));
    }
  }

  /** Undefined if no work-item of this launch reaches the block. */
  factsAt(block: Block): Facts | undefined {
    return this.blockFacts.get(block);
  }

  /** The signed value of an integer, or the offset of a pointer in its object. */
  signed(value: Value, facts: Facts, lane = 0): LinearForm {
    return this.arithmetic.exact(this.lanesOf(value)[lane], value.type.bits, true, facts);
  }

  range(value: Value, facts: Facts, lane = 0): Interval {
    return rangeOf(this.signed(value, facts, lane), facts);
  }

  findInductions(): Map<Value, Induction> {
    const inductions = new Map<Value, Induction>();
    for (const loop of this.slice.forest.loops) {
      if (!this.blockFacts.has(loop.header)) continue;
      for (const [index, param] of loop.header.params.entries()) {
        const isCandidate = this.forms.has(param) && param.type.lanes === 1;
        const induction = isCandidate && this.inductionOf(loop, index);
        if (induction) inductions.set(param, induction);
      }
    }
    return inductions;
  }

  private inductionOf({ header, backEdges }: Loop, index: number): Induction | undefined {
    const param = header.params[index];
    let found: Induction | undefined;
    for (const back of backEdges) {
      const facts = this.factsOn(back);
      if (!facts) continue;
      const next = back.edge.args[index];
      const difference = addScaled(this.lanesOf(next)[0], this.lanesOf(param)[0], -1);
      if (!difference || difference.terms.length > 0) return undefined;
      const step = difference.constant;
      if (found && found.step !== step) return undefined;
      const [before, after] = [this.range(param, facts), this.range(next, facts)];
      const limit = step > 0 ? Math.min(before.high + step, after.high) : Math.max(before.low + step, after.low);
      found = { step, limit: (step > 0 ? Math.max : Math.min)(limit, found?.limit ?? limit) };
    }
    return found;
  }

  /** Binds a block's parameters, and gives its facts. */
  private enter(block: Block): Facts | undefined {
    const { forest, incoming, values } = this.slice;
    const loop = forest.loopHeadedBy(block);
    const live: { readonly args: readonly Value[]; readonly facts: Facts }[] = [];
    for (const entry of loop?.entries ?? defined(incoming.get(block))) {
      const facts = this.factsOn(entry);
      if (facts) live.push({ args: entry.edge.args, facts });
    }
    if (live.length === 0) return undefined;
    const facts = live.length === 1 ? live[0].facts : defined(this.factsAt(defined(forest.dominators.parent(block))));
    const iteration = loop && live.length === 1 ? this.iterationOf(block, live[0].args, facts) : undefined;
    for (const [index, param] of block.params.entries()) {
      if (!values.has(param) || param.type.bits === 1) continue;
      const induction = this.inductions.get(param);
      const lanes = eachLane(param, (lane) => {
        const start = this.lanesOf(live[0].args[index])[lane];
        if (loop) return iteration && induction && addScaled(start, iteration, induction.step);
        if (live.every(({ args }) => this.lanesOf(args[index])[lane] === start)) return start;
        const { low, high } = hull(live.map(({ args, facts: known }) => this.range(args[index], known, lane)));
        return someValueIn(low, high);
      });
      this.forms.set(param, lanes);
    }
    return facts;
  }

  /** An induction variable that cannot wrap bounds the number of its loop's iterations. */
  private iterationOf(header: Block, starts: readonly Value[], facts: Facts): LinearForm {
    let last = Infinity;
    for (const [index, param] of header.params.entries()) {
      const { step = 0, limit = 0 } = this.inductions.get(param) ?? {};
      if (step === 0) continue;
      const { low, high } = this.range(starts[index], facts);
      const reach = Math.max(-low, high, Math.abs(limit)) + Math.abs(step);
      if (reach >= 2 ** Math.min(param.type.bits - 1, 51)) continue;
      last = Math.min(last, Math.max(0, Math.floor((limit - (step > 0 ? low : high)) / step)));
    }
    return someValueIn(0, last);
  }

  /** Undefined if no work-item takes the edge. */
  factsOn({ from, edge }: IncomingEdge): Facts | undefined {
    const facts = this.factsAt(from);
    const { kind, args, edges } = from.terminator;
    return facts && kind === "branch" ? this.assume(args[0], edge === edges[0], facts, 0) : facts;
  }

  private assume(condition: Value, truth: boolean, facts: Facts, depth: number): Facts | undefined {
    if (condition.op === "const") return (condition.attr === 1n) === truth ? facts : undefined;
    const { op } = condition;
    const [a, b] = condition.args;
    if (depth === MAX_CONDITION_DEPTH) return facts;
    if (op === "xor" && integerValue(b) === 1n) return this.assume(a, !truth, facts, depth + 1);
    if (op === (truth ? "and" : "or")) {
      const first = this.assume(a, truth, facts, depth + 1);
      return first && this.assume(b, truth, first, depth + 1);
    }
    if (OPS[op].form !== "compare" || !a.type.isInteger || a.type === I1) return facts;
    const [x, y] = [this.lanesOf(a)[0], this.lanesOf(b)[0]];
    if (op === "eq" || op === "ne") {
      const isEqual = truth === (op === "eq");
      const isBoolean = a.op === "zext" && a.args[0].type === I1 && integerValue(b) === 0n;
      if (isBoolean) return this.assume(a.args[0], !isEqual, facts, depth + 1);
      return this.arithmetic.assumeEquality(x, y, isEqual, a.type.bits, facts);
    }
    const gap = op.endsWith("lt") === truth ? -1 : 0;
    return this.arithmetic.assumeOrder(truth ? x : y, truth ? y : x, gap, a.type.bits, op[0] === "s", facts);
  }

  private lanesOf(value: Value): Lanes {
    const known = this.forms.get(value);
    if (known) return known;
    const literal = Number(integerValue(value));
    return eachLane(value, () => (Math.abs(literal) < 2 ** 52 ? constantForm(literal) : undefined));
  }

  private argument(param: Value, position: number): Lanes {
    const arg = this.launch.args[position];
    if (param.type === PTR) return [ZERO];
    return eachLane(param, (lane) => {
      if (arg.kind !== "value") return undefined;
      const size = param.type.bits / 8;
      let value = (arg.bytes[(lane + 1) * size - 1] << 24) >> 24;
      for (let at = size - 2; at >= 0; at--) value = value * 256 + arg.bytes[lane * size + at];
      return Math.abs(value) < 2 ** 52 ? constantForm(value) : undefined;
    });
  }

  private transfer(inst: Value, facts: Facts): Lanes {
    const [a, b] = inst.args;
    switch (inst.op) {
      case "address":
        return [ZERO];
      case "spaceCast":
        return this.lanesOf(a);
      case "extract":
        return [this.lanesOf(a)[inst.attr]];
      case "insert":
        return this.lanesOf(a).with(inst.attr, this.lanesOf(b)[0]);
      case "vector":
      case "splat":
        return eachLane(inst, (lane) => this.lanesOf(inst.args[lane] ?? a)[0]);
      case "shuffle": {
        const both = [...this.lanesOf(a), ...this.lanesOf(b)];
        return eachLane(inst, (lane) => both[inst.attr[lane]]);
      }
      case "call":
        return this.call(inst, facts);
      default:
        return eachLane(inst, (lane) => this.transferLane(inst, lane, facts));
    }
  }

  private transferLane(inst: Value, lane: number, facts: Facts): LinearForm | undefined {
    const [a, b, c] = inst.args;
    switch (inst.op) {
      case "workItem":
        return this.query(inst);
      case "ptradd":
        return addScaled(this.lanesOf(a)[0], this.signed(b, facts), inst.attr.scaleBytes);
      case "trunc":
        return this.lanesOf(a)[lane];
      case "sext":
      case "zext":
        if (a.type.bits === 1) return inst.op === "zext" ? someValueIn(0, 1) : someValueIn(-1, 0);
        return this.arithmetic.exact(this.lanesOf(a)[lane], a.type.bits, inst.op === "sext", facts);
      case "select": {
        const sides = [b, c].flatMap((side, index) => {
          const known = a.type === I1 ? this.assume(a, index === 0, facts, 0) : facts;
          return known ? { form: this.lanesOf(side)[lane], range: this.range(side, known, lane) } : [];
        });
        if (sides.length < 2) return sides.at(0)?.form;
        const { low, high } = hull(sides.map(({ range }) => range));
        return someValueIn(low, high);
      }
      case "imageInfo": {
        const arg = this.launch.args[this.slice.forest.dominators.order[0].params.indexOf(a)];
        return arg?.kind === "image" && inst.attr !== "data" ? constantForm(arg.layout[inst.attr]) : undefined;
      }
      default:
        if (OPS[inst.op].form !== "integer" || !b) return undefined;
        return this.arithmetic.apply(inst.op, this.lanesOf(a)[lane], this.lanesOf(b)[lane], a.type.bits, facts);
    }
  }

  /** A built-in function is evaluated if it is short and straight. */
  private call(inst: Inst<"call"> & Value, facts: Facts): Lanes {
    const { blocks } = inst.attr.role ? { blocks: [] } : flatten(inst.attr);
    const isSimple = blocks.length === 1 && blocks[0].insts.length <= MAX_CALLEE_INSTS;
    if (!isSimple || blocks[0].terminator.kind !== "return") return eachLane(inst, () => undefined);
    const [{ params, insts, terminator }] = blocks;
    for (const [index, param] of params.entries()) this.forms.set(param, this.lanesOf(inst.args[index]));
    for (const each of insts)
      if (each.type.isInteger && each.type.bits > 1) this.forms.set(each, this.transfer(each, facts));
    return this.lanesOf(terminator.args[0]);
  }

  private query({ attr: { query, dimension } }: Inst<"workItem">): LinearForm | undefined {
    const { globalSize, globalOffset, localSize, workDim } = this.launch;
    const { whole, quotient, remainder } = this.ids[dimension];
    const offset = Number(globalOffset[dimension]);
    switch (query) {
      case "globalId":
        return addScaled(atomForm(whole), constantForm(offset), 1);
      case "localId":
        return atomForm(remainder);
      case "groupId":
        return atomForm(quotient);
      case "globalSize":
        return constantForm(globalSize[dimension]);
      case "localSize":
        return someValueIn(globalSize[dimension] % localSize[dimension] || localSize[dimension], localSize[dimension]);
      case "enqueuedLocalSize":
        return constantForm(localSize[dimension]);
      case "groupCount":
        return constantForm(quotient.high + 1);
      case "globalOffset":
        return addScaled(ZERO, constantForm(offset), 1);
      case "workDim":
        return constantForm(workDim);
      case "maxSubGroupSize":
        return undefined;
    }
  }
}

function eachLane({ type }: Value, formOf: (lane: number) => LinearForm | undefined): Lanes {
  const lanes: LinearForm[] = [];
  for (let lane = 0; lane < type.lanes; lane++) lanes.push(formOf(lane) ?? anyValue(type.bits));
  return lanes;
}
