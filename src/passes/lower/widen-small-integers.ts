// Integer promotion: holds each `i8` and `i16` in the low bits of an `i32`. The upper bits are unspecified, so an
// operation that depends on them extends its operands first. Folding removes most of those extensions.
// Needs: scalar code. It must run on every function that is called, too.
// Gives: small integers only between memory and a conversion, as machine form requires.
// Keeps: the control-flow graph.

import type { Builder } from "../../ir/core/builder.ts";
import type { Block, Func, Value } from "../../ir/core/module.ts";
import type { PlainOp } from "../../ir/core/ops.ts";
import { I32, type Type } from "../../ir/core/types.ts";
import { isSmallInteger } from "../scalar/fold/patterns.ts";
import { changeTypes } from "./change-types.ts";

const widen = (type: Type): Type => (isSmallInteger(type) ? I32 : type);

export function widenSmallIntegers(fn: Func): void {
  const isSmall = ({ type }: Value): boolean => isSmallInteger(type);
  const touchesSmall = (inst: Value): boolean => isSmall(inst) || inst.args.some(isSmall);
  const hasSmall = ({ params, insts }: Block): boolean => params.some(isSmall) || insts.some(touchesSmall);
  if (isSmallInteger(fn.resultType) || fn.blocks.some(hasSmall)) changeTypes(fn, widen, lower);
}

function lower(inst: Value, args: Value[], build: Builder): Value | undefined {
  if (inst.op === "load" && isSmallInteger(inst.type)) {
    return build.convert("zext", build.load(inst.type, args[0], inst.attr), I32);
  }
  if (inst.op === "store" && isSmallInteger(inst.args[1].type)) {
    args[1] = build.convert("trunc", args[1], inst.args[1].type);
    return undefined;
  }
  if (inst.op === "trunc" && isSmallInteger(inst.type)) return build.resize(args[0], I32, false);
  const small = inst.args[0]?.type;
  return small && isSmallInteger(small) ? lowerOperation(inst, args, small, build) : undefined;
}

function lowerOperation(inst: Value, [a, b]: Value[], small: Type, build: Builder): Value | undefined {
  const op = inst.op as PlainOp;
  const { bits } = small;
  const signed = (value: Value): Value => build.convert("sext", build.convert("trunc", value, small), I32);
  const unsigned = (value: Value): Value => build.op("and", value, 2 ** bits - 1);
  const count = (): Value => build.op("and", b, bits - 1);
  switch (inst.op) {
    case "sext":
      return build.resize(signed(a), widen(inst.type), true);
    case "zext":
      return build.resize(unsigned(a), widen(inst.type), false);
    case "bitcast":
      return a;
    // The most negative value over -1 gives its opposite here, which has the same low bits.
    case "sdiv":
    case "srem":
    case "smin":
    case "smax":
    case "slt":
    case "sle":
      return build.op(op, signed(a), signed(b));
    case "udiv":
    case "urem":
    case "umin":
    case "umax":
    case "bounded":
    case "ult":
    case "ule":
    case "eq":
    case "ne":
      return build.op(op, unsigned(a), unsigned(b));
    case "smulhi":
      return build.op("ashr", build.op("mul", signed(a), signed(b)), bits);
    case "umulhi":
      return build.op("lshr", build.op("mul", unsigned(a), unsigned(b)), bits);
    case "shl":
      return build.op("shl", a, count());
    case "lshr":
      return build.op("lshr", unsigned(a), count());
    case "ashr":
      return build.op("ashr", signed(a), count());
    case "rotl": {
      const shifted = build.op("shl", unsigned(a), count());
      return build.op("or", shifted, build.op("lshr", shifted, bits));
    }
    case "clz":
      return build.op("sub", build.op("clz", unsigned(a)), 32 - bits);
    case "ctz":
      return build.op("ctz", build.op("or", a, 2 ** bits));
    case "popcount":
      return build.op("popcount", unsigned(a));
    default:
      return undefined;
  }
}
