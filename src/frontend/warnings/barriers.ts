// Finds barriers that only some work-items of a group may reach, by a forward divergence analysis.
//
// A value is divergent if it depends, through data or through control, on a work-item's id. The analysis
// makes one pass and does not follow values through memory, so it misses some cases; the checker finds
// those that happen. Most divergent conditions, such as `id < n`, are uniform in some launches, and
// are reported only under -Wall. A comparison of the local id with a constant is reported by default.

import type { Span } from "../../support/source.ts";
import type { Sema } from "../sema/sema.ts";
import type { VariableSymbol } from "../symbols.ts";
import { type Expr, isComparison, type Statement, type StatementOf } from "../tree.ts";
import { constantTruth, forEachSubexpression, loadedVariable, modifiedVariable, valuesOf } from "./walk.ts";

const GROUP_FUNCTION = /^(barrier|work_group_\w+|async_work_group_\w+|wait_group_events)$/;
const LOCAL_ID = /^get_local_(linear_)?id$/;
const DIVERGENT_RESULT =
  /^(get_(local|global)_(linear_)?id|get_sub_group_(local_)?id|atom(ic)?_(?!load)\w+|work_group_scan_\w+)$/;

/** A divergent condition that control depends on. */
interface Divergence {
  readonly span: Span;
  readonly isCertain: boolean;
  /** Whether it guards a `return`, `break` or `continue` that comes before, rather than enclosing the code. */
  readonly isExit: boolean;
}

/** Whether all work-items of a group must make a call together. */
export function isGroupCall(expr: Expr): boolean {
  return expr.kind === "call"
    ? expr.callee.hasBarrier
    : expr.kind === "builtinCall" && GROUP_FUNCTION.test(expr.overload.name);
}

export function warnAboutBarriers(sema: Sema, body: Statement): void {
  new DivergenceAnalysis(sema).statement(body, undefined);
}

class DivergenceAnalysis {
  private readonly sema: Sema;
  /** The divergent variables. One marked `localId` holds a local id itself. */
  private variables = new Map<VariableSymbol, "localId" | "divergent">();
  /** Set once some work-items may have left the function, or the innermost loop or switch. */
  private returned: Divergence | undefined;
  private left: Divergence | undefined;
  /** The condition around the innermost loop or switch. A `break` under it alone takes every work-item that entered. */
  private loopControl: Divergence | undefined;
  private readonly reported = new Set<Span>();

  constructor(sema: Sema) {
    this.sema = sema;
  }

  statement(statement: Statement, control: Divergence | undefined): void {
    switch (statement.kind) {
      case "block":
      case "sequence":
        for (const inner of statement.body) this.statement(inner, control);
        break;
      case "declare": {
        const values = valuesOf(statement.initializer);
        for (const value of values) this.expression(value, control);
        this.assign(statement.symbol, values, undefined);
        break;
      }
      case "if":
        this.ifStatement(statement, control);
        break;
      case "loop":
      case "switch":
        this.loopOrSwitch(statement, control);
        break;
      case "break":
      case "continue":
        if (control && control !== this.loopControl) this.left ??= { ...control, isExit: true, isCertain: false };
        break;
      case "expression":
      case "return":
        if (statement.value) this.expression(statement.value, control);
        if (statement.kind === "return" && control) this.returned ??= { ...control, isExit: true, isCertain: false };
        break;
      default:
        break;
    }
  }

  private ifStatement({ arms, otherwise }: StatementOf<"if">, outer: Divergence | undefined): void {
    const before = this.variables;
    const ends: (typeof before)[] = [];
    const follow = (body: Statement | undefined, control: Divergence | undefined): void => {
      this.variables = new Map(before);
      if (body) this.statement(body, control);
      ends.push(this.variables);
      this.variables = before;
    };
    let control = outer;
    let isDecided = false;
    for (const { condition, body } of arms) {
      const truth: boolean | undefined = isDecided ? false : constantTruth(condition);
      if (truth === false) continue;
      this.expression(condition, control);
      control = this.under(condition, control);
      follow(body, control);
      isDecided = truth === true;
    }
    if (!isDecided) follow(otherwise, control);
    this.variables = new Map();
    for (const [variable, kind] of ends.flatMap((end) => [...end])) {
      this.variables.set(variable, ends.every((end) => end.get(variable) === kind) ? kind : "divergent");
    }
  }

  private loopOrSwitch(statement: StatementOf<"loop"> | StatementOf<"switch">, outer: Divergence | undefined): void {
    const condition = statement.kind === "loop" ? statement.condition : statement.value;
    const { left, loopControl } = this;
    if (condition) this.expression(condition, outer);
    // A loop such as `for (i = id; i < 256; i += size)` often makes the same number of trips in every work-item.
    const isDivergent = condition && this.isDivergent(condition);
    const control = outer ?? (isDivergent ? { span: condition.span, isCertain: false, isExit: false } : undefined);
    this.loopControl = control;
    this.statement(statement.body, control);
    if (statement.kind === "loop" && statement.step) this.expression(statement.step, control);
    [this.left, this.loopControl] = [left, loopControl];
  }

  private under(condition: Expr, outer: Divergence | undefined): Divergence | undefined {
    if (outer?.isCertain || !this.isDivergent(condition)) return outer;
    const sides =
      condition.kind === "binary" && isComparison(condition.operator) ? [condition.left, condition.right] : [];
    const isCertain = sides.some((side) => this.isLocalId(side)) && sides.some(({ kind }) => kind === "constant");
    return { span: condition.span, isCertain, isExit: false };
  }

  private expression(root: Expr, control: Divergence | undefined): void {
    forEachSubexpression(root, (expr) => {
      const cause = control ?? this.left ?? this.returned;
      if (cause && isGroupCall(expr)) this.report(expr, cause);
      const variable = expr.kind === "assign" || expr.kind === "update" ? modifiedVariable(expr) : undefined;
      if (variable?.type.space !== "private" || (expr.kind !== "assign" && expr.kind !== "update")) return;
      const keepsOld = expr.kind === "update" || expr.place.kind !== "variable";
      this.assign(variable, keepsOld ? [expr.place, expr.value] : [expr.value], control);
    });
  }

  private assign(variable: VariableSymbol, sources: readonly Expr[], control: Divergence | undefined): void {
    if (!control && sources.length === 1 && this.isLocalId(sources[0])) this.variables.set(variable, "localId");
    else if (control || sources.some((source) => this.isDivergent(source))) this.variables.set(variable, "divergent");
    else this.variables.delete(variable);
  }

  private isLocalId(expr: Expr): boolean {
    let inner = expr;
    while (inner.kind === "convert") inner = inner.operand;
    const variable = loadedVariable(inner);
    if (variable) return this.variables.get(variable) === "localId";
    return inner.kind === "builtinCall" && LOCAL_ID.test(inner.overload.name);
  }

  private isDivergent(root: Expr): boolean {
    let [hasSource, hasGroupResult] = [false, false];
    forEachSubexpression(root, (expr) => {
      if (expr.kind === "variable") hasSource ||= this.variables.has(expr.symbol);
      else if (expr.kind === "builtinCall" && DIVERGENT_RESULT.test(expr.overload.name)) hasSource = true;
      // A reduction gives every work-item one result, and a function with a barrier often is one.
      else hasGroupResult ||= isGroupCall(expr);
    });
    return hasSource && !hasGroupResult;
  }

  private report(call: Expr, { span, isCertain, isExit }: Divergence): void {
    if (this.reported.has(span)) return;
    this.reported.add(span);
    const name = call.kind === "call" ? call.callee.name : call.kind === "builtinCall" ? call.overload.name : "";
    const what = call.kind === "call" ? `'${name}', which has a barrier,` : `'${name}'`;
    const message = `${what} is ${isExit ? "after an exit" : "under a condition"} that ${isCertain ? "differs" : "may differ"} between work-items`;
    this.sema.warn(isCertain ? "divergent-barrier" : "maybe-divergent-barrier", call.span, message, {
      hint: "every work-item of a group must reach it, or none",
      notes: [{ message: "the condition is here", span }],
    });
  }
}
