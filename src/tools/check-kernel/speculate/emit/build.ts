// Builds the speculative copy of a flattened kernel. It reports nothing, and traps wherever the scalar checker might
// report. Its checks are ordinary IR with no calls, so it is optimised and vectorised like any kernel.
// Gives: a kernel that takes the struct of BOUND, and then the cells of each local argument.

import {
  addParam,
  type Block,
  createFunc,
  createTerminator,
  type Edge,
  FALSE,
  type Func,
  type Value,
} from "../../../../ir/core/module.ts";
import { PTR, VOID } from "../../../../ir/core/types.ts";
import { removeDeadCode } from "../../../../passes/scalar/remove-dead-code.ts";
import { defined } from "../../../../support/assert.ts";
import type { Access } from "../../analysis/accesses.ts";
import { orders } from "../../analysis/barrier-intervals.ts";
import { emitMarks } from "../marks.ts";
import { needsCheck, type Plan, SHADOWS } from "../plan.ts";
import type { Subject } from "../subject.ts";
import { visitBits } from "./bits.ts";
import { checkAddress, isAlwaysAligned } from "./bounds.ts";
import { assertWholeSubGroup, isGroupOperation, needsWholeSubGroup, PathHash } from "./convergence.ts";
import { Emitter, PLACE_TYPES, type Place, word } from "./emitter.ts";
import { LocalCells } from "./local-cells.ts";
import { declareCells, visitPrivate } from "./private-cells.ts";
import { Records } from "./records.ts";
import { flagType, UndefinedValues, usesUndefined } from "./undefined-values.ts";
import { WaitCheck } from "./waits.ts";

/** Whether the kernel has checks that no launch can prove. */
export function hasFixedChecks({ fn, accesses, checksDefinedness, maybeUndefined, spinLoops }: Subject): boolean {
  const needsCells = ({ region: { kind }, reads }: Access): boolean =>
    reads && (kind === "private" || kind === "local");
  return (
    spinLoops.length > 0 ||
    fn.blocks.some(({ insts }) => insts.some((inst) => isGroupOperation(inst) || needsWholeSubGroup(inst))) ||
    !accesses.all.every(isAlwaysAligned) ||
    (checksDefinedness && (accesses.all.some(needsCells) || usesUndefined(fn, maybeUndefined)))
  );
}

export function buildSpeculative(subject: Subject, plan: Plan, localArguments: number): Func {
  const hidden = new Array<typeof PTR>(1 + localArguments).fill(PTR);
  const fn = createFunc(subject.fn.name, "linked", [...subject.fn.paramTypes, ...hidden], VOID);
  fn.variables.push(...subject.fn.variables);
  new Copier(new Emitter(subject, plan, fn)).run();
  removeDeadCode(fn);
  return fn;
}

class Copier {
  private readonly emitter: Emitter;
  private readonly blocks = new Map<Block, Block>();
  private readonly undefinedValues: UndefinedValues;
  private readonly records: Records;
  private readonly localCells: LocalCells | undefined;
  private readonly waits: readonly WaitCheck[];
  private readonly path: PathHash | undefined;

  /** Emits the prologue. */
  constructor(emitter: Emitter) {
    const { fn, accesses, checksDefinedness } = emitter.subject;
    const insts = fn.blocks.flatMap((block) => block.insts);
    this.emitter = emitter;
    this.undefinedValues = new UndefinedValues(emitter);
    this.waits = emitter.subject.spinLoops.map((spin) => new WaitCheck(emitter, spin));
    this.records = new Records(emitter);
    if (accesses.all.some(({ region }) => region.kind === "local")) this.localCells = new LocalCells(emitter);
    if (insts.some(isGroupOperation)) this.path = new PathHash(emitter);
    if (this.localCells || this.path) emitter.build.emit("barrier", VOID, [word(1)], undefined);
    const declared = new Set(insts.flatMap((inst) => (inst.op === "declare" ? inst.attr : [])));
    for (const variable of fn.variables)
      if (checksDefinedness && !declared.has(variable)) declareCells(emitter, variable);
  }

  run(): void {
    const { build, subject } = this.emitter;
    const { order } = subject.forest.dominators;
    this.blocks.set(order[0], build.block);
    for (const block of order.slice(1)) this.blocks.set(block, this.createBlock(block));
    for (const block of order) {
      build.block = defined(this.blocks.get(block));
      this.path?.enter(block);
      for (const wait of this.waits) wait.enter(block);
      for (const value of [...block.params, ...block.insts]) {
        if (value.op !== "param") this.copyInst(value);
        for (const wait of this.waits) wait.visit(value);
      }
      for (const wait of this.waits) wait.leave(block);
      const { kind, args, edges, location, cases } = block.terminator;
      this.undefinedValues.assertDefined(args);
      if (kind === "return") this.path?.end();
      const copies = edges.map((edge) => this.copyEdge(edge));
      const operands = args.map((arg) => this.emitter.value(arg));
      build.block.terminator = createTerminator(kind, operands, copies, location, cases);
    }
  }

  private createBlock(block: Block): Block {
    const { build, values, places, subject } = this.emitter;
    const copy = build.newBlock();
    copy.unroll = block.unroll;
    for (const param of block.params) {
      values.set(param, addParam(copy, param.type));
      if (param.type === PTR) places.set(param, placeFrom(PLACE_TYPES.map((type) => addParam(copy, type))));
      if (subject.maybeUndefined.has(param))
        this.undefinedValues.flags.set(param, addParam(copy, flagType(param.type)));
    }
    return copy;
  }

  private copyEdge({ to, args }: Edge): Edge {
    const { emitter } = this;
    const passed = args.flatMap((arg, index) => [
      emitter.value(arg),
      ...(arg.type === PTR ? partsOf(emitter.placeOf(arg)) : []),
      ...(emitter.subject.maybeUndefined.has(to.params[index]) ? [this.undefinedValues.flagsOf(arg)] : []),
    ]);
    return { to: defined(this.blocks.get(to)), args: passed };
  }

  private copyInst(inst: Value): void {
    const { emitter } = this;
    const { build, subject, plan } = emitter;
    build.location = inst.location;
    this.undefinedValues.visit(inst);
    const args = inst.args.map((arg) => emitter.value(arg));
    const accesses = subject.accesses.of(inst);
    for (const access of accesses) checkAddress(emitter, access);
    for (const access of accesses) this.visitShadows(access);
    if (needsCheck(plan, inst, "bounds")) emitter.assert(inst.op === "call" ? FALSE : this.isValidDivision(inst, args));
    if (isGroupOperation(inst)) this.path?.pass(inst);
    if (orders(inst, "local")) this.localCells?.stamps?.passBarrier();
    if (orders(inst, "global")) this.records.stamps?.passBarrier();
    if (needsWholeSubGroup(inst)) assertWholeSubGroup(emitter);
    if (inst.op === "declare" && subject.checksDefinedness) declareCells(emitter, inst.attr);
    if (inst.op === "select" && inst.type === PTR) {
      const [first, second] = inst.args.slice(1).map((side) => partsOf(emitter.placeOf(side)));
      emitter.places.set(inst, placeFrom(first.map((part, index) => build.select(args[0], part, second[index]))));
    }
    emitter.values.set(inst, build.emit(inst.op, inst.type, args, inst.attr));
  }

  private visitShadows(access: Access): void {
    const { emitter } = this;
    const { kind } = access.region;
    const shadows = emitter.plan.shadows.get(access.region) ?? 0;
    if (kind === "private" && emitter.subject.checksDefinedness) visitPrivate(emitter, access);
    if (kind === "local") this.localCells?.visit(access);
    if (shadows & SHADOWS.records) this.records.visit(access);
    if (shadows & SHADOWS.bits) visitBits(emitter, access);
    if (shadows & SHADOWS.marks) emitMarks(emitter, access);
  }

  private isValidDivision({ op, type }: Value, [dividend, divisor]: readonly Value[]): Value {
    const { build } = this.emitter;
    const isNotZero = build.op("ne", divisor, 0);
    if (op.startsWith("u")) return isNotZero;
    const fits = build.op("or", build.op("ne", dividend, 1n << BigInt(type.bits - 1)), build.op("ne", divisor, -1));
    return build.op("and", isNotZero, fits);
  }
}

function partsOf({ position, size, shadow, records, marks }: Place): Value[] {
  return [position, size, shadow, records, marks];
}

function placeFrom([position, size, shadow, records, marks]: readonly Value[]): Place {
  return { position, size, shadow, records, marks };
}
