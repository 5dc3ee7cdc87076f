// Scalar tests that settle a condition for the whole gang. Most branches on a work-item's id, such
// as a bounds check, go one way for all lanes, and comparing the lowest and highest id shows that
// without making a mask.

import { integerValue, type Value } from "../../ir/core/module.ts";
import { I32, I64 } from "../../ir/core/types.ts";
import type { Affine } from "./analysis/shape.ts";
import type { GangValues } from "./widen/gang-values.ts";

const MAX_NESTED_CONDITIONS = 8;

/** The lowest and highest lane of an operand, in some vectors that share its base. */
interface Span {
  readonly low: Value;
  readonly high: Value;
  readonly width: number;
  readonly mayWrap: boolean;
}

/** An `i1` that is true only if `condition` is `truth` in every lane; undefined if there is no quick way to tell. */
export function holdsThroughout(condition: Value, truth: boolean, values: GangValues, depth = 0): Value | undefined {
  const { build } = values;
  const { shape, parts } = values.of(condition);
  if (shape.kind === "affine") return values.all([...new Set(parts)].map((part) => (truth ? part : build.not(part))));
  if (depth > MAX_NESTED_CONDITIONS) return undefined;
  const [a, b] = condition.args;
  switch (condition.op) {
    case "xor":
      return integerValue(b) === 1n ? holdsThroughout(a, !truth, values, depth + 1) : undefined;
    case "and":
    case "or": {
      const [first, second] = [a, b].map((part) => holdsThroughout(part, truth, values, depth + 1));
      if (truth === (condition.op === "and")) return first && second && build.op("and", first, second);
      return first && second ? build.op("or", first, second) : undefined;
    }
    case "eq":
    case "ne":
      return truth === (condition.op === "ne")
        ? compareSpans(a, b, values, (x, y) => areApart(x, y, values))
        : undefined;
    case "slt":
    case "sle":
    case "ult":
    case "ule": {
      const strict = condition.op[0] === "s" ? "slt" : "ult";
      const loose = condition.op[0] === "s" ? "sle" : "ule";
      const order = truth === (condition.op === strict) ? strict : loose;
      return compareSpans(truth ? a : b, truth ? b : a, values, (x, y) => {
        const unwrapped = [x, y].filter((span) => span.mayWrap).map((span) => build.op(loose, span.low, span.high));
        return values.all([build.op(order, x.high, y.low), ...unwrapped]);
      });
    }
    default:
      return undefined;
  }
}

function areApart(x: Span, y: Span, { build }: GangValues): Value {
  const gap = build.op("sub", y.high, x.low);
  return build.not(build.op("ule", gap, x.width + y.width));
}

function compareSpans(a: Value, b: Value, values: GangValues, test: (x: Span, y: Span) => Value): Value | undefined {
  const shapes = [a, b].map((operand) => values.shapeOf(operand));
  if ((a.type !== I32 && a.type !== I64) || !shapes.every((shape): shape is Affine => shape.kind === "affine"))
    return undefined;
  // Where both sides change across the gang, their extremes say little.
  if (shapes.every((shape) => shape.offsets !== values.shapes.noOffsets)) return undefined;
  const bases = values.shapes.commonBases(shapes);
  const tests = [...new Set(bases)].map((base) => {
    const [x, y] = [a, b].map((operand, i) => {
      const offsets = shapes[i].offsets.filter((_, lane) => bases[Math.floor(lane / values.gang.lanes)] === base);
      return spanOf(values.of(operand).parts[base], offsets, shapes[i].zeroBits, values);
    });
    return test(x, y);
  });
  return values.all(tests);
}

function spanOf(base: Value, offsets: readonly number[], zeroBits: number, values: GangValues): Span {
  const [low, high] = [Math.min(...offsets), Math.max(...offsets)];
  const mayWrap = low < high && (low < 0 || high >= 2 ** Math.min(zeroBits, 31));
  return {
    low: values.plus(base, low),
    high: values.plus(base, high),
    width: Math.min(high - low, 2 ** 32 - 1),
    mayWrap,
  };
}
