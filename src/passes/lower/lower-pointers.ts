// Turns pointers into integers, and the address of each access into its low 32 bits.
// Needs: no `address`, `imageInfo`, `printfBuffer`, `inSpace`, `copy` or `clear`. It must run on
// every function that is called, too.
// Gives: no `ptr`, in signatures either. `narrowIntegers` then removes the 64-bit arithmetic.
// Keeps: the control-flow graph.

import type { Builder } from "../../ir/core/builder.ts";
import type { Func, Value } from "../../ir/core/module.ts";
import { I32, I64, PTR } from "../../ir/core/types.ts";
import { changeTypes } from "./change-types.ts";

export function lowerPointers(fn: Func): void {
  changeTypes(fn, (type) => (type === PTR ? I64 : type), lowerPointer);
}

export function lowerPointer(inst: Value, args: Value[], build: Builder): Value | undefined {
  switch (inst.op) {
    case "ptradd":
      return build.op("add", args[0], build.op("mul", args[1], inst.attr.scaleBytes));
    case "spaceCast":
    case "ptrtoint":
    case "inttoptr":
      return args[0];
    case "load":
    case "store":
    case "atomic":
      args[0] = build.resize(args[0], I32, false);
      return undefined;
    default:
      return undefined;
  }
}
