// A heuristic companion to the divergence analysis: what a varying index looks like in most vectors. Clamping,
// reflecting or wrapping an index breaks its pattern in only a few. Code that relies on a pattern tests it at run time.

import { integerValue, type Value } from "../../../ir/core/module.ts";
import { TUNING } from "../../../target/tuning.ts";
import { constantFactor } from "../../lower/address-terms.ts";
import { isIndexExtension } from "../../scalar/fold/patterns.ts";

export interface LikelyPattern {
  /** The step from each lane to the next, if it is constant. */
  readonly stride: number | undefined;
  /** The difference between the highest and the lowest lane of a vector. */
  readonly spread: number;
  /** In place of a stride, the mean step of a value that is part of the way through a division. */
  readonly slope?: number;
  /** Whether many vectors have one step that differs from the stride, as at the end of a tile's row. */
  readonly hasBreak?: boolean;
}

export const NO_PATTERN: LikelyPattern = { stride: undefined, spread: Number.POSITIVE_INFINITY };

export function inferPattern(inst: Value, operands: readonly LikelyPattern[]): LikelyPattern {
  const pattern = patternOf(inst, operands);
  return operands.some(({ hasBreak }) => hasBreak) ? { ...pattern, hasBreak: true } : pattern;
}

function patternOf(inst: Value, operands: readonly LikelyPattern[]): LikelyPattern {
  const [a, b, c] = operands;
  switch (inst.op) {
    case "sext":
    case "zext":
      return isIndexExtension(inst) ? a : NO_PATTERN;
    case "add":
    case "sub": {
      const sign = inst.op === "add" ? 1 : -1;
      const stride = a.stride === undefined || b.stride === undefined ? undefined : a.stride + sign * b.stride;
      return { stride, spread: a.spread + b.spread, slope: slopeOf(a) + sign * slopeOf(b) };
    }
    case "mul":
    case "shl":
      return scaled(a, b, constantFactor(inst));
    case "smax":
      return isAbsoluteValue(inst) ? a : either(a, b);
    case "smin":
    case "umin":
    case "umax":
    case "or":
    case "xor":
      return either(a, b);
    case "select":
      return either(b, c);
    case "and":
    case "urem":
    case "srem":
      return wrapped(a, b, integerValue(inst.args[1]));
    case "udiv":
    case "sdiv":
      return divided(a, b, integerValue(inst.args[1]));
    case "umulhi":
    case "smulhi": {
      const factor = integerValue(inst.args[1]);
      if (factor === undefined || inst.type.bits !== 32) return NO_PATTERN;
      return quotient(a, Number(inst.op === "umulhi" ? BigInt.asUintN(32, factor) : factor) / 2 ** 32);
    }
    case "lshr":
    case "ashr": {
      const count = integerValue(inst.args[1]);
      return count === undefined ? NO_PATTERN : divided(a, b, 1n << (count & 63n));
    }
    default:
      return { stride: undefined, spread: spreadThroughFloats(inst, operands) };
  }
}

/** The pattern of a value that may be either. A constant is taken for a limit, and a reversal for a reflection. */
export function either(a: LikelyPattern, b: LikelyPattern): LikelyPattern {
  const common = { spread: Math.max(a.spread, b.spread), hasBreak: a.hasBreak || b.hasBreak };
  if (a.stride === undefined || b.stride === undefined) return { ...common, stride: undefined };
  if (a.stride === -b.stride) return { ...common, stride: Math.abs(a.stride) };
  const stride = a.stride === b.stride || b.stride === 0 ? a.stride : a.stride === 0 ? b.stride : undefined;
  return { ...common, stride };
}

/** NaN if it is not known. */
function slopeOf({ stride, slope }: LikelyPattern): number {
  return stride ?? slope ?? Number.NaN;
}

function isAbsoluteValue({ args: [x, negated] }: Value): boolean {
  return negated.op === "sub" && integerValue(negated.args[0]) === 0n && negated.args[1] === x;
}

/** An unknown factor is taken for the pitch of a row. */
function scaled(a: LikelyPattern, b: LikelyPattern, factor: bigint | undefined): LikelyPattern {
  if (!factor) {
    if (a.stride !== 0 || b.stride !== 0) return NO_PATTERN;
    return a.spread + b.spread === 0 ? a : { ...NO_PATTERN, stride: 0 };
  }
  const by = Number(factor);
  return { stride: a.stride === undefined ? undefined : a.stride * by, spread: a.spread * Math.abs(by) };
}

function hasLongPeriod(divisor: LikelyPattern, literal: bigint | undefined): boolean {
  return divisor.stride === 0 && (literal === undefined || literal >= TUNING.minContiguousRun - 1);
}

function wrapped(a: LikelyPattern, b: LikelyPattern, literal: bigint | undefined): LikelyPattern {
  const spread = literal !== undefined && literal > 0n ? Math.min(a.spread, Number(literal)) : a.spread;
  return b.stride === 0 ? { stride: hasLongPeriod(b, literal) ? a.stride : undefined, spread } : NO_PATTERN;
}

function divided(a: LikelyPattern, b: LikelyPattern, literal: bigint | undefined): LikelyPattern {
  if (hasLongPeriod(b, literal) && a.stride !== undefined && Math.abs(a.stride) <= 1) return { stride: 0, spread: 0 };
  return literal ? quotient(a, 1 / Number(literal)) : NO_PATTERN;
}

/** A division by a constant is by now a multiplication and shifts, so this follows the slope through each of them. */
function quotient(a: LikelyPattern, ratio: number): LikelyPattern {
  const slope = slopeOf(a) * ratio;
  const period = 1 / Math.abs(slope);
  if (period > TUNING.maxPeriodWithBreak) return { stride: 0, spread: 0 };
  const spread = Math.ceil(a.spread * Math.abs(ratio));
  return period > TUNING.minPeriodWithBreak
    ? { stride: 0, spread, hasBreak: true }
    : { stride: undefined, spread, slope };
}

/** Resampling computes an index from an id in floating point, with a scale that is seldom far from 1. */
function spreadThroughFloats({ op }: Value, [a, b, c]: readonly LikelyPattern[]): number {
  switch (op) {
    case "sitofp":
    case "uitofp":
    case "fptosi":
    case "fptoui":
    case "fconvert":
    case "floor":
    case "ceil":
    case "rint":
    case "ftrunc":
      return a.spread;
    case "fadd":
    case "fsub":
      return a.spread + b.spread;
    case "fmul":
    case "fdiv":
    case "fma":
      if (a.spread > 0 && b.spread > 0) return NO_PATTERN.spread;
      return (a.spread + b.spread) * TUNING.likelyResamplingScale + (c?.spread ?? 0);
    default:
      return NO_PATTERN.spread;
  }
}
