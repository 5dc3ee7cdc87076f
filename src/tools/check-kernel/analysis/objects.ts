// Numbers the objects that a kernel's pointers can point to, and that undefined bits can come from.

import type { KernelParam, KernelSignature } from "../../../ir/core/kernel.ts";
import type { Variable } from "../../../ir/core/module.ts";
import type { AddressSpace } from "../../../ir/core/types.ts";
import { FIRST_ARGUMENT_OBJECT, FIXED_OBJECTS } from "../layout.ts";

export type KernelObject = { readonly index: number; readonly space: AddressSpace } & (
  | { readonly kind: "unchecked" | "null" | "wild" }
  | { readonly kind: "argument"; readonly param: KernelParam; readonly position: number }
  | { readonly kind: "variable"; readonly variable: Variable }
);

export const UNCHECKED: KernelObject = { kind: "unchecked", index: FIXED_OBJECTS.UNCHECKED_OBJECT, space: "global" };
export const NULL: KernelObject = { kind: "null", index: FIXED_OBJECTS.NULL_OBJECT, space: "global" };
/** The object of a pointer that is uninitialised, or that points into no allocation. */
export const WILD: KernelObject = { kind: "wild", index: FIXED_OBJECTS.WILD_OBJECT, space: "global" };

export class Objects {
  readonly all: KernelObject[] = [UNCHECKED, NULL, WILD];
  private readonly byDeclaration = new Map<object, KernelObject>();

  constructor({ params }: KernelSignature) {
    for (const [position, param] of params.entries()) {
      const space = param.kind === "buffer" ? param.space : param.kind === "local" ? "local" : "global";
      this.all.push({ kind: "argument", index: this.all.length, space, param, position });
    }
  }

  ofArgument(position: number): KernelObject {
    return this.all[FIRST_ARGUMENT_OBJECT + position];
  }

  /** The copies that inlining makes of a private variable are all one object. */
  ofVariable(variable: Variable): KernelObject {
    const key = variable.space === "private" ? (variable.location ?? variable) : variable;
    let object = this.byDeclaration.get(key);
    if (!object) {
      object = { kind: "variable", index: this.all.length, space: variable.space, variable };
      this.all.push(object);
      this.byDeclaration.set(key, object);
    }
    return object;
  }
}

/** Private and local objects belong to the thread that runs their group, and their shadows directly follow them. */
export function isGroupOwned(space: AddressSpace): boolean {
  return space === "private" || space === "local";
}
