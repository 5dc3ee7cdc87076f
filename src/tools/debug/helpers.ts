// Compiles the OpenCL C routines that a tool makes instrumented kernels call.

import { buildProgram } from "../../compiler/program/build.ts";
import type { KernelParam } from "../../ir/core/kernel.ts";
import type { Func } from "../../ir/core/module.ts";
import type { Allocation, LaunchArgument } from "../../runtime/device.ts";
import { assert, defined } from "../../support/assert.ts";
import { renderDiagnostics } from "../../support/render.ts";
import type { Target } from "../../target/target.ts";

export type Routines = (name: string) => Func;

export function compileRoutines(text: string, macros: Readonly<Record<string, number>>, target: Target): Routines {
  const options = Object.entries(macros).map(([name, value]) => `-D${name}=${value}u`);
  const built = buildProgram({ name: "routines.cl", text, options: options.join(" ") }, target);
  assert(built.status === "built", renderDiagnostics(built.diagnostics));
  const { functions } = built.program.module;
  return (name) => defined(functions.find((fn) => fn.name === name));
}

/** Through which an instrumented kernel reaches its tool's memory. */
export const STATE_PARAM: KernelParam = {
  name: "state",
  kind: "buffer",
  space: "global",
  typeName: "void*",
  sourceType: { kind: "opaque", name: "void*", sizeBytes: 8 },
  qualifiers: [],
};

export function bufferArgument(allocation: Allocation, offsetBytes = 0): LaunchArgument {
  return { kind: "buffer", memory: { allocation, offsetBytes, sizeBytes: allocation.range.sizeBytes - offsetBytes } };
}

export function bytesOf({ range }: Allocation): Uint8Array {
  return new Uint8Array(range.segment.buffer, range.offsetBytes, range.sizeBytes);
}
