// A 64-bit address as a linear combination of other values, for the passes that rearrange flat addresses.

import { integerValue, type Value } from "../../ir/core/module.ts";

/**
 * How far a constant or a lane's offset may move an `inbounds` or `accessed` index. Together the two stay within the
 * room that SMALL_BUFFER_BYTES leaves below 2^31.
 */
export const MAX_INDEX_DISPLACEMENT = 2 ** 23;

/** Arithmetic beyond this many operations stays in a term, which keeps the work for each address constant. */
const MAX_EXPANDED_INSTS = 16;

export interface AddressTerms {
  /** Each value with its coefficient, which is not zero. */
  readonly terms: ReadonlyMap<Value, bigint>;
  readonly offsetBytes: bigint;
}

/** Expands additions, subtractions and multiplications by constants, except in the values that `isTerm` accepts. */
export function expandAddress(address: Value, isTerm: (value: Value) => boolean = () => false): AddressTerms {
  const terms = new Map<Value, bigint>();
  let offsetBytes = 0n;
  let budget = MAX_EXPANDED_INSTS;
  const expand = (value: Value, coefficient: bigint): void => {
    const literal = integerValue(value);
    const isSum = value.op === "add" || value.op === "sub";
    const factor = constantFactor(value);
    if (literal !== undefined) {
      offsetBytes += coefficient * literal;
    } else if ((!isSum && factor === undefined) || isTerm(value) || budget-- <= 0) {
      const total = BigInt.asIntN(64, (terms.get(value) ?? 0n) + coefficient);
      if (total === 0n) terms.delete(value);
      else terms.set(value, total);
    } else {
      expand(value.args[0], coefficient * (factor ?? 1n));
      if (isSum) expand(value.args[1], value.op === "add" ? coefficient : -coefficient);
    }
  };
  expand(address, 1n);
  return { terms, offsetBytes: BigInt.asIntN(64, offsetBytes) };
}

/** The `c` of a value that is `x * c` or an equivalent shift. */
export function constantFactor({ op, type, args }: Value): bigint | undefined {
  const literal = op === "mul" || op === "shl" ? integerValue(args[1]) : undefined;
  return literal !== undefined && op === "shl" ? 1n << (literal & BigInt(type.bits - 1)) : literal;
}
