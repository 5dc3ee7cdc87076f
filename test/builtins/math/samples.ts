// Arguments to try a function on: every combination of the special values, the cases known to be hard
// for it, and a seeded mixture of all magnitudes.

import { type Format, round } from "./formats.ts";

export type Random = () => number;

/** Uniform in [0, 1), with all 53 bits. */
export function seededRandom(seed: number): Random {
  let state = BigInt(seed);
  return () => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 11n) / 2 ** 53;
  };
}

const INF = Number.POSITIVE_INFINITY;
const bothSigns = (sizes: number[]) => sizes.flatMap((size) => [size, -size]);

function specialValues(format: Format, arity: number): number[] {
  const epsilon = 2 ** (1 - format.digits);
  const sizes = [0, 1, INF, format.max, format.tiny];
  if (arity <= 2) sizes.push(0.5, 2, 3);
  if (arity === 1) {
    const overflow = format.maxExponent + 1;
    const underflow = format.minExponent - format.digits;
    const limits = [overflow, overflow + 1, underflow].flatMap((power) => [power, power * Math.LN2]);
    sizes.push(1.5, 2.5, 1 + epsilon, 1 - epsilon / 2, 0.5 - epsilon / 4, 2 ** format.minExponent, ...limits);
    sizes.push(0.5 / epsilon + 0.5, 1 / epsilon + 1, Math.PI / 2, Math.PI, 2 ** 17, 2 ** 36);
  }
  return [Number.NaN, ...bothSigns(sizes)];
}

const SPECIAL_INTEGERS = [0, ...bothSigns([1, 2, 3, 4, 150, 2 ** 24 + 1, 2 ** 31 - 1]), -(2 ** 31)];

export function randomValue(format: Format, random: Random): number {
  const between = (low: number, high: number) => low + (high - low) * random();
  const kinds = [
    () => between(0, 1),
    () => between(0, 4),
    () => between(0, 32),
    () => between(0, format.maxExponent),
    () => 1 + between(-1, 1) * 2 ** between(-format.digits, 0),
    () => 2 ** between(-30, 40),
    () => 2 ** between(format.minExponent - format.digits, format.maxExponent + 1),
  ];
  const size = kinds[Math.floor(random() * kinds.length)]();
  return round(format, random() < 0.35 ? -size : size);
}

const nearQuarterTurn = (_, random: Random) => [(Math.round(2 ** (40 * random() ** 2)) * Math.PI) / 2];

/** A power whose result is anywhere in the range, where an error in the logarithm counts most. */
function farPower(format: Format, random: Random) {
  const x = round(format, 0.6 + random());
  return [x, ((2 * random() - 1) * format.maxExponent) / Math.log2(x)];
}

/** Few significant bits make ties, and the addend cancels the product, or only breaks the tie. */
function delicateFma(format: Format, random: Random) {
  const short = () => 1 + Math.floor(random() * 8) * 2 ** -Math.ceil(random() * (format.digits - 1));
  const scale = random() < 0.5 ? 1 : 2 ** Math.round(format.minExponent - (random() * format.digits) / 2);
  const [a, b] = [short(), round(format, short() * scale)];
  const addends = [-a * b, format.tiny, -format.tiny, a * b * 2 ** -Math.floor(3 * format.digits * random())];
  return [a, b, addends[Math.floor(random() * addends.length)]];
}

function nearMultiple(format: Format, random: Random) {
  const y = randomValue(format, random);
  return [(y * Math.round(2 ** (random() * format.digits))) / 2, y];
}

const HARD_CASES: Record<string, (format: Format, random: Random) => number[]> = {
  sin: nearQuarterTurn,
  cos: nearQuarterTurn,
  tan: nearQuarterTurn,
  pow: farPower,
  powr: farPower,
  pown: farPower,
  fma: delicateFma,
  fmod: nearMultiple,
  remainder: nearMultiple,
  remquo: nearMultiple,
  tgamma: (_, random) => [360 * random() - 185],
  ldexp: (format, random) => [1 + random(), format.minExponent - random() * (format.digits + 2)],
};

/** The double that lies closest to a multiple of pi/2. */
const WORST_ANGLE = 6381956970095103 * 2 ** 797;

export function sampleArguments(name: string, format: Format, types: readonly string[], count: number): number[][] {
  const random = seededRandom(1);
  const isFloat = (type: string) => type === format.name;
  const fit = (type: string, value: number) => {
    if (isFloat(type)) return round(format, value);
    return type === "int" ? value | 0 : value >>> 0;
  };
  const samples = types.reduce<number[][]>(
    (rows, type) => {
      const values = isFloat(type) ? specialValues(format, types.length) : SPECIAL_INTEGERS;
      return rows.flatMap((row) => values.map((value) => [...row, value]));
    },
    [[]],
  );
  const hardCase = HARD_CASES[name];
  if (hardCase === nearQuarterTurn) samples.push([WORST_ANGLE]);
  for (let index = 0; index < count; index++) {
    samples.push(types.map(() => randomValue(format, random)));
    if (hardCase) samples.push(hardCase(format, random));
  }
  return samples.map((sample) => sample.map((value, index) => fit(types[index], value)));
}
