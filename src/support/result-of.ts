// An exception as a value, for a result that is handed to a callback.

export function resultOf<T>(action: () => T): T | Error {
  try {
    return action();
  } catch (error) {
    return error instanceof Error ? error : new Error(String(error));
  }
}
