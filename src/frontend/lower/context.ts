// The state of lowering one function: the insertion point, and the IR for its variables and labels.

import { Builder } from "../../ir/core/builder.ts";
import type { Scope } from "../../ir/core/debug.ts";
import { type Block, createBlock, type Func, type Value, type Variable } from "../../ir/core/module.ts";
import type { Span } from "../../support/source.ts";
import { MAX_TREE_DEPTH, nestedTooDeeply } from "../limits.ts";
import type { VariableSymbol } from "../symbols.ts";
import type { Expr, Label } from "../tree.ts";
import type { Place } from "./places.ts";
import type { UnitLowering } from "./unit.ts";

export class FunctionLowering {
  readonly unit: UnitLowering;
  readonly build: Builder;
  scope: Scope;
  breakTarget: Block | undefined;
  continueTarget: Block | undefined;
  /** Where a struct result goes. */
  resultPlace: Place | undefined;
  /** What each `bound` node stands for. */
  readonly bound = new Map<Expr, () => Value>();
  private readonly privates = new Map<VariableSymbol, Variable>();
  private readonly labels = new Map<Label, Block>();
  private depth = 0;

  constructor(unit: UnitLowering, fn: Func, scope: Scope) {
    this.unit = unit;
    this.build = Builder.define(fn);
    this.scope = scope;
  }

  /** Sets the source location of the instructions that follow. */
  at(span: Span): Builder {
    const { build } = this;
    if (build.location?.span !== span || build.location.scope !== this.scope) {
      build.location = this.unit.locate(span, this.scope);
    }
    return build;
  }

  variableFor(symbol: VariableSymbol): Variable {
    if (symbol.type.space !== "private") return this.unit.variableFor(symbol);
    let variable = this.privates.get(symbol);
    if (!variable) {
      variable = this.unit.createVariable(symbol, this.scope);
      this.privates.set(symbol, variable);
      this.build.fn.variables.push(variable);
    }
    return variable;
  }

  blockFor(label: Label): Block {
    const block = this.labels.get(label) ?? createBlock();
    this.labels.set(label, block);
    return block;
  }

  /** Appends a block from `createBlock` and moves the insertion point there. This keeps the blocks in source order. */
  startBlock(block: Block): void {
    this.build.fn.blocks.push(block);
    this.build.block = block;
  }

  fallInto(block: Block): void {
    this.build.jump(block);
    this.startBlock(block);
  }

  /** Starts a block for the dead code that follows a jump. */
  startUnreachable(): void {
    this.startBlock(createBlock());
  }

  inScope<T>(lower: () => T, isLoop = false): T {
    const parent = this.scope;
    this.scope = { functionName: parent.functionName, parent, isLoop };
    const result = lower();
    this.scope = parent;
    return result;
  }

  /** Bounds the recursion. The parser's limit does not cover long runs of postfix operators or conversions. */
  descend(span: Span): void {
    if (++this.depth > MAX_TREE_DEPTH) throw nestedTooDeeply(span);
    this.unit.checkSize(span);
  }

  ascend(): void {
    this.depth--;
  }
}
