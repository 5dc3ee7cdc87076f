// Parses the operators that ask about a type and never evaluate their operand: `sizeof`, `_Alignof`
// and `vec_step`.

import { toValue } from "../sema/expressions/conversions.ts";
import { constantExpr } from "../sema/expressions/literals.ts";
import { errorExpr } from "../sema/sema.ts";
import type { Expr } from "../tree.ts";
import { alignOf, isComplete, sizeOf } from "../types/layout.ts";
import { quote } from "../types/print.ts";
import { type CType, INT, SIZE_T, unqualified } from "../types/type.ts";
import { parseTypeName } from "./declarators.ts";
import { parseCompoundLiteral, parseUnary } from "./expressions.ts";
import type { Parser } from "./parser.ts";
import { startsType } from "./specifiers.ts";

const QUERIES: ReadonlySet<string> = new Set(["sizeof", "vec_step", "_Alignof", "__alignof", "__alignof__"]);

// type-query = ("sizeof" | "_Alignof" | "vec_step") ("(" type-name ")" | unary)
export function parseTypeQuery(p: Parser): Expr | undefined {
  if (!QUERIES.has(p.token.text)) return undefined;
  const { text, span: start } = p.next();
  const { type, alignBytes } = parseOperand(p, text);
  const span = p.spanFrom(start);
  if (type.kind === "error") return errorExpr(span);
  if (text === "vec_step") {
    if (type.kind === "number") return constantExpr(INT, BigInt(type.lanes === 3 ? 4 : type.lanes), span);
    if (type.kind === "void") return constantExpr(INT, 1n, span);
    return p.sema.fail(span, `'vec_step' requires built-in scalar or vector type, ${quote(unqualified(type))} invalid`);
  }
  if (!isComplete(type)) {
    return p.sema.fail(span, `invalid application of '${text}' to an incomplete type ${quote(unqualified(type))}`);
  }
  return constantExpr(SIZE_T, BigInt(text === "sizeof" ? sizeOf(type) : (alignBytes ?? alignOf(type))), span);
}

/** A variable may be aligned otherwise than its type. */
function parseOperand(p: Parser, operator: string): { type: CType; alignBytes?: number } {
  if (p.at("(") && startsType(p, 1)) {
    const { span } = p.next();
    const type = parseTypeName(p);
    p.expect(")");
    if (p.at("{")) return parseCompoundLiteral(p, type, span);
    if (p.at("(") && type.kind === "number" && type.lanes > 1) p.skipParentheses();
    return { type };
  }
  const operand = parseUnary(p);
  if (operator === "sizeof" && operand.kind === "variable" && operand.symbol.isDecayedArray) {
    const message = `'${operand.symbol.name}' is a parameter, so sizeof gives the size of a pointer, not of the array`;
    p.sema.warn("sizeof-array-argument", operand.span, message);
  }
  if (operand.kind === "function") return toValue(p.sema, operand);
  return { type: operand.type, alignBytes: operand.kind === "variable" ? operand.symbol.alignBytes : undefined };
}
