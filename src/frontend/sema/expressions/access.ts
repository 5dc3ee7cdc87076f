// Checks the operators that access objects: `*`, `&`, subscripts, members and swizzles.

import type { Span } from "../../../support/source.ts";
import { fold } from "../../evaluate/evaluate.ts";
import type { Token } from "../../token.ts";
import { type Expr, isPlace, joinSpans } from "../../tree.ts";
import { quote } from "../../types/print.ts";
import {
  type CType,
  isInteger,
  isVector,
  type NumberType,
  numberType,
  pointerTo,
  qualify,
  unqualified,
  VECTOR_WIDTHS,
} from "../../types/type.ts";
import { errorExpr, hasFailed, type Sema } from "../sema.ts";
import { didYouMean, sourceText } from "../suggest.ts";
import { toValue } from "./conversions.ts";
import { checkBinary, toIndex } from "./operators.ts";

export function checkDereference(sema: Sema, operand: Expr, span: Span): Expr {
  const pointer = toValue(sema, operand);
  if (hasFailed(pointer)) return pointer;
  if (pointer.type.kind === "pointer") return { kind: "dereference", type: pointer.type.pointee, span, pointer };
  return sema.fail(span, `indirection requires pointer operand (${quote(pointer.type)} invalid)`);
}

export function checkAddressOf(sema: Sema, place: Expr, span: Span): Expr {
  if (place.kind === "function" || hasFailed(place)) return toValue(sema, place);
  if (!isPlace(place)) return sema.fail(span, `cannot take the address of an rvalue of type ${quote(place.type)}`);
  if (place.kind === "swizzle") return sema.fail(span, "address of vector element requested");
  if (place.type.kind === "image" || place.type.kind === "sampler") {
    return sema.fail(span, `invalid argument type ${quote(place.type)} to unary expression`);
  }
  return { kind: "addressOf", type: pointerTo(place.type), span, place };
}

export function checkSubscript(sema: Sema, first: Expr, second: Expr, span: Span): Expr {
  // C lets the two change places: `2[array]`.
  const [base, subscript] = isInteger(first.type) && !isInteger(second.type) ? [second, first] : [first, second];
  const index = toValue(sema, subscript);
  if (base.kind === "function") return toValue(sema, base);
  if (hasFailed(base) || hasFailed(index)) return errorExpr(span);
  const { type } = base;
  if (type.kind !== "array" && type.kind !== "pointer" && !isVector(type)) {
    return sema.fail(base.span, "subscripted value is not an array, pointer, or vector");
  }
  if (!isInteger(index.type)) return sema.fail(index.span, "array subscript is not an integer");

  if (type.kind === "array") {
    return { kind: "element", type: partType(base, type.element), span, base, index: toIndex(index) };
  }
  if (type.kind === "number") {
    const vector = base.kind === "swizzle" ? toValue(sema, base) : base;
    const elementType = partType(vector, numberType(type.scalar));
    return { kind: "element", type: elementType, span, base: vector, index: toIndex(index) };
  }
  return checkDereference(sema, checkBinary(sema, "+", base, index, span), span);
}

export function checkMember(sema: Sema, operand: Expr, name: Token, isArrow: boolean): Expr {
  const span = joinSpans(operand.span, name.span);
  if (operand.kind === "function" || hasFailed(operand)) return toValue(sema, operand);
  const isPointer = operand.type.kind === "pointer" || operand.type.kind === "array";
  if (isArrow !== isPointer) {
    const message = `member reference type ${quote(operand.type)} is ${isPointer ? "a" : "not a"} pointer`;
    const [wrong, right] = isPointer ? [".", "->"] : ["->", "."];
    const between = { file: name.span.file, start: operand.span.end, end: name.span.start };
    const fix = sourceText(between) === wrong ? { span: between, text: right } : undefined;
    return sema.fail(name.span, message, { hint: `did you mean to use '${right}'?`, fix });
  }
  const base = isArrow ? checkDereference(sema, operand, operand.span) : operand;
  const { type } = base;
  if (hasFailed(base)) return errorExpr(span);
  sema.observer?.memberUsed(type, name);
  if (type.kind === "number" && type.lanes > 1) return checkSwizzle(sema, base, type, name, span);
  if (type.kind !== "record") {
    return sema.fail(name.span, `member reference base type ${quote(type)} is not a structure, union or vector`);
  }
  const { layout } = type.record;
  if (!layout) return sema.fail(name.span, `incomplete definition of type ${quote(unqualified(type))}`);
  const field = layout.members.get(name.text);
  if (!field) {
    const suggestion = didYouMean(name.text, name.span, layout.members.keys());
    return sema.fail(name.span, `no member named '${name.text}' in ${quote(unqualified(type))}`, suggestion);
  }
  return { kind: "member", type: partType(base, field.type), span, base, offsetBytes: field.offsetBytes };
}

/** Part of an object has the whole's qualifiers; part of a value has none. */
function partType(whole: Expr, part: CType): CType {
  return isPlace(whole) ? qualify(part, whole.type) : unqualified(part);
}

/** OpenCL C §6.3.7. */
function checkSwizzle(sema: Sema, base: Expr, vector: NumberType, name: Token, span: Span): Expr {
  const halves = halfLanes(name.text, vector.lanes);
  const lanes = halves ?? namedLanes(name.text);
  if (!lanes) return sema.fail(name.span, `illegal vector component name '${name.text}'`);
  if (!halves && lanes.some((lane) => lane >= vector.lanes)) {
    return sema.fail(name.span, `vector component access exceeds type ${quote(unqualified(vector))}`);
  }
  if (lanes.length > 1 && !VECTOR_WIDTHS.includes(lanes.length)) {
    return sema.fail(
      name.span,
      `vector component access has invalid length ${lanes.length}; supported: 1, 2, 3, 4, 8, 16`,
    );
  }
  const type = partType(base, numberType(vector.scalar, lanes.length));
  if (base.kind !== "swizzle") return fold({ kind: "swizzle", type, span, base, lanes }, base);
  const pastTheEnd = Math.max(...VECTOR_WIDTHS);
  return { kind: "swizzle", type, span, base: base.base, lanes: lanes.map((lane) => base.lanes[lane] ?? pastTheEnd) };
}

/** Three lanes count as four here. */
function halfLanes(name: string, width: number): number[] | undefined {
  if (name !== "lo" && name !== "hi" && name !== "even" && name !== "odd") return undefined;
  const length = Math.ceil(width / 2);
  const first = name === "hi" ? length : name === "odd" ? 1 : 0;
  const step = name === "even" || name === "odd" ? 2 : 1;
  return Array.from({ length }, (_, index) => first + index * step);
}

function namedLanes(name: string): number[] | undefined {
  if (/^s[\da-f]+$/i.test(name)) return Array.from(name.slice(1), (digit) => Number.parseInt(digit, 16));
  const letters = /^[xyzw]+$/.test(name) ? "xyzw" : /^[rgba]+$/.test(name) ? "rgba" : undefined;
  return letters && Array.from(name, (letter) => letters.indexOf(letter));
}
