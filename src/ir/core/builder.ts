// Appends instructions to a function. It folds nothing: tools must see the source as written.

import type { Location } from "./debug.ts";
import {
  type Block,
  constant,
  createBlock,
  createTerminator,
  createValue,
  type Edge,
  type Func,
  type Value,
  type Variable,
} from "./module.ts";
import { type Access, type AttributeOf, type Constant, OPS, type Op, type PlainOp } from "./ops.ts";
import { I64, PTR, scalarOf, type Type, typeOf, VOID, withLanes } from "./types.ts";

/** A number in place of a later operand becomes a constant of the first operand's type. */
export type Operand = Value | Constant;

export class Builder {
  readonly fn: Func;
  block: Block;
  /** Given to every instruction from here on. */
  location: Location | undefined;

  constructor(fn: Func, block: Block) {
    this.fn = fn;
    this.block = block;
  }

  /** Gives `fn` an empty body, and a builder at its entry. */
  static define(fn: Func): Builder {
    fn.blocks = [createBlock(fn.paramTypes)];
    return new Builder(fn, fn.blocks[0]);
  }

  /** Adds a block to the function, without moving there. */
  newBlock(paramTypes: readonly Type[] = []): Block {
    const block = createBlock(paramTypes);
    this.fn.blocks.push(block);
    return block;
  }

  emit<O extends Op>(op: O, type: Type, args: Value[], attr: AttributeOf<O>): Value {
    const value = createValue(op, type, args, attr, this.location);
    this.block.insts.push(value);
    return value;
  }

  /** Arithmetic or a comparison. */
  op(op: PlainOp, first: Value, second?: Operand, third?: Operand): Value {
    // An array that is pushed to gets room for many more, which would double the size of the IR.
    let args = [first];
    if (second !== undefined) args = [first, asValue(second, first.type)];
    if (third !== undefined) args = [first, args[1], asValue(third, first.type)];
    const type = OPS[op].form === "compare" ? typeOf("i1", first.type.lanes) : first.type;
    return this.emit(op, type, args, undefined);
  }

  convert(op: PlainOp, value: Value, type: Type): Value {
    return value.type === type ? value : this.emit(op, type, [value], undefined);
  }

  /** Makes an integer wider or narrower, as needed. */
  resize(value: Value, type: Type, signed: boolean): Value {
    return this.convert(type.bits < value.type.bits ? "trunc" : signed ? "sext" : "zext", value, type);
  }

  not(value: Value): Value {
    return this.op("xor", value, -1);
  }

  select(condition: Value, ifTrue: Value, ifFalse: Value): Value {
    return this.emit("select", ifTrue.type, [condition, ifTrue, ifFalse], undefined);
  }

  splat(value: Value, lanes: number): Value {
    if (lanes === 1) return value;
    const type = withLanes(value.type, lanes);
    return value.op === "const" ? constant(type, value.attr) : this.emit("splat", type, [value], undefined);
  }

  vector(lanes: Value[]): Value {
    return lanes.length === 1
      ? lanes[0]
      : this.emit("vector", withLanes(lanes[0].type, lanes.length), lanes, undefined);
  }

  extract(vector: Value, lane: number): Value {
    return vector.type.lanes === 1 ? vector : this.emit("extract", scalarOf(vector.type), [vector], lane);
  }

  address(variable: Variable): Value {
    return this.emit("address", PTR, [], variable);
  }

  offset(pointer: Value, offsetBytes: number): Value {
    return offsetBytes === 0
      ? pointer
      : this.emit("ptradd", PTR, [pointer, constant(I64, offsetBytes)], { scaleBytes: 1 });
  }

  /** Adds an unsigned `i32` count of bytes to an address in machine form. */
  advance(address: Value, bytes: Value): Value {
    return this.op("add", address, this.convert("zext", bytes, address.type));
  }

  load(type: Type, address: Value, access: Access): Value {
    return this.emit("load", type, [address], access);
  }

  store(address: Value, value: Value, access: Access): void {
    this.emit("store", VOID, [address, value], access);
  }

  call(callee: Func, args: Value[]): Value {
    return this.emit("call", callee.resultType, args, callee);
  }

  jump(to: Block, args: Value[] = []): void {
    this.block.terminator = createTerminator("jump", [], [{ to, args }], this.location);
  }

  branch(condition: Value, ifTrue: Block | Edge, ifFalse: Block | Edge): void {
    this.block.terminator = createTerminator("branch", [condition], [edgeTo(ifTrue), edgeTo(ifFalse)], this.location);
  }

  /** `targets` has one entry for each case, and then the default. */
  switch(value: Value, cases: readonly bigint[], targets: readonly (Block | Edge)[]): void {
    this.block.terminator = createTerminator("switch", [value], targets.map(edgeTo), this.location, cases);
  }

  return(result?: Value): void {
    this.block.terminator = createTerminator("return", result ? [result] : [], [], this.location);
  }

  trap(): void {
    this.block.terminator = createTerminator("trap", [], [], this.location);
  }

  /** Builds `if (condition) body()`, and goes on after it. */
  when(condition: Value, body: () => void): void {
    const taken = this.newBlock();
    const after = this.newBlock();
    this.branch(condition, taken, after);
    this.block = taken;
    body();
    this.jump(after);
    this.block = after;
  }
}

function edgeTo(target: Block | Edge): Edge {
  return "to" in target ? target : { to: target, args: [] };
}

function asValue(operand: Operand, type: Type): Value {
  return typeof operand === "object" ? operand : constant(type, operand);
}
