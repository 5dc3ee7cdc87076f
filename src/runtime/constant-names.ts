// The specification's name for a number, for messages.

import * as CL from "./constants.ts";

/** These have the numbers of error codes. */
const BUILD_STATUSES = ["BUILD_NONE", "BUILD_ERROR", "BUILD_IN_PROGRESS"];

let names: Map<number, string> | undefined;

/** For error codes and queries. Smaller numbers have many names. */
export function constantName(value: number): string | undefined {
  if (!names) {
    const named = Object.entries(CL).filter(([name]) => !BUILD_STATUSES.includes(name));
    names = new Map(named.map(([name, number]) => [number, `CL_${name}`]));
  }
  return names.get(value);
}
