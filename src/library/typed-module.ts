// What `cleat build --emit types` writes: a TypeScript module that holds a program's source, and
// whose `run` takes just the arguments that arguments.ts and encode-value.ts would accept by name.

import { type CompiledProgram, isSourceUnit } from "../compiler/program/program.ts";
import type { ScalarName, SourceType } from "../ir/core/debug.ts";
import type { KernelParam, KernelSignature } from "../ir/core/kernel.ts";
import { unreachable } from "../support/assert.ts";
import { arraysFor } from "./array-types.ts";

export function typedModule({ units: [unit], module }: CompiledProgram): string {
  if (!isSourceUnit(unit)) throw new Error("a typed module needs OpenCL C source, and cannot be made from SPIR-V");
  const options = { fileName: unit.name, buildOptions: unit.options, headers: Object.fromEntries(unit.files) };
  return `// Written by \`cleat build --emit types\`. Edit the OpenCL source, and not this.

import * as cleat from "cleat-opencl";

/** The arguments of each kernel. */
export interface Kernels {
${module.kernels.map(({ signature }) => kernelMember(signature)).join("")}}

export interface Program extends Omit<cleat.Program, "run"> {
  run<Name extends keyof Kernels>(
    kernelName: Name,
    args: Kernels[Name],
    options: cleat.RunOptions,
  ): Promise<cleat.RunResult>;
}

const source = ${JSON.stringify(unit.text)};

const options: cleat.CompileOptions = ${JSON.stringify(options, undefined, 2)};

/** Builds for \`device\`, or else for the one that the whole process shares. */
export function compile(device?: cleat.Device): Promise<Program> {
  return (device ?? cleat).compile(source, options) as Promise<unknown> as Promise<Program>;
}
`;
}

function kernelMember({ name, params }: KernelSignature): string {
  const members = params.map((param) => `    /** ${param.typeName} */\n    ${param.name}: ${argumentType(param)};\n`);
  return `  ${name}: ${members.length > 0 ? `{\n${members.join("")}  }` : "Record<string, never>"};\n`;
}

function argumentType(param: KernelParam): string {
  switch (param.kind) {
    case "value":
      return valueType(param.sourceType);
    case "buffer": {
      // Older versions of TypeScript do not know Float16Array.
      const arrays = arraysFor(param.sourceType)?.names.filter((name) => name !== "Float16Array");
      const elements = arrays?.join(" | ") ?? "cleat.TypedArray";
      return `${elements} | cleat.DeviceBuffer<${elements}> | DataView | null`;
    }
    case "local":
      return "{ localBytes: number }";
    case "image":
      return "cleat.DeviceImage";
    case "sampler":
      return "cleat.Sampler";
    default:
      return unreachable(param);
  }
}

function valueType(type: SourceType): string {
  switch (type.kind) {
    case "scalar":
      return scalarType(type.scalar);
    case "vector":
      return `readonly [${new Array(type.lanes).fill(scalarType(type.scalar)).join(", ")}]`;
    case "array":
      return `ReadonlyArray<${valueType(type.element)}>`;
    case "struct":
    case "union": {
      const members = type.fields.map((field) => `${JSON.stringify(field.name)}: ${valueType(field.type)}`);
      const shapes = type.kind === "struct" ? [members.join("; ")] : members;
      return [...shapes.map((shape) => `{ ${shape} }`), "cleat.TypedArray", "DataView"].join(" | ");
    }
    default:
      return "null";
  }
}

function scalarType(scalar: ScalarName): string {
  return ["half", "float", "double"].includes(scalar) ? "number" : "number | bigint | boolean";
}
