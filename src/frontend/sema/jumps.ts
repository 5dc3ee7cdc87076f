// Checks where control may go within one function: labels, `goto`, `case`, `break` and `return`.

import type { Span } from "../../support/source.ts";
import { convertScalar } from "../evaluate/scalars.ts";
import type { Token } from "../token.ts";
import type { Expr, Label, SwitchCase } from "../tree.ts";
import { quote } from "../types/print.ts";
import { isInteger, promoted } from "../types/type.ts";
import { convert, convertImplicitly, toValue } from "./expressions/conversions.ts";
import { hasFailed, type Sema } from "./sema.ts";
import { didYouMean } from "./suggest.ts";

/** The function's body, or a statement expression, which can be left by a jump but not entered. */
interface Region {
  /** The `goto`s inside it are those numbered from `firstGoto` up to `endGoto`. */
  readonly firstGoto: number;
  endGoto: number;
}

interface NamedLabel {
  readonly label: Label;
  definition: { readonly span: Span; readonly region: Region } | undefined;
}

type HiddenLabels = readonly (readonly [name: string, outer: NamedLabel | undefined])[];

export interface OpenSwitch {
  readonly value: Expr;
  readonly region: Region;
  readonly cases: SwitchCase[];
  otherwise: Label | undefined;
}

export class Jumps {
  private loopDepth = 0;
  private currentSwitch: OpenSwitch | undefined;
  private readonly sema: Sema;
  private readonly labels = new Map<string, NamedLabel>();
  private readonly gotos: { readonly name: Token; readonly target: NamedLabel }[] = [];
  private region: Region = { firstGoto: 0, endGoto: Infinity };

  constructor(sema: Sema) {
    this.sema = sema;
  }

  /** For GNU's `__label__`: the names stand for new labels until `restoreLabels` is given the result. */
  declareLocalLabels(names: readonly Token[]): HiddenLabels {
    const hidden = names.map(({ text }) => [text, this.labels.get(text)] as const);
    for (const name of names) {
      const label = { span: name.span };
      this.labels.set(name.text, { label, definition: undefined });
      this.sema.observer?.labelNamed(name, label, false);
    }
    return hidden;
  }

  restoreLabels(hidden: HiddenLabels): void {
    for (const [name, outer] of hidden) {
      if (outer) this.labels.set(name, outer);
      else this.labels.delete(name);
    }
  }

  defineLabel(name: Token): Label {
    const named = this.named(name);
    if (named.definition) {
      const notes = [{ message: "previous definition is here", span: named.definition.span }];
      this.sema.error(name.span, `redefinition of label '${name.text}'`, { notes });
    }
    named.definition = { span: name.span, region: this.region };
    this.sema.observer?.labelNamed(name, named.label, true);
    return named.label;
  }

  useLabel(name: Token): Label {
    const target = this.named(name);
    const { label } = target;
    this.gotos.push({ name, target });
    this.sema.observer?.labelNamed(name, label, false);
    return label;
  }

  /** At the function's end, when every label is known. */
  checkGotos(): void {
    for (const [index, { name, target }] of this.gotos.entries()) {
      const region = target.definition?.region;
      if (!region) {
        const defined = [...this.labels].flatMap(([text, { definition }]) => (definition ? text : []));
        this.sema.error(name.span, `use of undeclared label '${name.text}'`, didYouMean(name.text, name.span, defined));
      } else if (index < region.firstGoto || index >= region.endGoto) {
        this.sema.error(name.span, "cannot jump into a statement expression");
      }
    }
    const targets = new Set(this.gotos.map(({ target }) => target));
    for (const [name, label] of this.labels) {
      if (label.definition && !targets.has(label))
        this.sema.warn("unused-label", label.definition.span, `unused label '${name}'`);
    }
  }

  inStatementExpression<T>(parse: () => T): T {
    const outer = this.region;
    const region = { firstGoto: this.gotos.length, endGoto: Infinity };
    this.region = region;
    try {
      return parse();
    } finally {
      region.endGoto = this.gotos.length;
      this.region = outer;
    }
  }

  inLoop<T>(parse: () => T): T {
    this.loopDepth++;
    try {
      return parse();
    } finally {
      this.loopDepth--;
    }
  }

  inSwitch<T>(expr: Expr, parse: () => T): { open: OpenSwitch; body: T } {
    const outer = this.currentSwitch;
    const open: OpenSwitch = { value: this.switchValue(expr), region: this.region, cases: [], otherwise: undefined };
    this.currentSwitch = open;
    try {
      const body = parse();
      this.checkDuplicates(open.cases);
      return { open, body };
    } finally {
      this.currentSwitch = outer;
    }
  }

  addCase(low: bigint | undefined, high: bigint | undefined, span: Span): Label {
    const label = { span };
    const open = this.enclosingSwitch("case", span);
    const type = open?.value.type;
    if (type?.kind !== "number" || low === undefined || high === undefined) return label;
    const [first, last] = [low, high].map((bound) => BigInt(convertScalar(bound, type.scalar)));
    if (first <= last) open?.cases.push({ low: first, high: last, label });
    else this.sema.warn("empty-case-range", span, "empty case range specified");
    return label;
  }

  addDefault(span: Span): Label {
    const label = { span };
    const open = this.enclosingSwitch("default", span);
    if (open?.otherwise) {
      const notes = [{ message: "previous case defined here", span: open.otherwise.span }];
      this.sema.error(span, "multiple default labels in one switch", { notes });
    } else if (open) open.otherwise = label;
    return label;
  }

  checkExit(keyword: "break" | "continue", span: Span): void {
    if (this.loopDepth > 0 || (keyword === "break" && this.currentSwitch)) return;
    this.sema.error(span, `'${keyword}' statement not in loop${keyword === "break" ? " or switch" : ""} statement`);
  }

  private named({ text, span }: Token): NamedLabel {
    const named = this.labels.get(text) ?? { label: { span }, definition: undefined };
    this.labels.set(text, named);
    return named;
  }

  private switchValue(expr: Expr): Expr {
    const value = toValue(this.sema, expr);
    if (value.type.kind === "number" && isInteger(value.type)) return convert(value, promoted(value.type));
    if (hasFailed(value)) return value;
    return this.sema.fail(value.span, `statement requires expression of integer type (${quote(value.type)} invalid)`);
  }

  private enclosingSwitch(keyword: string, span: Span): OpenSwitch | undefined {
    const open = this.currentSwitch;
    if (!open) this.sema.error(span, `'${keyword}' statement not in switch statement`);
    else if (open.region !== this.region) this.sema.error(span, "cannot jump into a statement expression");
    return open;
  }

  private checkDuplicates(cases: readonly SwitchCase[]): void {
    const sorted = cases.toSorted((a, b) => Number(a.low - b.low));
    for (let index = 1; index < sorted.length; index++) {
      const [previous, next] = [sorted[index - 1], sorted[index]];
      if (next.low > previous.high) continue;
      const notes = [{ message: "previous case defined here", span: previous.label.span }];
      this.sema.error(next.label.span, `duplicate case value '${next.low}'`, { notes });
    }
  }
}

/** What a `return` gives back. In a `void` function that can only be a `void` expression. */
export function checkReturn(sema: Sema, expr: Expr | undefined, span: Span): Expr | undefined {
  if (!sema.currentFunction) return undefined;
  const { name, type } = sema.currentFunction;
  if (!expr) {
    const needsValue = type.result.kind !== "void" && type.result.kind !== "error";
    return needsValue ? sema.fail(span, `non-void function '${name}' should return a value`) : undefined;
  }
  const value = toValue(sema, expr);
  if (type.result.kind !== "void") return convertImplicitly(sema, value, type.result, "return");
  if (value.type.kind === "void" || hasFailed(value)) return value;
  return sema.fail(value.span, `void function '${name}' should not return a value`);
}
