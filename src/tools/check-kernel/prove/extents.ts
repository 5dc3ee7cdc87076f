// Finds which bytes of each buffer a launch may touch, and whether it is sure to write all of them. Such a buffer needs
// no definedness bits.

import type { Block } from "../../../ir/core/module.ts";
import type { Launch } from "../../../runtime/device.ts";
import { defined } from "../../../support/assert.ts";
import type { ByteRange } from "../../check/kernel-checks.ts";
import type { Access, Accesses, Region } from "../analysis/accesses.ts";
import { hull } from "./arithmetic.ts";
import type { Reference } from "./dependence.ts";
import { type Evaluation, evaluate, type Slice } from "./evaluate.ts";
import { pixelReference } from "./images.ts";
import { addScaled, type Interval, type LinearForm, rangeOf, rangeOfAtom, type Split } from "./linear-form.ts";

/** From the start of the argument. It may be infinite. */
export interface Extent extends ByteRange {
  /** If the launch only writes it: the stores, and the box of work-items that may make them. */
  readonly output?: { readonly writes: readonly Access[]; readonly box: readonly Interval[] };
  /** Once `fills` has been asked. */
  isFilled?: boolean;
}

/** Undefined for a read of an image. The access must be reached. */
export function referenceOf(access: Access, launch: Launch, evaluation: Evaluation): Reference | undefined {
  const facts = defined(evaluation.factsAt(access.block));
  if (access.coordinates) return pixelReference(access, launch, evaluation, facts);
  return { offset: evaluation.signed(access.pointer, facts), sizeBytes: access.sizeBytes, facts };
}

export function findExtents({ regions }: Accesses, launch: Launch, evaluation: Evaluation): Map<Region, Extent> {
  const extents = new Map<Region, Extent>();
  for (const region of regions) {
    if (region.kind !== "buffer" && region.kind !== "image") continue;
    const reached = region.accesses.filter(({ block }) => evaluation.factsAt(block));
    if (reached.length === 0) continue;
    const { low: start, high: end } = hull(reached.map((access) => bytesOf(referenceOf(access, launch, evaluation))));
    const isOutput = region.roots.length === 1 && reached.every(({ reads }) => !reads) && Number.isFinite(end - start);
    const idsOf = ({ whole }: Split): Interval =>
      hull(reached.map(({ block }) => rangeOfAtom(whole, defined(evaluation.factsAt(block)))));
    extents.set(region, {
      start,
      end,
      output: isOutput ? { writes: reached, box: evaluation.ids.map(idsOf) } : undefined,
    });
  }
  return extents;
}

/** From the first byte up to the end of the last. */
function bytesOf(reference: Reference | undefined): Interval {
  if (!reference) return { low: -Infinity, high: Infinity };
  const { low, high } = rangeOf(reference.offset, reference.facts);
  return { low, high: high + reference.sizeBytes };
}

/**
 * Evaluates the kernel again for just the box of work-items that may write. If each of them writes a run of bytes on
 * every path, and those runs tile as many bytes as the extent has, then they are the extent.
 */
export function fills(extent: Extent, slice: Slice, launch: Launch): boolean {
  if (!extent.output) return false;
  const { writes, box } = extent.output;
  const evaluation = evaluate(slice, launch, box);
  const runs = new Map<string, { readonly start: number; readonly end: number; readonly blocks: Set<Block> }>();
  let base: LinearForm | undefined;
  for (const access of writes.filter(({ block }) => evaluation.factsAt(block))) {
    const reference = defined(referenceOf(access, launch, evaluation));
    base ??= reference.offset;
    const distance = addScaled(reference.offset, base, -1);
    if (!distance || distance.terms.length > 0) return false;
    const [start, end] = [distance.constant, distance.constant + reference.sizeBytes];
    const run = runs.get(`${start} ${end}`) ?? { start, end, blocks: new Set() };
    runs.set(`${start} ${end}`, run);
    run.blocks.add(access.block);
  }
  const sure = [...runs.values()]
    .filter(({ blocks }) => isOnEveryPath(blocks, slice, evaluation))
    .sort((a, b) => a.start - b.start);
  if (!base || sure.length === 0) return false;
  let covered =
    sure.reduce((end, run) => (run.start <= end ? Math.max(end, run.end) : end), sure[0].start) - sure[0].start;
  for (const { atom, factor } of base.terms.toSorted((a, b) => Math.abs(a.factor) - Math.abs(b.factor))) {
    const ids = box[evaluation.ids.findIndex(({ whole }) => whole === atom)];
    if (!ids || (ids.low < ids.high && Math.abs(factor) > covered)) return false;
    covered += Math.abs(factor) * (ids.high - ids.low);
  }
  return covered === extent.end - extent.start;
}

function isOnEveryPath(blocks: ReadonlySet<Block>, { forest }: Slice, evaluation: Evaluation): boolean {
  const reached = new Set([forest.dominators.order[0]]);
  for (const from of reached) {
    if (blocks.has(from)) continue;
    if (from.terminator.edges.length === 0) return false;
    for (const edge of from.terminator.edges) if (evaluation.factsOn({ from, edge })) reached.add(edge.to);
  }
  return true;
}
