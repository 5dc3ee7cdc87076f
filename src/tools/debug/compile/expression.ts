// Compiles an expression as a small kernel at the end of the program's own source, so that it sees the
// program's types and macros, and means just what it would there.
//
// That kernel declares a stub for each variable that the expression names. In the IR, each use of a stub
// becomes a use of the real variable.

import { compileProgram } from "../../../compiler/program/build.ts";
import type { CompiledProgram, SourceUnit } from "../../../compiler/program/program.ts";
import type { SourceType } from "../../../ir/core/debug.ts";
import { type Func, isSubGroupOperation, type Value, type Variable } from "../../../ir/core/module.ts";
import { rewriteInsts } from "../../../ir/core/rewrite.ts";
import { PTR } from "../../../ir/core/types.ts";
import { defined } from "../../../support/assert.ts";
import type { Target } from "../../../target/target.ts";
import { inlineAll } from "../../instrument/flatten.ts";
import { addressOfVariable, loadId, type PlacedVariable, pointsInto } from "./frame-access.ts";
import { copyIfItNeedsKernel } from "./mark-lines.ts";
import { stubsWithoutSource } from "./rebuild-types.ts";

const KERNEL = "__cleat_evaluate";
const RESULT = "__cleat_result";

export interface Expression {
  /** It takes a work-item's frame, and the address for the result. */
  readonly fn: Func;
  /** The constant data that it may use, such as its string literals. */
  readonly constants: readonly Variable[];
  readonly type: SourceType;
  /** Whether the expression is an lvalue. The result is then its address. */
  readonly isObject: boolean;
}

/** Throws if the expression is not valid, or has a side effect. Code from SPIR-V has no `source`. */
export function compileExpression(
  text: string,
  variables: readonly PlacedVariable[],
  source: SourceUnit | undefined,
  target: Target,
): Expression {
  const named = variables.map(({ variable }) => variable);
  const { unit, stubs } = source ? { unit: source, stubs: stubsInSource(named) } : stubsWithoutSource(text, named);
  const compile = (value: string): CompiledProgram | string => {
    const body = `${stubs.join("\n")}\n__typeof__(${value}) ${RESULT} = ${value};`;
    const whole = `${unit.text}\n\nkernel void ${KERNEL}(global void *__cleat_frame, global void *__cleat_output) {\n${body}\n}\n`;
    const input = { name: unit.name, text: whole, options: `${unit.options} -w` };
    const built = compileProgram({ ...input, readFile: (path) => unit.files.get(path), headers: unit.files }, target);
    return built.status === "built" ? built.program : built.diagnostics[0].message;
  };
  const asObject = compile(`&(${text})`);
  const isObject = typeof asObject !== "string";
  // The comma operator drops the value's address space.
  const program = isObject ? asObject : compile(`(0, (${text}))`);
  if (typeof program === "string") throw new Error(program);

  const kernel = defined(program.module.kernels.find(({ signature }) => signature.name === KERNEL));
  refuseSideEffects(kernel.fn);
  const type = defined(kernel.fn.variables.find(({ name }) => name === RESULT)?.sourceType);
  const constants = program.module.variables.filter(({ initializer }) => initializer);
  return { fn: bindToFrame(kernel.fn, variables), constants, type, isObject };
}

function stubsInSource(variables: readonly Variable[]): string[] {
  return variables
    .filter(({ location, sourceType }) => location?.scope.functionName && sourceType?.kind !== "opaque")
    .map(
      ({ name, space, sourceType }) => `${space === "local" ? "local " : ""}__typeof__(${sourceType?.name}) ${name};`,
    );
}

function bindToFrame(kernel: Func, variables: readonly PlacedVariable[]): Func {
  const fn = inlineAll(kernel, Number.POSITIVE_INFINITY, copyIfItNeedsKernel);
  const [frame, result] = fn.blocks[0].params;
  rewriteInsts(fn, (inst, build) => {
    if (inst.op === "declare") return undefined;
    if (inst.op === "barrier" || inst.op === "printfBuffer" || isSubGroupOperation(inst)) {
      throw new Error("it has a side effect");
    }
    if (inst.op === "workItem") return loadId(build, frame, inst.attr);
    if (inst.op === "inSpace") return pointsInto(build, frame, inst.args[0], inst.attr);
    if (inst.op !== "address" || inst.attr.linkage === "library") return inst;
    if (inst.attr.name === RESULT) return result;
    const placed = variables.find(({ variable }) => variable.name === inst.attr.name);
    return placed ? addressOfVariable(build, frame, placed) : inst;
  });
  return fn;
}

function refuseSideEffects({ blocks }: Func): void {
  for (const inst of blocks.flatMap(({ insts }) => insts)) {
    if (inst.op === "call" && inst.attr.linkage !== "library") throw new Error("only built-in functions can be called");
    const writes = inst.op === "store" || inst.op === "copy" || inst.op === "clear" || inst.op === "atomic";
    const targets = writes ? [inst.args[0]] : inst.op === "call" ? inst.args.filter(({ type }) => type === PTR) : [];
    if (!targets.every(isTemporary)) throw new Error("it has a side effect");
  }
}

/** Whether a pointer leads to an unnamed variable, or to one that this file declared. */
function isTemporary(pointer: Value): boolean {
  if (pointer.op === "ptradd" || pointer.op === "spaceCast") return isTemporary(pointer.args[0]);
  return pointer.op === "address" && /^(__cleat_|$)/.test(pointer.attr.name);
}
