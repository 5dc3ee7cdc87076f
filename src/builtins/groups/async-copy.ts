// Copies between global and local memory. Each work-item copies its part immediately, and waiting is a barrier, after
// which all parts are visible. So an event carries no state. Events, and the size of an element without its padding,
// are passed on only for a checker to see.

import { constant } from "../../ir/core/module.ts";
import { I64 } from "../../ir/core/types.ts";
import { withRole } from "../lowering.ts";
import { defineBuiltins } from "../table.ts";
import { bitsOf, integerOfBits, numbers, spaceOf, typeName } from "../types.ts";

const copy = withRole({ kind: "asyncCopy" }, (call) => {
  const [to, from, count] = call.args;
  const one = constant(I64, 1);
  // The stride applies to whichever side is in global memory.
  const stride = call.args.length === 5 ? call.args[3] : one;
  const toSpace = spaceOf(call.argTypes[0]);
  const strides = toSpace === "global" ? [stride, one] : [one, stride];
  const event = call.args[call.args.length - 1];
  const valueBytes = constant(I64, (bitsOf(call.scalar) / 8) * call.lanes);
  return call.library("__async_copy", [to, from, count, ...strides, event, valueBytes], {
    ELEMENT: typeName(integerOfBits(bitsOf(call.scalar), false), call.lanes === 3 ? 4 : call.lanes),
    TO_SPACE: toSpace,
    FROM_SPACE: spaceOf(call.argTypes[1]),
  });
});

export const asyncCopyBuiltins = defineBuiltins({
  async_work_group_copy: {
    over: numbers,
    forms: ["event(local T*, const global T*, ulong, event)", "event(global T*, const local T*, ulong, event)"],
    lower: copy,
  },
  async_work_group_strided_copy: {
    over: numbers,
    forms: [
      "event(local T*, const global T*, ulong, ulong, event)",
      "event(global T*, const local T*, ulong, ulong, event)",
    ],
    since: 110,
    lower: copy,
  },
  wait_group_events: {
    forms: ["void(int, event*)"],
    lower: withRole({ kind: "waitForCopies" }, (call) => call.library("__wait_group_events", call.args)),
  },
  // Only a hint, and the IR has no way to pass it on.
  prefetch: { over: numbers, forms: ["void(const global T*, ulong)"], lower: () => undefined },
});
