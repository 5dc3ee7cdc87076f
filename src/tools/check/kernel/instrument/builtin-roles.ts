// What a function of the built-in library means to the checks.

import type { Func } from "../../../../ir/module.ts";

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
