// Parses GNU's `asm`. There is no instruction set to write in, so only a template with no instructions is accepted.
// Programs use that as a barrier to the optimiser.

import { checkAddressOf } from "../sema/expressions/access.ts";
import { checkAssignment } from "../sema/expressions/assignment.ts";
import { convert, toValue } from "../sema/expressions/conversions.ts";
import { callByName } from "../sema/expressions/intrinsics.ts";
import { constantExpr } from "../sema/expressions/literals.ts";
import { hasFailed } from "../sema/sema.ts";
import { type Expr, isPlace, type Statement } from "../tree.ts";
import { INT, VOID_TYPE } from "../types/type.ts";
import { parseExpression, parseStrings } from "./expressions.ts";
import type { Parser } from "./parser.ts";

const KEYWORD = /^(asm|__asm|__asm__)$/;
const QUALIFIER = /^(__)?(volatile|inline)(__)?$/;
/** White space and comments, once the escapes for white space are decoded. */
const NOT_CODE = /\s+|(?:#|\/\/).*|\/\*[\s\S]*?\*\//g;

interface Operand {
  readonly name: string | undefined;
  readonly constraint: string;
  readonly value: Expr;
}

/** `asm` is not reserved, so the program may have declared it. */
export function atAsm(p: Parser): boolean {
  return (
    KEYWORD.test(p.token.text) &&
    (p.peek().text === "(" || QUALIFIER.test(p.peek().text)) &&
    !p.sema.lookUp(p.token.text)
  );
}

// asm = "asm" qualifier* "(" string+ (":" operands (":" operands (":" clobbers)?)?)? ")" ";"
// clobbers = (string+ ("," string+)*)?
export function parseAsm(p: Parser): Statement {
  const { sema } = p;
  const { span } = p.next();
  while (QUALIFIER.test(p.token.text)) p.next();
  p.expect("(", "after 'asm'");
  const template = parseText(p).replaceAll("\\n", "\n").replaceAll("\\t", "\t");
  if (template.replace(NOT_CODE, "") !== "") p.fail("inline assembly is not supported, unless it is empty", span);
  const outputs = p.accept(":") ? parseOperands(p) : [];
  const inputs = p.accept(":") ? parseOperands(p) : [];
  const clobbers: string[] = [];
  if (p.accept(":") && !p.at(")")) {
    do clobbers.push(parseText(p));
    while (p.accept(","));
  }
  p.expect(")");
  p.expectSemicolon("asm statement");

  // An input that is tied to an output shares its register, so the output ends up with the input's value.
  const tiedOutput = ({ constraint }: Operand): Operand | undefined =>
    outputs.find(({ name }, index) => constraint === String(index) || constraint === `[${name}]`);
  const tied = new Set(inputs.map(tiedOutput));
  const effects: Expr[] = [];
  for (const output of outputs) {
    const { value } = output;
    if (!isPlace(value) && !hasFailed(value)) sema.error(value.span, "invalid lvalue in asm output");
    else if (!tied.has(output)) effects.push(discard(p, value));
  }
  for (const input of inputs) {
    const output = tiedOutput(input);
    effects.push(output ? checkAssignment(sema, output.value, input.value) : discard(p, input.value));
  }
  if (clobbers.includes("memory") || [...outputs, ...inputs].some(({ constraint }) => constraint.includes("m"))) {
    effects.push(callByName(sema, "__atomic_signal_fence", [constantExpr(INT, 0n, span)], span));
  }
  return { kind: "sequence", span, body: effects.map((value) => ({ kind: "expression", span, value })) };
}

/** Evaluates an operand for its side effects, without reading the object that it names. */
function discard(p: Parser, operand: Expr): Expr {
  if (operand.kind === "swizzle") return discard(p, operand.base);
  return convert(
    isPlace(operand) ? checkAddressOf(p.sema, operand, operand.span) : toValue(p.sema, operand),
    VOID_TYPE,
  );
}

// operands = (operand ("," operand)*)?
// operand = ("[" name "]")? string+ "(" expression ")"
function parseOperands(p: Parser): Operand[] {
  const operands: Operand[] = [];
  if (p.at(":") || p.at(")")) return operands;
  do {
    const name = p.accept("[") ? p.expectName().text : undefined;
    if (name) p.expect("]");
    const constraint = parseText(p);
    p.expect("(", "after the constraint");
    operands.push({ name, constraint, value: parseExpression(p) });
    p.expect(")");
  } while (p.accept(","));
  return operands;
}

function parseText(p: Parser): string {
  if (p.token.kind !== "string") p.fail("expected a string literal");
  return parseStrings(p)
    .map(({ text }) => text.slice(1, -1))
    .join("");
}
