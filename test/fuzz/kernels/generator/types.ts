// OpenCL C's scalar and vector types, by their names. A list repeats a type to make it likelier.

export const INTEGERS = "int int int uint uint uint char uchar short ushort long ulong".split(" ");
export const SCALARS = [...INTEGERS, "float", "float", "float", "double"];
export const WIDTHS = [2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 8, 16];

const BITS = { char: 8, short: 16, int: 32, long: 64, float: 32, double: 64 };

export const isType = (name: string) => SCALARS.includes(elementOf(name));
export const elementOf = (type: string) => type.replace(/\d+$/, "");
export const lanesOf = (type: string) => Number(type.match(/\d+$/)?.[0] ?? 1);
export const vectorOf = (element: string, lanes: number) => (lanes === 1 ? element : `${element}${lanes}`);
export const bitsOf = (type: string): number => BITS[elementOf(type).replace(/^u/, "")];
export const isFloat = (type: string) => /^(float|double)/.test(type);
export const isUnsigned = (type: string) => type.startsWith("u");

/** The signed integers of the same size and number, which is what comparing vectors gives. */
export function signedOf(type: string): string {
  const element = Object.keys(BITS).find((name) => BITS[name] === bitsOf(type));
  return vectorOf(element, lanesOf(type));
}

export const unsignedOf = (type: string) => `u${signedOf(type)}`;

/** As in `v.sa`. */
export const laneDigit = (lane: number) => lane.toString(16);
