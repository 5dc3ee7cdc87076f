// What a kernel may take and return (OpenCL C §6.11), its attributes, and its signature for the host.

import type { KernelParam, KernelSignature } from "../../ir/core/kernel.ts";
import type { FunctionSymbol } from "../symbols.ts";
import { alignOf, sizeOf } from "../types/layout.ts";
import { bareName, quote } from "../types/print.ts";
import { sourceTypeOf } from "../types/source-type.ts";
import type { CType, FunctionType, Parameter } from "../types/type.ts";
import type { Attribute, Declaration } from "./declaration.ts";
import type { Sema } from "./sema.ts";

/** The types whose sizes may differ between the host and a device. */
const HOST_DEPENDENT: ReadonlySet<string | undefined> = new Set(["size_t", "ptrdiff_t", "intptr_t", "uintptr_t"]);

export function checkKernel(sema: Sema, { name, span, storage }: Declaration, type: FunctionType): void {
  if (type.result.kind !== "void" && type.result.kind !== "error")
    sema.error(span, "kernel must have void return type");
  if (storage === "static") sema.error(span, "kernel functions cannot be declared static");
  if (name === "main") sema.error(span, "kernel cannot be called 'main'");
  for (const param of type.params) {
    const problem = whyNotKernelParameter(sema, param.type);
    if (problem) sema.error(param.span, problem);
  }
}

function whyNotKernelParameter(sema: Sema, type: CType): string | undefined {
  if (type.kind === "pointer") {
    if (type.pointee.space === "private" || type.pointee.space === "generic") {
      return "pointer arguments to kernel functions must reside in '__global', '__constant' or '__local' address space";
    }
    const isNested = type.pointee.kind === "pointer" && sema.version < 200;
    return isNested ? "kernel parameter cannot be declared as a pointer to a pointer" : undefined;
  }
  const isBool = type.kind === "number" && type.scalar === "bool";
  const isInvalid = isBool || type.kind === "event" || type.kind === "atomic" || HOST_DEPENDENT.has(type.alias);
  return isInvalid ? `${quote(type)} cannot be used as the type of a kernel parameter` : undefined;
}

export function applyKernelAttributes(sema: Sema, symbol: FunctionSymbol, attributes: readonly Attribute[]): void {
  for (const { name, span, numbers, type } of attributes) {
    if (name === "vec_type_hint" && type) symbol.kernelAttributes.set(name, `${name}(${bareName(type)})`);
    if (!["reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size"].includes(name)) continue;
    if (numbers.some((size) => size < 1)) sema.error(span, `'${name}' attribute must be greater than 0`);
    symbol.kernelAttributes.set(name, `${name}(${numbers.join(",")})`);
    if (name === "reqd_work_group_size") symbol.requiredWorkGroupSize = [numbers[0], numbers[1], numbers[2]];
    if (name === "intel_reqd_sub_group_size") symbol.requiredSubGroupSize = numbers[0];
  }
}

export function signatureOf(kernel: FunctionSymbol): KernelSignature {
  return {
    name: kernel.name,
    params: kernel.type.params.map(describeParameter),
    requiredWorkGroupSize: kernel.requiredWorkGroupSize,
    requiredSubGroupSize: kernel.requiredSubGroupSize,
    attributes: [...kernel.kernelAttributes.values()].join(" "),
  };
}

function describeParameter({ name, type }: Parameter): KernelParam {
  // The host is told only of a pointer's qualifiers, and `constant` counts as `const`.
  const qualifiers: KernelParam["qualifiers"][number][] = [];
  const common = { name, typeName: bareName(type), sourceType: sourceTypeOf(type), qualifiers };
  if (type.kind === "image") return { ...common, kind: "image", image: type.image, access: type.access[0] };
  if (type.kind === "sampler") return { ...common, kind: "sampler" };
  if (type.kind !== "pointer") return { ...common, kind: "value", sizeBytes: sizeOf(type), alignBytes: alignOf(type) };
  const { space, isConst, isVolatile } = type.pointee;
  if (isConst || space === "constant") qualifiers.push("const");
  if (type.isRestrict) qualifiers.push("restrict");
  if (isVolatile) qualifiers.push("volatile");
  if (space === "local") return { ...common, kind: "local" };
  return { ...common, kind: "buffer", space: space === "constant" ? space : "global" };
}
