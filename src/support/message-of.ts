// The words of whatever was thrown, for a message that gives its cause.

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}
