// Floating-point values as tools show them to users.

/** With the fewest digits that identify the value among those of its width, and with C's names for special values. */
export function formatFloat(value: number, bits: number): string {
  if (Object.is(value, -0)) return "-0";
  const shortest = bits === 32 ? shortestFloat(value) : value;
  return String(shortest).replace("Infinity", "inf").replace("NaN", "nan");
}

function shortestFloat(value: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return rounded;
  }
  return value;
}
