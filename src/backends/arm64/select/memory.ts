// Selects loads, stores, atomics and fences.
//
// Every atomic acquires and releases, whatever its order, as it does on x86-64. Programs from before OpenCL 2.0 build
// locks from relaxed atomics, and so does the checker. Such accesses are also sequentially consistent with each other.

import type { Inst, Value } from "../../../ir/core/module.ts";
import { sizeBytes, type Type, VOID } from "../../../ir/core/types.ts";
import { ARGUMENT_BYTES } from "../../machine/emit/module.ts";
import { NONE, type VirtualRegister } from "../../machine/function.ts";
import { encodingOf } from "../encode/encodings.ts";
import { matchAddress } from "./addresses.ts";
import { isGeneral, sizeOf } from "./representation.ts";
import type { Input, Selector } from "./selector.ts";

const bankOf = (type: Type): string => (isGeneral(type) ? "" : "v.");

export function selectLoad(select: Selector, type: Type, address: Value): VirtualRegister {
  const { mode, terms, immediate } = matchAddress(select, address, sizeBytes(type));
  let loaded = select.emitSized(`${bankOf(type)}ldr${mode}`, sizeBytes(type), type, terms, immediate);
  for (let { bits } = type; type.lanes > 1 && bits < 32; bits *= 2)
    loaded = select.emit(`v.uxtl.${bits}`, type, [loaded]);
  return loaded;
}

export function selectStore(select: Selector, address: Value, value: Value): VirtualRegister {
  const { type } = value;
  let stored: Input = value;
  for (let bits = 16; type.lanes > 1 && bits >= type.bits; bits /= 2)
    stored = select.emit(`v.xtn.${bits}`, type, [stored]);
  const { mode, terms, immediate } = matchAddress(select, address, sizeBytes(type));
  return select.emitSized(`${bankOf(type)}str${mode}`, sizeBytes(type), VOID, [stored, ...terms], immediate);
}

type ArgumentArea = "incoming" | "outgoing";

export function loadArgument(select: Selector, area: ArgumentArea, index: number, type: Type): VirtualRegister {
  const encoding = encodingOf(`${bankOf(type)}ldr`, sizeOf(type));
  return select.emitForm(area, type, [], { encoding, immediates: [ARGUMENT_BYTES * index] });
}

export function storeArgument(select: Selector, area: ArgumentArea, index: number, value: Value): void {
  const encoding = encodingOf(`${bankOf(value.type)}str`, sizeOf(value.type));
  select.emitForm(area, VOID, [value], { encoding, immediates: [ARGUMENT_BYTES * index] });
}

export function selectAtomic(select: Selector, { type, attr: { operation }, args }: Inst<"atomic">): VirtualRegister {
  const [address, value] = args;
  if (operation === "load") return select.emit("ldar", type, args);
  if (operation === "store") return select.emitSized("stlr", sizeOf(value.type), VOID, [value, address]);
  return select.emitForm("atomic", type, args, { encoding: encodingOf("ldaxr", sizeOf(type)), operation });
}

/** One thread runs a whole group, so a narrower scope needs nothing. */
export function selectFence(select: Selector, { attr: { order, scope } }: Inst<"fence">): VirtualRegister {
  if (order === "relaxed" || (scope !== "device" && scope !== "allDevices")) return NONE;
  return select.emit(order === "acquire" ? "dmb.loads" : "dmb", VOID, []);
}
