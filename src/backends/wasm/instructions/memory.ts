// Selects instructions for loads and stores, gathers and scatters.

import { type Inst, isAllOnes, type Value } from "../../../ir/core/module.ts";
import type { Type } from "../../../ir/core/types.ts";
import { isThreadOwned } from "../../../ir/core/types.ts";
import { splitAddress, splitSum } from "../../patterns.ts";
import { type Address, access, accessLane, type Expr, i32, op } from "../expression.ts";
import { LANES, laneTypeOf, type Selection } from "../selection.ts";
import { ALL_LANES, blend, laneBits, masksFor } from "./lanes.ts";

export function addressOf(selection: Selection, address: Value): Address {
  const { base, offsetBytes } = splitAddress(address);
  return { base: selection.whole(base), offsetBytes };
}

function after({ base, offsetBytes }: Address, bytes: number): Address {
  return { base, offsetBytes: offsetBytes + bytes };
}

/** Adds a constant offset after extracting the lane, so gathers of a struct's members share their extracts. */
function laneAddress(selection: Selection, addresses: Value, lane: number): Address {
  const sum = splitSum(addresses);
  const base = sum
    ? op("i32.add", selection.lane(sum.base, lane), i32(sum.offsetBytes))
    : selection.lane(addresses, lane);
  return { base, offsetBytes: 0 };
}

export function selectLoad(selection: Selection, inst: Value): Expr[] {
  const { type } = inst;
  const address = addressOf(selection, inst.args[0]);
  const sign = selection.loads.isOnlyFor(inst, "sext") ? "s" : "u";
  if (type.lanes > 1) return loadVector(type, address, sign);
  if (type.bits < 32) return [access(`i32.load${type.bits}_${sign}`, address)];
  const isSplat = selection.loads.isOnlyFor(inst, "splat");
  return [access(isSplat ? `v128.load${type.bits}_splat` : `${laneTypeOf(type)}.load`, address)];
}

function loadVector(type: Type, address: Address, sign: "s" | "u"): Expr[] {
  if (type.bits === 64) return [access("v128.load", address), access("v128.load", after(address, 16))];
  if (type.bits === 32) return [access("v128.load", address)];
  if (type.bits === 16) return [access(`v128.load16x4_${sign}`, address)];
  const halves = op(`i16x8.extend_low_i8x16_${sign}`, access("v128.load32_zero", address));
  return [op(`i32x4.extend_low_i16x8_${sign}`, halves)];
}

export function selectGather(selection: Selection, inst: Value): Expr[] {
  const { bits } = inst.type;
  const at = (lane: number): Address => laneAddress(selection, inst.args[1], lane);
  if (bits === 64) {
    return [0, 2].map((lane) => accessLane("v128.load64_lane", at(lane + 1), access("v128.load64_zero", at(lane)), 1));
  }
  // To sign-extend a narrow element, load it into the top of its 32-bit lane and shift right arithmetically.
  const isSigned = bits < 32 && selection.loads.isOnlyFor(inst, "sext");
  const perWord = 32 / bits;
  let vector = bits === 32 ? access("v128.load32_zero", at(0)) : selection.vectorConstant("i32", 0);
  for (let lane = bits === 32 ? 1 : 0; lane < LANES; lane++) {
    vector = accessLane(`v128.load${bits}_lane`, at(lane), vector, lane * perWord + (isSigned ? perWord - 1 : 0));
  }
  return [isSigned ? op("i32x4.shr_s", vector, i32(32 - bits)) : vector];
}

export function emitStore(selection: Selection, { args: [target, value] }: Value): void {
  const { type } = value;
  const address = addressOf(selection, target);
  if (type.lanes > 1) storeVector(selection, type, address, selection.parts(value));
  else selection.code.emit(access(scalarStore(type), address, selection.whole(value)));
}

function scalarStore(type: Type): string {
  return type.bits < 32 ? `i32.store${type.bits}` : `${laneTypeOf(type)}.store`;
}

function storeVector(selection: Selection, type: Type, address: Address, parts: readonly Expr[]): void {
  const { code } = selection;
  if (type.bits >= 32) {
    for (const [index, part] of parts.entries()) code.emit(access("v128.store", after(address, 16 * index), part));
    return;
  }
  // Narrowing saturates, so the upper bits are cleared first.
  const words = code.keep(op("v128.and", parts[0], selection.vectorConstant("i32", 2 ** type.bits - 1)));
  const halves = code.keep(op("i16x8.narrow_i32x4_u", words, words));
  if (type.bits === 16) code.emit(accessLane("v128.store64_lane", address, halves, 0));
  else code.emit(accessLane("v128.store32_lane", address, op("i8x16.narrow_i16x8_u", halves, halves), 0));
}

export function emitMaskedStore(selection: Selection, inst: Inst<"maskedStore">): void {
  const { code } = selection;
  const [target, values, mask] = inst.args;
  const { type } = values;
  const address = addressOf(selection, target);
  const parts = selection.parts(values);
  const active = code.keep(laneBits(selection, mask));
  code.when(active, () => {
    if (isThreadOwned(inst.attr.space)) {
      // Load, blend and store. No other thread can observe that the inactive lanes are rewritten.
      const masks = masksFor(selection, mask, type);
      const merged = loadVector(type, address, "u").map((old, index) =>
        code.keep(blend(selection, masks[index], parts[index], old)),
      );
      storeVector(selection, type, address, merged);
      return;
    }
    code.openIf(op("i32.eq", active, i32(ALL_LANES)));
    storeVector(selection, type, address, parts);
    code.openElse();
    storeLanes(selection, values, active, (lane) => after(address, (lane * type.bits) / 8));
    code.close();
  });
}

export function emitScatter(selection: Selection, { args: [, addresses, values, mask] }: Value): void {
  const active = isAllOnes(mask) ? undefined : selection.code.keep(laneBits(selection, mask));
  storeLanes(selection, values, active, (lane) => laneAddress(selection, addresses, lane));
}

/** Stores each lane whose bit is set in `active`, or every lane if it is undefined. */
function storeLanes(
  selection: Selection,
  values: Value,
  active: Expr | undefined,
  at: (lane: number) => Address,
): void {
  const { code } = selection;
  const { bits } = values.type;
  const parts = selection.parts(values);
  for (let lane = 0; lane < LANES; lane++) {
    const [part, index] = bits === 64 ? [parts[lane >> 1], lane % 2] : [parts[0], (lane * 32) / bits];
    const store = (): void => code.emit(accessLane(`v128.store${bits}_lane`, at(lane), part, index));
    if (active) code.when(op("i32.and", active, i32(1 << lane)), store);
    else store();
  }
}
