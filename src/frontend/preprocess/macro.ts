// Macro definitions: reading one from a `#define`, and the table that holds them.

import type { Report } from "../../support/diagnostic.ts";
import { SourceFile, type Span } from "../../support/source.ts";
import { isHash, Lexer, type PpToken } from "./lexer.ts";

/** A token of a macro's body, with the `#` and `##` around it folded in. */
export interface BodyPart {
  readonly token: PpToken;
  /** Which parameter the token names, or -1. */
  readonly param: number;
  readonly stringified: boolean;
  /** Whether `##` joins it to the part before. */
  readonly pasted: boolean;
  /** For `__VA_OPT__(...)`, what is in the brackets. */
  readonly optional: readonly BodyPart[] | undefined;
}

export interface Macro {
  readonly name: string;
  /** Absent for an object-like macro. */
  readonly params: readonly string[] | undefined;
  /** Whether the last parameter takes all remaining arguments. */
  readonly variadic: boolean;
  readonly body: readonly BodyPart[];
  /** The body as written. */
  readonly tokens: readonly PpToken[];
  /** Absent for a predefined macro. */
  readonly span: Span | undefined;
}

/** Returns what follows a predefined macro's name in its `#define`: " 1", or "(x) (x)". */
export type Predefined = (name: string) => string | undefined;

/** Predefined macros are read on first use, once for the whole process. */
const parsedPredefined = new Map<string, Macro | undefined>();

export class MacroTable {
  /** Null for a name that is known not to be a macro. */
  private readonly macros = new Map<string, Macro | null>();
  private readonly predefined: Predefined;

  constructor(predefined: Predefined) {
    this.predefined = predefined;
  }

  find(name: string): Macro | undefined {
    let macro = this.macros.get(name);
    if (macro === undefined) {
      const definition = this.predefined(name);
      macro = (definition !== undefined && parsePredefined(name + definition)) || null;
      this.macros.set(name, macro);
    }
    return macro ?? undefined;
  }

  set(name: string, macro: Macro | undefined): void {
    this.macros.set(name, macro ?? null);
  }
}

function parsePredefined(text: string): Macro | undefined {
  if (!parsedPredefined.has(text)) {
    const ignore = () => {};
    const [name, ...rest] = new Lexer(new SourceFile("<built-in>", text), ignore).restOfLine();
    const macro = parseMacro(name, rest, ignore);
    parsedPredefined.set(text, macro && { ...macro, span: undefined });
  }
  return parsedPredefined.get(text);
}

/** C99 §6.10.3 allows a macro to be redefined only with the same tokens. */
export function sameDefinition(a: Macro, b: Macro): boolean {
  return (
    a.variadic === b.variadic &&
    a.params?.join() === b.params?.join() &&
    a.tokens.length === b.tokens.length &&
    a.tokens.every(
      (token, index) =>
        token.text === b.tokens[index].text && (index === 0 || token.spaceBefore === b.tokens[index].spaceBefore),
    )
  );
}

type Fail = (message: string, at: PpToken) => undefined;

/** Reads what follows the name in a `#define`. */
export function parseMacro(name: PpToken, rest: readonly PpToken[], report: Report): Macro | undefined {
  const fail: Fail = (message, at) => {
    report({ severity: "error", message, span: at.span });
    return undefined;
  };
  const takesArguments = rest.length > 0 && rest[0].text === "(" && !rest[0].spaceBefore;
  const head = takesArguments ? parseParams(rest, fail) : { params: undefined, variadic: false, length: 0 };
  if (!head) return undefined;
  const { params, variadic } = head;
  const tokens = rest.slice(head.length);
  const body = parseBody(tokens, params, variadic, fail);
  return body && { name: name.text, params: params && [...params.keys()], variadic, body, tokens, span: name.span };
}

interface ParamList {
  readonly params: ReadonlyMap<string, number>;
  readonly variadic: boolean;
  /** The list's length in tokens, including the parentheses. */
  readonly length: number;
}

/** "(" (identifier ",")* (identifier | identifier? "...")? ")" */
function parseParams(tokens: readonly PpToken[], fail: Fail): ParamList | undefined {
  const params = new Map<string, number>();
  if (tokens[1]?.text === ")") return { params, variadic: false, length: 2 };
  for (let next = 1; next < tokens.length; next++) {
    const token = tokens[next];
    if (token.kind !== "identifier" && token.text !== "...") return fail("expected a macro parameter's name", token);
    if (params.has(token.text)) return fail(`duplicate macro parameter name '${token.text}'`, token);
    params.set(token.text === "..." ? "__VA_ARGS__" : token.text, params.size);
    if (token.text !== "...") next++;
    const variadic = tokens[next]?.text === "...";
    if (variadic) next++;
    if (tokens[next]?.text === ")") return { params, variadic, length: next + 1 };
    if (variadic || tokens[next]?.text !== ",") break;
  }
  return fail("missing ')' in macro parameter list", tokens[0]);
}

function parseBody(
  tokens: readonly PpToken[],
  params: ReadonlyMap<string, number> | undefined,
  allowsOptional: boolean,
  fail: Fail,
): BodyPart[] | undefined {
  const body: BodyPart[] = [];
  let pasted = false;
  for (let next = 0; next < tokens.length; next++) {
    const token = tokens[next];
    if (token.text === "##" || token.text === "%:%:") {
      if (next === 0 || next === tokens.length - 1) return fail("'##' cannot appear at either end of a macro", token);
      pasted = true;
      continue;
    }
    const stringified = params !== undefined && isHash(token);
    if (stringified) next++;
    const param = params?.get(tokens[next]?.text) ?? -1;
    if (stringified && param < 0) return fail("'#' is not followed by a macro parameter", token);
    let optional: BodyPart[] | undefined;
    if (allowsOptional && token.text === "__VA_OPT__") {
      const close = closingBracket(tokens, next + 1);
      if (close === undefined) return fail("expected '(...)' after __VA_OPT__", token);
      optional = parseBody(tokens.slice(next + 2, close), params, false, fail);
      if (!optional) return undefined;
      next = close;
    }
    body.push({ token, param, stringified, pasted, optional });
    pasted = false;
  }
  return body;
}

function closingBracket(tokens: readonly PpToken[], open: number): number | undefined {
  if (tokens[open]?.text !== "(") return undefined;
  for (let next = open, depth = 0; next < tokens.length; next++) {
    if (tokens[next].text === "(") depth++;
    if (tokens[next].text === ")" && --depth === 0) return next;
  }
  return undefined;
}
