// Evaluates constant expressions, by recursion over the checked tree. Like Clang, it goes beyond C99: it reads
// `const` and `constant` variables whose values are known, and handles vectors, `as_type` and the built-ins that have
// a `fold`.

import type { Constant } from "../../ir/core/ops.ts";
import { MAX_TREE_DEPTH, nestedTooDeeply } from "../limits.ts";
import type { StaticData } from "../symbols.ts";
import { type Expr, type ExprOf, type Initializer, isComparison, isPlace } from "../tree.ts";
import { sizeOf } from "../types/layout.ts";
import { type CType, isVector, SCALARS } from "../types/type.ts";
import { type ConstantPart, type ConstantValue, readData, writeData } from "./data.ts";
import { calculate, compare, convertScalar, isTrue } from "./scalars.ts";

export function evaluate(expr: Expr): ConstantValue | undefined {
  return compute(expr, 0);
}

export function evaluateScalar(expr: Expr): Constant | undefined {
  const lanes = lanesOf(expr, 0);
  return lanes?.length === 1 ? lanes[0] : undefined;
}

export function evaluateInteger(expr: Expr): bigint | undefined {
  const value = evaluateScalar(expr);
  return typeof value === "bigint" ? value : undefined;
}

/** The bytes that an initialiser gives, or else its first expression that is not constant. */
export function evaluateInitializer(initializer: Initializer, depth = 0): StaticData | Expr {
  const parts: ConstantPart[] = [];
  for (const { offsetBytes, type, value } of initializer) {
    const result = value && compute(value, depth);
    if (value && !result) return value;
    parts.push({ offsetBytes, type, value: result });
  }
  return writeData(parts);
}

/** Constant folding: replaces an operation by its result if every operand is a `constant` node. */
export function fold(expr: Expr, ...operands: Expr[]): Expr {
  for (const operand of operands) {
    if (operand.kind !== "constant") return expr;
    // A NaN here has no sign, so negating one is left to run time.
    if (expr.kind === "unary" && operand.lanes.some(Number.isNaN)) return expr;
  }
  // Dividing by -1 can overflow, so it is left for the checker to report.
  const divisor = expr.kind === "binary" && (expr.operator === "/" || expr.operator === "%") ? expr.right : undefined;
  if (divisor?.kind === "constant" && divisor.lanes.includes(-1n)) return expr;
  const result = compute(expr, 0);
  return result?.kind === "lanes" ? { kind: "constant", type: expr.type, span: expr.span, lanes: result.lanes } : expr;
}

function fromLanes(lanes: readonly Constant[] | undefined): ConstantValue | undefined {
  return lanes && { kind: "lanes", lanes };
}

function lanesOf(expr: Expr, depth: number): readonly Constant[] | undefined {
  return asLanes(compute(expr, depth), expr.type);
}

function asLanes(value: ConstantValue | undefined, type: CType): readonly Constant[] | undefined {
  if (value?.kind === "data" && type.kind === "number" && type.lanes === 1) return [Number.NaN];
  return value?.kind === "lanes" ? value.lanes : undefined;
}

/** True is 1 in a scalar, and every bit in a vector. */
function truth(holds: boolean, type: CType): bigint {
  return holds ? (isVector(type) ? -1n : 1n) : 0n;
}

function compute(expr: Expr, outer: number): ConstantValue | undefined {
  const depth = outer + 1;
  if (depth > MAX_TREE_DEPTH) throw nestedTooDeeply(expr.span);
  switch (expr.kind) {
    case "constant":
      return fromLanes(expr.lanes);
    case "load":
      return contentsOf(expr.place, depth);
    case "addressOf":
      return addressOf(expr.place, depth);
    case "swizzle":
      return pickLanes(lanesOf(expr.base, depth), expr.lanes);
    case "convert":
      return convert(compute(expr.operand, depth), expr.operand.type, expr.type);
    case "reinterpret": {
      const value = compute(expr.operand, depth);
      return value && readData(writeData([{ offsetBytes: 0, type: expr.operand.type, value }]), 0, expr.type);
    }
    case "vector":
      return joinParts(expr, depth);
    case "unary":
      return fromLanes(lanesOf(expr.operand, depth)?.map((lane) => unary(expr, lane)));
    case "binary":
    case "logical":
      return chain(expr, depth);
    case "conditional":
      return conditional(expr, depth);
    case "bind": {
      // Only `a ?: b` makes a `bind` node.
      const first = lanesOf(expr.value, depth);
      if (first?.length !== 1 || expr.body.kind !== "conditional") return undefined;
      return isTrue(first[0])
        ? convert(fromLanes(first), expr.value.type, expr.type)
        : compute(expr.body.ifFalse, depth);
    }
    case "builtinCall":
      return builtinCall(expr, depth);
    case "comma":
      return expr.discarded.every((part) => compute(part, depth)) ? compute(expr.result, depth) : undefined;
    default:
      return undefined;
  }
}

function builtinCall({ overload, args, type }: ExprOf<"builtinCall">, depth: number): ConstantValue | undefined {
  if (!overload.fold || type.kind !== "number") return undefined;
  const values = args.map((arg) => lanesOf(arg, depth)?.[0]);
  const result = values.every((value) => value !== undefined) ? overload.fold(values) : undefined;
  return result === undefined ? undefined : fromLanes([convertScalar(result, type.scalar)]);
}

function pickLanes(lanes: readonly Constant[] | undefined, picks: readonly number[]): ConstantValue | undefined {
  return fromLanes(lanes && picks.map((pick) => lanes[pick] ?? lanes[0]));
}

function joinParts(expr: ExprOf<"vector">, depth: number): ConstantValue | undefined {
  const lanes: Constant[] = [];
  for (const part of expr.parts) {
    const partLanes = lanesOf(part, depth);
    if (!partLanes) return undefined;
    lanes.push(...partLanes);
  }
  return fromLanes(lanes);
}

function convert(value: ConstantValue | undefined, from: CType, to: CType): ConstantValue | undefined {
  if (value?.kind === "address") {
    if (to.kind === "number" && to.scalar === "bool") return fromLanes([1n]);
    return !isVector(to) && sizeOf(to) === 8 ? value : undefined;
  }
  const lanes = asLanes(value, from);
  if (!lanes || to.kind === "void") return undefined;
  if (to.kind !== "number") return fromLanes([convertScalar(lanes[0], to.kind === "sampler" ? "uint" : "ulong")]);
  if (lanes.length === to.lanes) return fromLanes(lanes.map((lane) => convertScalar(lane, to.scalar)));
  const isBool = from.kind === "number" && from.scalar === "bool";
  return fromLanes(new Array<Constant>(to.lanes).fill(convertScalar(isBool ? -lanes[0] : lanes[0], to.scalar)));
}

function unary(expr: ExprOf<"unary">, lane: Constant): Constant {
  if (expr.operator === "!" || expr.type.kind !== "number") return truth(!isTrue(lane), expr.type);
  return convertScalar(expr.operator === "-" ? -lane : ~lane, expr.type.scalar);
}

/** Walks down the left side of `a + b + c + ...` with a loop. */
function chain(last: ExprOf<"binary"> | ExprOf<"logical">, depth: number): ConstantValue | undefined {
  const links: (ExprOf<"binary"> | ExprOf<"logical">)[] = [];
  let first: Expr = last;
  for (; first.kind === "binary" || first.kind === "logical"; first = first.left) links.push(first);
  let value = compute(first, depth);
  for (const link of links.reverse()) {
    if (!value) return undefined;
    value = link.kind === "binary" ? binary(link, value, compute(link.right, depth)) : logical(link, value, depth);
  }
  return value;
}

function logical(expr: ExprOf<"logical">, leftValue: ConstantValue, depth: number): ConstantValue | undefined {
  const left = leftValue.kind === "address" ? [1n] : asLanes(leftValue, expr.left.type);
  if (!left) return undefined;
  const decisive = expr.operator === "||";
  if (left.length === 1 && isTrue(left[0]) === decisive) return fromLanes([truth(decisive, expr.type)]);
  const right = lanesOf(expr.right, depth);
  return fromLanes(
    right?.map((lane, index) => truth(isTrue(left[index]) === decisive ? decisive : isTrue(lane), expr.type)),
  );
}

function binary(
  expr: ExprOf<"binary">,
  left: ConstantValue,
  right: ConstantValue | undefined,
): ConstantValue | undefined {
  const { operator, type } = expr;
  const operandType = expr.left.type;
  const a = asLanes(left, operandType);
  const b = asLanes(right, expr.right.type);
  if (isComparison(operator)) {
    return fromLanes(b && a?.map((lane, index) => truth(compare(operator, lane, b[index]), type)));
  }
  if (operandType.kind === "pointer") {
    const stepBytes = sizeOf(operandType.pointee);
    if (type.kind === "pointer")
      return b && offsetPointer(left, Number(b[0]) * (operator === "-" ? -stepBytes : stepBytes));
    const distance = distanceBytes(left, right);
    return distance === undefined ? undefined : fromLanes([distance / BigInt(stepBytes || 1)]);
  }
  if (!a || !b || type.kind !== "number") return undefined;
  const lanes = a.map((lane, index) => calculate(operator, lane, b[index], type.scalar));
  return lanes.every((lane) => lane !== undefined) ? fromLanes(lanes) : undefined;
}

function distanceBytes(to: ConstantValue, from: ConstantValue | undefined): bigint | undefined {
  if (to.kind === "lanes" && from?.kind === "lanes") return BigInt(to.lanes[0]) - BigInt(from.lanes[0]);
  if (to.kind !== "address" || from?.kind !== "address" || to.target !== from.target) return undefined;
  return BigInt(to.offsetBytes - from.offsetBytes);
}

function conditional(first: ExprOf<"conditional">, depth: number): ConstantValue | undefined {
  let expr: Expr = first;
  while (expr.kind === "conditional") {
    const condition = lanesOf(expr.condition, depth);
    if (!condition) return undefined;
    if (condition.length > 1) return selectLanes(expr, condition, depth);
    expr = isTrue(condition[0]) ? expr.ifTrue : expr.ifFalse;
  }
  return compute(expr, depth);
}

function selectLanes(
  expr: ExprOf<"conditional">,
  condition: readonly Constant[],
  depth: number,
): ConstantValue | undefined {
  const ifTrue = lanesOf(expr.ifTrue, depth);
  const ifFalse = lanesOf(expr.ifFalse, depth);
  if (!ifTrue || !ifFalse || expr.type.kind !== "number") return undefined;
  const { bits } = SCALARS[expr.type.scalar];
  return fromLanes(condition.map((lane, index) => (BigInt.asIntN(bits, BigInt(lane)) < 0n ? ifTrue : ifFalse)[index]));
}

function offsetPointer(pointer: ConstantValue | undefined, bytes: number): ConstantValue | undefined {
  if (pointer?.kind === "address") return { ...pointer, offsetBytes: pointer.offsetBytes + bytes };
  if (pointer?.kind !== "lanes") return undefined;
  return fromLanes([BigInt.asUintN(64, BigInt(pointer.lanes[0]) + BigInt(bytes))]);
}

/** A private or local object has no address until the kernel runs. */
function addressOf(place: Expr, depth: number): ConstantValue | undefined {
  const address = locate(place, depth);
  if (address?.kind !== "address") return address;
  const { space } = address.target.type;
  return space === "global" || space === "constant" ? address : undefined;
}

function locate(place: Expr, outer: number): ConstantValue | undefined {
  const depth = outer + 1;
  if (depth > MAX_TREE_DEPTH) throw nestedTooDeeply(place.span);
  if (!isPlace(place)) return undefined;
  switch (place.kind) {
    case "variable":
    case "string":
    case "compoundLiteral":
      return { kind: "address", target: place.symbol, offsetBytes: 0 };
    case "dereference":
      return compute(place.pointer, depth);
    case "member":
      return offsetPointer(locate(place.base, depth), place.offsetBytes);
    case "element": {
      const index = lanesOf(place.index, depth);
      return index && offsetPointer(locate(place.base, depth), Number(index[0]) * sizeOf(place.type));
    }
    default:
      return undefined;
  }
}

function contentsOf(place: Expr, depth: number): ConstantValue | undefined {
  if (place.kind === "swizzle") return pickLanes(asLanes(contentsOf(place.base, depth), place.base.type), place.lanes);
  if (place.kind === "compoundLiteral") {
    const data = evaluateInitializer(place.initializer, depth);
    return "bytes" in data ? readData(data, 0, place.type) : undefined;
  }
  const address = locate(place, depth);
  if (address?.kind !== "address") return undefined;
  const { data, type, isWeak } = address.target;
  const neverChanges = (type.isConst || type.space === "constant") && !type.isVolatile && !isWeak;
  const isInside = address.offsetBytes >= 0 && address.offsetBytes + sizeOf(place.type) <= sizeOf(type);
  return data && neverChanges && isInside ? readData(data, address.offsetBytes, place.type) : undefined;
}
