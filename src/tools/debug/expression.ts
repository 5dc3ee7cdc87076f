// Compiles an expression as a small kernel at the end of the program's own source, so that it sees
// the program's types and macros, and means just what it would there.
//
// That kernel declares a stand-in for each variable that the expression names. In the IR, each use
// of one becomes a use of the real variable, whose address the launch is given.

import { compileProgram } from "../../compiler/program/build.ts";
import type { CompiledProgram, TranslationUnit } from "../../compiler/program/program.ts";
import type { SourceType } from "../../ir/core/debug.ts";
import { alignUp, MAX_ALIGN_BYTES } from "../../ir/core/launch-block.ts";
import type { Func, Value, Variable } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { PTR } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import type { Target } from "../../target/target.ts";
import { ID_WORDS, loadId, loadWord } from "./layout.ts";
import { isMark, markAndInline } from "./mark-lines.ts";

export const EXPRESSION_KERNEL = "__cleat_evaluate";
const RESULT = "__cleat_result";

/** Its kernel takes one buffer: a table of ids, the variables' addresses, and room for the result. */
export interface Expression {
  readonly program: CompiledProgram;
  readonly resultOffset: number;
  readonly type: SourceType;
  /** If so, the result is a pointer to it. */
  readonly isObject: boolean;
}

/** Throws if it is not valid, or has a side effect. */
export function compileExpression(
  text: string,
  variables: readonly Variable[],
  unit: TranslationUnit,
  target: Target,
): Expression {
  const standIns = variables
    .filter(({ location, sourceType }) => location?.scope.functionName && sourceType?.kind !== "opaque")
    .map(
      ({ name, space, sourceType }) => `${space === "local" ? "local " : ""}__typeof__(${sourceType?.name}) ${name};`,
    );
  const compile = (value: string): CompiledProgram | string => {
    const body = `${standIns.join("\n")}\n__typeof__(${value}) ${RESULT} = ${value};`;
    const source = `${unit.text}\n\nkernel void ${EXPRESSION_KERNEL}(global void *__cleat_state) {\n${body}\n}\n`;
    const input = { name: unit.name, text: source, options: `${unit.options} -w` };
    const built = compileProgram({ ...input, readFile: (path) => unit.files.get(path), headers: unit.files }, target);
    return built.status === "built" ? built.program : built.diagnostics[0].message;
  };
  const asObject = compile(`&(${text})`);
  const isObject = typeof asObject !== "string";
  // The comma takes away the value's address space.
  const program = isObject ? asObject : compile(`(0, (${text}))`);
  if (typeof program === "string") throw new Error(program);

  const kernel = defined(program.module.kernels.find(({ signature }) => signature.name === EXPRESSION_KERNEL));
  refuseSideEffects(kernel.fn);
  const type = defined(kernel.fn.variables.find(({ name }) => name === RESULT)?.sourceType);
  const resultOffset = alignUp(8 * (ID_WORDS + variables.length), MAX_ALIGN_BYTES);
  const fn = connect(kernel.fn, variables, resultOffset);
  const placed = program.module.variables.filter(({ initializer }) => initializer);
  const module = { functions: [fn], variables: placed, kernels: [{ ...kernel, fn, isSequential: true }] };
  return { program: { ...program, kind: "executable", module }, resultOffset, type, isObject };
}

function connect(kernel: Func, variables: readonly Variable[], resultOffset: number): Func {
  const fn = markAndInline(kernel, new Set());
  const [state] = fn.blocks[0].params;
  rewriteInsts(fn, (inst, build) => {
    if (isMark(inst) || inst.op === "declare") return undefined;
    if (inst.op === "barrier" || inst.op === "printfBuffer") throw new Error("it has a side effect");
    if (inst.op === "workItem") return loadId(build, state, inst.attr);
    if (inst.op !== "address" || inst.attr.linkage === "library") return inst;
    if (inst.attr.name === RESULT) return build.offset(state, resultOffset);
    const index = variables.findIndex(({ name }) => name === inst.attr.name);
    return index < 0 ? inst : build.convert("inttoptr", loadWord(build, state, ID_WORDS + index), PTR);
  });
  return fn;
}

function refuseSideEffects({ blocks }: Func): void {
  for (const inst of blocks.flatMap(({ insts }) => insts)) {
    if (inst.op === "call" && inst.attr.linkage !== "library") throw new Error("only built-in functions can be called");
    const writes = inst.op === "store" || inst.op === "copy" || inst.op === "clear" || inst.op === "atomic";
    const targets = writes ? [inst.args[0]] : inst.op === "call" ? inst.args.filter(({ type }) => type === PTR) : [];
    if (!targets.every(isOwn)) throw new Error("it has a side effect");
  }
}

function isOwn(pointer: Value): boolean {
  if (pointer.op === "ptradd" || pointer.op === "spaceCast") return isOwn(pointer.args[0]);
  return pointer.op === "address" && /^(__cleat_|$)/.test(pointer.attr.name);
}
