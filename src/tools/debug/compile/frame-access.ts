// How compiled code reaches a work-item's variables and ids, given the address of its frame.

import type { Builder } from "../../../ir/core/builder.ts";
import type { Location } from "../../../ir/core/debug.ts";
import { constant, type Value, type Variable } from "../../../ir/core/module.ts";
import type { Access, Attributes } from "../../../ir/core/ops.ts";
import { I32, I64, PTR } from "../../../ir/core/types.ts";
import { scratchPointer } from "../../../passes/workgroup/place-variables.ts";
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
  return inSpace(build, build.offset(space === "local" ? groupOf(build, frame) : frame, Number(position)), space);
}

export function loadId(build: Builder, frame: Value, { query, dimension }: Attributes["workItem"]): Value {
  const load = (base: Value, offset: number): Value =>
    build.load(I64, build.offset(base, offset + 8 * dimension), HEADER_ACCESS);
  if (query === "localId") return load(frame, FRAME.at.local_id);
  const ofFirstItem = load(groupOf(build, frame), GROUP.at.ids + IDS.at[query]);
  return query === "globalId" ? build.op("add", ofFirstItem, load(frame, FRAME.at.local_id)) : ofFirstItem;
}

/** Tags a pointer into the debugger's memory, so that `to_local` and the like see the space that the source does. */
export function inSpace(build: Builder, pointer: Value, space: "local" | "private"): Value {
  return scratchPointer(build, build.convert("trunc", build.convert("ptrtoint", pointer, I64), I32), space);
}

function groupOf(build: Builder, frame: Value): Value {
  return build.load(PTR, build.offset(frame, FRAME.at.group), HEADER_ACCESS);
}
