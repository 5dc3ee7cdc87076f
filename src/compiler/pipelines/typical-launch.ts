// Kernels are compiled for what is known at launch. A tool that compiles one with no launch assumes these facts.

import type { KernelSignature } from "../../ir/core/kernel.ts";
import type { LaunchFacts } from "./cpu-kernel.ts";

const TYPICAL_GROUP_SIZE = 64;

export function typicalLaunch({ requiredWorkGroupSize, params }: KernelSignature): LaunchFacts {
  return {
    localSize: requiredWorkGroupSize ?? [TYPICAL_GROUP_SIZE, 1, 1],
    groupRun: 1,
    uniformGroups: true,
    smallIds: true,
    noOffset: true,
    distinctBuffers: true,
    smallBuffers: true,
    args: params.map(() => ({ kind: "unknown" })),
  };
}
