// shuffle and shuffle2. Each lane of the result is a tree of selects, one level for each bit of its
// index, so nothing goes through memory and a constant mask folds away.

import type { Builder } from "../../ir/core/builder.ts";
import type { Value } from "../../ir/core/module.ts";
import { mapLanes } from "../lowering.ts";
import { defineBuiltins, type Lowering } from "../table.ts";
import { numbers } from "../types.ts";

const WIDTHS = [2, 4, 8, 16];

function pick(build: Builder, candidates: readonly Value[], index: Value): Value {
  let remaining = candidates;
  for (let bit = 1; remaining.length > 1; bit *= 2) {
    const isOdd = build.op("ne", build.op("and", index, bit), 0);
    const pairs = remaining;
    remaining = Array.from({ length: pairs.length / 2 }, (_, pair) =>
      build.select(isOdd, pairs[2 * pair + 1], pairs[2 * pair]),
    );
  }
  return remaining[0];
}

const lower: Lowering = ({ build, args }) => {
  const candidates = args
    .slice(0, -1)
    .flatMap((source) => Array.from({ length: source.type.lanes }, (_, lane) => build.extract(source, lane)));
  return mapLanes(build, args[args.length - 1], (index) => pick(build, candidates, index));
};

export const shuffleBuiltins = defineBuiltins({
  shuffle: { over: numbers, widths: WIDTHS, forms: WIDTHS.map((m) => `T(S${m}, U)`), since: 110, lower },
  shuffle2: { over: numbers, widths: WIDTHS, forms: WIDTHS.map((m) => `T(S${m}, S${m}, U)`), since: 110, lower },
});
