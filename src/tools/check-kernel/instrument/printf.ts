// Checks the strings that printf reads: its format, and the argument of each `%s` in a format that is a literal.

import { CONVERSION } from "../../../builtins/printf/conversions.ts";
import { type Inst, integerValue, type Value } from "../../../ir/core/module.ts";
import { type Emitter, word } from "./emitter.ts";
import { guard } from "./guard.ts";

const UNLIMITED = -1;

/** The guard covers the first byte, and the helper the rest. */
export function checkPrintedPointer(emitter: Emitter, { args: [text, format, given, previous] }: Inst<"call">): void {
  const position = Number(integerValue(given));
  const limit = position === 0 ? UNLIMITED : precisionOfString(textOf(format), position);
  if (limit === undefined) return;
  const precision = limit === "*" ? emitter.value(previous) : word(limit);
  emitter.when(emitter.build.op("ne", precision, 0), () => {
    const access = { verb: "read", sizeBytes: 1, alignBytes: 1, space: "generic", by: { kind: "printf" } } as const;
    const { pointer, site, isAllowed } = guard(emitter, text, access);
    const args = [emitter.group, emitter.localId, site, pointer.index, pointer.address, pointer.offset, precision];
    emitter.when(isAllowed, () => emitter.call("__check_string", args));
  });
}

/** Undefined unless the argument at that position, from 1, is printed as a string. */
function precisionOfString(format: string, position: number): number | "*" | undefined {
  let reached = 0;
  for (const [whole, , width, precision, , , letter] of format.matchAll(CONVERSION)) {
    if (whole === "%%") continue;
    reached += 1 + Number(width === "*") + Number(precision === "*");
    if (reached === position && letter === "s") return precision === "*" ? "*" : Number(precision ?? UNLIMITED);
  }
  return undefined;
}

/** Empty unless the pointer is to the start of a constant. */
function textOf(pointer: Value): string {
  if (pointer.op === "spaceCast" || (pointer.op === "ptradd" && integerValue(pointer.args[1]) === 0n)) {
    return textOf(pointer.args[0]);
  }
  const isConstant = pointer.op === "address" && pointer.attr.space === "constant";
  return new TextDecoder().decode(isConstant ? pointer.attr.initializer?.bytes : undefined).split("\0")[0];
}
