// How a pass or a back end refuses a kernel. The front end reports a diagnostic instead.

/** A kernel that cannot be compiled within one of the limits in docs/reference/limits.md. The message names it. */
export class LimitError extends Error {
  override readonly name = "LimitError";
}
