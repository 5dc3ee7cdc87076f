// The kernel's side of printf: it reserves a record in the buffer and stores the arguments there.

import { constant, type Value } from "../../ir/core/module.ts";
import { I1, I8, I16, I32, I64, PTR } from "../../ir/core/types.ts";
import { built, halfToFloat, withRole } from "../lowering.ts";
import type { BuiltinType } from "../overload.ts";
import { type Call, defineBuiltins, type Lowering } from "../table.ts";
import { COUNT_OFFSET, layOutPrintfRecord, TAGS_OFFSET, tagOf } from "./record.ts";

function recordable(call: Call, value: Value, type: BuiltinType): Value {
  if (type.kind === "number" && type.scalar === "half") return halfToFloat(call, value);
  if (value.type === PTR) return call.build.convert("ptrtoint", value, I64);
  return value.type === I1 ? call.build.convert("zext", value, I32) : value;
}

const markPointer = withRole({ kind: "printedPointer" }, (call) => call.library("__printed_pointer", call.args));

/** The host reads strings only when the launch has ended, so a checker is told of each pointer that is no literal. */
function markPointers(call: Call): void {
  for (const [position, arg] of call.args.entries()) {
    const isLiteral = arg.op === "address" && arg.attr.space === "constant" && arg.attr.name === "";
    if (arg.type !== PTR || isLiteral) continue;
    const previous = call.args[position - 1]?.type === I32 ? call.args[position - 1] : constant(I32, -1);
    markPointer({ ...call, args: [arg, call.args[0], constant(I32, position), previous] });
  }
}

const printf: Lowering = (call) => {
  const { build } = call;
  markPointers(call);
  const [format, ...values] = call.args.map((arg, index) => recordable(call, arg, call.argTypes[index]));
  const { valueOffsets, recordBytes } = layOutPrintfRecord(values.map((value) => value.type));
  const record = call.library("__reserve_printf_record", [constant(I32, recordBytes)]);
  const put = (offsetBytes: number, value: Value): void =>
    build.store(build.offset(record, offsetBytes), value, { space: "global", alignBytes: value.type.bits / 8 });

  const hasRoom = build.op("ne", record, 0);
  build.when(hasRoom, () => {
    put(0, format);
    put(COUNT_OFFSET, constant(I16, values.length));
    for (const [index, value] of values.entries()) {
      put(TAGS_OFFSET + index, constant(I8, tagOf(value.type)));
      put(valueOffsets[index], value);
    }
  });
  return build.select(hasRoom, constant(I32, 0), constant(I32, -1));
};

export const printfBuiltins = defineBuiltins({
  // It came with 1.2, but vendors offered it earlier and programs rely on that.
  printf: { forms: ["int(const constant char*, ...)"], lower: printf },
  __fail_assertion: {
    forms: ["void()"],
    lower: withRole({ kind: "failedAssertion" }, (call) => call.library("__assertion_failed", [])),
  },
  __printf_buffer: {
    forms: ["global uint*()"],
    lower: built((build) => build.emit("printfBuffer", PTR, [], undefined)),
  },
});
