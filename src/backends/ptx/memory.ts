// Instruction selection for loads, stores, atomics and fences.

import { isIntrinsic } from "../../ir/core/gpu-form.ts";
import { type Inst, integerValue, type Value } from "../../ir/core/module.ts";
import type { Access, AtomicOperation, Ordering } from "../../ir/core/ops.ts";
import type { AddressSpace, Type } from "../../ir/core/types.ts";
import { splitSum } from "../patterns.ts";
import { classOf, type FunctionText } from "./function-text.ts";

/** A constant pointer may point into the launch block, which is a kernel parameter, so it needs a generic access. */
const SPACES: Readonly<Record<AddressSpace, string>> = {
  global: ".global",
  local: ".shared",
  private: ".local",
  constant: "",
  generic: "",
};
const SCOPES: Readonly<Record<Ordering["scope"], string>> = {
  workItem: "cta",
  subGroup: "cta",
  workGroup: "cta",
  device: "gpu",
  allDevices: "sys",
};
const ORDERS: Readonly<Record<Ordering["order"], string>> = {
  relaxed: "relaxed",
  acquire: "acquire",
  release: "release",
  acqRel: "acq_rel",
  seqCst: "acq_rel",
};
const ATOMICS: Readonly<Record<Exclude<AtomicOperation, "load" | "store">, string>> = {
  exchange: "exch.b",
  compareExchange: "cas.b",
  add: "add.u",
  sub: "add.u",
  and: "and.b",
  or: "or.b",
  xor: "xor.b",
  smin: "min.s",
  smax: "max.s",
  umin: "min.u",
  umax: "max.u",
};
/** The range of the immediate offset in the hardware's addressing mode. */
const MAX_DISPLACEMENT = 2 ** 23;

export function emitLoad(inst: Inst<"load">, code: FunctionText): void {
  const [address] = inst.args;
  const object = isIntrinsic(address, "offset") ? address.args[0] : undefined;
  const field = object && launchFieldOf(object, address.args[1]);
  const isReadOnly =
    inst.attr.space === "constant" ? object !== undefined && !isInLaunchBlock(object) : inst.attr.invariant;
  const operand = field === undefined ? selectAddress(address, code) : `[launch+${field}]`;
  const inGlobal = inst.attr.space === "global" || inst.attr.space === "constant";
  const qualifiers = field !== undefined ? ".param" : isReadOnly && inGlobal ? ".global.nc" : qualifiersOf(inst.attr);
  code.emit(`ld${qualifiers}${typeOf(inst.type)} ${braced(code.lanes(inst))}, ${operand}`);
}

export function emitStore({ args: [address, value], attr }: Inst<"store">, code: FunctionText): void {
  const stored = braced(code.operands(value));
  code.emit(`st${qualifiersOf(attr)}${typeOf(value.type)} ${selectAddress(address, code)}, ${stored}`);
}

export function emitAtomic(inst: Inst<"atomic">, code: FunctionText): void {
  const { operation, order, scope, space } = inst.attr;
  const operand = selectAddress(inst.args[0], code);
  const operands = inst.args.slice(1).map((arg) => code.operand(arg));
  const { bits } = operation === "store" ? inst.args[1].type : inst.type;
  // No other group can see local memory, and a narrower scope is cheaper.
  const where = `.${space === "local" ? "cta" : SCOPES[scope]}${SPACES[space]}`;
  if (order === "seqCst") emitFence(inst.attr, code);
  if (operation === "load") {
    code.emit(`ld.${order === "relaxed" ? order : "acquire"}${where}.b${bits} ${code.operand(inst)}, ${operand}`);
  } else if (operation === "store") {
    code.emit(`st.${order === "relaxed" ? order : "release"}${where}.b${bits} ${operand}, ${operands[0]}`);
  } else {
    if (operation === "sub") operands[0] = code.compute(classOf(inst.type), `neg.s${bits}`, operands[0]);
    code.emit(
      `atom.${ORDERS[order]}${where}.${ATOMICS[operation]}${bits} ${[code.operand(inst), operand, ...operands].join(", ")}`,
    );
  }
}

export function emitFence({ order, scope }: Ordering, code: FunctionText): void {
  if (order !== "relaxed") code.emit(`fence.${order === "seqCst" ? "sc" : "acq_rel"}.${SCOPES[scope]}`);
}

function qualifiersOf({ space, volatile }: Access): string {
  return (volatile && space !== "private" ? ".volatile" : "") + SPACES[space];
}

function typeOf(type: Type): string {
  return `${type.lanes > 1 ? `.v${type.lanes}` : ""}.${type.isFloat ? "f" : "u"}${type.bits}`;
}

function braced(registers: readonly string[]): string {
  return registers.length > 1 ? `{${registers.join(", ")}}` : registers[0];
}

function isInLaunchBlock(object: Value): boolean {
  return isIntrinsic(splitSum(object)?.base ?? object, "launchBlock");
}

function launchFieldOf(object: Value, offset: Value): number | undefined {
  const [outer, inner] = [withoutConstant(object), withoutConstant(offset)];
  const fixed = integerValue(inner.base);
  return isInLaunchBlock(object) && fixed !== undefined ? outer.bytes + inner.bytes + Number(fixed) : undefined;
}

export function withoutConstant(sum: Value): { base: Value; bytes: number } {
  let [base, bytes] = [sum, 0];
  for (
    let step = splitSum(base);
    step && Math.abs(bytes + step.offsetBytes) < MAX_DISPLACEMENT;
    step = splitSum(base)
  ) {
    base = step.base;
    bytes += step.offsetBytes;
  }
  return { base, bytes };
}

function selectAddress(address: Value, code: FunctionText): string {
  const { base, bytes } = withoutConstant(address);
  return `[${code.operand(base)}+${bytes}]`;
}
