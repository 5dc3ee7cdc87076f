// vload and vstore, with their half forms. Each is one load or store of the whole vector, which assumes only the
// alignment that the specification requires of the pointer.

import type { Value } from "../../ir/core/module.ts";
import type { Access } from "../../ir/core/ops.ts";
import { PTR } from "../../ir/core/types.ts";
import { halfToFloat } from "../lowering.ts";
import { type Call, combinations, defineByPattern, type Row } from "../table.ts";
import { asNumber, asPointer, irType, numbers, spaceOf, storageBytes } from "../types.ts";
import { ROUNDING_SUFFIXES, type Rounding, toFloat, WIDTH_SUFFIXES } from "./convert.ts";

/** The address given by the last two arguments: an offset in vectors, and a pointer. */
function locate(call: Call, isAligned: boolean): { address: Value; access: Access } {
  const [offset, pointer] = call.args.slice(-2);
  const pointerType = call.argTypes[call.args.length - 1];
  const elementBytes = storageBytes(asNumber(asPointer(pointerType).pointee));
  const scaleBytes = elementBytes * (isAligned && call.lanes === 3 ? 4 : call.lanes);
  return {
    address: call.build.emit("ptradd", PTR, [pointer, offset], { scaleBytes }),
    access: { space: spaceOf(pointerType), alignBytes: isAligned ? scaleBytes : elementBytes },
  };
}

function load(call: Call, isAligned: boolean): Value {
  const { address, access } = locate(call, isAligned);
  return call.build.load(irType(call.scalar, call.lanes), address, access);
}

function store(call: Call, value: Value, isAligned: boolean): undefined {
  const { address, access } = locate(call, isAligned);
  call.build.store(address, value, access);
}

export const vectorDataBuiltins = defineByPattern(
  /^v(load|store)(2|3|4|8|16)$/,
  ([verb, width]): Row[] => {
    const types = { over: numbers, widths: [Number(width)] };
    return verb === "load"
      ? [{ ...types, forms: ["T(ulong, const S*)"], lower: (call) => load(call, false) }]
      : [{ ...types, forms: ["void(T, ulong, S*)"], lower: (call) => store(call, call.args[0], false) }];
  },
  () => combinations(["vload", "vstore"], WIDTH_SUFFIXES.slice(1)),
);

export const halfLoadBuiltins = defineByPattern(
  /^vload(a)?_half(2|3|4|8|16)?$/,
  ([aligned, width]) => [
    {
      over: ["half"],
      widths: [Number(width ?? 1)],
      forms: ["floatN(ulong, const half*)"],
      lower: (call) => halfToFloat(call, load(call, aligned !== undefined)),
    },
  ],
  () => combinations(["vload_half", "vloada_half"], WIDTH_SUFFIXES),
);

export const halfStoreBuiltins = defineByPattern(
  /^vstore(a)?_half(2|3|4|8|16)?(?:_(rt[ezpn]))?$/,
  ([aligned, width, rounding = "rte"]) => [
    {
      over: ["float", "double"],
      widths: [Number(width ?? 1)],
      forms: ["void(T, ulong, half*)"],
      lower: (call) => store(call, toFloat(call, call.args[0], "half", rounding as Rounding), aligned !== undefined),
    },
  ],
  () => combinations(["vstore_half", "vstorea_half"], WIDTH_SUFFIXES, ROUNDING_SUFFIXES),
);
