// Shuffles that move data between vectors and quads: the 128-bit pieces of four words that hardware shuffles best.

import type { Builder } from "../../../ir/core/builder.ts";
import type { Value } from "../../../ir/core/module.ts";
import { sizeBytes, typeOf, withLanes } from "../../../ir/core/types.ts";

export const QUAD = typeOf("i32", 4);
export const QUAD_BYTES = sizeBytes(QUAD);

export function shuffle(build: Builder, a: Value, b: Value, lanes: number, pick: (lane: number) => number): Value {
  const picks = Array.from({ length: lanes }, (_, lane) => pick(lane));
  return build.emit("shuffle", withLanes(a.type, lanes), [a, b], picks);
}

/** Lays quads end to end, from number `first`, to make a vector of `lanes` lanes. */
export function joinQuads(build: Builder, lanes: number, quad: (index: number) => Value, first = 0): Value {
  if (lanes === QUAD.lanes) return quad(first);
  const [low, high] = [0, lanes / 2 / QUAD.lanes].map((skipped) => joinQuads(build, lanes / 2, quad, first + skipped));
  return shuffle(build, low, high, lanes, (lane) => lane);
}

/** Transposes each 4 by 4 block of four vectors, with shuffles that stay inside a quad. */
export function transposeQuads(build: Builder, [a, b, c, d]: readonly Value[]): Value[] {
  const { lanes } = a.type;
  const mix = (x: Value, y: Value, pattern: readonly number[]): Value =>
    shuffle(build, x, y, lanes, (i) => (i & -4) + (pattern[i % 4] % 4) + (pattern[i % 4] < 4 ? 0 : lanes));
  return [
    [0, 4, 1, 5],
    [2, 6, 3, 7],
  ].flatMap((zip) => {
    const [ab, cd] = [mix(a, b, zip), mix(c, d, zip)];
    return [mix(ab, cd, [0, 1, 4, 5]), mix(ab, cd, [2, 3, 6, 7])];
  });
}
