// The helpers that checked kernels call.

import { RuntimeLibrary } from "../../instrument/runtime-library.ts";
import { CONSTANTS, RECORDS } from "../layout.ts";
import { KERNEL_KINDS, PROBLEM_CODES } from "../problems.ts";
import accessSource from "./access.cl?raw";
import copiesSource from "./copies.cl?raw";
import deadlockSource from "./deadlock.cl?raw";
import groupSource from "./group.cl?raw";
import imagesSource from "./images.cl?raw";
import orderingSource from "./ordering.cl?raw";
import racesSource from "./races.cl?raw";

export const checkerRuntime = new RuntimeLibrary({
  files: [accessSource, copiesSource, deadlockSource, groupSource, imagesSource, orderingSource, racesSource],
  records: RECORDS,
  constants: { ...CONSTANTS, ...PROBLEM_CODES, KINDS_PER_SITE: KERNEL_KINDS.length },
});
