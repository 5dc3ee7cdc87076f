// Reachability and definite assignment, by one forward pass over a function's structured statements.
//
// The state maps each private variable that nothing may have written yet to the reason. A variable
// leaves it as soon as any write may have happened, so every warning is about a path that exists in
// the source. A loop first removes what it assigns, and a label removes everything, so nothing iterates.

import type { Span } from "../../support/source.ts";
import type { Sema } from "../sema/sema.ts";
import type { VariableSymbol } from "../symbols.ts";
import type { Expr, Label, Statement, StatementOf } from "../tree.ts";
import type { Use } from "./expressions.ts";
import {
  constantTruth,
  expressionsIn,
  forEachSubexpression,
  loadedVariable,
  modifiedVariable,
  rootVariable,
  valuesOf,
} from "./walk.ts";

/** The variable is unwritten on every path, or on those where a condition has this value. */
type Reason = "always" | { readonly condition: Span; readonly holds: boolean };

/** Undefined where control cannot reach. */
type State = Map<VariableSymbol, Reason> | undefined;

/** Each branch copies the state, so this bounds the work for one. */
const MAX_TRACKED = 256;

/** Returns whether control can reach the end of `body`. Calls `visit` for each full expression that it can reach. */
export function analyseFlow(sema: Sema, body: Statement, visit: (expr: Expr, use: Use) => void): boolean {
  return new FlowAnalysis(sema, visit).statement(body, new Map()) !== undefined;
}

class FlowAnalysis {
  private readonly sema: Sema;
  private readonly visit: (expr: Expr, use: Use) => void;
  private readonly tracksVariables: boolean;
  private readonly reported = new Set<VariableSymbol>();
  /** The states at the jumps out of the innermost loop or switch. */
  private breaks: State[] = [];
  private continues: State[] = [];
  private readonly caseEntries = new Map<Label, State>();

  constructor(sema: Sema, visit: (expr: Expr, use: Use) => void) {
    this.sema = sema;
    this.visit = visit;
    this.tracksVariables = sema.warnings.isOn("uninitialized") || sema.warnings.isOn("sometimes-uninitialized");
  }

  /** May change `state`. An unreachable statement is still entered, for the labels in it. */
  statement(statement: Statement, state: State): State {
    switch (statement.kind) {
      case "block":
      case "sequence":
        return statement.body.reduce((before: State, inner) => this.statement(inner, before), state);
      case "expression":
        return this.expression(statement.value, "discarded", state);
      case "declare":
        return this.declaration(statement, state);
      case "if":
        return this.ifStatement(statement, state);
      case "loop":
        return this.loop(statement, state);
      case "switch":
        return this.switchStatement(statement, state);
      case "label":
        return this.caseEntries.has(statement.label) ? join([state, this.caseEntries.get(statement.label)]) : new Map();
      case "return":
        if (statement.value) this.expression(statement.value, "returned", state);
        return undefined;
      default:
        if (statement.kind !== "goto") (statement.kind === "break" ? this.breaks : this.continues).push(state);
        return undefined;
    }
  }

  private declaration({ symbol, initializer }: StatementOf<"declare">, state: State): State {
    if (!state) return undefined;
    const values = valuesOf(initializer);
    // `int x = x;` is the idiom that silences these warnings.
    const isTracked = this.tracksVariables && symbol.type.space === "private" && !symbol.type.isVolatile;
    if (isTracked && state.size < MAX_TRACKED && !values.some((value) => loadedVariable(value) === symbol)) {
      state.set(symbol, "always");
    }
    for (const value of values) if (value.kind !== "constant") this.expression(value, "stored", state);
    if (initializer) state.delete(symbol);
    return state;
  }

  private ifStatement({ arms, otherwise }: StatementOf<"if">, state: State): State {
    const ends: State[] = [];
    let rest = state;
    let outer: State;
    for (const { condition, body } of arms) {
      rest = this.expression(condition, "tested", rest);
      outer ??= rest;
      const truth = constantTruth(condition);
      ends.push(this.statement(body, truth === false ? undefined : enterBranch(rest)));
      rest = truth === true ? undefined : enterBranch(rest);
    }
    ends.push(otherwise ? this.statement(otherwise, rest) : rest);
    const after = join(ends);
    if (!after || !outer) return after;
    for (const [variable, reason] of outer) {
      const stillUnwritten = ends.findIndex((end) => end?.has(variable));
      if (reason === "always" && !after.has(variable) && stillUnwritten >= 0) {
        const { condition } = arms[Math.min(stillUnwritten, arms.length - 1)];
        const inner = ends[stillUnwritten]?.get(variable);
        if (inner === "always") after.set(variable, { condition: condition.span, holds: stillUnwritten < arms.length });
      }
    }
    return after;
  }

  private loop(loop: StatementOf<"loop">, state: State): State {
    const { condition, step, body, testsFirst } = loop;
    const truth = condition ? constantTruth(condition) : true;
    let current = condition && testsFirst ? this.expression(condition, "loopCondition", state) : state;
    const skipped = testsFirst && truth !== true ? enterBranch(current) : undefined;
    current = testsFirst && truth === false ? undefined : enterBranch(current);
    if (current?.size) for (const expr of expressionsIn(loop)) forgetInitialised(expr, current);

    const { breaks, continues } = this;
    [this.breaks, this.continues] = [[], []];
    current = join([this.statement(body, current), ...this.continues]);
    if (step) current = this.expression(step, "discarded", current);
    if (condition && !testsFirst) current = this.expression(condition, "loopCondition", current);
    const after = join([skipped, truth === true ? undefined : current, ...this.breaks]);
    [this.breaks, this.continues] = [breaks, continues];
    return after;
  }

  private switchStatement({ value, cases, otherwise, body }: StatementOf<"switch">, state: State): State {
    const entry = enterBranch(this.expression(value, "stored", state));
    const chosen = value.kind === "constant" ? BigInt(value.lanes[0]) : undefined;
    const matching = cases.filter(({ low, high }) => chosen === undefined || (low <= chosen && chosen <= high));
    const mayMiss = chosen === undefined || matching.length === 0;
    for (const { label } of cases) this.caseEntries.set(label, undefined);
    for (const { label } of matching) this.caseEntries.set(label, entry);
    if (otherwise) this.caseEntries.set(otherwise, mayMiss ? entry : undefined);

    const { breaks } = this;
    this.breaks = [];
    const end = this.statement(body, undefined);
    // A switch on an enum is taken to cover its values. The `switch` warning says where it does not.
    const isExhaustive = otherwise || !mayMiss || (value.type.kind === "number" && value.type.enumerators);
    const after = join([end, ...this.breaks, isExhaustive ? undefined : entry]);
    this.breaks = breaks;
    return after;
  }

  private expression(expr: Expr, use: Use, state: State): State {
    if (!state) return undefined;
    this.visit(expr, use);
    if (state.size > 0) this.checkReads(expr, state);
    const last = expr.kind === "comma" ? expr.result : expr;
    return last.kind === "trap" || (last.kind === "call" && last.callee.isNoreturn) ? undefined : state;
  }

  private checkReads(root: Expr, state: Map<VariableSymbol, Reason>): void {
    const reads: [VariableSymbol, Span][] = [];
    let isConditional = false;
    forEachSubexpression(root, (expr, parent) => {
      isConditional ||= expr.kind === "conditional" || expr.kind === "logical" || expr.kind === "statements";
      const isRead =
        expr.kind === "update" ||
        (expr.kind === "load" && !(parent?.kind === "convert" && parent.type.kind === "void"));
      const variable = isRead ? rootVariable(expr.place) : undefined;
      if (variable && "place" in expr) reads.push([variable, expr.place.span]);
      // A write inside the expression may come before a read in it.
      const written = parent && expr.kind !== "update" ? modifiedVariable(expr) : undefined;
      if (written) state.delete(written);
    });
    for (const [variable, span] of reads) {
      const reason = state.get(variable);
      if (reason && (reason === "always" || !isConditional)) this.report(variable, span, reason);
      if (reason === "always") state.delete(variable);
    }
    const assigned = modifiedVariable(root);
    if (assigned) state.delete(assigned);
  }

  private report(variable: VariableSymbol, span: Span, reason: Reason): void {
    if (this.reported.has(variable)) return;
    this.reported.add(variable);
    const { name } = variable;
    const declared = { message: `'${name}' is declared here`, span: variable.span };
    if (reason === "always") {
      this.sema.warn("uninitialized", span, `variable '${name}' is uninitialized when used here`, {
        notes: [declared],
      });
      return;
    }
    const message = `variable '${name}' is used uninitialized whenever this condition is ${reason.holds}`;
    this.sema.warn("sometimes-uninitialized", reason.condition, message, {
      notes: [{ message: "the use is here", span }, declared],
    });
  }
}

/** A later condition may be correlated with the one in a reason, so only `always` is carried into a branch. */
function enterBranch(state: State): State {
  return state && new Map(state.size > 0 ? [...state].filter(([, reason]) => reason === "always") : undefined);
}

/** Keeps the variables that are unwritten on every path. */
function join(states: readonly State[]): State {
  const reached = states.filter((state) => state !== undefined);
  if (reached.length === 0) return undefined;
  return new Map([...reached[0]].filter(([variable]) => reached.every((state) => state.get(variable) === "always")));
}

/** `sum += x` and `sum = sum + x` give a variable no first value, so they do not count. */
function forgetInitialised(root: Expr, state: Map<VariableSymbol, Reason>): void {
  forEachSubexpression(root, (expr) => {
    const variable = expr.kind === "update" ? undefined : modifiedVariable(expr);
    if (!variable || !state.has(variable)) return;
    const readsItself =
      expr.kind === "assign" && expr.value.kind === "binary" && loadedVariable(expr.value.left) === variable;
    if (!readsItself) state.delete(variable);
  });
}
