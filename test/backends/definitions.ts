// The operations of src/ir/core/ops.ts on one lane, written from their definitions, and the values to try.
// Integers are `bigint` in the signed range. Each takes the operands' width, the result's, and the operands.

const unsigned = (bits, x) => BigInt.asUintN(bits, x);
const count = (bits, x) => unsigned(bits, x) % BigInt(bits);
const signedDivisor = (bits, a, b) => (b === 0n || (b === -1n && a === -(1n << BigInt(bits - 1))) ? 1n : b);
const binary = (bits, x) => unsigned(bits, x).toString(2).padStart(bits, "0");

/** The float nearest to `integer * 2 ** exponent`, ties to even. */
function round(bits, integer, exponent) {
  const [precision, lowest] = bits === 32 ? [24, -149] : [53, -1074];
  const magnitude = integer < 0n ? -integer : integer;
  const dropped = Math.max(0, magnitude.toString(2).length - precision, lowest - exponent);
  let kept = magnitude >> BigInt(dropped);
  const twiceRest = 2n * (magnitude - (kept << BigInt(dropped)));
  if (twiceRest > 1n << BigInt(dropped) || (twiceRest === 1n << BigInt(dropped) && kept % 2n === 1n)) kept++;
  let result = Number(kept);
  for (let scale = exponent + dropped; scale !== 0; scale -= Math.sign(scale)) result *= scale > 0 ? 2 : 0.5;
  return integer < 0n ? -result : result;
}

function split(x) {
  let [fraction, exponent] = [x, 0];
  for (; !Number.isInteger(fraction); exponent--) fraction *= 2;
  return [BigInt(fraction), exponent];
}

function fma(bits, _, a, b, c) {
  if (!Number.isFinite(a) || !Number.isFinite(b) || a === 0 || b === 0) return a * b + c;
  if (!Number.isFinite(c)) return c;
  const [[ia, ea], [ib, eb], [ic, ec]] = [a, b, c].map(split);
  const exponent = Math.min(ea + eb, ec);
  return round(bits, ((ia * ib) << BigInt(ea + eb - exponent)) + (ic << BigInt(ec - exponent)), exponent);
}

function saturate(x, lowest, highest) {
  if (Number.isNaN(x)) return 0n;
  return x <= lowest ? lowest : x >= highest ? highest : BigInt(Math.trunc(x));
}

function rint(x) {
  const nearest = Math.round(x);
  return nearest - x === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

export const DEFINITIONS = {
  add: (_w, _r, a, b) => a + b,
  sub: (_w, _r, a, b) => a - b,
  mul: (_w, _r, a, b) => a * b,
  smulhi: (w, _r, a, b) => (a * b) >> BigInt(w),
  umulhi: (w, _r, a, b) => (unsigned(w, a) * unsigned(w, b)) >> BigInt(w),
  sdiv: (w, _r, a, b) => a / signedDivisor(w, a, b),
  srem: (w, _r, a, b) => a % signedDivisor(w, a, b),
  udiv: (w, _r, a, b) => unsigned(w, a) / (unsigned(w, b) || 1n),
  urem: (w, _r, a, b) => unsigned(w, a) % (unsigned(w, b) || 1n),
  and: (_w, _r, a, b) => a & b,
  or: (_w, _r, a, b) => a | b,
  xor: (_w, _r, a, b) => a ^ b,
  shl: (w, _r, a, b) => a << count(w, b),
  lshr: (w, _r, a, b) => unsigned(w, a) >> count(w, b),
  ashr: (w, _r, a, b) => a >> count(w, b),
  rotl: (w, _r, a, b) => (a << count(w, b)) | (unsigned(w, a) >> (BigInt(w) - count(w, b))),
  smin: (_w, _r, a, b) => (a - b < 0n ? a : b),
  smax: (_w, _r, a, b) => (a - b > 0n ? a : b),
  umin: (w, _r, a, b) => (unsigned(w, a) < unsigned(w, b) ? a : b),
  umax: (w, _r, a, b) => (unsigned(w, a) > unsigned(w, b) ? a : b),
  clz: (w, _r, a) => binary(w, a).match(/^0*/)[0].length,
  ctz: (w, _r, a) => binary(w, a).match(/0*$/)[0].length,
  popcount: (w, _r, a) => binary(w, a).replaceAll("0", "").length,

  fadd: (_w, _r, a, b) => a + b,
  fsub: (_w, _r, a, b) => a - b,
  fmul: (_w, _r, a, b) => a * b,
  fdiv: (_w, _r, a, b) => a / b,
  fma,
  fneg: (_w, _r, a) => -a,
  fabs: (_w, _r, a) => Math.abs(a),
  sqrt: (_w, _r, a) => Math.sqrt(a),
  floor: (_w, _r, a) => Math.floor(a),
  ceil: (_w, _r, a) => Math.ceil(a),
  ftrunc: (_w, _r, a) => Math.trunc(a),
  rint: (_w, _r, a) => rint(a),

  eq: (_w, _r, a, b) => a === b,
  ne: (_w, _r, a, b) => a !== b,
  slt: (_w, _r, a, b) => a < b,
  sle: (_w, _r, a, b) => a <= b,
  ult: (w, _r, a, b) => unsigned(w, a) < unsigned(w, b),
  ule: (w, _r, a, b) => unsigned(w, a) <= unsigned(w, b),
  feq: (_w, _r, a, b) => a === b,
  fne: (_w, _r, a, b) => a !== b,
  flt: (_w, _r, a, b) => a < b,
  fle: (_w, _r, a, b) => a <= b,

  sext: (w, _r, a) => BigInt.asIntN(w, a),
  zext: (w, _r, a) => unsigned(w, a),
  trunc: (_w, _r, a) => a,
  sitofp: (_w, r, a) => round(r, a, 0),
  uitofp: (w, r, a) => round(r, unsigned(w, a), 0),
  fptosi: (_w, r, a) => saturate(a, -(1n << BigInt(r - 1)), (1n << BigInt(r - 1)) - 1n),
  fptoui: (_w, r, a) => saturate(a, 0n, (1n << BigInt(r)) - 1n),
  fconvert: (_w, _r, a) => a,
};

const INTEGERS = [0n, 1n, -1n, 2n, -2n, 3n, 7n, -7n, 31n, 32n, 33n, 63n, 64n, 127n, 128n, 255n, 32767n, 32768n, 65535n]
  .concat([2n ** 24n + 1n, 2n ** 31n - 1n, 2n ** 31n, 2n ** 31n + 129n, 2n ** 32n, 2n ** 53n + 1n, 2n ** 63n - 1n])
  .concat([2n ** 63n, 2n ** 63n + 2n ** 39n + 1n, 2n ** 62n + 2n ** 38n + 1n, 0x9e3779b97f4a7c15n]);

const FLOATS = [0, -0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, -0.75, 0.1, 1 + 2 ** -23, 1 - 2 ** -52, 2 ** -149, 5e-324]
  .concat([
    2 ** 23 - 0.5,
    2 ** 52 - 0.5,
    2 ** 31 - 128,
    2 ** 31 - 0.5,
    2 ** 31,
    -(2 ** 31),
    -(2 ** 31) - 1,
    3e9,
    2 ** 32,
  ])
  .concat([2 ** 63, -(2 ** 63), 1e19, 2 ** 64, -3e38, 1e308, Infinity, -Infinity, NaN]);

export function edgeValues(type) {
  if (type.bits === 1) return [0n, 1n];
  if (type.isFloat) return type.bits === 32 ? FLOATS.map(Math.fround) : FLOATS;
  return [...new Set(INTEGERS.map((value) => BigInt.asIntN(type.bits, value)))];
}
