// The math, common and geometric functions: their table, and the OpenCL C that implements them.

import { defineBuiltins } from "../table.ts";

export const mathBuiltins = defineBuiltins({});

export const mathSources: readonly string[] = [];
