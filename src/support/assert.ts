// A mistake in a kernel is collected as a diagnostic. A bug in Cleat throws an `InternalError`, through these
// functions.

export class InternalError extends Error {
  override readonly name = "InternalError";
}

export function assert(condition: unknown, message: string): asserts condition {
  if (!condition) throw new InternalError(message);
}

/** Asserts that a lookup found a value. */
export function defined<T>(value: T | undefined | null, what = "a value"): T {
  if (value === undefined || value === null) throw new InternalError(`${what} is missing`);
  return value;
}

/** Ends an exhaustive switch, so that a new variant breaks the build. */
export function unreachable(value: never): never {
  throw new InternalError(`unhandled case: ${String(value)}`);
}
