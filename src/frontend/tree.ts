// The checked tree, which the parser builds through semantic analysis and lowering reads.
//
// Every conversion is explicit, as is every read of an object: an expression either names a place (see `isPlace`) or
// gives a value, and only `load` turns the first into the second. Generated code has chains of thousands of
// operators, so these are lists, or nest on one side only, and a loop can walk them.

import type { Overload } from "../builtins/overload.ts";
import type { Block as IrBlock } from "../ir/core/module.ts";
import type { Constant } from "../ir/core/ops.ts";
import type { Span } from "../support/source.ts";
import type { FunctionSymbol, VariableSymbol } from "./symbols.ts";
import type { CType } from "./types/type.ts";

export type ArithmeticOperator = "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "<<" | ">>";
export type ComparisonOperator = "==" | "!=" | "<" | "<=" | ">" | ">=";
export type BinaryOperator = ArithmeticOperator | ComparisonOperator;

interface Variants {
  /** A number or a pointer. Integers are in their own type's range, and a half is its value. */
  constant: { readonly lanes: readonly Constant[] };
  /** The name of a function, which can only be called. */
  function: { readonly name: string; readonly overloads: readonly FunctionSymbol[] };
  /** Replaces an expression whose error has been reported. */
  error: unknown;

  variable: { readonly symbol: VariableSymbol };
  string: { readonly symbol: VariableSymbol };
  compoundLiteral: { readonly symbol: VariableSymbol; readonly initializer: Initializer };
  dereference: { readonly pointer: Expr };
  /** These three are places if their base is one. An element's base is an array or a vector. */
  member: { readonly base: Expr; readonly offsetBytes: number };
  element: { readonly base: Expr; readonly index: Expr };
  /** A lane past the end, as in `.hi` of a three-lane vector, is undefined. */
  swizzle: { readonly base: Expr; readonly lanes: readonly number[] };

  load: { readonly place: Expr };
  /** Also an array's decay. */
  addressOf: { readonly place: Expr };
  /** A value conversion. A scalar may be splatted to a vector. */
  convert: { readonly operand: Expr };
  /** A bit cast. */
  reinterpret: { readonly operand: Expr };
  /** Scalars and shorter vectors, all of the result's element type. */
  vector: { readonly parts: readonly Expr[] };
  unary: { readonly operator: "-" | "~" | "!"; readonly operand: Expr };
  /** The operands have one type, except for a pointer on the left of a 64-bit integer. */
  binary: {
    readonly operator: BinaryOperator;
    readonly operatorSpan: Span;
    readonly left: Expr;
    readonly right: Expr;
    /** Whether FP_CONTRACT is on here. */
    readonly contracts: boolean;
  };
  /** Short-circuits on scalars; on vectors it evaluates both sides. */
  logical: { readonly operator: "&&" | "||"; readonly left: Expr; readonly right: Expr };
  /** With a vector condition it evaluates both sides, and each lane's top bit picks. */
  conditional: { readonly condition: Expr; readonly ifTrue: Expr; readonly ifFalse: Expr };
  assign: { readonly place: Expr; readonly value: Expr };
  /** `+=`, `++` and their like: `value` reads the place through `previous`. */
  update: { readonly place: Expr; readonly previous: Expr; readonly value: Expr; readonly givesPrevious: boolean };
  /** Evaluates `value` once, for `body` to use through `name`. */
  bind: { readonly name: Expr; readonly value: Expr; readonly body: Expr };
  /** A placeholder for the value that an enclosing `update` or `bind` supplies, like Clang's OpaqueValueExpr. */
  bound: unknown;
  comma: { readonly discarded: readonly Expr[]; readonly result: Expr };
  call: { readonly callee: FunctionSymbol; readonly args: readonly Expr[] };
  builtinCall: { readonly overload: Overload; readonly args: readonly Expr[] };
  statements: { readonly body: readonly Statement[]; readonly result: Expr | undefined };
  trap: unknown;
}

export type ExprOf<K extends keyof Variants> = {
  readonly kind: K;
  readonly type: CType;
  readonly span: Span;
  readonly isParenthesized?: boolean;
} & Variants[K];

export type Expr = { [K in keyof Variants]: ExprOf<K> }[keyof Variants];

/** One part of an object. With no value, it is zeroed. */
export interface InitializerEntry {
  readonly offsetBytes: number;
  readonly type: CType;
  readonly value: Expr | undefined;
}

/** Applied in order, so a later entry overrides. Whatever none covers is zero. */
export type Initializer = readonly InitializerEntry[];

/** A jump target: a named label, a `case` or a `default`. Only its identity matters. */
export interface Label {
  readonly span: Span;
}

export interface SwitchCase {
  readonly low: bigint;
  readonly high: bigint;
  readonly label: Label;
}

export interface IfArm {
  readonly condition: Expr;
  readonly body: Statement;
}

interface StatementVariants {
  /** Opens a scope. */
  block: { readonly body: readonly Statement[] };
  /** Opens no scope. */
  sequence: { readonly body: readonly Statement[] };
  expression: { readonly value: Expr };
  declare: { readonly symbol: VariableSymbol; readonly initializer: Initializer | undefined };
  if: { readonly arms: readonly IfArm[]; readonly otherwise: Statement | undefined };
  loop: {
    readonly condition: Expr | undefined;
    readonly step: Expr | undefined;
    readonly body: Statement;
    /** False for `do`. */
    readonly testsFirst: boolean;
    readonly unroll: IrBlock["unroll"];
  };
  switch: {
    readonly value: Expr;
    readonly cases: readonly SwitchCase[];
    readonly otherwise: Label | undefined;
    readonly body: Statement;
  };
  label: { readonly label: Label };
  goto: { readonly label: Label };
  break: unknown;
  continue: unknown;
  return: { readonly value: Expr | undefined };
}

export type StatementOf<K extends keyof StatementVariants> = {
  readonly kind: K;
  readonly span: Span;
} & StatementVariants[K];

export type Statement = { [K in keyof StatementVariants]: StatementOf<K> }[keyof StatementVariants];
export type Block = StatementOf<"block">;

/** Whether an expression names an object: C's lvalue. Only such an expression's type has an address space. */
export function isPlace(expr: Expr): boolean {
  return expr.type.space !== undefined;
}

const COMPARISONS: ReadonlySet<string> = new Set(["==", "!=", "<", "<=", ">", ">="]);

export function isComparison(operator: BinaryOperator): operator is ComparisonOperator {
  return COMPARISONS.has(operator);
}

/** From the start of one span to the end of another, if they are in order in one file. */
export function joinSpans(first: Span, last: Span): Span {
  return first.file === last.file && first.end < last.end
    ? { file: first.file, start: first.start, end: last.end }
    : first;
}
