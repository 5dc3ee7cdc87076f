// Answers the editor's questions with the language server's analysis.

import { buildProgram } from "../../src/compiler/program/build.ts";
import { signatureOf } from "../../src/frontend/sema/kernels.ts";
import type { FunctionSymbol } from "../../src/frontend/symbols.ts";
import { type Analysis, analyse, type Cursor, EDITOR_TARGET, hasErrors } from "../../src/tools/lsp/analyse.ts";
import { completionsAt } from "../../src/tools/lsp/complete.ts";
import { hoverAt } from "../../src/tools/lsp/hover.ts";
import { kernelsOf } from "../../src/tools/lsp/outline.ts";
import { type Answers, FILE_NAME, type KernelOutline, type Parameter, unknownParameter } from "../protocol.ts";
import type { Sketch } from "../sketch.ts";
import { initialText } from "./values.ts";

let last: { readonly options: string; readonly analysis: Analysis } | undefined;

export function analyseSketch(sketch: Sketch): Answers["analyse"] {
  const analysis = analysisOf(sketch);
  // Only a build finds the errors of linking, such as a function that is never defined.
  const input = { name: FILE_NAME, text: sketch.source, options: sketch.buildOptions };
  const { diagnostics } = hasErrors(analysis) ? analysis : buildProgram(input, EDITOR_TARGET);
  const problems = diagnostics.map(({ severity, message, span, hint }) => {
    const { start, end } = span?.file.name === FILE_NAME ? span : { start: 0, end: 0 };
    return { severity, message: hint ? `${message}\nhint: ${hint}` : message, from: start, to: end };
  });
  return { problems, kernels: kernelsOf(analysis).map(outline) };
}

export function hover(sketch: Sketch, offset: number): Answers["hover"] {
  const found = hoverAt(cursorAt(sketch, offset));
  return found ? { from: found.span.start, to: found.span.end, code: found.code, notes: found.notes } : null;
}

export function complete(sketch: Sketch, offset: number): Answers["complete"] {
  return completionsAt(cursorAt(sketch, offset));
}

function analysisOf({ source: text, buildOptions: options }: Sketch): Analysis {
  if (last?.analysis.main.text !== text || last.options !== options) {
    last = { options, analysis: analyse({ name: FILE_NAME, text, options }) };
  }
  return last.analysis;
}

function cursorAt(sketch: Sketch, offset: number): Cursor {
  const analysis = analysisOf(sketch);
  return { analysis, file: analysis.main, offset };
}

function outline(kernel: FunctionSymbol): KernelOutline {
  const parameters = signatureOf(kernel).params.map((param, index): Parameter => {
    const { name, typeName, kind } = param;
    const hasError = kernel.type.params[index].type.kind === "error";
    return hasError ? unknownParameter(name) : { name, typeName, kind, initialText: initialText(param) };
  });
  return { name: kernel.name, parameters };
}
