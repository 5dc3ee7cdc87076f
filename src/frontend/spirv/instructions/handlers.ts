// The handler of every instruction that may stand inside a block.

import type { Handlers } from "../function.ts";
import { arithmeticHandlers } from "./arithmetic.ts";
import { atomicHandlers } from "./atomics.ts";
import { callHandlers } from "./calls.ts";
import { comparisonHandlers } from "./comparisons.ts";
import { compositeHandlers } from "./composites.ts";
import { conversionHandlers } from "./conversions.ts";
import { extendedHandlers } from "./extended.ts";
import { groupHandlers } from "./groups.ts";
import { imageHandlers } from "./images.ts";
import { memoryHandlers } from "./memory.ts";

const ignore = (): undefined => undefined;

export const HANDLERS: Handlers = {
  ...arithmeticHandlers,
  ...atomicHandlers,
  ...callHandlers,
  ...comparisonHandlers,
  ...compositeHandlers,
  ...conversionHandlers,
  ...extendedHandlers,
  ...groupHandlers,
  ...imageHandlers,
  ...memoryHandlers,

  // Hints that the IR has no use for.
  Nop: ignore,
  SelectionMerge: ignore,
  LoopControlINTEL: ignore,
  AssumeTrueKHR: ignore,
  LifetimeStop: ignore,
  AliasDomainDeclINTEL: ignore,
  AliasScopeDeclINTEL: ignore,
  AliasScopeListDeclINTEL: ignore,
};
