// Compiles a source as one translation unit, for tests that look at diagnostics or at the IR.

import { compileProgram } from "../../src/compiler/program/build.ts";
import { wholeModuleOf } from "../../src/compiler/program/program.ts";
import { verifyModule } from "../../src/ir/verify/verify.ts";
import { renderDiagnostics } from "../../src/support/render.ts";
import { TARGET } from "../support/preprocess-text.ts";

export function compile(text: string, options = "", target = TARGET) {
  const result = compileProgram({ name: "main.cl", text, options }, target);
  const diagnostics = [...result.diagnostics];
  const module =
    result.status === "built" ? wholeModuleOf(result.program, (late) => diagnostics.push(late)) : undefined;
  if (module) verifyModule(module);
  return { module, diagnostics };
}

/** Each as `severity: message`. */
export function messages(text: string, options = "") {
  return compile(text, options).diagnostics.map(({ severity, message }) => `${severity}: ${message}`);
}

export function moduleOf(text: string, options = "", target = TARGET) {
  const { module, diagnostics } = compile(text, options, target);
  if (!module) throw new Error(renderDiagnostics(diagnostics));
  return module;
}

/** The instructions of the first function that have one of these operations. */
export function instsOf(module, ...ops: string[]) {
  return module.functions[0].blocks.flatMap((block) => block.insts).filter((inst) => ops.includes(inst.op));
}

export function textOf({ file, start, end }) {
  return file.text.slice(start, end);
}
