// Parses declarations and function definitions, and so a whole translation unit.

import { checkCallGraph } from "../sema/call-graph.ts";
import { type Attribute, type Declaration, declareTypedef } from "../sema/declaration.ts";
import { requireInteger } from "../sema/expressions/conversions.ts";
import { beginFunction, declareFunction, endFunction, restatesBuiltin } from "../sema/functions.ts";
import type { Sema } from "../sema/sema.ts";
import { declareVariable, defineVariable } from "../sema/variables.ts";
import type { Token } from "../token.ts";
import type { Statement } from "../tree.ts";
import type { FunctionType } from "../types/type.ts";
import { parseDeclarator } from "./declarators.ts";
import { parseConditional, parseStrings } from "./expressions.ts";
import { parseInitializer } from "./initializers.ts";
import { Parser } from "./parser.ts";
import { applyPragmas } from "./pragmas.ts";
import { parseSpecifiers } from "./specifiers.ts";
import { parseBlock } from "./statements.ts";

// unit = (declaration | ";")*
/** What it declares is left in semantic analysis. */
export function parseUnit(tokens: readonly Token[], sema: Sema): void {
  const p = new Parser(tokens, sema);
  for (applyPragmas(p); !p.atEnd; applyPragmas(p)) {
    p.recovering(() => {
      if (p.at("}")) p.sema.error(p.next().span, "extraneous closing brace ('}')");
      else if (!p.accept(";")) parseDeclaration(p, []);
    });
  }
  checkCallGraph(sema);
}

// declaration = static-assert
//             | specifiers (declarator ("=" initializer)? ("," declarator ("=" initializer)?)*)? ";"
//             | specifiers declarator block
/** Gives a statement for each variable whose life starts here. */
export function parseDeclaration(p: Parser, attributes: Attribute[]): Statement[] {
  const statements: Statement[] = [];
  if (p.at("_Static_assert")) {
    parseStaticAssert(p);
    return statements;
  }
  if (p.token.kind !== "identifier") p.fail("expected identifier or '('");
  const specifiers = parseSpecifiers(p, attributes);
  if (p.accept(";")) return statements;
  do {
    const declaration = parseDeclarator(p, specifiers, "named");
    const { type } = declaration;
    if (declaration.storage === "typedef") declareTypedef(p.sema, declaration);
    else if (type.kind === "error" && p.at("{")) p.abandon();
    else if (type.kind !== "function") statements.push(parseVariable(p, declaration));
    else if (p.at("{")) {
      parseFunctionBody(p, declaration, type);
      return statements;
    } else if (!restatesBuiltin(p.sema, declaration.name, type)) declareFunction(p.sema, declaration, type);
  } while (p.accept(","));
  p.expectSemicolon("declaration");
  return statements;
}

function parseVariable(p: Parser, declaration: Declaration): Statement {
  const symbol = declareVariable(p.sema, declaration);
  const initialization = p.accept("=") ? parseInitializer(p, symbol.type) : undefined;
  defineVariable(p.sema, symbol, declaration, initialization);
  return { kind: "declare", span: declaration.span, symbol, initializer: initialization?.initializer };
}

function parseFunctionBody(p: Parser, declaration: Declaration, type: FunctionType): void {
  if (p.sema.currentFunction) p.fail("function definition is not allowed here");
  const symbol = declareFunction(p.sema, declaration, type);
  const params = beginFunction(p.sema, symbol, type, declaration.span);
  p.beginFunction();
  try {
    const body = parseBlock(p);
    p.jumps.checkGotos();
    symbol.definition = { params, body, closingBrace: p.peek(-1).span };
  } finally {
    p.endFunction();
    endFunction(p.sema);
  }
}

// static-assert = "_Static_assert" "(" constant ("," string+)? ")" ";"
export function parseStaticAssert(p: Parser): void {
  const { span } = p.next();
  p.expect("(", "after '_Static_assert'");
  const holds = requireInteger(p.sema, parseConditional(p), "static assertion expression");
  const message = p.accept(",") ? parseStrings(p).map(({ text }) => text.slice(1, -1)) : [];
  p.expect(")");
  if (holds === 0n)
    p.sema.error(p.spanFrom(span), `static assertion failed${message.length > 0 ? ": " : ""}${message.join("")}`);
  p.expectSemicolon("'_Static_assert'");
}
