// Emits a function's body from the structured control flow that `structure` recovers, and lowers
// switches.

import { structure } from "../../ir/analysis/structure.ts";
import type { Block, Edge, Func, Terminator } from "../../ir/core/module.ts";
import { defined, unreachable } from "../../support/assert.ts";
import { type Expr, type Local, op, scalarConstant } from "./expression.ts";
import type { FunctionCode, Label } from "./function-code.ts";
import { emitInstruction } from "./instructions/instructions.ts";
import { CONTROL } from "./opcodes.ts";
import type { Selection } from "./selection.ts";

export function emitBody(selection: Selection, fn: Func): void {
  const { code } = selection;
  const exits = new Map<Block | Edge, Label>();
  const loops = new Map<Block, Label>();
  for (const step of structure(fn)) {
    switch (step.kind) {
      case "block":
        exits.set(step.target, code.openBlock());
        break;
      case "case":
        exits.set(step.edge, code.openBlock());
        break;
      case "loop":
        loops.set(step.header, code.openLoop());
        break;
      case "if":
        code.openIf(selection.whole(step.terminator.args[0]));
        break;
      case "end":
        code.close();
        break;
      case "code":
        for (const inst of step.block.insts) emitInstruction(selection, inst);
        break;
      case "move":
        emitMoves(selection, step.edge);
        break;
      case "break":
        code.branch(defined(exits.get(step.target)));
        break;
      case "continue":
        code.branch(defined(loops.get(step.target)));
        break;
      case "switch":
        emitSwitch(selection, step.terminator, exits);
        break;
      case "exit":
        for (const part of step.terminator.args.flatMap((arg) => selection.parts(arg))) code.emit(part);
        code.instruction(step.terminator.kind === "return" ? CONTROL.return : CONTROL.unreachable);
        break;
      default:
        unreachable(step);
    }
  }
  // The validator does not know that control never falls out of a loop.
  code.instruction(CONTROL.unreachable);
}

/** A parallel move of edge arguments to block parameters: push them all, then pop them all. */
function emitMoves(selection: Selection, { to, args }: Edge): void {
  const moved = to.params
    .map((param, index) => ({ param, arg: args[index] }))
    .filter(({ param, arg }) => param !== arg);
  for (const part of moved.flatMap(({ arg }) => selection.parts(arg))) selection.code.emit(part);
  for (const part of moved.flatMap(({ param }) => selection.parts(param)).reverse()) selection.code.pop(part as Local);
}

interface Case {
  readonly value: bigint;
  readonly label: Label;
}

const MAX_COMPARISONS = 3;
const MAX_TABLE_ENTRIES = 4096;
const TABLE_ENTRIES_PER_CASE = 4;

function emitSwitch(selection: Selection, { args, cases, edges }: Terminator, exits: Map<Block | Edge, Label>): void {
  const labels = edges.map((edge) => defined(exits.get(edge)));
  const sorted = cases
    .map((value, index) => ({ value: BigInt.asIntN(args[0].type.bits, value), label: labels[index] }))
    .sort((a, b) => Number(a.value - b.value));
  dispatch(selection.code, selection.whole(args[0]), sorted, labels[cases.length]);
}

/** A binary search over the sorted cases, down to ranges that are short or dense enough for a jump table. */
function dispatch(code: FunctionCode, subject: Expr, cases: readonly Case[], otherwise: Label): void {
  const withValue = (name: string, value: bigint): Expr =>
    op(`${subject.type}.${name}`, subject, scalarConstant(subject.type, value));
  if (cases.length <= MAX_COMPARISONS) {
    for (const { value, label } of cases) code.branchIf(withValue("eq", value), label);
    code.branch(otherwise);
    return;
  }
  const lowest = cases[0].value;
  const span = Number(cases[cases.length - 1].value - lowest) + 1;
  if (span > Math.min(MAX_TABLE_ENTRIES, TABLE_ENTRIES_PER_CASE * cases.length)) {
    const middle = cases.length >> 1;
    code.when(withValue("lt_s", cases[middle].value), () => dispatch(code, subject, cases.slice(0, middle), otherwise));
    dispatch(code, subject, cases.slice(middle), otherwise);
    return;
  }
  const table = new Array<Label>(span).fill(otherwise);
  for (const { value, label } of cases) table[Number(value - lowest)] = label;
  const index = code.keep(withValue("sub", lowest));
  if (subject.type === "i64") code.branchIf(op("i64.ge_u", index, scalarConstant("i64", span)), otherwise);
  code.branchTable(subject.type === "i64" ? op("i32.wrap_i64", index) : index, table, otherwise);
}
