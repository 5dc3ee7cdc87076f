// What a function of the built-in library means to the checks.

import { type Func, integerValue, type Value } from "../../ir/core/module.ts";
import type { AddressSpace } from "../../ir/core/types.ts";

/** A `pure` one gives a result, and may fill a temporary, from its arguments alone. */
export type BuiltinRole =
  "copy" | "wait" | "readImage" | "writeImage" | "groupCollective" | "subGroupCollective" | "pure";

const ROLES: readonly (readonly [RegExp, BuiltinRole])[] = [
  [/^__async_copy$/, "copy"],
  [/^__wait_group_events$/, "wait"],
  [/^__read_image_/, "readImage"],
  [/^__write_image$/, "writeImage"],
  [/^__work_group_(reduce|scan|all|any|broadcast)/, "groupCollective"],
  [/^__sub_group_(reduce|scan|shuffle|broadcast)/, "subGroupCollective"],
];

export function builtinRole({ instanceOf }: Func): BuiltinRole {
  return ROLES.find(([pattern]) => pattern.test(instanceOf?.name ?? ""))?.[1] ?? "pure";
}

export interface CopyShape {
  readonly toSpace: AddressSpace;
  readonly fromSpace: AddressSpace;
  readonly elementBytes: number;
  /** Fewer, for a vector of three. */
  readonly valueBytes: number;
}

export function shapeOfCopy({ instanceOf }: Func, args: readonly Value[]): CopyShape {
  const valueBytes = Number(integerValue(args[args.length - 1]));
  const elementBytes = valueBytes % 3 === 0 ? (valueBytes / 3) * 4 : valueBytes;
  return instanceOf?.bindings.TO_SPACE === "local"
    ? { toSpace: "local", fromSpace: "global", elementBytes, valueBytes }
    : { toSpace: "global", fromSpace: "local", elementBytes, valueBytes };
}
