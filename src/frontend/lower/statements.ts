// Lowers statements to blocks and jumps.

import { type Block, createBlock, type Value } from "../../ir/core/module.ts";
import { VOID } from "../../ir/core/types.ts";
import { defined, unreachable } from "../../support/assert.ts";
import type { Statement, StatementOf, SwitchCase } from "../tree.ts";
import { branchOn } from "./conditions.ts";
import type { FunctionLowering } from "./context.ts";
import { lowerEffects, lowerValue } from "./expressions.ts";
import { lowerInitializer } from "./initializers.ts";
import { declarePlace } from "./places.ts";
import { lowerInto } from "./records.ts";

/** A longer `case low ... high` is tested by comparison rather than listed. */
const MAX_LISTED_RANGE = 64n;
/** So is every range, once so many values are listed. */
const MAX_LISTED_VALUES = 4096;

export function lowerStatements(fx: FunctionLowering, statements: readonly Statement[]): void {
  for (const statement of statements) lowerStatement(fx, statement);
}

function lowerStatement(fx: FunctionLowering, statement: Statement): void {
  fx.at(statement.span);
  switch (statement.kind) {
    case "block":
      fx.inScope(() => lowerStatements(fx, statement.body));
      break;
    case "sequence":
      lowerStatements(fx, statement.body);
      break;
    case "expression":
      lowerEffects(fx, statement.value);
      break;
    case "declare":
      lowerDeclaration(fx, statement);
      break;
    case "if":
      lowerIf(fx, statement);
      break;
    case "loop":
      fx.inScope(() => lowerLoop(fx, statement), true);
      break;
    case "switch":
      lowerSwitch(fx, statement);
      break;
    case "label":
      fx.fallInto(fx.blockFor(statement.label));
      break;
    case "goto":
      leaveFor(fx, fx.blockFor(statement.label));
      break;
    case "break":
      leaveFor(fx, defined(fx.breakTarget));
      break;
    case "continue":
      leaveFor(fx, defined(fx.continueTarget));
      break;
    case "return":
      lowerReturn(fx, statement);
      break;
    default:
      unreachable(statement);
  }
}

function leaveFor(fx: FunctionLowering, target: Block): void {
  fx.build.jump(target);
  fx.startUnreachable();
}

function lowerDeclaration(fx: FunctionLowering, { symbol, initializer, span }: StatementOf<"declare">): void {
  if (symbol.type.space !== "private") {
    fx.unit.variableFor(symbol, fx.scope);
    return;
  }
  const place = declarePlace(fx, symbol);
  if (initializer) lowerInitializer(fx, place, initializer, span);
}

function lowerReturn(fx: FunctionLowering, { value, span }: StatementOf<"return">): void {
  let result: Value | undefined;
  if (value && fx.resultPlace) lowerInto(fx, fx.resultPlace, value);
  else if (value) result = lowerValue(fx, value);
  fx.at(span).return(fx.build.fn.resultType === VOID ? undefined : result);
  fx.startUnreachable();
}

function lowerIf(fx: FunctionLowering, { arms, otherwise }: StatementOf<"if">): void {
  const end = createBlock();
  for (const [index, { condition, body }] of arms.entries()) {
    const taken = createBlock();
    const next = otherwise || index < arms.length - 1 ? createBlock() : end;
    branchOn(fx, condition, taken, next);
    fx.startBlock(taken);
    lowerStatement(fx, body);
    fx.build.jump(end);
    fx.startBlock(next);
  }
  if (!otherwise) return;
  lowerStatement(fx, otherwise);
  fx.fallInto(end);
}

function lowerLoop(fx: FunctionLowering, loop: StatementOf<"loop">): void {
  const { condition, step, testsFirst, span } = loop;
  const [header, latch, end] = [createBlock(), createBlock(), createBlock()];
  header.unroll = loop.unroll;
  fx.fallInto(header);
  if (condition && testsFirst) {
    const body = createBlock();
    branchOn(fx, condition, body, end);
    fx.startBlock(body);
  }
  lowerBody(fx, loop.body, end, latch);
  fx.fallInto(latch);
  if (step) lowerEffects(fx, step);
  if (condition && !testsFirst) branchOn(fx, condition, header, end);
  else fx.at(span).jump(header);
  fx.startBlock(end);
}

function lowerBody(fx: FunctionLowering, body: Statement, onBreak: Block, onContinue: Block | undefined): void {
  const { breakTarget, continueTarget } = fx;
  fx.breakTarget = onBreak;
  fx.continueTarget = onContinue;
  lowerStatement(fx, body);
  fx.breakTarget = breakTarget;
  fx.continueTarget = continueTarget;
}

function lowerSwitch(fx: FunctionLowering, statement: StatementOf<"switch">): void {
  const value = lowerValue(fx, statement.value);
  const build = fx.at(statement.span);
  const end = createBlock();
  const cases: bigint[] = [];
  const targets: Block[] = [];
  for (const range of statement.cases) {
    if (range.high - range.low >= (cases.length < MAX_LISTED_VALUES ? MAX_LISTED_RANGE : 1n)) {
      branchIfInRange(fx, value, range);
      continue;
    }
    for (let listed = range.low; listed <= range.high; listed++) {
      cases.push(BigInt.asIntN(value.type.bits, listed));
      targets.push(fx.blockFor(range.label));
    }
  }
  targets.push(statement.otherwise ? fx.blockFor(statement.otherwise) : end);
  build.switch(value, cases, targets);
  fx.startUnreachable();
  lowerBody(fx, statement.body, end, fx.continueTarget);
  fx.fallInto(end);
}

function branchIfInRange(fx: FunctionLowering, value: Value, { low, high, label }: SwitchCase): void {
  const { build } = fx;
  const next = createBlock();
  build.branch(build.op("ule", build.op("sub", value, low), high - low), fx.blockFor(label), next);
  fx.startBlock(next);
}
