// Built-in functions are declared as rows of tables. A row declares its forms (see form.ts) at each of its scalar
// types and widths, and becomes overloads only when a program names it.

import type { ScalarName } from "../ir/core/debug.ts";
import type { Value } from "../ir/core/module.ts";
import type { Constant } from "../ir/core/ops.ts";
import { describeType, parseForm } from "./form.ts";
import type { Builtin, BuiltinCall, BuiltinType, Overload } from "./overload.ts";
import { allWidths } from "./types.ts";

/** A call, with the instance of the row that it resolved to. */
export interface Call extends BuiltinCall {
  readonly name: string;
  readonly scalar: ScalarName;
  readonly lanes: number;
  readonly result: BuiltinType;
}

export type Lowering = (call: Call) => Value | undefined;

/** Computes a scalar call exactly. The front end wraps or rounds the result to its type. */
export type Fold = (args: readonly Constant[], scalar: ScalarName) => Constant | undefined;

export interface Row {
  /** The scalar types that T stands for. Without it, the forms are taken once, as they are. */
  readonly over?: readonly ScalarName[];
  /** The widths of T. All six, unless given. */
  readonly widths?: readonly number[];
  readonly forms: readonly string[];
  /** The first version of OpenCL C that has it. 100, unless given. */
  readonly since?: number;
  /** Whether equal arguments give different results in different types. An ambiguous call is then never widened. */
  readonly dependsOnWidth?: boolean;
  /**
   * From an extension that many programs are older than. Their own prototypes of its name are not taken for the
   * built-in's, and a program binary of format 1 does not see it.
   */
  readonly isRecent?: boolean;
  /** The error that the specification allows, for the accuracy tests. */
  readonly ulp?: number | Readonly<Partial<Record<ScalarName, number>>>;
  readonly lower: Lowering;
  /** Makes calls on scalars constant expressions. */
  readonly fold?: Fold;
}

export interface BuiltinTable {
  /** The rows that declare a name; none if the table lacks it. */
  rows(name: string): readonly Row[];
  names(): string[];
}

/** A name takes several rows where its forms differ in their types or their lowering. */
export function defineBuiltins(rows: Readonly<Record<string, Row | readonly Row[]>>): BuiltinTable {
  return {
    rows: (name) => (Object.hasOwn(rows, name) ? [rows[name]].flat() : []),
    names: () => Object.keys(rows),
  };
}

/** The same table, with `isRecent` set in every row. */
export function recent(table: BuiltinTable): BuiltinTable {
  return { ...table, rows: (name) => table.rows(name).map((row) => ({ ...row, isRecent: true })) };
}

/** For names made of parts, such as `convert_int4_sat`: the rows are made from the pattern's groups. */
export function defineByPattern(
  pattern: RegExp,
  rowsOf: (groups: readonly (string | undefined)[]) => readonly Row[],
  names: () => string[],
): BuiltinTable {
  return {
    rows(name) {
      const match = pattern.exec(name);
      return match ? rowsOf(match.slice(1)) : [];
    },
    names,
  };
}

/** Every way to take one string from each list, joined. */
export function combinations(...parts: readonly (readonly string[])[]): string[] {
  return parts.reduce<string[]>((heads, tails) => heads.flatMap((head) => tails.map((tail) => head + tail)), [""]);
}

/** Where two forms give the same signature, as `T(T, T)` and `T(T, S)` do for scalars, the first is kept. */
export function expandRows(name: string, rows: readonly Row[]): Builtin {
  const overloads = new Map<string, Overload>();
  for (const row of rows) {
    for (const overload of expandRow(name, row)) {
      const key = overload.params.map(describeType).join();
      if (!overloads.has(key)) overloads.set(key, overload);
    }
  }
  const since = Math.min(...rows.map((row) => row.since ?? 100));
  return { name, since, dependsOnWidth: rows.some((row) => row.dependsOnWidth), overloads: [...overloads.values()] };
}

function expandRow(name: string, row: Row): Overload[] {
  const overloads: Overload[] = [];
  for (const signatureAt of row.forms.map(parseForm)) {
    for (const scalar of row.over ?? (["int"] as const)) {
      for (const lanes of row.widths ?? (row.over ? allWidths : [1])) {
        const { result, params, variadic } = signatureAt(scalar, lanes);
        const lower = (call: BuiltinCall): Value | undefined => row.lower({ ...call, name, scalar, lanes, result });
        const fold = row.fold && lanes === 1 ? (args: readonly Constant[]) => row.fold?.(args, scalar) : undefined;
        overloads.push({ name, result, params, variadic, lower, fold, isRecent: row.isRecent === true });
      }
    }
  }
  return overloads;
}
