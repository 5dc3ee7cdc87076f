// Lowers statements to blocks and jumps.

import { type Block, createBlock, type Value } from "../../ir/core/module.ts";
import { VOID } from "../../ir/core/types.ts";
import { defined, unreachable } from "../../support/assert.ts";
import type { Statement, StatementOf, SwitchCase } from "../tree.ts";
import { isLongLong } from "../types/type.ts";
import { branchOn } from "./conditions.ts";
import type { FunctionLowering } from "./context.ts";
import { lowerEffects, lowerValue } from "./expressions.ts";
import { lowerInitializer } from "./initializers.ts";
import { calculateInt128, compareInt128, int128Constant } from "./int128.ts";
import { declarePlace } from "./places.ts";
import { lowerInto } from "./records.ts";

/** A longer `case low ... high` becomes a range test, instead of one `switch` case for each value. */
const MAX_LISTED_RANGE = 64n;
/** Once the `switch` has this many cases, every further range becomes a range test. */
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
  const isWide = isLongLong(statement.value.type);
  const cases: bigint[] = [];
  const targets: Block[] = [];
  for (const range of statement.cases) {
    if (isWide || range.high - range.low >= (cases.length < MAX_LISTED_VALUES ? MAX_LISTED_RANGE : 1n)) {
      const next = createBlock();
      build.branch(isInRange(fx, value, range, isWide), fx.blockFor(range.label), next);
      fx.startBlock(next);
      continue;
    }
    for (let listed = range.low; listed <= range.high; listed++) {
      cases.push(BigInt.asIntN(value.type.bits, listed));
      targets.push(fx.blockFor(range.label));
    }
  }
  const otherwise = statement.otherwise ? fx.blockFor(statement.otherwise) : end;
  if (isWide) build.jump(otherwise);
  else build.switch(value, cases, [...targets, otherwise]);
  fx.startUnreachable();
  lowerBody(fx, statement.body, end, fx.continueTarget);
  fx.fallInto(end);
}

function isInRange(fx: FunctionLowering, value: Value, { low, high }: SwitchCase, isWide: boolean): Value {
  const { build } = fx;
  if (!isWide) return build.op("ule", build.op("sub", value, low), high - low);
  const offset = calculateInt128(fx, "-", value, int128Constant(build, low), false);
  return compareInt128(build, "<=", offset, int128Constant(build, high - low), false);
}
