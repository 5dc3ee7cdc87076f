// Chooses between SIMD and scalar code by timing both. Which is faster can depend on the data: on how far
// the lanes' loops diverge, and on where their gathers lead. Both give the same results.
//
// The two take turns, on slices of a long launch or on whole short ones, and each pair of turns gives a ratio.
// The median decides, so that a thread that loses its core does not.

const MAX_PAIRS = 9;
/** Thresholds on the ratio of the scalar code's time to the SIMD code's. */
const RATIO = { hopeless: 4, worse: 1.5, better: 0.85, farBetter: 0.5 };

/** The order is ABBA, which cancels a steady trend in the work, and work that alternates. */
export function isScalarTurn(turn: number): boolean {
  return turn % 4 === 1 || turn % 4 === 2;
}

/** Decides from the time per work-item of each turn so far. Returns undefined until the answer is clear. */
export function fasterCode(simd: readonly number[], scalar: readonly number[]): "simd" | "scalar" | undefined {
  const ratios = scalar
    .slice(0, simd.length)
    .map((time, index) => time / simd[index])
    .sort((a, b) => a - b);
  const pairs = ratios.length;
  if (pairs >= MAX_PAIRS) return ratios[pairs >> 1] < RATIO.better ? "scalar" : "simd";
  if (pairs >= 4 && ratios[pairs - 1] < RATIO.farBetter) return "scalar";
  // The scalar code's first turn is cold, so it takes more to lose by that alone.
  return ratios[0] > (pairs === 1 ? RATIO.hopeless : RATIO.worse) ? "simd" : undefined;
}
