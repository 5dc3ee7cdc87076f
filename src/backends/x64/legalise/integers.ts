// Expands the integer operations that x86-64 has no instruction for.

import type { Builder } from "../../../ir/core/builder.ts";
import { constant, integerValue, type Value } from "../../../ir/core/module.ts";
import { F64, integerType, withLanes } from "../../../ir/core/types.ts";
import { intrinsic, laneNumbers } from "../../machine/legalise/expand.ts";
import {
  arithmeticShiftByLogical,
  leadingZerosBySmearing,
  maskShiftCount,
  minOrMaxBySelect,
  multiply64,
  multiplyHigh64,
  multiplyHighByWidening,
  populationCount,
  rotateByShifts,
  safeDivisor,
  scalarise,
  trailingZeroMask,
} from "../../machine/legalise/integers.ts";
import { complemented, matchExtendedProduct } from "../../patterns.ts";
import type { X64Features } from "../features.ts";
import { truncateInRange } from "./conversions.ts";

export function expandScalarInteger(inst: Value, build: Builder): Value | undefined {
  const { op, type, args } = inst;
  switch (op) {
    case "sdiv":
    case "udiv":
    case "srem":
    case "urem":
      return intrinsic(build, op, type, args[0], safeDivisor(inst, build));
    case "smin":
    case "smax":
    case "umin":
    case "umax":
      return minOrMaxBySelect(inst, build);
    case "rotl":
      return args[1].op === "const" ? undefined : rotateByShifts(inst, build);
    case "smulhi":
    case "umulhi":
      return type.bits === 64 ? undefined : multiplyHighByWidening(inst, build);
    default:
      return undefined;
  }
}

export function expandVectorInteger(inst: Value, build: Builder, features: X64Features): Value | undefined {
  const { op, type, args } = inst;
  const [a, b] = args;
  const { avx512 } = features;
  const lacksWide = type.bits === 64 && !avx512;
  const multiplyLow = (x: Value, y: Value): Value => intrinsic(build, "vpmuludq", type, x, y);
  switch (op) {
    case "xor": {
      const negated = complemented(inst);
      return negated && complemented(negated);
    }
    case "mul": {
      const product = matchExtendedProduct(inst);
      if (product) return intrinsic(build, product.signed ? "vpmuldq" : "vpmuludq", type, a, b);
      return lacksWide ? multiply64(inst, build, multiplyLow) : undefined;
    }
    case "smulhi":
    case "umulhi":
      return type.bits === 64 ? multiplyHigh64(inst, build, multiplyLow) : multiplyHigh32(inst, build);
    case "sdiv":
    case "udiv":
    case "srem":
    case "urem":
      return type.bits === 64 ? scalarise(inst, build) : divideThroughDoubles(inst, build, features);
    case "smin":
    case "smax":
    case "umin":
    case "umax":
      return lacksWide ? minOrMaxBySelect(inst, build) : undefined;
    case "shl":
    case "lshr":
    case "ashr":
      if (op === "ashr" && lacksWide) return arithmeticShiftByLogical(inst, build);
      return maskShiftCount(inst, build);
    case "rotl":
      return avx512 ? undefined : (rotateBytes(inst, build) ?? rotateByShifts(inst, build));
    case "popcount":
      return populationCount(a, build);
    case "clz":
      return avx512 ? undefined : leadingZerosBySmearing(a, build);
    case "ctz":
      if (!avx512) return build.op("popcount", trailingZeroMask(a, build));
      return build.op("sub", constant(type, type.bits), build.op("clz", trailingZeroMask(a, build)));
    default:
      return undefined;
  }
}

/** Multiplies the even lanes and the odd lanes into 64 bits each, and takes the upper halves. */
function multiplyHigh32({ op, type, args }: Value, build: Builder): Value {
  const pairs = integerType(64, type.lanes / 2);
  const asPairs = (value: Value): Value => build.convert("bitcast", value, pairs);
  const odds = (value: Value): Value => (value.op === "const" ? asPairs(value) : build.op("lshr", asPairs(value), 32));
  const [even, odd] = [args.map(asPairs), args.map(odds)].map((factors) =>
    intrinsic(build, op === "smulhi" ? "vpmuldq" : "vpmuludq", pairs, ...factors),
  );
  const halves = [build.op("lshr", even, 32), odd].map((product) => build.convert("bitcast", product, type));
  return build.emit(
    "shuffle",
    type,
    halves,
    laneNumbers(type.lanes).map((lane) => lane + (lane % 2) * type.lanes),
  );
}

/** A quotient of doubles is close enough to the true one that it truncates to the same 32-bit integer. */
function divideThroughDoubles(inst: Value, build: Builder, features: X64Features): Value {
  const { op, type } = inst;
  const isSigned = op[0] === "s";
  const operands = [inst.args[0], safeDivisor(inst, build)];
  const [a, b] = operands.map((operand) =>
    build.convert(isSigned ? "sitofp" : "uitofp", operand, withLanes(F64, type.lanes)),
  );
  const quotient = truncateInRange(build.op("fdiv", a, b), type, isSigned, build, features);
  return op.endsWith("div") ? quotient : build.op("sub", operands[0], build.op("mul", quotient, operands[1]));
}

/** A rotation by whole bytes is one shuffle, where any other is two shifts and an `or`. */
function rotateBytes({ type, args: [value, count] }: Value, build: Builder): Value | undefined {
  const known = integerValue(count);
  if (known === undefined || known % 8n !== 0n) return undefined;
  const size = type.bits / 8;
  const by = Number(BigInt.asUintN(8, known) / 8n) % size;
  const controls = laneNumbers(type.lanes).map((lane) => {
    const bytes = laneNumbers(size).map(
      (byte) => BigInt((lane * size + ((byte + size - by) % size)) % 16) << BigInt(8 * byte),
    );
    return constant(
      withLanes(type, 1),
      bytes.reduce((a, b) => a | b),
    );
  });
  return intrinsic(build, "vpshufb", type, value, build.vector(controls));
}
