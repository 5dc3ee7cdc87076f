// Scalar tests that prove a divergent condition to be uniform at run time, by interval arithmetic on affine operands.
// Most branches on a work-item's id, such as a bounds check, go the same way in every lane. Comparing the lowest and the
// highest id shows that without computing a mask.

import { integerValue, type Value } from "../../ir/core/module.ts";
import { I32, I64 } from "../../ir/core/types.ts";
import type { Affine } from "./analysis/shape.ts";
import type { GangValues } from "./widen/gang-values.ts";

const MAX_NESTED_CONDITIONS = 8;

/** The lowest and highest lane of an operand, in the vectors that share one base. */
interface Interval {
  readonly low: Value;
  readonly high: Value;
  readonly width: number;
  readonly mayWrap: boolean;
}

/** An `i1` that is true only if `condition` is `truth` in every lane; undefined if no scalar test can show that. */
export function holdsInAllLanes(
  condition: Value,
  truth: boolean,
  values: GangValues<unknown>,
  depth = 0,
): Value | undefined {
  const { build } = values;
  const { shape, parts } = values.of(condition);
  if (shape.kind === "affine") return values.all([...new Set(parts)].map((part) => (truth ? part : build.not(part))));
  if (depth > MAX_NESTED_CONDITIONS) return undefined;
  const [a, b] = condition.args;
  switch (condition.op) {
    case "xor":
      return integerValue(b) === 1n ? holdsInAllLanes(a, !truth, values, depth + 1) : undefined;
    case "and":
    case "or": {
      const [first, second] = [a, b].map((part) => holdsInAllLanes(part, truth, values, depth + 1));
      if (truth === (condition.op === "and")) return first && second && build.op("and", first, second);
      return first && second ? build.op("or", first, second) : undefined;
    }
    case "eq":
    case "ne":
      return truth === (condition.op === "ne")
        ? compareIntervals(a, b, values, (x, y) => areDisjoint(x, y, values))
        : undefined;
    case "slt":
    case "sle":
    case "ult":
    case "ule": {
      const strict = condition.op[0] === "s" ? "slt" : "ult";
      const loose = condition.op[0] === "s" ? "sle" : "ule";
      const order = truth === (condition.op === strict) ? strict : loose;
      return compareIntervals(truth ? a : b, truth ? b : a, values, (x, y) => {
        const unwrapped = [x, y]
          .filter((interval) => interval.mayWrap)
          .map((interval) => build.op(loose, interval.low, interval.high));
        return values.all([build.op(order, x.high, y.low), ...unwrapped]);
      });
    }
    default:
      return undefined;
  }
}

/** Two intervals overlap exactly when `y.high - x.low`, with wrapping, is from 0 to the sum of their widths. */
function areDisjoint(x: Interval, y: Interval, { build }: GangValues<unknown>): Value {
  const gap = build.op("sub", y.high, x.low);
  return build.not(build.op("ule", gap, x.width + y.width));
}

function compareIntervals(
  a: Value,
  b: Value,
  values: GangValues<unknown>,
  test: (x: Interval, y: Interval) => Value,
): Value | undefined {
  const shapes = [a, b].map((operand) => values.shapeOf(operand));
  if ((a.type !== I32 && a.type !== I64) || !shapes.every((shape): shape is Affine => shape.kind === "affine"))
    return undefined;
  // If both operands vary across the gang, their intervals usually overlap and prove nothing.
  if (shapes.every((shape) => shape.offsets !== values.shapes.noOffsets)) return undefined;
  const bases = values.shapes.commonBases(shapes);
  const tests = [...new Set(bases)].map((base) => {
    const [x, y] = [a, b].map((operand, i) => {
      const offsets = shapes[i].offsets.filter((_, lane) => bases[Math.floor(lane / values.gang.lanes)] === base);
      return intervalOf(values.of(operand).parts[base], offsets, shapes[i].zeroBits, values);
    });
    return test(x, y);
  });
  return values.all(tests);
}

function intervalOf(base: Value, offsets: readonly number[], zeroBits: number, values: GangValues<unknown>): Interval {
  const [low, high] = [Math.min(...offsets), Math.max(...offsets)];
  const mayWrap = low < high && (low < 0 || high >= 2 ** Math.min(zeroBits, 31));
  return {
    low: values.plus(base, low),
    high: values.plus(base, high),
    width: Math.min(high - low, 2 ** 32 - 1),
    mayWrap,
  };
}
