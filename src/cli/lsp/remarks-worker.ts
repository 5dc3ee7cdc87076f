// The thread that compiles a unit's kernels for a typical launch, to say which of them vectorise.

import { parentPort } from "node:worker_threads";
import { compileForCpu } from "../../compiler/pipelines/compile-for-cpu.ts";
import { typicalLaunch } from "../../compiler/pipelines/typical-launch.ts";
import { buildProgram } from "../../compiler/program/build.ts";
import type { CompiledProgram } from "../../compiler/program/program.ts";
import type { KernelSignature } from "../../ir/core/kernel.ts";
import { messageOf } from "../../support/message-of.ts";
import { AVX2_TARGET } from "../../target/cpu.ts";
import { EDITOR_TARGET } from "../../tools/lsp/analyse.ts";
import type { RemarkRequest, Remarks } from "./remarks.ts";

function remarksOn({ name, text, options, headers, kernelNames }: RemarkRequest): Remarks {
  const result = buildProgram({ name, text, options, readFile: (path) => headers.get(path) }, EDITOR_TARGET);
  if (result.status !== "built") {
    // Linking finds errors that the analysis does not, such as a function that is never defined.
    const reason = result.diagnostics.find(({ severity }) => severity === "error")?.message;
    return new Map(kernelNames.map((kernel) => [kernel, `not compiled: ${reason}`]));
  }
  const { program } = result;
  return new Map(program.module.kernels.map(({ signature }) => [signature.name, remarkOn(program, signature)]));
}

function remarkOn(program: CompiledProgram, signature: KernelSignature): string {
  try {
    const { vectorised, remark } = compileForCpu(program, {
      kernelName: signature.name,
      facts: typicalLaunch(signature),
      strategy: "auto",
      target: AVX2_TARGET,
      offsetOf: () => 0,
    });
    return `${vectorised ? "" : "not "}vectorised: ${remark}`;
  } catch (error) {
    return `not compiled: ${messageOf(error)}`;
  }
}

parentPort?.on("message", (request: RemarkRequest) => parentPort?.postMessage(remarksOn(request)));
