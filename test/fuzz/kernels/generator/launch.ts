// A random launch, and the arguments that every generated kernel takes its pick of.

import { Random } from "../../random.ts";

export interface Launch {
  readonly global: readonly number[];
  readonly local: readonly number[];
  readonly globalOffset: readonly number[];
  /** The argument `n`, for each time that the kernel is launched on the same buffers. */
  readonly counts: readonly number[];
  /** `own` and `alias` are one buffer. */
  readonly isAliased: boolean;
}

export const MAX_GROUP_ITEMS = 128;
/** No `Record` is larger. */
const RECORD_BYTES = 160;
/** Nor is any vector. */
const VECTOR_BYTES = 128;
const LOCAL_SIZES = "1 1 2 3 3 4 4 5 6 7 8 8 8 8 9 16 17 20 4x4 4x2 2x4 8x2 3x2 3x5 1x8 2x2 1x1 2x2x2 1x1x4";
/** These are rarer, since the widest gangs take several times as long to compile. */
const LARGE_LOCAL_SIZES = "32 32 33 64 128 16x2 8x8 5x2x3";
const REALS = [0, -0, 1, -1, 0.5, -2.5, 1e-40, 2 ** 31, -(2 ** 31), 2 ** 63, 3e38, Infinity, -Infinity, Number.NaN];

export const PARAMETERS = {
  out: "global uint *out",
  in: "global const uint *in",
  reals: "global const float *reals",
  lookup: "constant ushort *lookup",
  level: "global const int *level",
  own: "global uint *own",
  alias: "global uint *alias",
  columns: "global uint *columns",
  narrow: "global uchar *narrow",
  rows: "global uchar *rows",
  wide: "global const uchar *wide",
  records: "global Record *records",
  totals: "global uint *totals",
  scratch: "local uint *scratch",
  n: "int n",
  big: "ulong big",
  four: "uint4 four",
  given: "Pun given",
};

/** `records` is not among them, since its padding and its NaNs may differ. The checksum covers it. */
export const RESULTS = ["out", "own", "alias", "columns", "narrow", "rows", "totals"];

export function generateLaunch(random: Random): Launch {
  const sizes = random.chance(0.1) ? LARGE_LOCAL_SIZES : LOCAL_SIZES;
  const anySize = () => Array.from({ length: 1 + random.below(3) }, () => 1 + random.below(5));
  const local = random.chance(0.1) ? anySize() : random.pick(sizes.split(" ")).split("x").map(Number);
  // The device regroups and splits only launches of many thousands.
  const isLong = local.length === 1 && random.chance(0.005);
  const columns = isLong ? Math.ceil(16400 / local[0]) : random.pick([1, 2, 3, 3, 3, 4, 5, 6, 8, 16]);
  const isRagged = random.chance(0.08);
  const hasOffset = random.chance(0.25);
  return {
    local,
    global: local.map(
      (size, axis) => size * (axis === 0 ? columns : 1 + random.below(2)) + (isRagged ? random.below(size) : 0),
    ),
    globalOffset: local.map(() => (hasOffset ? random.pick([0, 1, 5, 32, 250]) : 0)),
    counts: Array.from({ length: random.pick([1, 1, 2, 3]) }, () => random.pick([0, 1, 2, 3, 3, 4, 5])),
    isAliased: random.chance(0.4),
  };
}

/** All but `n`. They have room for every group to be whole. */
export function argumentsFor({ global, local, isAliased }: Launch) {
  const items = global.reduce((product, size, axis) => product * Math.ceil(size / local[axis]) * local[axis], 1);
  const random = new Random(items);
  const word = () => random.below(random.chance(0.3) ? 8 : 2 ** 32);
  const words = (length: number) => new Uint32Array(length).map(word);
  const real = () => (random.chance(0.2) ? random.pick(REALS) : (random.below(4000) - 2000) / 7);
  // With a bit of every byte clear, no float in it is a signalling NaN, however it is packed.
  const anyType = (bytesEach: number) =>
    new Uint32Array((items * bytesEach) / 4).map((_, index) => Math.imul(index, 0x9e3779b1) & 0xbfbfbfbf);
  const own = words(4 * items);
  return {
    out: words(items),
    in: words(8 * items + 2400),
    reals: new Float32Array(4 * items + 16).map(real),
    lookup: new Uint16Array(16).map(word),
    level: new Int32Array(MAX_GROUP_ITEMS).fill(1 + random.below(3)),
    own,
    alias: isAliased ? own : words(4 * items),
    columns: words(3 * items),
    narrow: new Uint8Array(items).map(word),
    records: anyType(RECORD_BYTES),
    rows: anyType(VECTOR_BYTES),
    wide: anyType(VECTOR_BYTES).reverse(),
    totals: words(28),
    scratch: new Uint32Array(MAX_GROUP_ITEMS),
    big: BigInt64Array.of(0x1_0000_0003n),
    four: words(4),
    given: words(2),
  };
}

export type Arguments = ReturnType<typeof argumentsFor>;

/** Kernels only read what is not a result, apart from `records`. */
export function copyOf(args: Arguments): Arguments {
  const copy = { ...args };
  for (const name of [...RESULTS, "records"]) copy[name] = args[name].slice();
  return args.alias === args.own ? { ...copy, alias: copy.own } : copy;
}
