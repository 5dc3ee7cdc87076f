// Parses expressions. Binary operators use precedence climbing, and every chain (`a + b + c`, `a ? b : c ? d : e`) is
// read by a loop, so that its length costs no stack.

import type { Span } from "../../support/source.ts";
import { checkAddressOf, checkDereference, checkMember, checkSubscript } from "../sema/expressions/access.ts";
import { checkAssignment, checkCompoundAssignment, checkIncrement } from "../sema/expressions/assignment.ts";
import { checkCall } from "../sema/expressions/calls.ts";
import { checkCast, checkVectorLiteral } from "../sema/expressions/casts.ts";
import { checkConditional } from "../sema/expressions/conditional.ts";
import { checkCharacter, checkNumber, checkStrings } from "../sema/expressions/literals.ts";
import { checkName } from "../sema/expressions/names.ts";
import { checkBinary, checkComma, checkLogical, checkUnary } from "../sema/expressions/operators.ts";
import { checkCompoundLiteral } from "../sema/variables.ts";
import type { Token } from "../token.ts";
import { type ArithmeticOperator, type BinaryOperator, type Expr, joinSpans } from "../tree.ts";
import type { CType } from "../types/type.ts";
import { type Operand, warnAboutBinary } from "../warnings/operators.ts";
import { parseTypeName } from "./declarators.ts";
import { parseInitializer } from "./initializers.ts";
import { parseIntrinsic } from "./intrinsics.ts";
import type { Parser } from "./parser.ts";
import { startsType } from "./specifiers.ts";
import { parseStatementExpression } from "./statements.ts";
import { parseTypeQuery } from "./type-queries.ts";

/** From the lowest precedence to the highest. */
const PRECEDENCE: ReadonlyMap<string, number> = new Map(
  ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"].flatMap((operators, level) =>
    operators.split(" ").map((operator) => [operator, level + 1] as const),
  ),
);

const COMPOUND_ASSIGNMENTS: ReadonlyMap<string, ArithmeticOperator> = new Map(
  (["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"] as const).map((operator) => [`${operator}=`, operator]),
);

// expression = assignment ("," assignment)*
export function parseExpression(p: Parser): Expr {
  const first = parseAssignment(p);
  if (!p.at(",")) return first;
  const operands = [first];
  while (p.accept(",")) operands.push(parseAssignment(p));
  return checkComma(p.sema, operands);
}

// assignment = conditional (("=" | "+=" | "-=" | ...) assignment)?
export function parseAssignment(p: Parser): Expr {
  const target = parseConditional(p);
  const operator = COMPOUND_ASSIGNMENTS.get(p.token.text);
  if (!operator && !p.at("=")) return target;
  const { span } = p.next();
  p.enter();
  const source = parseAssignment(p);
  p.leave();
  return operator
    ? checkCompoundAssignment(p.sema, operator, target, source, span)
    : checkAssignment(p.sema, target, source);
}

// conditional = binary ("?" expression? ":" conditional)?
export function parseConditional(p: Parser): Expr {
  let last = parseBinary(p, 1).expr;
  if (!p.at("?")) return last;
  const arms: { condition: Expr; ifTrue: Expr | undefined; span: Span }[] = [];
  p.enter();
  while (p.at("?")) {
    const { span } = p.next();
    arms.push({ condition: last, ifTrue: p.at(":") ? undefined : parseExpression(p), span });
    p.expect(":");
    last = parseBinary(p, 1).expr;
  }
  p.leave();
  return arms.reduceRight(
    (ifFalse, arm) => checkConditional(p.sema, arm.condition, arm.ifTrue, ifFalse, arm.span),
    last,
  );
}

// binary = unary (operator unary)*
function parseBinary(p: Parser, minPrecedence: number): Operand {
  let left: Operand = { expr: parseUnary(p) };
  for (;;) {
    const precedence = PRECEDENCE.get(p.token.text) ?? 0;
    if (precedence < minPrecedence) return left;
    const operator = p.next();
    const { text, span } = operator;
    p.enter();
    const right = parseBinary(p, precedence + 1);
    p.leave();
    warnAboutBinary(p.sema, operator, left, right);
    const expr =
      text === "&&" || text === "||"
        ? checkLogical(p.sema, text, left.expr, right.expr, span)
        : checkBinary(p.sema, text as BinaryOperator, left.expr, right.expr, span);
    left = { expr, operator };
  }
}

// unary = ("+" | "-" | "~" | "!" | "*" | "&" | "++" | "--") unary | type-query | cast | postfix
export function parseUnary(p: Parser): Expr {
  p.enter();
  const expr =
    (p.token.kind === "punctuator" ? parsePrefixed(p) : parseTypeQuery(p)) ?? parsePostfix(p, parsePrimary(p));
  p.leave();
  return expr;
}

function parsePrefixed(p: Parser): Expr | undefined {
  const { text, span } = p.token;
  switch (text) {
    case "(":
      return startsType(p, 1) ? parseCast(p) : undefined;
    case "+":
    case "-":
    case "~":
    case "!":
      return checkUnary(p.sema, text, parseOperand(p), p.spanFrom(span));
    case "*":
      return checkDereference(p.sema, parseOperand(p), p.spanFrom(span));
    case "&":
      return checkAddressOf(p.sema, parseOperand(p), p.spanFrom(span));
    case "++":
    case "--":
      return checkIncrement(p.sema, text === "++" ? "+" : "-", parseOperand(p), false, p.spanFrom(span));
    case "^":
      p.sema.rejectUnsupported(span, "blocks are");
      return p.abandon();
    default:
      return undefined;
  }
}

function parseOperand(p: Parser): Expr {
  p.next();
  return parseUnary(p);
}

// cast = "(" type-name ")" (unary | braced-initializer postfix-operator* | arguments postfix-operator*)
function parseCast(p: Parser): Expr {
  const { span } = p.next();
  const type = parseTypeName(p);
  p.expect(")");
  if (p.at("{")) return parseCompoundLiteral(p, type, span);
  // `(float4)(a).x` takes a lane of the literal, as in Clang, rather than casting `(a).x`.
  if (type.kind === "number" && type.lanes > 1 && p.at("(") && p.peek().text !== "{" && !startsType(p, 1)) {
    return parsePostfix(p, checkVectorLiteral(p.sema, type, parseArguments(p), p.spanFrom(span)));
  }
  return checkCast(p.sema, type, parseUnary(p), p.spanFrom(span));
}

export function parseCompoundLiteral(p: Parser, type: CType, start: Span): Expr {
  return parsePostfix(p, checkCompoundLiteral(p.sema, parseInitializer(p, type), p.spanFrom(start)));
}

// postfix-operator = "[" expression "]" | arguments | ("." | "->") name | "++" | "--"
function parsePostfix(p: Parser, primary: Expr): Expr {
  let expr = primary;
  for (;;) {
    const { text } = p.token;
    switch (text) {
      case "[": {
        p.next();
        const index = parseExpression(p);
        expr = checkSubscript(p.sema, expr, index, joinSpans(expr.span, p.expect("]").span));
        break;
      }
      case "(": {
        const call = checkCall(p.sema, expr, parseArguments(p), p.spanFrom(expr.span));
        p.sema.observer?.callChecked(expr, call);
        expr = call;
        break;
      }
      case ".":
      case "->":
        p.sema.observer?.memberExpected(expr.type, p.token);
        p.next();
        expr = checkMember(p.sema, expr, p.expectName("a member name"), text === "->");
        break;
      case "++":
      case "--":
        expr = checkIncrement(p.sema, text === "++" ? "+" : "-", expr, true, joinSpans(expr.span, p.next().span));
        break;
      default:
        return expr;
    }
  }
}

// arguments = "(" (assignment ("," assignment)*)? ")"
export function parseArguments(p: Parser): Expr[] {
  const args: Expr[] = [];
  p.expect("(");
  // A call takes more stack than a bracket does, so it counts as two levels.
  p.enter();
  if (!p.at(")")) {
    do args.push(parseAssignment(p));
    while (p.accept(","));
  }
  p.leave();
  p.expect(")");
  return args;
}

// primary = name | number | character | string+ | "(" expression ")" | statement-expression | intrinsic
function parsePrimary(p: Parser): Expr {
  const { token } = p;
  if (token.kind === "number") return checkNumber(p.sema, p.next());
  if (token.kind === "character") return checkCharacter(p.sema, p.next());
  if (token.kind === "string") return checkStrings(p.sema, parseStrings(p));
  if (token.kind === "identifier") {
    if (p.accept("__extension__")) return parseUnary(p);
    const intrinsic = token.text[0] === "_" ? parseIntrinsic(p) : undefined;
    if (intrinsic) return intrinsic;
    if (p.atName()) return checkName(p.sema, p.next());
  }
  if (!p.accept("(")) p.fail("expected expression");
  const inner = p.at("{") ? parseStatementExpression(p) : parseExpression(p);
  const span = joinSpans(token.span, p.expect(")").span);
  return { ...inner, span, isParenthesized: true };
}

export function parseStrings(p: Parser): Token[] {
  const strings: Token[] = [];
  while (p.token.kind === "string") strings.push(p.next());
  return strings;
}
