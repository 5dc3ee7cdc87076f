// Decodes calls of the built-in library, which tools treat as single operations.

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

/** The library's name for the function, without its leading underscores. */
export function builtinName(callee: Func): string {
  return (callee.instanceOf ?? callee).name.replace(/^_+/, "");
}
