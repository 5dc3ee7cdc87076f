// Finds which bytes of each buffer a launch may read and write, and whether it is sure to touch all of those. That spares
// it definedness bits and marks.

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
  readonly accesses: readonly Access[];
  /** The ids of the work-items that may make them. Undefined if the extent cannot be dense. */
  readonly box: readonly Interval[] | undefined;
  /** Once `isDense` has been asked. */
  isDense?: boolean;
}

/** Each is undefined if no work-item makes such an access. */
export interface Extents {
  readonly read: Extent | undefined;
  readonly written: Extent | undefined;
}

/** Undefined for a read of an image. The access must be reached. */
export function referenceOf(access: Access, launch: Launch, evaluation: Evaluation): Reference | undefined {
  const facts = defined(evaluation.factsAt(access.block));
  if (access.coordinates) return pixelReference(access, launch, evaluation, facts);
  return { offset: evaluation.signed(access.pointer, facts), sizeBytes: access.sizeBytes, facts };
}

export function findExtents({ regions }: Accesses, launch: Launch, evaluation: Evaluation): Map<Region, Extents> {
  const extentOf = (region: Region, verb: "reads" | "writes"): Extent | undefined => {
    const accesses = region.accesses.filter((access) => access[verb] && evaluation.factsAt(access.block));
    if (accesses.length === 0) return undefined;
    const { low: start, high: end } = hull(accesses.map((access) => bytesOf(referenceOf(access, launch, evaluation))));
    const idsOf = ({ whole }: Split): Interval =>
      hull(accesses.map(({ block }) => rangeOfAtom(whole, defined(evaluation.factsAt(block)))));
    const mayBeDense = region.roots.length === 1 && Number.isFinite(end - start);
    return { start, end, accesses, box: mayBeDense ? evaluation.ids.map(idsOf) : undefined };
  };
  const shared = regions.filter(({ kind }) => kind === "buffer" || kind === "image");
  return new Map(
    shared.map((region) => [region, { read: extentOf(region, "reads"), written: extentOf(region, "writes") }]),
  );
}

/** From the first byte up to the end of the last. */
function bytesOf(reference: Reference | undefined): Interval {
  if (!reference) return { low: -Infinity, high: Infinity };
  const { low, high } = rangeOf(reference.offset, reference.facts);
  return { low, high: high + reference.sizeBytes };
}

/**
 * Evaluates the kernel again for just the box of work-items that may make the accesses. If each touches a run of bytes on
 * every path, and those runs tile as many bytes as the extent has, then they are the extent.
 */
export function isDense(extent: Extent, slice: Slice, launch: Launch): boolean {
  const { accesses, box } = extent;
  if (!box) return false;
  const evaluation = evaluate(slice, launch, box);
  const runs = new Map<string, { readonly start: number; readonly end: number; readonly blocks: Set<Block> }>();
  let base: LinearForm | undefined;
  for (const access of accesses.filter(({ block }) => evaluation.factsAt(block))) {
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
