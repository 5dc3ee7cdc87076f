// The lines of `--trace-jit`.

import { displayName, type KernelSignature } from "../../ir/core/kernel.ts";
import type { Origin } from "./compiler/compiler.ts";
import type { GeneratedCode } from "./generate-code.ts";
import { integerParams } from "./launch-facts.ts";
import type { Decision, VariantKey } from "./tiering.ts";

export function describeCompilation(
  signature: KernelSignature,
  { key, reason }: Decision,
  result: GeneratedCode | Error,
  origin: Origin,
): string {
  const head = `jit: kernel '${displayName(signature)}' [${describeKey(signature, key)}], ${reason}`;
  if (result instanceof Error) return `${head}: failed: ${result.message}`;
  const time = origin === "cache" ? "cached" : `${(result.compileNanoseconds / 1e6).toFixed(1)} ms on the ${origin}`;
  return `${head}: ${time}, ${result.bytes.length} bytes (${result.remark})`;
}

function describeKey(signature: KernelSignature, { facts, integers, isScalar }: VariantKey): string {
  const values = integerParams(signature).flatMap((position, index) =>
    integers[index] === undefined ? [] : `${signature.params[position].name}=${integers[index]}`,
  );
  const words = [
    facts.localSize ? `local size ${facts.localSize.join("x")}` : "any local size",
    facts.groupRun > 1 && `${facts.groupRun} groups at a time`,
    !facts.uniformGroups && "non-uniform groups",
    !facts.noOffset && "any offset",
    !facts.distinctBuffers && "buffers may overlap",
    ...values,
    isScalar && "scalar",
  ];
  return words.filter(Boolean).join(", ");
}
