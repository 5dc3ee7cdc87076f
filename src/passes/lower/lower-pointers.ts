// Turns pointers into 64-bit integers. In the arena model, each access uses the low 32 bits of its address.
// Needs: no `address`, `imageInfo`, `printfBuffer`, `inSpace`, `copy` or `clear`. It must run on
// every function that is called, too.
// Gives: no `ptr`, in signatures either. `narrowIntegers` then removes the 64-bit arithmetic that is not needed.
// Keeps: the control-flow graph.

import type { Builder } from "../../ir/core/builder.ts";
import { type Func, isAccess, type Value } from "../../ir/core/module.ts";
import { type AddressModel, I32, I64, PTR } from "../../ir/core/types.ts";
import { changeTypes } from "./change-types.ts";

export function lowerPointers(fn: Func, model: AddressModel = "arena"): void {
  changeTypes(
    fn,
    (type) => (type === PTR ? I64 : type),
    (inst, args, build) => (model === "flat" && isAccess(inst) ? undefined : lowerPointer(inst, args, build)),
  );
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
