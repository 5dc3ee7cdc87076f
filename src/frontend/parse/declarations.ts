// Parses declarations and function definitions, and so a whole translation unit.

import { checkCallGraph } from "../sema/call-graph.ts";
import { type Attribute, type Declaration, declareTypedef } from "../sema/declaration.ts";
import { requireInteger, toValue } from "../sema/expressions/conversions.ts";
import { beginFunction, declareFunction, defineAliases, endFunction, redeclaresBuiltin } from "../sema/functions.ts";
import { initialisePart } from "../sema/initializer-cursor.ts";
import type { Sema } from "../sema/sema.ts";
import { declareVariable, deduceType, defineVariable } from "../sema/variables.ts";
import type { Token } from "../token.ts";
import type { InitializerEntry, Statement } from "../tree.ts";
import { type FunctionType, INT, type Parameter } from "../types/type.ts";
import { warnAboutFunction, warnAboutUnusedFunctions } from "../warnings/functions.ts";
import { atAsm, parseAsm } from "./asm.ts";
import { atAttribute } from "./attributes.ts";
import { parseDeclarator, parseParameterDeclarator } from "./declarators.ts";
import { parseAssignment, parseConditional, parseStrings } from "./expressions.ts";
import { parseInitializer } from "./initializers.ts";
import { Parser } from "./parser.ts";
import { applyPragmas } from "./pragmas.ts";
import { parseSpecifiers } from "./specifiers.ts";
import { parseBlock } from "./statements.ts";

// unit = (declaration | asm | ";")*
/** Parses a translation unit. Its declarations are recorded in `sema`. */
export function parseUnit(tokens: readonly Token[], sema: Sema): void {
  const p = new Parser(tokens, sema);
  for (applyPragmas(p); !p.atEnd; applyPragmas(p)) {
    p.recovering(() => {
      if (p.at("}")) p.sema.error(p.next().span, "extraneous closing brace ('}')");
      else if (atAsm(p)) parseAsm(p);
      else if (!p.accept(";")) parseDeclaration(p, []);
    });
  }
  defineAliases(sema);
  checkCallGraph(sema);
  if (sema.errorCount === 0) warnAboutUnusedFunctions(sema, p.token.span.file);
}

// declaration = static-assert
//             | specifiers (declarator ("=" initializer)? ("," declarator ("=" initializer)?)*)? ";"
//             | specifiers declarator (specifiers declarator ("," declarator)* ";")* block
/** Returns a statement for each variable whose life starts here. */
export function parseDeclaration(p: Parser, attributes: Attribute[]): Statement[] {
  const statements: Statement[] = [];
  if (p.at("_Static_assert")) {
    parseStaticAssert(p);
    return statements;
  }
  if (p.token.kind !== "identifier" && !atAttribute(p)) p.fail("expected identifier or '('");
  const specifiers = parseSpecifiers(p, attributes);
  if (p.accept(";")) return statements;
  do {
    const declaration = parseDeclarator(p, specifiers, "named");
    const { type } = declaration;
    if (declaration.storage === "typedef") declareTypedef(p.sema, declaration);
    else if (type.kind === "error" && p.at("{")) p.abandon();
    else if (specifiers.isDeduced) statements.push(parseDeducedVariable(p, declaration));
    else if (type.kind !== "function") statements.push(parseVariable(p, declaration));
    else if (p.at("{") || declaration.hasIdentifierList) {
      parseFunctionBody(p, declaration, declaration.hasIdentifierList ? parseParameterDeclarations(p, type) : type);
      return statements;
    } else if (!redeclaresBuiltin(p.sema, declaration.name, type)) declareFunction(p.sema, declaration, type);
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

function parseDeducedVariable(p: Parser, declaration: Declaration): Statement {
  p.expect("=");
  const value = toValue(p.sema, parseAssignment(p));
  const symbol = declareVariable(p.sema, { ...declaration, type: deduceType(p.sema, declaration.type, value) });
  const initializer: InitializerEntry[] = [];
  initialisePart(p.sema, { type: symbol.type, offsetBytes: 0 }, value, initializer);
  defineVariable(p.sema, symbol, declaration, { type: symbol.type, initializer });
  return { kind: "declare", span: declaration.span, symbol, initializer };
}

/** The declarations between an old-style definition's identifier list and its body (C99 §6.9.1). */
function parseParameterDeclarations(p: Parser, type: FunctionType): FunctionType {
  const untyped = new Set(type.params.map(({ name }) => name));
  const declared = new Map<string, Parameter>();
  while (!p.at("{")) {
    const specifiers = parseSpecifiers(p);
    do {
      const param = parseParameterDeclarator(p, specifiers);
      if (untyped.delete(param.name)) declared.set(param.name, param);
      else
        p.sema.error(
          param.span,
          `'${param.name}' is ${declared.has(param.name) ? "declared twice" : "not a parameter"}`,
        );
    } while (p.accept(","));
    p.expectSemicolon("parameter declaration");
  }
  const params = type.params.map((param) => {
    if (untyped.has(param.name))
      p.sema.warn("implicit-int", param.span, `parameter '${param.name}' was not declared, and defaults to 'int'`);
    return declared.get(param.name) ?? { ...param, type: INT };
  });
  return { ...type, params };
}

function parseFunctionBody(p: Parser, declaration: Declaration, type: FunctionType): void {
  if (p.sema.currentFunction) p.fail("function definition is not allowed here");
  const symbol = declareFunction(p.sema, declaration, type);
  const params = beginFunction(p.sema, symbol, type, declaration.span);
  const { errorCount, warnings } = p.sema;
  p.beginFunction();
  try {
    const body = parseBlock(p);
    p.jumps.checkGotos();
    const definition = { params, body, closingBrace: p.peek(-1).span };
    symbol.definition = definition;
    if (warnings.hasAny && p.sema.errorCount === errorCount) {
      warnings.forWholeFunction(() => warnAboutFunction(p.sema, symbol, definition));
    }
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
