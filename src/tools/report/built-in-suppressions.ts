// Defects in widely used libraries that are real but harmless, and that their users cannot fix.

import { parseSuppressions, type Suppression } from "./suppressions.ts";

const RULES = `version 1
# PyOpenCL's scan reads the last partial sum of its own work-group from global memory, after a barrier that has
# only CLK_LOCAL_MEM_FENCE. Devices implement that barrier so that it orders a group's global accesses too.
data-race text="psc_interval_results[psc_GID_0] = psc_partial_scan_buffer[psc_interval_end - 1];"
`;

export function builtInSuppressions(): Suppression[] {
  return parseSuppressions(RULES, "built-in").map((rule) => ({ ...rule, isBuiltIn: true }));
}
