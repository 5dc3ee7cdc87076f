// Widens the instructions of one block for a whole gang. An affine result stays scalar, a varying one becomes vector
// operations, and atomics and calls are scalarised.

import { cloneInst } from "../../../ir/core/clone.ts";
import { type Block, constant, type Value } from "../../../ir/core/module.ts";
import { I32, type Type, VOID } from "../../../ir/core/types.ts";
import { findAccessGroups } from "../analysis/access-groups.ts";
import { isCarryFree } from "../analysis/shape.ts";
import type { WholeVectors } from "../analysis/whole-vectors.ts";
import { holdsInAllLanes } from "../uniform-conditions.ts";
import { canCombine, combineAtomics } from "./combine-atomics.ts";
import { extendAccessedIndex } from "./extend-index.ts";
import type { GangValues, Mask, Parts } from "./gang-values.ts";
import { scalarise } from "./scalarise.ts";
import { loadGroup, storeGroup } from "./widen-groups.ts";
import type { MemoryWidener } from "./widen-memory.ts";
import { storeWhole } from "./widen-whole.ts";

export function widenBlock(
  block: Block,
  mask: Mask,
  values: GangValues,
  memory: MemoryWidener,
  whole: WholeVectors,
): void {
  const wholeStores = !mask && values.isEnabled("whole-vectors") ? whole.storesIn(block) : undefined;
  const isTaken = (inst: Value): boolean => wholeStores?.has(inst) === true;
  const interleaving =
    values.target.hasPermute && values.isEnabled("interleave-accesses")
      ? { isMasked: mask !== undefined, hasFastMaskedStore: values.target.hasFastMaskedStore }
      : undefined;
  const groups = values.isEnabled("group-accesses")
    ? findAccessGroups(block, values.divergence, { isTaken, interleaving })
    : undefined;
  for (const inst of block.insts) {
    values.build.location = inst.location;
    const group = groups?.get(inst);
    const wholeStore = wholeStores?.get(inst);
    // The instructions of an SLP tree are widened as usual too, and dead code elimination removes them.
    if (wholeStore) {
      if (wholeStore.last === inst) storeWhole(wholeStore, values);
    } else if (!group) values.bind(inst, widenInst(inst, mask, values, memory));
    else if (group.leader.inst === inst) (inst.op === "load" ? loadGroup : storeGroup)(group, mask, values, memory);
  }
}

function widenInst(inst: Value, mask: Mask, values: GangValues, memory: MemoryWidener): Parts {
  const { build } = values;
  switch (inst.op) {
    case "load":
      return memory.load(inst, mask);
    case "store":
      memory.store(inst, mask);
      return [];
    case "atomic":
      return canCombine(inst, values)
        ? combineAtomics(inst, mask, values)
        : scalarise(inst, mask, values, memory.addresses);
    case "call":
      return scalarise(inst, mask, values, memory.addresses);
    case "barrier":
      return [build.emit("barrier", VOID, [constant(I32, 0)], undefined)];
    case "assert":
      assertInAllLanes(inst.args[0], mask, values);
      return [];
    case "fence":
      return [emitLike(inst, [], VOID, values)];
    case "subGroupBarrier":
      return [];
    case "subGroupBallot":
      return ballot(inst.args[0], mask, values);
    case "subGroupShuffle":
      return shuffle(inst, mask, values, memory);
    default:
      return widenPure(inst, mask, values);
  }
}

function emitLike(inst: Value, args: Value[], type: Type, values: GangValues): Value {
  const clone = cloneInst(inst, args, type);
  values.build.block.insts.push(clone);
  return clone;
}

/** A bounds check of an affine index is one scalar test for the gang. The lanes are compared only if that fails. */
function assertInAllLanes(condition: Value, mask: Mask, values: GangValues): void {
  const { build } = values;
  const emit = (holds: Value): void => void build.emit("assert", VOID, [holds], undefined);
  const widened = values.of(condition);
  if (values.shapes.isUniform(widened.shape)) {
    emit(widened.parts[0]);
    return;
  }
  const compareLanes = (): void => {
    const holds = values.vectors(widened);
    if (!mask) emit(values.allLanes(holds));
    else emit(build.not(values.anyLane(holds.map((part, vector) => build.op("and", build.not(part), mask[vector])))));
  };
  const isProved = values.isEnabled("uniform-conditions") && holdsInAllLanes(condition, true, values);
  if (isProved) build.when(build.not(isProved), compareLanes);
  else compareLanes();
}

/** No pure operation traps, so none needs a mask. */
function widenPure(inst: Value, mask: Mask, values: GangValues): Parts {
  const shape = values.shapeOf(inst);
  if (shape.kind === "affine") {
    const onBases = values.divergence.appliesToBases(inst);
    const index = onBases && inst.attr === "accessed" ? values.shapeOf(inst.args[0]) : undefined;
    if (index?.kind === "affine" && !isCarryFree(index)) return extendAccessedIndex(inst, shape, mask, values);
    return values.eachBase(shape, (vector) => {
      const args = inst.args.map((arg) =>
        onBases ? values.of(arg).parts[vector] : values.lane(values.of(arg), vector, 0),
      );
      return emitLike(inst, args, inst.type, values);
    });
  }
  const operands = inst.args.map((arg) => values.vectors(values.of(arg)));
  return values.eachDistinct(operands, (args) => emitLike(inst, args, values.vectorType(inst.type), values));
}

/** The first lane in the gang of the sub-group that each lane of a vector belongs to. */
function subGroupStarts(vector: number, { gang: { lanes }, target }: GangValues): number[] {
  return Array.from({ length: lanes }, (_, lane) => (vector * lanes + lane) & -target.subGroupSize);
}

function ballot(vote: Value, mask: Mask, values: GangValues): Parts {
  const { build, gang, target } = values;
  const bits = values
    .vectors(values.of(vote))
    .map((part, vector) => build.emit("laneBits", I32, [mask ? build.op("and", part, mask[vector]) : part], undefined));
  const ofSubGroup = (start: number): Value => {
    const first = Math.floor(start / gang.lanes);
    const pieces = bits.slice(first, first + Math.ceil(target.subGroupSize / gang.lanes));
    const joined = pieces.reduce((low, high, i) => build.op("or", low, build.op("shl", high, i * gang.lanes)));
    return build.op("and", build.op("lshr", joined, start % gang.lanes), 2 ** target.subGroupSize - 1);
  };
  return values.eachVector((vector) => {
    const starts = subGroupStarts(vector, values);
    return gang.lanes <= target.subGroupSize
      ? build.splat(ofSubGroup(starts[0]), gang.lanes)
      : build.vector(starts.map(ofSubGroup));
  });
}

function shuffle(inst: Value, mask: Mask, values: GangValues, memory: MemoryWidener): Parts {
  const { build, target } = values;
  const zero = constant(values.vectorType(I32), 0);
  const sources = values
    .vectors(values.of(inst.args[0]))
    .map((part, vector) => (mask ? build.select(mask[vector], part, zero) : part));
  const indices = values.vectors(values.of(inst.args[1])).map((part, vector) => {
    const starts = values.integers(subGroupStarts(vector, values));
    return build.op("add", build.op("and", part, target.subGroupSize - 1), starts);
  });
  return memory.permute(sources, indices);
}
