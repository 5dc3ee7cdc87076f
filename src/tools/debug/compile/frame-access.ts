// How compiled code reaches a work-item's variables and ids, given the address of its frame.

import type { Builder } from "../../../ir/core/builder.ts";
import type { Location } from "../../../ir/core/debug.ts";
import { constant, type Value, type Variable } from "../../../ir/core/module.ts";
import type { Access, Attributes } from "../../../ir/core/ops.ts";
import { type AddressSpace, I1, I64, PTR } from "../../../ir/core/types.ts";
import { FRAME, GROUP, IDS } from "../runtime/layout.ts";

export interface PlacedVariable {
  readonly variable: Variable;
  /** Its offset in the frame if it is private, its offset in the group's memory if it is local, or else its address. */
  readonly position: bigint;
  /** The call whose copy of a private variable this is. */
  readonly inlinedAt?: Location;
}

export const HEADER_ACCESS: Access = { space: "global", alignBytes: 4, aliasClass: "shadow" };

export function addressOfVariable(
  build: Builder,
  frame: Value,
  { variable: { space }, position }: PlacedVariable,
): Value {
  if (space !== "private" && space !== "local") return constant(PTR, position);
  return build.offset(space === "local" ? groupOf(build, frame) : frame, Number(position));
}

export function loadId(build: Builder, frame: Value, { query, dimension }: Attributes["workItem"]): Value {
  const load = (base: Value, offset: number): Value =>
    build.load(I64, build.offset(base, offset + 8 * dimension), HEADER_ACCESS);
  if (query === "localId") return load(frame, FRAME.at.local_id);
  const ofFirstItem = load(groupOf(build, frame), GROUP.at.ids + IDS.at[query]);
  return query === "globalId" ? build.op("add", ofFirstItem, load(frame, FRAME.at.local_id)) : ofFirstItem;
}

/** Private and local variables are in the group's memory, but `to_local` and the like must see the source's space. */
export function pointsInto(build: Builder, frame: Value, pointer: Value, space: AddressSpace): Value {
  const group = groupOf(build, frame);
  const distance = build.op("sub", build.convert("ptrtoint", pointer, I64), build.convert("ptrtoint", group, I64));
  const bound = (at: number): Value => build.load(I64, build.offset(group, at), HEADER_ACCESS);
  const isLocal = build.op("ult", distance, bound(GROUP.at.frames_offset));
  if (space === "local") return isLocal;
  const isTemporary = build.emit("inSpace", I1, [pointer], "private");
  const isOwned = build.op("or", build.op("ule", distance, bound(GROUP.at.end_offset)), isTemporary);
  return space === "private" ? build.op("and", isOwned, build.not(isLocal)) : build.not(isOwned);
}

function groupOf(build: Builder, frame: Value): Value {
  return build.load(PTR, build.offset(frame, FRAME.at.group), HEADER_ACCESS);
}
