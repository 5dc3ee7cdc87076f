// The text of one C function while it is being written, and the variables that hold its IR values.
//
// Every name is made up here from a counter, so no text from a kernel can reach the C.

import { type Func, isLiteral, type Value } from "../../ir/core/module.ts";
import type { Constant } from "../../ir/core/ops.ts";
import type { Type } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import { LoadUsers } from "../load-users.ts";
import { partCount, partType, range, scalarLiteral } from "./c-types.ts";

/** What generated code passes to `cleat_fail`. */
export const FAULT = { trap: 1, misalignedAtomic: 2 } as const;

export class FunctionWriter {
  readonly lanes: number;
  readonly functionNames: ReadonlyMap<Func, string>;
  readonly loads: LoadUsers;
  readonly lines: string[] = [];
  /** For a comparison of 64-bit lanes, its result before it was packed into 32-bit lanes. */
  readonly wideMasks = new Map<Value, readonly string[]>();
  private readonly values = new Map<Value, readonly string[]>();
  private names = 0;

  constructor(fn: Func, lanes: number, functionNames: ReadonlyMap<Func, string>) {
    this.lanes = lanes;
    this.functionNames = functionNames;
    this.loads = new LoadUsers(fn);
  }

  typeOf(type: Type): string {
    return partType(type, this.lanes);
  }

  lanesPerPart(type: Type): number {
    return type.lanes / partCount(type);
  }

  statement(text: string): void {
    this.lines.push(`  ${text}`);
  }

  /** Evaluates `expression` here, and gives the variable that holds it. */
  keep(type: string, expression: string): string {
    const name = `v${this.names++}`;
    this.statement(`${type} ${name} = ${expression};`);
    return name;
  }

  /** Names the parts of a parameter, and gives their declarations. */
  declare(param: Value): string[] {
    const names = range(partCount(param.type)).map(() => `v${this.names++}`);
    this.values.set(param, names);
    return names.map((name) => `${this.typeOf(param.type)} ${name}`);
  }

  define(value: Value, expressions: readonly string[]): void {
    const type = this.typeOf(value.type);
    const names = expressions.map((expression) => this.keep(type, expression));
    this.values.set(value, names);
  }

  /** Variables or literals, which need no brackets and may be used many times. */
  parts(value: Value): readonly string[] {
    if (isLiteral(value)) return this.literal(value.type, value.op === "const" ? value.attr : 0);
    return defined(this.values.get(value), "the variable of a value");
  }

  /** The only part of a value. */
  whole(value: Value): string {
    return this.parts(value)[0];
  }

  /** The parts of a vector with the same scalar in every lane. */
  splat(type: Type, scalar: string): string[] {
    const lanes = range(type.lanes).map(() => scalar);
    return this.assemble(type, lanes);
  }

  assemble(type: Type, scalars: readonly string[]): string[] {
    const count = this.lanesPerPart(type);
    const lanes = type.bits === 1 ? scalars.map((scalar) => `-(${scalar})`) : scalars;
    return range(partCount(type)).map(
      (part) => `((${this.typeOf(type)}){${lanes.slice(part * count, (part + 1) * count).join(",")}})`,
    );
  }

  /** One lane, as a scalar of its type. */
  lane(vector: Value, lane: number): string {
    if (vector.op === "const") return scalarLiteral(vector.type, vector.attr);
    if (vector.op === "splat" || vector.op === "vector")
      return this.whole(vector.args[vector.op === "splat" ? 0 : lane]);
    const count = this.lanesPerPart(vector.type);
    const scalar = `${this.parts(vector)[Math.floor(lane / count)]}[${lane % count}]`;
    return vector.type.bits === 1 ? `(${scalar} & 1)` : scalar;
  }

  private literal(type: Type, value: Constant): string[] {
    const scalar = scalarLiteral(type, value);
    return type.lanes === 1 ? [scalar] : this.splat(type, scalar);
  }
}
