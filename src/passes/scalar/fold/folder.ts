// An IR builder that applies constant folding and peephole rules to each instruction as it is emitted,
// like LLVM's InstSimplify and InstCombine. An instruction that folds is never added to its block.
//
// A rule returns a value that equals the instruction for all inputs, or undefined. It may emit new
// instructions, which are folded in turn. Every rule is valid for vectors, keeps floating-point
// results bit-exact, and keeps machine form: none adds a use or a definition of an `i8` or `i16`.

import { Builder } from "../../../ir/core/builder.ts";
import { constant, createValue, type Value } from "../../../ir/core/module.ts";
import { type AttributeOf, type Constant, OPS, type Op, type OpInfo } from "../../../ir/core/ops.ts";
import type { Type } from "../../../ir/core/types.ts";
import { foldComparison } from "./comparison-rules.ts";
import { foldBitcast, foldConversion } from "./conversion-rules.ts";
import { evaluate } from "./evaluate.ts";
import { foldFloat } from "./float-rules.ts";
import { foldInteger } from "./integer-rules.ts";
import { foldMemory } from "./memory-rules.ts";
import { Ranges } from "./ranges.ts";
import { foldSelect } from "./select-rules.ts";
import { foldLanes, foldSplats } from "./vector-rules.ts";

/** Limits how deeply rules may trigger further rules. */
const MAX_DEPTH = 12;

export class Folder extends Builder {
  readonly ranges = new Ranges();
  private depth = 0;

  override emit<O extends Op>(op: O, type: Type, args: Value[], attr: AttributeOf<O>): Value {
    return this.place(createValue(op, type, args, attr, this.location));
  }

  /** Folds an instruction, or else appends it. Returns the value to use in its place. */
  place(inst: Value): Value {
    if (this.depth < MAX_DEPTH) {
      this.depth++;
      const folded = this.fold(inst);
      this.depth--;
      if (folded) return folded;
    }
    return this.append(inst);
  }

  protected append(inst: Value): Value {
    this.block.insts.push(inst);
    return inst;
  }

  private fold(inst: Value): Value | undefined {
    const info = OPS[inst.op];
    if (info.form === "special") return this.foldSpecial(inst);
    const folded = foldLiterals(inst, info) ?? foldSplats(inst, this);
    if (folded) return folded;
    switch (info.form) {
      case "integer":
        return foldInteger(inst, this);
      case "float":
        return foldFloat(inst, this);
      case "compare":
        return foldComparison(inst, this);
      case "convert":
        return foldConversion(inst, this);
    }
  }

  private foldSpecial(inst: Value): Value | undefined {
    switch (inst.op) {
      case "select":
        return foldSelect(inst, this) ?? foldSplats(inst, this);
      case "unlikely":
        return inst.args[0].op === "const" ? inst.args[0] : undefined;
      case "bitcast":
        return foldBitcast(inst, this) ?? foldLiterals(inst, OPS.bitcast) ?? foldSplats(inst, this);
      case "splat":
      case "vector":
      case "extract":
      case "insert":
      case "shuffle":
      case "anyLane":
      case "allLanes":
      case "laneBits":
        return foldLanes(inst, this);
      default:
        return foldMemory(inst, this);
    }
  }
}

/**
 * Evaluates an instruction whose operands are all constants. Otherwise canonicalises the operands for the
 * rules: `undef` becomes zero, as in the back ends, and a constant moves to the right of a commutative
 * operation.
 */
function foldLiterals(inst: Value, info: OpInfo): Value | undefined {
  const { args } = inst;
  let constants = 0;
  for (let i = 0; i < args.length; i++) {
    if (args[i].op === "undef") args[i] = constant(args[i].type, 0);
    if (args[i].op === "const") constants++;
  }
  if (constants === args.length) {
    const operands = args.map((arg) => arg.attr as Constant);
    const result = evaluate(inst.op, inst.type, args[0].type, operands);
    return result === undefined ? undefined : constant(inst.type, result);
  }
  if (info.commutes && args[0].op === "const") args.reverse();
  return undefined;
}
