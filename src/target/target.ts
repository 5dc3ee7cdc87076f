/** What the front end and the built-in library need to know of the device that they compile for. */
export interface Target {
  /** Whether `fma` may be emitted. Without it, nothing is contracted and `fma()` is done in software. */
  readonly hasFma: boolean;
  /** Sub-groups are runs of this many work-items, by linear local id, unless a kernel requires another size. */
  readonly subGroupSize: number;
  /** Those that a kernel may require, if there is a choice. */
  readonly subGroupSizes?: readonly number[];
  readonly maxWorkGroupSize: number;
}

export function subGroupSizesOf({ subGroupSize, subGroupSizes }: Target): readonly number[] {
  return subGroupSizes ?? [subGroupSize];
}
