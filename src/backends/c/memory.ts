// Spells loads and stores. An address is an unsigned 32-bit offset from `m`, the memory's base.

import { type Inst, isAllOnes, type Value } from "../../ir/core/module.ts";
import type { Type } from "../../ir/core/types.ts";
import { isThreadOwned, splitAddress, splitSum } from "../patterns.ts";
import { partCount, range, unsigned } from "./c-types.ts";
import type { FunctionWriter } from "./function-writer.ts";
import { blend, masksFor } from "./lanes.ts";

export function pointerTo(writer: FunctionWriter, address: Value): string {
  const { base, offsetBytes } = splitAddress(address);
  return `m + (u32)${writer.whole(base)}${offsetBytes === 0 ? "" : ` + ${offsetBytes}`}`;
}

/** Gathers that differ by a constant, as the members of a struct do, share the lanes that they extract. */
function lanePointer(writer: FunctionWriter, addresses: Value, lane: number): string {
  const sum = splitSum(addresses);
  return `m + (u32)(${sum ? `${writer.lane(sum.base, lane)} + ${sum.offsetBytes}` : writer.lane(addresses, lane)})`;
}

function cell(type: string, pointer: string, isVolatile = false): string {
  return `*(${isVolatile ? "volatile " : ""}${type}_at *)(${pointer})`;
}

function partPointers(writer: FunctionWriter, type: Type, pointer: string): string[] {
  return range(partCount(type)).map((part) => (part === 0 ? pointer : `${pointer} + ${4 * writer.lanes}`));
}

const isPacked = (type: Type): boolean => type.lanes > 1 && type.bits < 32;

/** Stops the C compiler from moving or merging accesses around this point. */
export const COMPILER_BARRIER = '__asm__ volatile("" ::: "memory");';

export function spellLoad(writer: FunctionWriter, inst: Inst<"load">): string[] {
  const sign = writer.loads.isOnlyFor(inst, "sext") ? "s" : "u";
  if (inst.attr.volatile && isPacked(inst.type)) writer.statement(COMPILER_BARRIER);
  return load(writer, inst.type, pointerTo(writer, inst.args[0]), sign, inst.attr.volatile);
}

function load(writer: FunctionWriter, type: Type, pointer: string, sign: string, isVolatile = false): string[] {
  if (isPacked(type)) return [`load_${sign}${type.bits}(${pointer})`];
  return partPointers(writer, type, pointer).map((part) => cell(writer.typeOf(type), part, isVolatile));
}

export function spellGather(writer: FunctionWriter, inst: Inst<"gather">): string[] {
  const { type } = inst;
  const isZeroExtended = type.bits < 32 && !writer.loads.isOnlyFor(inst, "sext");
  const element = isZeroExtended ? unsigned(type.element) : type.element;
  const lanes = range(type.lanes).map((lane) =>
    cell(element, lanePointer(writer, inst.args[1], lane), inst.attr.volatile),
  );
  return writer.assemble(type, lanes);
}

export function writeStore(writer: FunctionWriter, { args: [address, value], attr }: Inst<"store">): void {
  writer.statement(store(writer, value.type, pointerTo(writer, address), writer.parts(value)));
  if (attr.volatile) writer.statement(COMPILER_BARRIER);
}

function store(writer: FunctionWriter, type: Type, pointer: string, parts: readonly string[]): string {
  if (isPacked(type)) return `store_${type.bits}(${pointer}, ${parts[0]});`;
  const pointers = partPointers(writer, type, pointer);
  return parts.map((part, index) => `${cell(writer.typeOf(type), pointers[index])} = ${part};`).join(" ");
}

export function writeMaskedStore(writer: FunctionWriter, { args, attr }: Inst<"maskedStore">): void {
  const [address, values, mask] = args;
  const { type } = values;
  const pointer = pointerTo(writer, address);
  const parts = writer.parts(values);
  const masks = masksFor(writer, mask, type);
  const active = writer.keep("i32", `lane_bits(${writer.whole(mask)})`);
  if (isThreadOwned(attr.space)) {
    // No other thread can tell that the idle lanes are written back.
    const partType = writer.typeOf(type);
    writer.statement(`if (${active}) {`);
    const merged = load(writer, type, pointer, "u").map((old, index) =>
      writer.keep(partType, blend(partType, masks[index], parts[index], old)),
    );
    writer.statement(`${store(writer, type, pointer, merged)} }`);
  } else {
    // A masked store is many times slower than a plain one on some processors.
    writer.statement(
      `if (${allActive(writer, active)}) { ${store(writer, type, pointer, parts)} } else if (${active}) {`,
    );
    if (isPacked(type)) storeActiveLanes(writer, values, active, `${pointer} + ${type.bits / 8} * lane`);
    else {
      for (const [index, part] of partPointers(writer, type, pointer).entries()) {
        writer.statement(`store_some_f${type.bits}(${part}, ${masks[index]}, (vf${type.bits})${parts[index]});`);
      }
    }
    writer.statement("}");
  }
  if (attr.volatile) writer.statement(COMPILER_BARRIER);
}

function allActive(writer: FunctionWriter, active: string): string {
  return `__builtin_expect(${active} == ${2 ** writer.lanes - 1}, 1)`;
}

export function writeScatter(
  writer: FunctionWriter,
  { args: [, addresses, values, mask], attr }: Inst<"scatter">,
): void {
  const active = isAllOnes(mask) ? undefined : writer.keep("i32", `lane_bits(${writer.whole(mask)})`);
  if (active) writer.statement(`if (${allActive(writer, active)}) {`);
  for (const lane of range(writer.lanes)) {
    writer.statement(
      `${cell(values.type.element, lanePointer(writer, addresses, lane))} = ${writer.lane(values, lane)};`,
    );
  }
  if (active) {
    writer.statement(`} else if (${active}) {`);
    storeActiveLanes(writer, values, active, `m + ${writer.keep("vu32", `(vu32)${writer.whole(addresses)}`)}[lane]`);
    writer.statement("}");
  }
  if (attr.volatile) writer.statement(COMPILER_BARRIER);
}

/** `pointer` is in terms of `lane`. The values are copied, since what is indexed has to be in memory. */
function storeActiveLanes(writer: FunctionWriter, values: Value, active: string, pointer: string): void {
  const { type } = values;
  const lanes = `${type.bits < 32 ? "i32" : type.element} lanes[${type.lanes}]`;
  const parts = writer.parts(values);
  writer.statement(
    `union { ${writer.typeOf(type)} parts[${parts.length}]; ${lanes}; } copy = {{${parts.join(", ")}}};`,
  );
  writer.statement(`for (u32 left = ${active}; left; left &= left - 1) {`);
  writer.statement(`  int lane = __builtin_ctz(left); ${cell(type.element, pointer)} = copy.lanes[lane]; }`);
}
