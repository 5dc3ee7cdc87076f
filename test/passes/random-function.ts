// Random functions of arithmetic and control flow. Operands are mostly recent values and awkward
// constants, since those are what the rules match.

import { Builder } from "../../src/ir/core/builder.ts";
import { constant, createFunc, normaliseConstant } from "../../src/ir/core/module.ts";
import { F32, F64, I1, I8, I16, I32, I64, typeOf, withLanes } from "../../src/ir/core/types.ts";
import type { Random } from "../fuzz/random.ts";

const INTEGERS = [I8, I16, I32, I32, I32, I64, I64];
const PARAMS = [I32, I32, I64, I64, F32, F64];
const BINARY = "add add sub sub mul and and or or xor xor shl shl lshr ashr rotl sdiv udiv srem urem".split(" ");
const RARE = "smin smax umin umax smulhi umulhi".split(" ");
const FLOATS = [0, -0, 1, -1, 2, 0.5, 0.1, 3, -2.5, 1e30, 2 ** -140, 2 ** 31, Infinity];

function randomConstant(random: Random, type) {
  if (type.isFloat) return normaliseConstant(type, random.pick(FLOATS));
  const power = 1n << BigInt(random.pick([random.below(type.bits), 7, 8, 15, 16, 31, 32]));
  const any = (BigInt(random.below(2 ** 32)) << 32n) | BigInt(random.below(2 ** 32));
  const small = BigInt(random.below(40));
  return normaliseConstant(type, random.pick([0n, 1n, -1n, small, small, -small, power, power - 1n, -power, any]));
}

export function randomArguments(random: Random) {
  return PARAMS.map((type) => [randomConstant(random, type)]);
}

class Expressions {
  readonly random: Random;
  readonly build: Builder;
  values;

  constructor(random: Random) {
    this.random = random;
    this.build = Builder.define(createFunc("f", "internal", PARAMS, I64));
    this.values = [...this.build.block.params];
  }

  /** A value of the type, which may be new. */
  get(type, depth = 0) {
    const { random } = this;
    const known = this.values.filter((value) => value.type === type);
    if (known.length > 0 && random.chance(0.25 + depth / 5))
      return random.pick(random.chance(0.7) ? known.slice(-3) : known);
    if (depth > 5 || random.chance(0.1)) return constant(type, randomConstant(random, type));
    const value = this.make(type, (operand = type) => this.get(operand, depth + 1));
    this.values.push(value);
    return value;
  }

  make(type, get) {
    const { random, build } = this;
    const like = (scalar) => withLanes(scalar, type.lanes);
    const second = (of = type) => (random.chance(0.5) ? constant(of, randomConstant(random, of)) : get(of));
    if (random.chance(0.1)) return build.select(get(random.chance(0.8) ? like(I1) : I1), second(), second());
    if (type.lanes > 1 && random.chance(0.5)) return this.makeVector(type, get);
    if (type.lanes === 1 && this.hasVectors && random.chance(0.25)) {
      if (type === I1) return build.emit(random.pick(["anyLane", "allLanes"]), I1, [get(typeOf("i1", 4))], undefined);
      if (type === I32 && random.chance(0.2)) return build.emit("laneBits", I32, [get(typeOf("i1", 4))], undefined);
      return build.extract(get(withLanes(type, 4)), random.below(4));
    }
    if (type.bits === 1) {
      if (random.chance(0.4)) return build.op(random.pick(["and", "or", "xor"]), get(), random.chance(0.7) ? get() : 1);
      const of = like(random.pick([...INTEGERS, F32, F64]));
      const op = random.pick(of.isFloat ? ["feq", "fne", "flt", "fle"] : ["eq", "ne", "slt", "sle", "ult", "ule"]);
      return build.op(op, ...random.shuffled([get(of), second(of)]));
    }
    if (random.chance(0.3)) return this.convert(get(like(random.pick([...INTEGERS, I1, F32, F64]))), type);
    if (type.isFloat) {
      if (random.chance(0.4)) return build.op(random.pick(["fneg", "fabs", "sqrt", "floor", "rint"]), get());
      if (type.bits === 32 && random.chance(0.2)) return build.op("fma", second(), second(), second());
      return build.op(random.pick(["fadd", "fsub", "fmul", "fdiv"]), get(), second());
    }
    if (random.chance(0.04)) return build.op(random.pick(["clz", "ctz", "popcount"]), get());
    return build.op(random.pick(random.chance(0.85) ? BINARY : RARE), random.chance(0.9) ? get() : second(), second());
  }

  makeVector(type, get) {
    const { random, build } = this;
    const lane = () => get(withLanes(type, 1));
    return random.pick([
      () => build.splat(lane(), 4),
      () => build.splat(lane(), 4),
      () => build.vector([lane(), lane(), lane(), lane()]),
      () => build.emit("insert", type, [get(), lane()], random.below(4)),
      () =>
        build.emit(
          "shuffle",
          type,
          [get(), get()],
          [0, 1, 2, 3].map(() => random.below(random.pick([4, 8]))),
        ),
    ])();
  }

  convert(value, type) {
    const { random, build } = this;
    const from = value.type;
    if (from.isInteger && type.isInteger) return build.resize(value, type, random.chance(0.5));
    if (from.isFloat && type.isFloat) return build.convert("fconvert", value, type);
    if (Math.min(from.bits, type.bits) < 32) return this.convert(this.convert(value, withLanes(I32, type.lanes)), type);
    return build.convert(random.pick(type.isFloat ? ["sitofp", "uitofp"] : ["fptosi", "fptoui"]), value, type);
  }

  /** Mixes a few values into a checksum, so that a wrong one is not lost. */
  mix(checksum) {
    let mixed = checksum;
    for (let count = 0; count < 3; count++) {
      const value = this.get(this.random.pick([...INTEGERS, I1, F32, F64]));
      const bits = value.type.isFloat ? this.floatBits(value) : this.build.resize(value, I64, false);
      mixed = this.build.op("add", this.build.op("mul", mixed, 31), bits);
    }
    return mixed;
  }

  floatBits(value) {
    const { build } = this;
    const number = build.select(build.op("feq", value, value), value, constant(value.type, 7));
    return build.resize(build.convert("bitcast", number, value.type === F32 ? I32 : I64), I64, false);
  }
}

export function randomStraightFunction(random: Random, hasVectors: boolean) {
  const expressions = new Expressions(random);
  expressions.hasVectors = hasVectors;
  expressions.build.return(expressions.mix(constant(I64, 0)));
  return expressions.build.fn;
}

/** Any graph at all, irreducible ones included. Each block burns fuel, so it ends. */
export function randomGraphFunction(random: Random) {
  const expressions = new Expressions(random);
  const { build } = expressions;
  const shared = [...expressions.values];
  const blocks = Array.from({ length: 2 + random.below(6) }, () =>
    build.newBlock([I32, I64, random.pick(INTEGERS), I1]),
  );
  const done = build.newBlock([I64]);
  const edgeTo = (to, fuel, checksum) => ({
    to,
    args: [fuel, checksum, ...to.params.slice(2).map(({ type }) => expressions.get(type, 3))],
  });

  const first = edgeTo(blocks[0], constant(I32, 12), constant(I64, 0));
  build.jump(first.to, first.args);
  for (const block of blocks) {
    const [fuel, checksum, ...rest] = block.params;
    const body = build.newBlock();
    build.block = block;
    build.branch(build.op("slt", constant(I32, 0), fuel), body, { to: done, args: [checksum] });
    build.block = body;
    expressions.values = [...shared, fuel, ...rest];
    const mixed = random.chance(0.5) ? expressions.mix(checksum) : build.op("rotl", checksum, 1 + random.below(9));
    const left = build.op("add", fuel, -1);
    const edges = [0, 1, 2].map(() => edgeTo(random.pick(blocks), left, mixed));
    if (random.chance(0.7)) build.branch(expressions.get(I1), edges[0], edges[1]);
    else build.switch(build.op("and", expressions.get(I32), 3), [0n, 1n], edges);
    // Every other block is reached through the first, so they may use its values.
    if (block === blocks[0]) shared.push(...expressions.values);
  }
  build.block = done;
  build.return(done.params[0]);
  return build.fn;
}

/** A loop whose counter starts, steps and ends anywhere. A second exit cuts it short, unless it `isShort` anyway. */
export function randomLoopFunction(random: Random, isShort = false) {
  const expressions = new Expressions(random);
  const { build } = expressions;
  const type = random.pick([I8, I32, I32, I64]);
  const near = () => (random.chance(0.6) ? constant(type, random.below(20) - 4) : expressions.get(type, 2));
  let [start, limit, step] = [near(), near(), near()];
  if (isShort) {
    step = constant(type, 1);
    start = build.op("sub", limit, build.op("and", near(), 15));
  }
  const header = build.newBlock([type, I32, I64]);
  const [body, done] = [build.newBlock(), build.newBlock([I64])];
  const [counter, fuel, checksum] = header.params;
  build.jump(header, [start, constant(I32, 20), constant(I64, 0)]);

  build.block = header;
  expressions.values.push(counter);
  const outside = [...expressions.values];
  const test = isShort
    ? build.op(random.pick(["slt", "ult"]), counter, limit)
    : build.op(random.pick(["slt", "sle", "ult", "ule", "ne"]), ...random.shuffled([counter, limit]));
  build.branch(test, body, { to: done, args: [checksum] });

  build.block = body;
  const product = build.op("mul", build.op("add", counter, start), limit);
  expressions.values.push(product, counter);
  const mixed = build.op("xor", expressions.mix(checksum), build.resize(product, I64, true));
  const next = [build.op("add", counter, step), build.op("add", fuel, -1), mixed];
  if (isShort) build.jump(header, next);
  else build.branch(build.op("ne", fuel, 0), { to: header, args: next }, { to: done, args: [mixed] });

  build.block = done;
  expressions.values = outside;
  build.return(expressions.mix(done.params[0]));
  return build.fn;
}
