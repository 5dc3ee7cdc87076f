// Counts the bytes that asynchronous copies and image functions move. Their accesses are inside the library, and
// their sizes are known only at run time.

import type { Builder } from "../../ir/core/builder.ts";
import { IMAGE_DESCRIPTOR } from "../../ir/core/launch-block.ts";
import { constant, type Func, type Value } from "../../ir/core/module.ts";
import { I32, I64 } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import type { Target } from "../../target/target.ts";
import { shapeOfCopy } from "../instrument/builtin-calls.ts";
import type { Counts } from "./profile.ts";
import { profilerRuntime } from "./runtime.ts";

export interface Traffic {
  /** An `i32`. */
  readonly bytes: Value;
  /** The counts that each of those bytes adds to. */
  readonly each: Partial<Counts>;
}

const FILTER_LINEAR = 0x20;

/** Emits code that computes the size. Undefined for any other built-in function. */
export function trafficOf(build: Builder, callee: Func, args: readonly Value[], target: Target): Traffic | undefined {
  const role = callee.role?.kind;
  if (role === "asyncCopy") return trafficOfCopy(build, callee, args);
  if (role !== "imageRead" && role !== "imageWrite") return undefined;
  const [image, sampler, coordinates] = args;
  const format = [IMAGE_DESCRIPTOR.channelOrder, IMAGE_DESCRIPTOR.channelDataType].map((offset) =>
    build.load(I32, build.offset(image, offset), { space: "constant", alignBytes: 4 }),
  );
  const pixelBytes = build.call(profilerRuntime.helper("__pixel_bytes", target), format);
  if (role === "imageWrite") return { bytes: pixelBytes, each: { globalBytesWritten: 1 } };

  const { COLOUR, DIMENSIONS } = defined(callee.instanceOf).bindings;
  const corners = COLOUR === "float4" && coordinates.type.isFloat ? 2 ** Number(DIMENSIONS) : 1;
  const isLinear = build.op("ne", build.op("and", sampler, FILTER_LINEAR), 0);
  const bytes = build.select(isLinear, build.op("mul", pixelBytes, corners), pixelBytes);
  return { bytes, each: { globalBytesRead: 1 } };
}

/** Every work-item of the group makes the call, and the first is charged for it. */
function trafficOfCopy(build: Builder, callee: Func, args: readonly Value[]): Traffic {
  const { toSpace, elementBytes } = shapeOfCopy(callee, args);
  const ids = [0, 1, 2].map((dimension) => build.emit("workItem", I64, [], { query: "localId", dimension }));
  const isFirst = build.op("eq", build.op("or", build.op("or", ids[0], ids[1]), ids[2]), 0);
  const bytes = build.op("mul", build.resize(args[2], I32, false), elementBytes);
  return {
    bytes: build.select(isFirst, bytes, constant(I32, 0)),
    each:
      toSpace === "local" ? { globalBytesRead: 1, localBytesWritten: 1 } : { localBytesRead: 1, globalBytesWritten: 1 },
  };
}
