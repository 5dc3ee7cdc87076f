/** What the front end and the built-in library need to know of the device that they compile for. */
export interface Target {
  /** Whether `fma` may be emitted. Without it, nothing is contracted and `fma()` is done in software. */
  readonly hasFma: boolean;
  /** Sub-groups are runs of this many work-items, by linear local id. */
  readonly subGroupSize: number;
  readonly maxWorkGroupSize: number;
}
