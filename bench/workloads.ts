// How each kernel in kernels/ is launched. Inputs are seeded, so every implementation gets the same.

export type Data = Float32Array | Float64Array | Int32Array | Uint32Array | Uint8Array;

export type Argument =
  /** An `int`. */
  number | { readonly input: Data } | { readonly output: Data } | { readonly localBytes: number };

export interface Workload {
  readonly global: readonly number[];
  /** The implementation chooses when there is none. */
  readonly local?: readonly number[];
  readonly args: readonly Argument[];
}

let seed = 1;

function random(): number {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return seed / 2 ** 32;
}

function filled(input: Data, element: (index: number) => number): Argument {
  for (let i = 0; i < input.length; i++) input[i] = element(i);
  return { input };
}

const floats = (count: number): Argument => filled(new Float32Array(count), random);
const doubles = (count: number): Argument => filled(new Float64Array(count), random);
const bytes = (count: number): Argument => filled(new Uint8Array(count), () => random() * 256);
const integers = (count: number, below: number): Argument => filled(new Int32Array(count), () => random() * below);

const MEGA = 1 << 20;

export const WORKLOADS: Record<string, () => Workload> = {
  blend: () => ({
    global: [4 * MEGA],
    args: [bytes(16 * MEGA), bytes(16 * MEGA), { output: new Uint8Array(16 * MEGA) }],
  }),
  butterfly: () => ({
    global: [MEGA],
    local: [64],
    args: [floats(4 * MEGA), { output: new Float32Array(4 * MEGA) }, 4096],
  }),
  cluster: () => ({
    global: [MEGA / 16],
    local: [256],
    args: [floats(MEGA), floats(32 * 16), { output: new Int32Array(MEGA / 16) }, 32, 16],
  }),
  edges: () => ({
    global: [2048, 2048],
    local: [32, 8],
    args: [bytes(4 * MEGA), { output: new Uint8Array(4 * MEGA) }, 2048],
  }),
  frontier: () => ({
    global: [MEGA],
    local: [256],
    args: [
      filled(new Int32Array(MEGA + 1), (i) => 8 * i - Math.min(i, random() * 8)),
      integers(8 * MEGA, MEGA),
      integers(MEGA, 4),
      { output: new Int32Array(MEGA) },
      1,
    ],
  }),
  heat: () => ({
    global: [160, 160, 160],
    local: [16, 4, 2],
    args: [doubles(160 ** 3), { output: new Float64Array(160 ** 3) }, 160],
  }),
  mix64: () => ({ global: [MEGA / 4], local: [128], args: [{ output: new Uint32Array(MEGA / 2) }, 100] }),
  potential: () => ({
    global: [16384],
    local: [64],
    args: [doubles(4 * 256), { output: new Float64Array(16384) }, 256],
  }),
  rows: () => ({
    global: [3008],
    local: [64],
    args: [floats(3008 ** 2), floats(3008), { output: new Float32Array(3008) }, 3008],
  }),
  scan: () => ({
    global: [MEGA],
    local: [256],
    args: [integers(2 * MEGA, 100), { output: new Uint32Array(2 * MEGA) }, { localBytes: 2048 }],
  }),
  search: () => ({
    global: [MEGA / 2],
    args: [
      filled(new Uint32Array(MEGA / 4), (i) => 4 * i),
      integers(MEGA / 2, MEGA),
      { output: new Int32Array(MEGA / 2) },
      MEGA / 4,
    ],
  }),
  trace: () => ({
    global: [768, 768],
    local: [8, 8],
    args: [
      filled(new Float32Array(4 * 32), (i) => (i % 4 === 3 ? 0.05 + 0.1 * random() : random())),
      { output: new Float32Array(768 ** 2) },
      32,
      768,
    ],
  }),
  transpose: () => ({
    global: [2000, 2000],
    local: [16, 16],
    args: [floats(2000 ** 2), { output: new Float32Array(2000 ** 2) }, 2000],
  }),
  wide: () => ({ global: [MEGA / 8], local: [64], args: [floats(MEGA), { output: new Float32Array(MEGA) }, 100] }),
};
