// Defects in widely used libraries that are real but harmless, and that their users cannot fix.

import { parseSuppressions, type Suppression } from "./suppressions.ts";

const RULES = `version 1
# PyOpenCL's scan reads the last partial sum of its own work-group from global memory, after a barrier that has
# only CLK_LOCAL_MEM_FENCE. Devices implement that barrier so that it orders a group's global accesses too.
data-race text="psc_interval_results[psc_GID_0] = psc_partial_scan_buffer[psc_interval_end - 1];"
# In the last part of a segmented scan, work-items past the end of the data read a flag that nothing wrote. At most
# they record a segment that starts past the end, where nothing is output.
uninitialized text="if (psc_l_segment_start_flags[0][psc_LID_0])"
# PyOpenCL's Program looks up any unknown attribute as a kernel, and turns the error into AttributeError.
api-misuse call=clCreateKernel host-file=*/pyopencl/__init__.py host-function=__getattr__
`;

export function builtInSuppressions(): Suppression[] {
  return parseSuppressions(RULES, "built-in").map((rule) => ({ ...rule, isBuiltIn: true }));
}
