// Validates the API's arguments at run time, since a caller in JavaScript has no type checker.

import type { TypedArray } from "./types.ts";

export function isTypedArray(value: unknown): value is TypedArray {
  return ArrayBuffer.isView(value) && !(value instanceof DataView);
}

export function isPlainObject(value: unknown): value is Readonly<Record<string, unknown>> {
  return (
    typeof value === "object" &&
    value !== null &&
    (Object.getPrototypeOf(value) ?? Object.prototype).constructor.name === "Object"
  );
}

/** For messages: "3.5", "a string", "a Float32Array". */
export function describe(value: unknown): string {
  if (value === null || ["undefined", "number", "bigint", "boolean"].includes(typeof value)) return String(value);
  if (Array.isArray(value)) return `an array of ${value.length}`;
  const name = isTypedArray(value) ? value[Symbol.toStringTag] : typeof value;
  return `${/^[Io]/.test(name) ? "an" : "a"} ${name}`;
}

export function mismatch(what: string, expected: string, value: unknown): TypeError {
  return new TypeError(`${what} must be ${expected}, but is ${describe(value)}`);
}

export function checkCount(what: string, value: unknown, min: number): number {
  if (typeof value !== "number") throw mismatch(what, "a number", value);
  if (Number.isSafeInteger(value) && value >= min) return value;
  throw new RangeError(`${what} must be a whole number from ${min} up, but is ${value}`);
}

/** A misspelt key would otherwise be silently ignored. */
export function checkKeys(what: string, object: unknown, known: readonly string[]): void {
  if (typeof object !== "object" || object === null) throw mismatch(what, "an object", object);
  const unknown = Object.keys(object).find((key) => !known.includes(key));
  if (unknown !== undefined)
    throw new TypeError(`${what} cannot have '${unknown}'; the choices are ${known.join(", ")}`);
}

/** JavaScript silently ignores extra arguments, so the caller would believe that they had an effect. */
export function refuseExtra(call: string, extra: readonly unknown[]): void {
  const given = extra.find((value) => value !== undefined);
  if (given !== undefined)
    throw new TypeError(`${call} takes no more arguments, but was also given ${describe(given)}`);
}

export function choose<T>(what: string, key: unknown, choices: Readonly<Record<string, T>>): T {
  if (typeof key === "string" && Object.hasOwn(choices, key)) return choices[key];
  throw new RangeError(`${what} is '${String(key)}', but must be one of ${Object.keys(choices).join(", ")}`);
}
