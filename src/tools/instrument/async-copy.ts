// Decodes a call of the library function behind `async_work_group_copy`.

import { type Func, integerValue, type Value } from "../../ir/core/module.ts";
import type { AddressSpace } from "../../ir/core/types.ts";

export interface CopyShape {
  readonly toSpace: AddressSpace;
  readonly fromSpace: AddressSpace;
  readonly elementBytes: number;
  /** Without padding, which a vector of three has. */
  readonly valueBytes: number;
}

export function shapeOfCopy({ instanceOf }: Func, args: readonly Value[]): CopyShape {
  const valueBytes = Number(integerValue(args[args.length - 1]));
  const elementBytes = valueBytes % 3 === 0 ? (valueBytes / 3) * 4 : valueBytes;
  return instanceOf?.bindings.TO_SPACE === "local"
    ? { toSpace: "local", fromSpace: "global", elementBytes, valueBytes }
    : { toSpace: "global", fromSpace: "local", elementBytes, valueBytes };
}
