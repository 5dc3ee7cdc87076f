// Lets a native back end run the functions that are written for WebAssembly, whose addresses are 32-bit offsets.

import { splitAddress } from "../../src/backends/patterns.ts";
import { cloneFunc } from "../../src/ir/core/clone.ts";
import { constant } from "../../src/ir/core/module.ts";
import { rewriteInsts } from "../../src/ir/core/rewrite.ts";
import { I32, I64 } from "../../src/ir/core/types.ts";

/** Indices are signed and offsets are not, so a gather is based in the middle of the memory. */
const GATHER_BIAS = 2 ** 31 - 1;
const ACCESSES = ["load", "store", "atomic", "maskedLoad", "maskedStore"];

/** Gives a copy of a function and its callees that adds `base` to each address. One with 64-bit addresses stays. */
export function rebase(original, base, copies = new Map()) {
  if (copies.size === 0 && original.paramTypes[0] !== I32) return original;
  if (copies.has(original)) return copies.get(original);
  const fn = cloneFunc(original);
  copies.set(original, fn);
  rewriteInsts(fn, (inst, build) => {
    const { op, args } = inst;
    if (op === "call") {
      inst.attr = rebase(inst.attr, base, copies);
    } else if (op === "gather" || op === "scatter") {
      args[0] = constant(I64, base + GATHER_BIAS);
      args[1] = build.op("sub", args[1], GATHER_BIAS);
    } else if (ACCESSES.includes(op) && args[0].type === I32) {
      const parts = splitAddress(args[0]);
      const address = build.op("add", build.convert("zext", parts.base, I64), base);
      args[0] = parts.offsetBytes === 0 ? address : build.op("add", address, parts.offsetBytes);
    }
    return inst;
  });
  return fn;
}
