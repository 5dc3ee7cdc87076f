// How each kernel in kernels/ is launched. Inputs are seeded, so every implementation gets the same.

export type Data = Float32Array | Float64Array | Int32Array | Uint32Array | Uint8Array;

export type Size = "cpu" | "gpu";

export type Argument =
  /** An `int`. */
  number | { readonly input: Data } | { readonly output: Data } | { readonly localBytes: number };

export interface Workload {
  readonly global: readonly number[];
  /** The implementation chooses when there is none. */
  readonly local?: readonly number[];
  readonly args: readonly Argument[];
  /** For a solver: the global size of each launch, in place of `global`. Its number is one more `int` argument. */
  readonly steps?: readonly (readonly number[])[];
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

/** Far more than any cache holds, and no power of two. Longer inputs repeat, which is quicker than drawing them. */
const MAX_DRAWN = 20_000_003;

function drawn(input: Data, below: number): Argument {
  filled(input.subarray(0, MAX_DRAWN), () => random() * below);
  for (let start = MAX_DRAWN; start < input.length; start += MAX_DRAWN) input.copyWithin(start, 0, MAX_DRAWN);
  return { input };
}

const floats = (count: number): Argument => drawn(new Float32Array(count), 1);
const doubles = (count: number): Argument => drawn(new Float64Array(count), 1);
const bytes = (count: number): Argument => drawn(new Uint8Array(count), 256);
const integers = (count: number, below: number): Argument => drawn(new Int32Array(count), below);

function sized(cpu: number, gpu: number, make: (n: number) => Workload): (size: Size) => Workload {
  return (size) => make(size === "cpu" ? cpu : gpu);
}

const MEGA = 1 << 20;

export const WORKLOADS: Record<string, (size: Size) => Workload> = {
  blend: sized(4 * MEGA, 192 * MEGA, (n) => ({
    global: [n],
    args: [bytes(4 * n), bytes(4 * n), { output: new Uint8Array(4 * n) }],
  })),
  butterfly: sized(MEGA, 64 * MEGA, (n) => ({
    global: [n],
    local: [64],
    args: [floats(4 * n), { output: new Float32Array(4 * n) }, 4096],
  })),
  cluster: sized(MEGA / 16, 8 * MEGA, (n) => ({
    global: [n],
    local: [256],
    args: [floats(16 * n), floats(32 * 16), { output: new Int32Array(n) }, 32, 16],
  })),
  edges: sized(2048, 16384, (n) => ({
    global: [n, n],
    local: [32, 8],
    args: [bytes(n * n), { output: new Uint8Array(n * n) }, n],
  })),
  eliminate: sized(384, 1024, (n) => ({
    global: [n, n],
    args: [
      filled(new Float32Array(n * n), (i) => (i % (n + 1) === 0 ? n : random())),
      { output: new Float32Array(n * n) },
      n,
    ],
    steps: Array.from({ length: n - 1 }, (_, pivot) => [n - 1 - pivot, n - 1 - pivot]),
  })),
  frontier: sized(MEGA, 32 * MEGA, (n) => ({
    global: [n],
    local: [256],
    args: [
      filled(new Int32Array(n + 1), (i) => 8 * i - Math.min(i, random() * 8)),
      integers(8 * n, n),
      integers(n, 4),
      { output: new Int32Array(n) },
      1,
    ],
  })),
  heat: sized(160, 512, (n) => ({
    global: [n, n, n],
    local: [16, 4, 2],
    args: [doubles(n ** 3), { output: new Float64Array(n ** 3) }, n],
  })),
  mix64: sized(MEGA / 4, 16 * MEGA, (n) => ({
    global: [n],
    local: [128],
    args: [{ output: new Uint32Array(2 * n) }, 100],
  })),
  paths: sized(256, 1024, (n) => ({
    global: [n, n],
    local: [16, 16],
    args: [integers(n * n, 10_000), { output: new Int32Array(n * n) }, n],
    steps: Array.from({ length: n }, () => [n, n]),
  })),
  potential: sized(16384, 2 * MEGA, (n) => ({
    global: [n],
    local: [64],
    args: [doubles(4 * 256), { output: new Float64Array(n) }, 256],
  })),
  rows: sized(3008, 16448, (n) => ({
    global: [n],
    local: [64],
    args: [floats(n ** 2), floats(n), { output: new Float32Array(n) }, n],
  })),
  scan: sized(MEGA, 64 * MEGA, (n) => ({
    global: [n],
    local: [256],
    args: [integers(2 * n, 100), { output: new Uint32Array(2 * n) }, { localBytes: 2048 }],
  })),
  search: sized(MEGA / 2, 16 * MEGA, (n) => ({
    global: [n],
    args: [filled(new Uint32Array(n / 2), (i) => 4 * i), integers(n, 2 * n), { output: new Int32Array(n) }, n / 2],
  })),
  substitute: sized(2048, 4096, (n) => ({
    global: [n],
    local: [64],
    args: [floats(n * n), floats(n), { output: new Float32Array(n) }, n],
    steps: Array.from({ length: n - 1 }, (_, column) => [64 * Math.ceil((n - 1 - column) / 64)]),
  })),
  trace: sized(768, 6144, (n) => ({
    global: [n, n],
    local: [8, 8],
    args: [
      filled(new Float32Array(4 * 32), (i) => (i % 4 === 3 ? 0.05 + 0.1 * random() : random())),
      { output: new Float32Array(n ** 2) },
      32,
      n,
    ],
  })),
  transpose: sized(2000, 16000, (n) => ({
    global: [n, n],
    local: [16, 16],
    args: [floats(n ** 2), { output: new Float32Array(n ** 2) }, n],
  })),
  wavefront: sized(1024, 2048, (n) => ({
    global: [n],
    args: [bytes(n), bytes(n), { output: new Int32Array(n * n) }, n],
    steps: Array.from({ length: 2 * n - 1 }, (_, diagonal) => [Math.min(diagonal + 1, 2 * n - 1 - diagonal)]),
  })),
  wide: sized(MEGA / 8, 16 * MEGA, (n) => ({
    global: [n],
    local: [64],
    args: [floats(8 * n), { output: new Float32Array(8 * n) }, 100],
  })),
};
