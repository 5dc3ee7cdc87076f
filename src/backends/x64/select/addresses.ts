// Matches sums against x86's addressing mode, `base + index * scale + displacement`.

import { integerValue, type Value } from "../../../ir/core/module.ts";
import { NONE } from "../../machine/function.ts";
import { splitSum } from "../../patterns.ts";
import type { Address } from "../instruction.ts";
import type { Selector } from "./selector.ts";

const MAX_SCALE_SHIFT = 3n;

/** Folds `base + index` only from the current block: a sum that was hoisted needs one register, and its terms two. */
export function matchAddress(select: Selector, address: Value): Address {
  const { base, displacement } = splitDisplacement(address, 0);
  if (base.op !== "add" || !select.isLocal(base))
    return { base: select.register(base), index: NONE, scale: 1, displacement };
  return matchSum(select, base, displacement);
}

export function matchSum(select: Selector, { args: [a, b] }: Value, displacement: number): Address {
  const [unscaled, scaled] = scaleOf(select, a) > 1 ? [b, a] : [a, b];
  const scale = scaleOf(select, scaled);
  const base = splitDisplacement(unscaled, displacement);
  const index = select.register(scale > 1 ? scaled.args[0] : scaled);
  return { base: select.register(base.base), index, scale, displacement: base.displacement };
}

export function splitDisplacement(address: Value, start: number): { base: Value; displacement: number } {
  let [base, displacement] = [address, start];
  for (let step = splitSum(base); step && Math.abs(displacement + step.offsetBytes) < 2 ** 31; step = splitSum(base)) {
    base = step.base;
    displacement += step.offsetBytes;
  }
  return { base, displacement };
}

/** 2, 4 or 8 for a shift that the addressing mode can do, and otherwise 1. */
export function scaleOf(select: Selector, value: Value): number {
  const count = value.op === "shl" && select.isLocal(value) ? integerValue(value.args[1]) : undefined;
  return count !== undefined && count > 0n && count <= MAX_SCALE_SHIFT ? 1 << Number(count) : 1;
}
