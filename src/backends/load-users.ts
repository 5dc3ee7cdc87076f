// Finds the loads whose users all do the same thing, which the load can then do for them.

import type { Func, Value } from "../ir/core/module.ts";
import type { Op } from "../ir/core/ops.ts";

export class LoadUsers {
  /** The operation that uses each load; undefined if several different ones do. */
  private readonly users = new Map<Value, Op | undefined>();

  constructor(fn: Func) {
    for (const { insts, terminator } of fn.blocks) {
      for (const inst of insts) this.note(inst.args, inst.op);
      this.note(terminator.args, undefined);
      for (const edge of terminator.edges) this.note(edge.args, undefined);
    }
  }

  /** Whether `value` is a load or gather, all of whose users are the operation `user`. */
  isOnlyFor(value: Value, user: Op): boolean {
    return this.users.get(value) === user;
  }

  /** Whether the 32 bits that hold `value` are its extension already, if loads extend as their users want. */
  isExtended(value: Value, signed: boolean): boolean {
    if (value.type.bits === 32) return true;
    return (value.op === "load" || value.op === "gather") && this.isOnlyFor(value, "sext") === signed;
  }

  private note(args: readonly Value[], user: Op | undefined): void {
    for (const arg of args) {
      if (arg.op !== "load" && arg.op !== "gather") continue;
      const isSame = !this.users.has(arg) || this.users.get(arg) === user;
      this.users.set(arg, isSame ? user : undefined);
    }
  }
}
