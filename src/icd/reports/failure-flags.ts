// What went wrong beneath a program, for the exit status of the `cleat` command that supervises it.
// Many programs ignore the errors that OpenCL returns, so their own status cannot be trusted to show it.

import { appendToSpool, findSpool } from "./report-log.ts";

/** Only for Cleat's own use. It names a spool, to which the ICD library also writes when it loses its server. */
export const MISHAPS_VARIABLE = "CLEAT_INTERNAL_MISHAPS";

export type Mishap = "timeout" | "failed-command" | "own-failure";

const noted = new Set<Mishap>();

export function noteMishap(mishap: Mishap): void {
  if (noted.has(mishap)) return;
  noted.add(mishap);
  const spool = findSpool(process.env, MISHAPS_VARIABLE);
  if (spool) appendToSpool(spool)(mishap);
}
