// Parses statements.

import type { Span } from "../../support/source.ts";
import type { Attribute } from "../sema/declaration.ts";
import { requireInteger, toCondition, toValue } from "../sema/expressions/conversions.ts";
import { checkReturn } from "../sema/jumps.ts";
import type { Token } from "../token.ts";
import type { Block, Expr, IfArm, Statement } from "../tree.ts";
import { VOID_TYPE } from "../types/type.ts";
import { warnAboutBody } from "../warnings/layout.ts";
import { isWrittenOut } from "../warnings/operators.ts";
import { atAsm, parseAsm } from "./asm.ts";
import { parseAttributes } from "./attributes.ts";
import { parseDeclaration } from "./declarations.ts";
import { parseConditional, parseExpression } from "./expressions.ts";
import type { Parser } from "./parser.ts";
import { applyPragmas, type Unroll } from "./pragmas.ts";
import { startsType } from "./specifiers.ts";

// block = "{" ("__label__" name ("," name)* ";")* statement* "}"
/** The caller opens the scope, which a function's body shares with its parameters. */
export function parseBlock(p: Parser): Block {
  const { span } = p.expect("{");
  const { contracts } = p.sema;
  const body: Statement[] = [];
  const localLabels: Token[] = [];
  while (p.accept("__label__")) {
    do localLabels.push(p.expectName("a label"));
    while (p.accept(","));
    p.expectSemicolon("'__label__'");
  }
  const hidden = p.jumps.declareLocalLabels(localLabels);
  while (!p.at("}") && !p.atEnd) p.recovering(() => body.push(parseStatement(p)));
  p.jumps.restoreLabels(hidden);
  applyPragmas(p);
  p.sema.contracts = contracts;
  p.expect("}");
  return { kind: "block", span: p.spanFrom(span), body };
}

function parseScopedBlock(p: Parser): Block {
  p.sema.openScope();
  const block = parseBlock(p);
  p.sema.closeScope();
  return block;
}

// statement-expression = "(" block ")"
export function parseStatementExpression(p: Parser): Expr {
  if (!p.sema.currentFunction) p.fail("statement expression not allowed at file scope");
  // It uses more stack than other constructs do, so it counts as an extra level.
  p.enter();
  const { span, body } = p.jumps.inStatementExpression(() => parseScopedBlock(p));
  p.leave();
  const flat = body.flatMap((statement) => (statement.kind === "sequence" ? statement.body : statement));
  const last = flat.at(-1);
  if (last?.kind !== "expression") return { kind: "statements", type: VOID_TYPE, span, body, result: undefined };
  return { kind: "statements", type: last.value.type, span, body: flat.slice(0, -1), result: last.value };
}

// statement = label* (declaration | unlabelled)
function parseStatement(p: Parser): Statement {
  p.enter();
  const { span } = p.token;
  const labels: Statement[] = [];
  for (let label = parseLabel(p); label; label = parseLabel(p)) labels.push(label);
  const statement = labels.length > 0 && p.at("}") ? emptyStatement(span) : parseUnlabelled(p);
  p.leave();
  return labels.length > 0 ? { kind: "sequence", span, body: [...labels, statement] } : statement;
}

// label = (name | "case" constant ("..." constant)? | "default") ":"
function parseLabel(p: Parser): Statement | undefined {
  const { span } = p.token;
  if (p.accept("case")) {
    const low = requireInteger(p.sema, parseConditional(p), "case value");
    const high = p.accept("...") ? requireInteger(p.sema, parseConditional(p), "case value") : low;
    const label = p.jumps.addCase(low, high, p.spanFrom(span));
    p.expect(":", "after 'case'");
    return { kind: "label", span, label };
  }
  if (!p.at("default") && !(p.peek().text === ":" && p.atName())) return undefined;
  const name = p.next();
  p.expect(":", "after 'default'");
  return { kind: "label", span, label: name.text === "default" ? p.jumps.addDefault(span) : p.jumps.defineLabel(name) };
}

// unlabelled = attributes (block | if | switch | while | do | for | jump | asm | expression? ";")
function parseUnlabelled(p: Parser): Statement {
  const requested = applyPragmas(p);
  const attributes = parseAttributes(p);
  const unroll = unrollHint(attributes) ?? applyPragmas(p) ?? requested;
  const { text, span } = p.token;
  switch (text) {
    case "{":
      return parseScopedBlock(p);
    case "if":
      return parseIf(p);
    case "switch":
      return parseSwitch(p);
    case "while":
      return parseWhile(p, unroll);
    case "do":
      return parseDo(p, unroll);
    case "for":
      return parseFor(p, unroll);
    case "goto":
    case "break":
    case "continue":
    case "return":
      return parseJump(p);
    default:
      if (atAsm(p)) return parseAsm(p);
      return p.accept(";") ? emptyStatement(span) : parseSimple(p, attributes);
  }
}

function unrollHint(attributes: readonly Attribute[]): Unroll {
  const hint = attributes.find(({ name }) => name === "opencl_unroll_hint");
  return hint && (hint.numbers.length === 0 ? "full" : Math.max(hint.numbers[0], 1));
}

function emptyStatement(span: Span): Statement {
  return { kind: "sequence", span, body: [] };
}

// simple = declaration | expression ";"
function parseSimple(p: Parser, attributes: Attribute[]): Statement {
  p.accept("__extension__");
  const { span } = p.token;
  // An unknown name followed by another name is a declaration with a misspelt type.
  const isMisspeltType =
    p.peek().kind === "identifier" && p.atName() && !p.sema.lookUp(p.token.text) && !p.at("vec_step");
  if (startsType(p) || isMisspeltType || p.at("_Static_assert")) {
    return { kind: "sequence", span, body: parseDeclaration(p, attributes) };
  }
  const value = toValue(p.sema, parseExpression(p));
  p.expectSemicolon("expression");
  return { kind: "expression", span: value.span, value };
}

// condition = "(" expression ")"
function parseCondition(p: Parser, keyword: string): Expr {
  p.expect("(", `after '${keyword}'`);
  const condition = toCondition(p.sema, parseExpression(p));
  p.expect(")");
  return condition;
}

/** The body of an `if`, a loop or a `switch` is a scope even with no braces. */
function parseBody(p: Parser, keyword: Token): Statement {
  const [before, first] = [p.peek(-1), p.token];
  p.sema.openScope();
  const body = parseStatement(p);
  p.sema.closeScope();
  if (keyword.text !== "do") warnAboutBody(p.sema, { keyword, before, first, after: p.token });
  return body;
}

// if = "if" condition statement ("else" "if" condition statement)* ("else" statement)?
function parseIf(p: Parser): Statement {
  const { span } = p.token;
  const arms: IfArm[] = [];
  let keyword: Token;
  do {
    keyword = p.next();
    const condition = parseCondition(p, "if");
    const { token: first } = p;
    const body = parseBody(p, keyword);
    arms.push({ condition, body });
    if (!p.at("else")) {
      const hasInnerElse = body.kind === "if" && (body.otherwise || body.arms.length > 1);
      if (hasInnerElse && isWrittenOut(first) && isWrittenOut(keyword)) {
        p.sema.warn("dangling-else", first.span, "the 'else' belongs to this inner 'if'", { hint: "add braces" });
      }
      return { kind: "if", span, arms, otherwise: undefined };
    }
    keyword = p.next();
  } while (p.at("if"));
  return { kind: "if", span, arms, otherwise: parseBody(p, keyword) };
}

// switch = "switch" "(" expression ")" statement
function parseSwitch(p: Parser): Statement {
  const keyword = p.next();
  const { span } = keyword;
  p.expect("(", "after 'switch'");
  const tested = parseExpression(p);
  p.expect(")");
  const { open, body } = p.jumps.inSwitch(tested, () => parseBody(p, keyword));
  return { kind: "switch", span, value: open.value, cases: open.cases, otherwise: open.otherwise, body };
}

// while = "while" condition statement
function parseWhile(p: Parser, unroll: Unroll): Statement {
  const keyword = p.next();
  const { span } = keyword;
  const condition = parseCondition(p, "while");
  const body = p.jumps.inLoop(() => parseBody(p, keyword));
  return { kind: "loop", span, condition, step: undefined, body, testsFirst: true, unroll };
}

// do = "do" statement "while" condition ";"
function parseDo(p: Parser, unroll: Unroll): Statement {
  const keyword = p.next();
  const { span } = keyword;
  const body = p.jumps.inLoop(() => parseBody(p, keyword));
  p.expect("while", "in do/while loop");
  const condition = parseCondition(p, "while");
  p.expectSemicolon("do/while statement");
  return { kind: "loop", span, condition, step: undefined, body, testsFirst: false, unroll };
}

// for = "for" "(" (simple | ";") expression? ";" expression? ")" statement
function parseFor(p: Parser, unroll: Unroll): Statement {
  const keyword = p.next();
  const { span } = keyword;
  p.expect("(", "after 'for'");
  p.sema.openScope();
  const start = p.accept(";") ? emptyStatement(span) : parseSimple(p, []);
  const condition = p.at(";") ? undefined : toCondition(p.sema, parseExpression(p));
  p.expect(";", "in 'for' statement specifier");
  const step = p.at(")") ? undefined : toValue(p.sema, parseExpression(p));
  p.expect(")");
  const body = p.jumps.inLoop(() => parseBody(p, keyword));
  p.sema.closeScope();
  return {
    kind: "block",
    span,
    body: [start, { kind: "loop", span, condition, step, body, testsFirst: true, unroll }],
  };
}

// jump = ("goto" name | "break" | "continue" | "return" expression?) ";"
function parseJump(p: Parser): Statement {
  const { text, span } = p.next();
  let statement: Statement;
  if (text === "break" || text === "continue") {
    p.jumps.checkExit(text, span);
    statement = { kind: text, span };
  } else if (text === "goto") statement = { kind: "goto", span, label: p.jumps.useLabel(p.expectName("a label")) };
  else {
    const value = checkReturn(p.sema, p.at(";") ? undefined : parseExpression(p), span);
    statement = { kind: "return", span: p.spanFrom(span), value };
  }
  p.expectSemicolon(`${text} statement`);
  return statement;
}
