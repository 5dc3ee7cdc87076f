// Routes lanes from many vectors to many others through two-source shuffles, by divide and conquer. The lanes that the
// results need from each half of the sources are packed into as few vectors as hold them, and one more shuffle for each
// result merges the halves. Transposing n vectors so takes n log n shuffles.

import type { Builder } from "../../../ir/core/builder.ts";
import type { Value } from "../../../ir/core/module.ts";
import { shuffle } from "./shuffles.ts";

/** For each lane of a result, an index into the sources laid end to end, or undefined if any value will do. */
export type Picks = readonly (number | undefined)[];

export function routeLanes(build: Builder, sources: readonly Value[], results: readonly Picks[]): Value[] {
  const { lanes } = sources[0].type;
  if (sources.length <= 2) return results.map((picks) => merge(build, sources[0], sources.at(-1), picks));
  const half = Math.ceil(sources.length / 2);
  const sides = [sources.slice(0, half), sources.slice(half)].map((own, side) => {
    const first = side * half * lanes;
    const inOwn = (pick: number | undefined): number | undefined =>
      pick !== undefined && pick >= first && pick < first + own.length * lanes ? pick - first : undefined;
    const { packs, places } = pack(results.map((picks) => picks.map(inOwn)));
    const vectors = routeLanes(build, own, packs);
    return places.map((place) => place && { vector: vectors[place.pack], picks: place.picks });
  });
  return results.map((_, index) => {
    const [a, b] = sides.flatMap((side) => side[index] ?? []);
    const fromB = (lane: number): number | undefined => {
      const pick = b?.picks[lane];
      return pick === undefined ? undefined : lanes + pick;
    };
    const picks = a.picks.map((pick, lane) => pick ?? fromB(lane));
    return merge(build, a.vector, b?.vector, picks);
  });
}

function merge(build: Builder, a: Value, b: Value | undefined, picks: Picks): Value {
  return shuffle(build, a, b ?? a, a.type.lanes, (lane) => picks[lane] ?? lane);
}

/** Where the lanes of one result are: in which packed vector, and in which of its lanes. */
interface Place {
  readonly pack: number;
  readonly picks: Picks;
}

/** Next-fit packing. A value stays in its own lane if that is free, since the merge may then be a blend. */
function pack(results: readonly Picks[]): { packs: Picks[]; places: (Place | undefined)[] } {
  const packs: (number | undefined)[][] = [];
  const places = results.map((picks) => {
    const needed = new Set(picks.filter((pick) => pick !== undefined));
    if (needed.size === 0) return undefined;
    const room = packs.at(-1)?.filter((held) => held === undefined || needed.has(held)).length ?? 0;
    if (room < needed.size) packs.push(picks.map(() => undefined));
    const current = packs[packs.length - 1];
    for (const [lane, pick] of picks.entries()) if (!current.includes(pick)) current[lane] ??= pick;
    for (const pick of needed) if (!current.includes(pick)) current[current.indexOf(undefined)] = pick;
    return { pack: packs.length - 1, picks: picks.map((pick) => (pick === undefined ? pick : current.indexOf(pick))) };
  });
  return { packs, places };
}
