// The geometry of a launch: a local size when none is given, and the parts that it runs as.

import { type Triple, volume } from "../../ir/core/kernel.ts";
import { alignUp } from "../../ir/core/launch-block.ts";

/** Compiled code runs up to this many work-items at once, along x. */
export const GANG_ITEMS = 32;

/** Kernels that leave the size to the device often assume that it is no more than this. */
const MAX_CHOSEN_ITEMS = 256;
const IDEAL_ITEMS = 128;
const GROUPS_PER_THREAD = 4;

/** A launch this large is worth splitting into a bulk and a remainder, which needs code of its own. */
const ITEMS_WORTH_A_PART = 16384;

/** A box of groups that are all of one size. */
export interface Part {
  readonly firstGroup: Triple;
  readonly groupCount: Triple;
  readonly localSize: Triple;
  /** Divides the count of groups in x. */
  readonly groupRun: number;
}

/** Fills gangs as well as the divisors of `globalSize` allow, and leaves several groups for each thread. */
export function chooseLocalSize(globalSize: Triple, threads: number): Triple {
  const share = volume(globalSize) / (threads * GROUPS_PER_THREAD);
  const limit = Math.max(Math.min(GANG_ITEMS, volume(globalSize) / threads), Math.min(MAX_CHOSEN_ITEMS, share), 1);
  const occupancy = (size: number): number => size / alignUp(size, GANG_ITEMS);
  const x = divisorsUpTo(globalSize[0], limit).reduce((best, size) =>
    occupancy(size) >= occupancy(best) ? size : best,
  );
  if (x >= GANG_ITEMS) return [x, 1, 1];
  const y = Math.max(...divisorsUpTo(globalSize[1], limit / x));
  return [x, y, Math.max(...divisorsUpTo(globalSize[2], limit / (x * y)))];
}

function divisorsUpTo(value: number, limit: number): number[] {
  const divisors = [1];
  for (let divisor = 2; divisor <= Math.min(value, limit); divisor++) {
    if (value % divisor === 0) divisors.push(divisor);
  }
  return divisors;
}

/** The best local size for a kernel that cannot observe it. Undefined if the launch is too small for that size. */
export function idealLocalSize(globalSize: Triple, threads: number): Triple | undefined {
  const fewestItems = Math.max(ITEMS_WORTH_A_PART, IDEAL_ITEMS * GROUPS_PER_THREAD * threads);
  return globalSize[0] >= 4 * IDEAL_ITEMS && volume(globalSize) >= fewestItems ? [IDEAL_ITEMS, 1, 1] : undefined;
}

/**
 * A local size of whole gangs, for a kernel that cannot observe it. Undefined unless the launch's own groups would leave
 * most lanes idle, and every thread would still get a group.
 */
export function wholeGangs([width, height, depth]: Triple, localSize: Triple, threads: number): Triple | undefined {
  const items = 2 * GANG_ITEMS;
  const wastesLanes = 2 * localSize[0] < GANG_ITEMS && width % GANG_ITEMS !== 0;
  const isEnough = width > 2 * items && Math.floor(width / items) * height * depth >= threads;
  return wastesLanes && isEnough ? [items, 1, 1] : undefined;
}

/** The first part is the bulk of the launch, and the others are its edges. Each group is a run of its own. */
export function splitLaunch(globalSize: Triple, localSize: Triple): Part[] {
  const [xs, ys, zs] = [0, 1, 2].map((axis) => splitAxis(globalSize[axis], localSize[axis]));
  const parts: Part[] = [];
  for (const z of zs) {
    for (const y of ys) {
      for (const x of xs) {
        parts.push({
          firstGroup: [x.first, y.first, z.first],
          groupCount: [x.count, y.count, z.count],
          localSize: [x.size, y.size, z.size],
          groupRun: 1,
        });
      }
    }
  }
  return parts;
}

function splitAxis(global: number, local: number): { first: number; count: number; size: number }[] {
  const whole = { first: 0, count: Math.floor(global / local), size: local };
  const rest = { first: whole.count, count: 1, size: global % local };
  return rest.size === 0 ? [whole] : whole.count === 0 ? [rest] : [whole, rest];
}

/** Joins the small groups of a launch's bulk into runs that fill a gang, as long as every thread still gets one. */
export function formRuns([part, ...edges]: readonly Part[], threads: number): Part[] {
  const [columns, rows, slices] = part.groupCount;
  const items = volume(part.localSize);
  const maySplit = items * volume(part.groupCount) >= ITEMS_WORTH_A_PART;
  const fits = (run: number): boolean =>
    (columns % run === 0 || (maySplit && columns >= 8 * run)) && volume(part.groupCount) >= run * threads;
  let groupRun = 1;
  while (groupRun * items < GANG_ITEMS && fits(2 * groupRun)) groupRun *= 2;

  const left = columns % groupRun;
  const bulk: Part = { ...part, groupCount: [columns - left, rows, slices], groupRun };
  return left === 0
    ? [bulk, ...edges]
    : [bulk, { ...part, firstGroup: [columns - left, 0, 0], groupCount: [left, rows, slices] }, ...edges];
}
