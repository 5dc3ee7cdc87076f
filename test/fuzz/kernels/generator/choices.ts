// What is settled once for a whole kernel: its variables, its structure type and its tastes.

import type { Random } from "../../random.ts";
import { SCALARS, vectorOf, WIDTHS } from "./types.ts";

export interface Named {
  readonly name: string;
  readonly type: string;
}

export class Choices {
  readonly random: Random;
  /** What each function may use. The last is a vector. */
  readonly variables: readonly Named[];
  /** The members of `Record`, apart from `int list[3]`. The last is in a nested structure. */
  readonly members: readonly Named[];
  /** The vectors that `rows` holds, one for each work-item. */
  readonly rowType: string;
  /** Has no result that another implementation may give differently. */
  isPortable = true;
  private readonly tastes = new Map<string, number[]>();

  constructor(random: Random) {
    this.random = random;
    const types = ["int", "int", "uint", "float", random.pick(SCALARS), random.pick(SCALARS), this.vectorType()];
    this.variables = types.map((type, index) => ({ name: `v${index}`, type }));
    this.rowType = this.vectorType();
    const short = vectorOf(random.pick(SCALARS), random.pick([1, 1, 2, 3]));
    this.members = [
      { name: "tag", type: random.pick(["char", "uchar", "short"]) },
      { name: "item", type: random.pick(SCALARS) },
      { name: "inner.part", type: short },
    ];
  }

  vectorType(): string {
    return vectorOf(this.random.pick(SCALARS), this.random.pick(WIDTHS));
  }

  /**
   * As `Random.weighted`, but each kernel favours a few rows of a table and neglects others. A fault
   * mostly needs the same construct several times over, which an even mix seldom gives in a small kernel.
   */
  choose<T>(table: string, actions: readonly (readonly [number | boolean, () => T])[]): T {
    const tastes = this.tastes.get(table) ?? actions.map(() => this.random.pick([1, 1, 6, 6, 6, 36]));
    this.tastes.set(table, tastes);
    return this.random.weighted(actions.map(([weight, action], row) => [Number(weight) * tastes[row], action]));
  }
}
