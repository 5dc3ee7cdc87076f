// Finds which checks of a kernel the sizes and arguments of a launch make needless.

import type { LoopForest } from "../../../ir/analysis/loops.ts";
import type { Block, Func, Value } from "../../../ir/core/module.ts";
import type { Op } from "../../../ir/core/ops.ts";
import type { Launch } from "../../../runtime/device.ts";
import type { KernelCheckOptions } from "../../check/kernel-checks.ts";
import { type Access, type Accesses, pathOf, type Region, type Root } from "../analysis/accesses.ts";
import { type Evaluation, evaluate, Slice } from "./evaluate.ts";
import { type Extent, type Extents, findExtents, isDense } from "./extents.ts";
import { imageProof } from "./images.ts";
import type { Facts } from "./linear-form.ts";
import { type Overlap, RaceProver } from "./races.ts";

/** The checks that an access can need. A division or an assertion has only `bounds`. */
export const CHECKS = { bounds: 1, subscripts: 2, races: 4 } as const;

/** The checks that are left, for each access and instruction that has any. */
export type Unproved = ReadonlyMap<Access | Value, number>;

export interface Proof {
  readonly unproved: Unproved;
  /** For each buffer and image. */
  readonly extents: ReadonlyMap<Region, Extents>;
}

const DIVISIONS: ReadonlySet<Op> = new Set(["sdiv", "udiv", "srem", "urem"]);
/** Enough for a solver that goes through the same steps again and again. */
const MAX_PROOFS = 4096;

export class Prover {
  private readonly accesses: Accesses;
  private readonly params: readonly Value[];
  private readonly operations: { readonly inst: Value; readonly block: Block }[] = [];
  private readonly slice: Slice;
  private readonly races: RaceProver | undefined;
  /** For each argument, whether a proof can depend on its value. */
  private readonly isRelevant: readonly boolean[];
  private readonly proofs = new Map<string, Proof | undefined>();

  constructor(fn: Func, forest: LoopForest, accesses: Accesses, { kinds, uniformWrites }: KernelCheckOptions) {
    this.accesses = accesses;
    this.params = fn.blocks[0].params;
    for (const block of fn.blocks) {
      for (const inst of block.insts) {
        const isAssertion = inst.op === "call" && inst.attr.role?.kind === "failedAssertion";
        if (isAssertion || (DIVISIONS.has(inst.op) && kinds.has("integer-division")))
          this.operations.push({ inst, block });
      }
    }
    const wanted = [
      ...accesses.all.map(({ pointer, coordinates }) => (coordinates?.type.isInteger ? coordinates : pointer)),
      ...this.operations.flatMap(({ inst }) => (inst.op === "call" ? [] : inst.args.slice(1))),
    ];
    this.slice = new Slice(fn, forest, wanted);
    this.isRelevant = this.params.map((param) => this.slice.values.has(param) && param.type.isInteger);
    this.races = kinds.has("data-race") ? new RaceProver(accesses, forest, uniformWrites) : undefined;
  }

  /** Undefined if only the scalar checker can check the launch. */
  prove(launch: Launch, overlaps: readonly Overlap[]): Proof | undefined {
    const key = this.keyOf(launch, overlaps);
    const known = this.proofs.get(key);
    if (known || this.proofs.has(key)) return known;
    if (this.proofs.size === MAX_PROOFS) this.proofs.clear();
    const evaluation = evaluate(this.slice, launch);
    const unproved = this.findUnproved(launch, overlaps, evaluation);
    const proof = unproved && { unproved, extents: findExtents(this.accesses, launch, evaluation) };
    this.proofs.set(key, proof);
    return proof;
  }

  /** Whether the launch whose proof has this extent touches all of it. */
  isDense(extent: Extent, launch: Launch): boolean {
    extent.isDense ??= isDense(extent, this.slice, launch);
    return extent.isDense;
  }

  /** All that a proof depends on. */
  private keyOf({ workDim, globalSize, localSize, globalOffset, args }: Launch, overlaps: readonly Overlap[]): string {
    let key = `${workDim}`;
    for (let axis = 0; axis < workDim; axis++) key += ` ${globalSize[axis]} ${localSize[axis]} ${globalOffset[axis]}`;
    for (let position = 0; position < args.length; position++) {
      const arg = args[position];
      if (arg.kind === "value") key += this.isRelevant[position] ? ` ${arg.bytes.join()}` : "";
      else if (arg.kind === "sampler") key += ` ${arg.bits}`;
      else if (arg.kind === "image") key += JSON.stringify(arg.layout);
      else key += ` ${sizeOf(position, args)}`;
    }
    for (const { first, second, distanceBytes } of overlaps) key += ` ${first}:${second}:${distanceBytes}`;
    return key;
  }

  private findUnproved(launch: Launch, overlaps: readonly Overlap[], evaluation: Evaluation): Unproved | undefined {
    const unproved = new Map<Access | Value, number>();
    for (const access of this.accesses.all) {
      const facts = evaluation.factsAt(access.block);
      if (!facts) continue;
      const proof = access.coordinates && imageProof(access, launch, this.params, evaluation, facts);
      if (proof === "unknown") return undefined;
      const isInside = proof ? proof === "inside" : isInBounds(access, launch, evaluation, facts);
      const checks =
        (isInside ? 0 : CHECKS.bounds) | (areSubscriptsInBounds(access, evaluation, facts) ? 0 : CHECKS.subscripts);
      if (checks) unproved.set(access, checks);
    }
    for (const { inst, block } of this.operations) {
      const facts = evaluation.factsAt(block);
      if (facts && (inst.op === "call" || !isDivisorSafe(inst.args[1], evaluation, facts)))
        unproved.set(inst, CHECKS.bounds);
    }
    for (const access of this.races?.findUnproved(launch, overlaps, evaluation) ?? []) {
      if (access.coordinates) return undefined;
      unproved.set(access, (unproved.get(access) ?? 0) | CHECKS.races);
    }
    return unproved;
  }
}

/** The bytes that a kernel may access from the start of a variable or an argument. */
export function sizeOf(root: Root, args: Launch["args"]): number {
  if (typeof root !== "number") return root.sizeBytes;
  const arg = args[root];
  if (arg.kind === "value") return arg.bytes.length;
  if (arg.kind === "local") return arg.sizeBytes;
  return arg.kind === "sampler" ? 0 : (arg.memory?.sizeBytes ?? 0);
}

function isInBounds(
  { pointer, region, sizeBytes }: Access,
  launch: Launch,
  evaluation: Evaluation,
  facts: Facts,
): boolean {
  const { low, high } = evaluation.range(pointer, facts);
  return low >= 0 && region.roots.every((root) => high + sizeBytes <= sizeOf(root, launch.args));
}

function areSubscriptsInBounds({ pointer }: Access, evaluation: Evaluation, facts: Facts): boolean {
  return pathOf(pointer).steps.every(({ args, attr: { length } }) => {
    if (length === undefined) return true;
    const { low, high } = evaluation.range(args[1], facts);
    return low >= 0 && high < length;
  });
}

function isDivisorSafe(divisor: Value, evaluation: Evaluation, facts: Facts): boolean {
  for (let lane = 0; lane < divisor.type.lanes; lane++) {
    const { low, high } = evaluation.range(divisor, facts, lane);
    if (low <= 0 && high >= -1) return false;
  }
  return true;
}
