// Matches sums against AArch64's operand forms: a base plus an offset, or plus an index that is extended and shifted.

import { integerValue, type Value } from "../../../ir/core/module.ts";
import { splitSum } from "../../patterns.ts";
import { fitsOffset, fitsScaled } from "../encode/assembler.ts";
import type { Selector } from "./selector.ts";

/** The operands of an addition or an access, and what follows in the name of its row. */
export interface Sum {
  readonly mode: "" | ".unscaled" | ".lsl" | ".sxtw" | ".uxtw";
  readonly terms: readonly Value[];
  /** The offset, or the index's shift. */
  readonly immediate: number;
}

/** Folds `base + index` only from the current block: a sum that was hoisted needs one register, and its terms two. */
export function matchAddress(select: Selector, address: Value, sizeBytes: number): Sum {
  let [base, offset] = [address, 0];
  for (let step = splitSum(base); step && fitsOffset(offset + step.offsetBytes, sizeBytes); step = splitSum(base)) {
    base = step.base;
    offset += step.offsetBytes;
  }
  if (offset === 0 && base.op === "add" && select.isLocal(base))
    return matchSum(select, base, (shift) => 2 ** shift === sizeBytes);
  return { mode: fitsScaled(offset, sizeBytes) ? "" : ".unscaled", terms: [base], immediate: offset };
}

export function matchSum(select: Selector, { args: [a, b] }: Value, canShift: (shift: number) => boolean): Sum {
  const withIndex = (base: Value, term: Value): Sum => {
    const count = term.op === "shl" && select.isLocal(term) ? Number(integerValue(term.args[1])) : 0;
    const shift = count > 0 && canShift(count) ? count : 0;
    const index = shift > 0 ? term.args[0] : term;
    const isExtended = (index.op === "sext" || index.op === "zext") && index.args[0].type.bits === 32;
    if (!isExtended || !select.isLocal(index)) return { mode: ".lsl", terms: [base, index], immediate: shift };
    return { mode: index.op === "sext" ? ".sxtw" : ".uxtw", terms: [base, index.args[0]], immediate: shift };
  };
  const sum = withIndex(a, b);
  return sum.terms[1] === b ? withIndex(b, a) : sum;
}
