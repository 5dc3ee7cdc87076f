// Runs the preprocessor alone, over files held in memory.

import { preprocess } from "../../src/frontend/preprocess/preprocess.ts";
import { SourceFile } from "../../src/support/source.ts";

export const TARGET = { hasFma: true, subGroupSize: 8, maxWorkGroupSize: 1024 };

export function preprocessText(text: string, { files = {}, target = TARGET, ...options } = {}) {
  const diagnostics = [];
  const tokens = preprocess(new SourceFile("main.cl", text), {
    options: {
      version: 120,
      macros: [],
      includeDirectories: [],
      singlePrecisionConstant: false,
      fastRelaxedMath: false,
      finiteMathOnly: false,
      ...options,
    },
    target,
    include: (path) => (Object.hasOwn(files, path) ? new SourceFile(path, files[path]) : undefined),
    report: (diagnostic) => diagnostics.push(diagnostic),
  });
  return { tokens, diagnostics };
}
