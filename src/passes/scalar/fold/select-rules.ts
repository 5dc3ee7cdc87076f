// Peephole rules for selects: known conditions, and selects that are really logic, an extension, a min
// or a max.

import { integerValue, isAllOnes, sameValue, type Value } from "../../../ir/core/module.ts";
import type { Folder } from "./folder.ts";
import { isZero, negatedOperand } from "./patterns.ts";

export function foldSelect(inst: Value, build: Folder): Value | undefined {
  const [condition, ifTrue, ifFalse] = inst.args;
  if (condition.op === "const") return condition.attr === 1n ? ifTrue : ifFalse;
  if (sameValue(ifTrue, ifFalse) || ifFalse.op === "undef") return ifTrue;
  if (condition.op === "undef" || ifTrue.op === "undef") return ifFalse;

  const negated = negatedOperand(condition);
  if (negated) return build.select(negated, ifFalse, ifTrue);
  if (ifTrue.op === "select" && ifTrue.args[0] === condition) return build.select(condition, ifTrue.args[1], ifFalse);
  if (ifFalse.op === "select" && ifFalse.args[0] === condition) return build.select(condition, ifTrue, ifFalse.args[2]);

  if (!inst.type.isInteger || condition.type.lanes !== inst.type.lanes) return undefined;
  if (inst.type.bits === 1) return foldLogic(condition, ifTrue, ifFalse, build);
  if (isZero(ifFalse) && integerValue(ifTrue) === 1n) return build.convert("zext", condition, inst.type);
  if (isZero(ifFalse) && isAllOnes(ifTrue)) return build.convert("sext", condition, inst.type);
  return foldMinMax(condition, ifTrue, ifFalse, build);
}

function foldLogic(condition: Value, ifTrue: Value, ifFalse: Value, build: Folder): Value | undefined {
  if (isZero(ifFalse) || ifFalse === condition) return build.op("and", condition, ifTrue);
  if (isAllOnes(ifTrue) || ifTrue === condition) return build.op("or", condition, ifFalse);
  if (isZero(ifTrue)) return build.op("and", build.not(condition), ifFalse);
  return isAllOnes(ifFalse) ? build.op("or", build.not(condition), ifTrue) : undefined;
}

function foldMinMax({ op, args }: Value, ifTrue: Value, ifFalse: Value, build: Folder): Value | undefined {
  const isSigned = op === "slt" || op === "sle";
  if (!isSigned && op !== "ult" && op !== "ule") return undefined;
  const [lesser, greater] = args;
  if (sameValue(ifTrue, lesser) && sameValue(ifFalse, greater)) {
    return build.op(isSigned ? "smin" : "umin", ifTrue, ifFalse);
  }
  if (sameValue(ifTrue, greater) && sameValue(ifFalse, lesser)) {
    return build.op(isSigned ? "smax" : "umax", ifTrue, ifFalse);
  }
  return undefined;
}
