// Where the runtime's own output goes.

export interface Output {
  /** What a kernel printed. */
  print(bytes: Uint8Array): void;
  /** Why a launch failed. */
  warn(message: string): void;
  /** Why a call failed, which the program may well handle. */
  note(message: string): void;
}
