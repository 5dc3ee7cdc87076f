// Checks the arguments of `printf` against a literal format (OpenCL C §6.15.14).

import { CONVERSION, LENGTH_BITS } from "../../builtins/printf/conversions.ts";
import type { Sema } from "../sema/sema.ts";
import type { Expr, ExprOf } from "../tree.ts";
import { quote } from "../types/print.ts";
import { type CType, isInteger, SCALARS } from "../types/type.ts";
import { withoutImplicitConversions } from "./walk.ts";

/** A valid conversion, or else the start of an invalid one. */
const ANY_CONVERSION = new RegExp(`${CONVERSION.source}|%[^a-zA-Z\\s]*\\w*`, "g");

export function warnAboutFormat(sema: Sema, { args: [format, ...args] }: ExprOf<"builtinCall">): void {
  const pointer = withoutImplicitConversions(format);
  const literal =
    pointer.kind === "addressOf" && pointer.place.kind === "string" ? pointer.place.symbol.data : undefined;
  if (!literal) return;
  const warn = (at: Expr, message: string, hint?: string): void => sema.warn("format", at.span, message, { hint });
  let next = 0;
  const text = new TextDecoder().decode(literal.bytes).split("\0", 1)[0];
  for (const [whole, , width, precision, vector, length, letter] of text.matchAll(ANY_CONVERSION)) {
    if (whole === "%%") continue;
    const stars = [width, precision].filter((field) => field === "*").length;
    if (!letter || next + stars >= args.length) {
      warn(format, letter ? `there is no argument for '${whole}'` : `invalid conversion '${whole}'`);
      return;
    }
    for (const field of args.slice(next, next + stars)) {
      if (!isInteger(field.type)) warn(field, `a '*' in '${whole}' takes an 'int', not ${quote(field.type)}`);
    }
    next += stars;
    const arg = args[next++];
    if (matches(arg.type, letter, length, Number(vector?.slice(1) ?? 1))) continue;
    const { type } = withoutImplicitConversions(arg);
    const better = conversionFor(type);
    warn(arg, `'${whole}' does not match the argument, which has type ${quote(type)}`, better && `write '${better}'`);
  }
  if (next < args.length) warn(args[next], "argument not used by the format string");
}

/** `type` has had the default promotions. */
function matches(type: CType, letter: string, length: string | undefined, lanes: number): boolean {
  if (letter === "s" || letter === "p") return type.kind === "pointer";
  if (type.kind !== "number" || type.lanes !== lanes) return false;
  const { bits, isFloat } = SCALARS[type.scalar];
  if (isFloat !== /[feag]/i.test(letter)) return false;
  if (lanes > 1) return length === undefined || LENGTH_BITS[length] === bits;
  // `%lld` prints a `long` correctly too.
  return isFloat || (length === "ll" ? bits >= 64 : bits === Math.max(32, LENGTH_BITS[length ?? "hl"]));
}

function conversionFor(type: CType): string | undefined {
  if (type.kind !== "number") return undefined;
  const { bits, isFloat, isSigned } = SCALARS[type.scalar];
  const letter = isFloat ? "f" : isSigned ? "d" : "u";
  if (type.lanes > 1) return `%v${type.lanes}${["hh", "h", "hl", "l"][Math.log2(bits / 8)]}${letter}`;
  return `%${isFloat || bits <= 32 ? "" : "l".repeat(bits / 64)}${letter}`;
}
