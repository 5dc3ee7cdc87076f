// Turns the arena address model into the flat one: each function gets the arena's base as a last parameter, and
// adds it to each 32-bit address.

import type { Builder } from "../../../ir/core/builder.ts";
import { addParam, type Func, type Value } from "../../../ir/core/module.ts";
import { rewriteInsts } from "../../../ir/core/rewrite.ts";
import { I64 } from "../../../ir/core/types.ts";
import { splitAddress } from "../../patterns.ts";

/** Indices are signed and arena offsets are not, so a gather is based in the middle of the arena. */
const GATHER_BIAS = 2 ** 31 - 1;

export function lowerArena(fn: Func): void {
  fn.paramTypes.push(I64);
  const arena = addParam(fn.blocks[0], I64);
  rewriteInsts(fn, (inst, build) => {
    const { op, args } = inst;
    if (op === "call") {
      args.push(arena);
    } else if (op === "gather" || op === "scatter") {
      args[0] = build.op("add", arena, GATHER_BIAS);
      args[1] = biased(args[1], build);
    } else if (op === "load" || op === "store" || op === "atomic" || op === "maskedLoad" || op === "maskedStore") {
      const { base, offsetBytes } = splitAddress(args[0]);
      const address = build.op("add", arena, build.convert("zext", base, I64));
      args[0] = offsetBytes === 0 ? address : build.op("add", address, offsetBytes);
    }
    return inst;
  });
}

function biased(offsets: Value, build: Builder): Value {
  const [base, addend] = offsets.args;
  if (offsets.op === "add" && addend.op === "const") return build.op("add", base, Number(addend.attr) - GATHER_BIAS);
  return build.op("sub", offsets, GATHER_BIAS);
}
