// The entry point of the checks that are compiled into kernels. It instruments nothing yet.

import type { Tool } from "../../../runtime/observer.ts";
import type { KernelCheckOptions } from "../kernel-checks.ts";

export function createKernelChecker(_options: KernelCheckOptions): Tool {
  return { observers: [] };
}
