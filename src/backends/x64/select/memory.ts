// Selects loads, stores, gathers, scatters and atomics.

import { type Inst, isAllOnes, type Value } from "../../../ir/core/module.ts";
import { integerType, type Type, VOID } from "../../../ir/core/types.ts";
import { InternalError } from "../../../support/assert.ts";
import { NONE, type VirtualRegister } from "../../machine/function.ts";
import { laneNumbers } from "../../machine/legalise/expand.ts";
import { RAX } from "../encode/operands.ts";
import { type Address, argumentAddress, type Modifiers, RAX_AND_RDX } from "../instruction.ts";
import { matchAddress, splitDisplacement } from "./addresses.ts";
import { maskFor } from "./masks.ts";
import { bytesOf } from "./representation.ts";
import type { Input, Selector } from "./selector.ts";
import { permuteWords } from "./shuffles.ts";

export function load(select: Selector, type: Type, address: Address, masking: Modifiers = {}): VirtualRegister {
  return select.emit(loadName(type), type, bytesOf(type), [address], masking);
}

function loadName({ lanes, bits, isFloat }: Type): string {
  if (lanes > 1) return bits === 8 ? "vpmovzxbd" : bits === 16 ? "vpmovzxwd" : bits === 32 ? "vmovups" : "vmovupd";
  if (isFloat) return bits === 32 ? "vmovss" : "vmovsd";
  return bits === 8 || bits === 16 ? `movzx.${bits}` : "mov";
}

export function store(select: Selector, address: Address, value: Value, masking: Modifiers = {}): void {
  const { type } = value;
  const emit = (name: string, size: number, stored: Input): void =>
    void select.emit(name, VOID, size, [address, stored], masking);
  if (type.lanes === 1 && !type.isFloat) {
    const size = type.bits === 1 ? 4 : type.bits / 8;
    const immediate = select.immediate(value);
    if (immediate === undefined) emit(size === 1 ? "mov.store8" : "mov.store", size, value);
    else select.emit(size === 1 ? "mov.imm8" : "mov.imm", VOID, size, [address], { immediate });
  } else if (type.bits >= 32) {
    emit(`${loadName(type)}.store`, bytesOf(type), value);
  } else if (select.features.avx512) {
    emit(type.bits === 8 ? "vpmovdb" : "vpmovdw", bytesOf(type), value);
  } else {
    emit(type.bits === 8 ? "vmovsd.store" : "vmovups.store", 16, packSmallLanes(select, value));
  }
}

/** Under AVX2: moves the low bytes of the lanes to the start of each 128 bits, and then brings the two runs together. */
function packSmallLanes(select: Selector, value: Value): VirtualRegister {
  const words = integerType(32, 8);
  const [byteIndices, wordIndices] =
    value.type.bits === 8
      ? [[0x0c080400n], [0, 4, 0, 4, 0, 4, 0, 4]]
      : [laneNumbers(8).map((word) => (word % 2 === 0 ? 0x05040100n : 0x0d0c0908n)), [0, 1, 4, 5, 0, 1, 4, 5]];
  const packed = select.emit("vpshufb", words, 32, [value, select.constant(words, byteIndices)]);
  return permuteWords(select, packed, packed, wordIndices);
}

export function selectMaskedLoad(select: Selector, { type, args: [address, mask] }: Value): VirtualRegister {
  if (select.features.avx512) return load(select, type, matchAddress(select, address), { mask: select.register(mask) });
  return select.emit("vmaskmovps", type, bytesOf(type), [maskFor(select, mask, type), matchAddress(select, address)]);
}

export function selectMaskedStore(select: Selector, [address, values, mask]: readonly Value[]): void {
  if (select.features.avx512) store(select, matchAddress(select, address), values, { mask: select.register(mask) });
  else select.emit("vmaskmovps.store", VOID, 32, [matchAddress(select, address), mask, values]);
}

export function selectGather(
  select: Selector,
  { type, args: [base, indices, mask], attr }: Inst<"gather">,
): VirtualRegister {
  const { avx512 } = select.features;
  const { address, suffix, size } = indexedAccess(select, base, indices, type, attr.scaleBytes);
  const lanes = avx512 ? mask : maskFor(select, mask, type);
  const modifiers = { form: "gather", temporary: select.newRegister(mask.type) } as const;
  return select.emit(`vpgather${suffix}${avx512 ? ".evex" : ""}`, type, size, [address, lanes], modifiers);
}

export function selectScatter(select: Selector, { args: [base, indices, values, mask], attr }: Inst<"scatter">): void {
  const { address, suffix, size } = indexedAccess(select, base, indices, values.type, attr.scaleBytes);
  const isMasked = !isAllOnes(mask);
  select.emit(`vpscatter${suffix}`, VOID, size, isMasked ? [address, values, mask] : [address, values], {
    form: "scatter",
    temporary: isMasked ? select.newRegister(mask.type) : undefined,
    clobbers: RAX_AND_RDX,
    lanes: { count: mask.type.lanes, indexBytes: indices.type.bits / 8, valueBytes: values.type.bits / 8 },
  });
}

function indexedAccess(
  select: Selector,
  start: Value,
  indices: Value,
  data: Type,
  scale: number,
): { address: Address; suffix: string; size: number } {
  const { base, displacement } = splitDisplacement(start, 0);
  const isAbsolute = select.immediate(base) === 0;
  return {
    address: { base: isAbsolute ? NONE : select.register(base), index: select.register(indices), scale, displacement },
    suffix: [indices.type, data].map(({ bits }) => (bits === 64 ? "q" : "d")).join(""),
    size: Math.max(bytesOf(indices.type), bytesOf(data)),
  };
}

/** x86 orders everything but a store before a later load, so only a sequentially consistent store needs more than a `mov`. */
export function selectAtomic(select: Selector, { type, attr, args }: Inst<"atomic">): VirtualRegister {
  const address = matchAddress(select, args[0]);
  const [, first, second] = args;
  if (attr.operation === "load") return load(select, type, address);
  const size = bytesOf(first.type);
  const exchange = (name: string, value: Input): VirtualRegister =>
    select.emit(name, first.type, size, [value, address], { form: "exchange" });
  switch (attr.operation) {
    case "store":
      if (attr.order === "seqCst") exchange("xchg", first);
      else store(select, address, first);
      return NONE;
    case "exchange":
      return exchange("xchg", first);
    case "add":
      return exchange("xadd", first);
    case "sub":
      return exchange("xadd", select.emit("neg", type, size, [first]));
    case "compareExchange":
      return select.emit("cmpxchg", type, size, [first, address, second], {
        form: "compareExchange",
        clobbers: [1 << RAX],
      });
    default:
      throw new InternalError(`cannot select the atomic '${attr.operation}'`);
  }
}

/** One thread runs a whole group, so a narrower scope needs nothing. A locked no-op is cheaper than `mfence`. */
export function selectFence(select: Selector, { attr: { scope } }: Inst<"fence">): void {
  if (scope === "device" || scope === "allDevices")
    select.emit("or.lock", VOID, 4, [argumentAddress("outgoing", 0)], { immediate: 0 });
}
