// Parses an initialiser into a flat list of values at byte offsets.

import type { Span } from "../../support/source.ts";
import { isTrue } from "../evaluate/scalars.ts";
import { MAX_INITIALISED_BYTES, MAX_RANGE_ELEMENTS, tooLarge } from "../limits.ts";
import { isWideLiteral } from "../preprocess/quoted-literals.ts";
import { countLanes, joinVector } from "../sema/expressions/casts.ts";
import { requireInteger } from "../sema/expressions/conversions.ts";
import { constantExpr } from "../sema/expressions/literals.ts";
import { InitializerCursor, initialisePart, type Part, takesString } from "../sema/initializer-cursor.ts";
import type { Initialization } from "../sema/variables.ts";
import type { Expr, InitializerEntry } from "../tree.ts";
import { sizeOf } from "../types/layout.ts";
import {
  type ArrayType,
  arrayOf,
  type CType,
  ERROR_TYPE,
  INT,
  isAggregate,
  type NumberType,
  type RecordType,
} from "../types/type.ts";
import { parseAssignment, parseConditional } from "./expressions.ts";
import type { Parser } from "./parser.ts";

interface Output {
  readonly entries: InitializerEntry[];
  /** The end of the furthest entry. Braces that begin before it override earlier items. */
  endBytes: number;
}

/** The target for excess items, and for those with an invalid designator. */
const DISCARDED: Part = { type: ERROR_TYPE, offsetBytes: 0 };

// initializer = assignment | "{" (item ("," item)* ","?)? "}"
export function parseInitializer(p: Parser, type: CType): Initialization {
  const output: Output = { entries: [], endBytes: 0 };
  const { span } = p.token;
  const length = parsePart(p, { type, offsetBytes: 0 }, output);
  p.initialised.bytes += output.endBytes;
  if (p.initialised.bytes > MAX_INITIALISED_BYTES)
    throw tooLarge("initial data", `${MAX_INITIALISED_BYTES} bytes`, span);
  const completed = type.kind === "array" && type.length === undefined ? arrayOf(type.element, length) : type;
  return { type: completed, initializer: output.entries };
}

/** Returns the number of elements, which matters for an array that has no length. */
function parsePart(p: Parser, part: Part, output: Output): number {
  const { type, offsetBytes } = part;
  const isBracedString =
    p.at("{") && p.peek().kind === "string" && takesString(type, isWideLiteral(p.peek())) && p.peek(2).text !== "[";
  if (!p.at("{")) return addValue(p, part, parseAssignment(p), output);

  p.enter();
  const { span } = p.next();
  if (offsetBytes < output.endBytes && type.kind !== "error")
    output.entries.push({ offsetBytes, type, value: undefined });
  let length = 0;
  if (isAggregate(type) && !isBracedString) length = parseItems(p, type, offsetBytes, output);
  else if (type.kind === "number" && type.lanes > 1) addValue(p, part, parseVectorItems(p, type, span), output);
  else if (!p.at("}")) {
    length = parseScalarItem(p, part, output);
    while (p.accept(",") && !p.at("}")) {
      if (type.kind !== "error") p.sema.warn("excess-initializers", p.token.span, "excess elements in initializer");
      parseScalarItem(p, DISCARDED, output);
    }
  }
  p.expect("}");
  p.leave();
  return length;
}

function addValue(p: Parser, part: Part, value: Expr, output: Output): number {
  if (part.type.kind === "error") return 0;
  initialisePart(p.sema, part, value, output.entries);
  output.endBytes = Math.max(output.endBytes, part.offsetBytes + sizeOf(part.type));
  return value.type.kind === "array" ? (value.type.length ?? 0) : 0;
}

/** An item in the braces of a scalar, or of something whose type is unknown after an error. */
function parseScalarItem(p: Parser, part: Part, output: Output): number {
  if (p.at(".") || p.at("[")) {
    if (part.type.kind !== "error") p.fail("designator in initializer for scalar type");
    while (!p.accept("=") && !p.atEnd) p.next();
  }
  return parsePart(p, part, output);
}

// item = (designator+ "=")? initializer
function parseItems(p: Parser, type: RecordType | ArrayType, offsetBytes: number, output: Output): number {
  const cursor = new InitializerCursor(p.sema, type, offsetBytes);
  let hasWarned = false;
  while (!p.at("}")) {
    const { span } = p.token;
    const repeats = p.at(".") || p.at("[") ? parseDesignators(p, cursor) : 1;
    const first = output.entries.length;
    const value = p.at("{") ? undefined : parseAssignment(p);
    const stepBytes = sizeOf(cursor.current()?.type ?? ERROR_TYPE);
    const part = value ? cursor.currentFor(value) : cursor.current();
    if (value) addValue(p, part ?? DISCARDED, value, output);
    else parsePart(p, part ?? DISCARDED, output);
    if (part) {
      repeatEntries(p, output, first, repeats, stepBytes, span);
      cursor.advance();
    } else if (!hasWarned) {
      p.sema.warn(
        "excess-initializers",
        span,
        `excess elements in ${type.kind === "array" ? "array" : type.record.keyword} initializer`,
      );
      hasWarned = true;
    }
    if (!p.accept(",")) break;
  }
  return cursor.length;
}

// designator = "." name | "[" constant ("..." constant)? "]"
/** Leaves the cursor at the last element that they name, and returns how many they name. */
function parseDesignators(p: Parser, cursor: InitializerCursor): number {
  let count = 1;
  cursor.restart();
  for (let isFirst = true; p.at(".") || p.at("["); isFirst = false) {
    const { span, text } = p.next();
    if (count > 1) p.fail("a range must be the last designator", span);
    if (!isFirst && !cursor.enterDesignated(span)) p.abandon();
    if (text === ".") {
      if (!cursor.designateField(p.expectName("a field name"))) p.abandon();
      continue;
    }
    const low = requireInteger(p.sema, parseConditional(p), "array designator") ?? p.abandon();
    const high = p.accept("...")
      ? (requireInteger(p.sema, parseConditional(p), "array designator") ?? p.abandon())
      : low;
    p.expect("]");
    if (high < low) p.fail(`array designator range [${low}, ${high}] is empty`, span);
    if (!cursor.designateIndex(low, span) || !cursor.designateIndex(high, span)) p.abandon();
    count = Number(high - low) + 1;
  }
  p.expect("=", "after designator");
  return count;
}

/** Copies what the last element of a range was given to the elements before it. */
function repeatEntries(
  p: Parser,
  { entries }: Output,
  first: number,
  count: number,
  stepBytes: number,
  span: Span,
): void {
  if (count === 1 || entries.length === first) return;
  const given = entries.slice(first);
  p.initialised.rangeElements += count * given.length;
  if (p.initialised.rangeElements > MAX_RANGE_ELEMENTS) {
    throw tooLarge("what range designators fill", `${MAX_RANGE_ELEMENTS} elements`, span);
  }
  for (let back = 1; back < count; back++) {
    for (const entry of given) entries.push({ ...entry, offsetBytes: entry.offsetBytes - back * stepBytes });
  }
}

/** As in a vector literal, except that lanes left out are zero. */
function parseVectorItems(p: Parser, type: NumberType, start: Span): Expr {
  const parts: Expr[] = [];
  while (!p.at("}")) {
    if (p.accept("{")) {
      // Host code wraps the lanes twice, as `cl_float4` is a union there.
      p.enter();
      parts.push(parseVectorItems(p, type, start));
      p.leave();
      p.expect("}");
    } else parts.push(parseAssignment(p));
    if (!p.accept(",")) break;
  }
  const span = p.spanFrom(start);
  const given = countLanes(parts);
  const meansZero = parts.every((part) => part.kind === "constant" && !part.lanes.some(isTrue));
  if (given < type.lanes && !meansZero) {
    p.sema.warn(
      "short-vector-initializer",
      span,
      `too few elements in vector initialization (expected ${type.lanes}, have ${given})`,
      {
        hint: "the rest are zero; without braces, one scalar fills every component",
      },
    );
  }
  for (let count = given; count < type.lanes; count++) parts.push(constantExpr(INT, 0n, span));
  return joinVector(p.sema, type, parts, span);
}
