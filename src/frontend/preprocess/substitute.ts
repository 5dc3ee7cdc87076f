// Puts a macro's arguments into its body, applying `#` and `##` (C99 §6.10.3.1 to §6.10.3.3).

import type { Report } from "../../support/diagnostic.ts";
import { SourceFile, type Span } from "../../support/source.ts";
import { createToken, joinTokens, Lexer, type PpToken } from "./lexer.ts";
import { type Budget, checkTokenCount } from "./limits.ts";
import type { BodyPart, Macro } from "./macro.ts";

export interface MacroCall {
  readonly macro: Macro;
  /** Given to every token that comes from the body. */
  readonly span: Span;
  readonly args: readonly (readonly PpToken[])[];
  /** Whether the call has no variable arguments, as opposed to an empty one. */
  readonly omitsVariadic: boolean;
  /** An argument with its own macros expanded. */
  expanded(param: number): readonly PpToken[];
  readonly budget: Budget;
  readonly report: Report;
  readonly keepsSpelling: boolean;
}

export function substitute(call: MacroCall, body: readonly BodyPart[] = call.macro.body): PpToken[] {
  const result: PpToken[] = [];
  // Whether the left operand of a coming `##` gave no tokens.
  let leftIsEmpty = false;
  for (let index = 0; index < body.length; index++) {
    const part = body[index];
    const pieces = replace(call, part, part.pasted || body[index + 1]?.pasted === true);
    let first = 0;
    if (part.pasted && isVariadicAfterComma(call.macro, part, body[index - 1])) {
      // A GNU extension: `, ## __VA_ARGS__` pastes nothing, but drops the comma if nothing follows.
      if (call.omitsVariadic) result.pop();
    } else if (part.pasted && !leftIsEmpty && pieces.length > 0 && result.length > 0) {
      const joined = paste(call, result[result.length - 1], pieces[0]);
      if (joined) result[result.length - 1] = joined;
      first = joined ? 1 : 0;
    }
    for (let next = first; next < pieces.length; next++) {
      result.push(next === 0 && !part.pasted ? withSpace(pieces[0], part.token.spaceBefore) : pieces[next]);
    }
    leftIsEmpty = pieces.length === 0 && (leftIsEmpty || !part.pasted);
    call.budget.spend(pieces.length + 1, call.span);
    checkTokenCount(result.length, call.span);
  }
  return result;
}

export function withSpace(token: PpToken, spaceBefore: boolean): PpToken {
  if (token.spaceBefore === spaceBefore) return token;
  return createToken(token.kind, token.text, token.span, spaceBefore, token.painted);
}

export function quote(text: string): string {
  return `"${escapeForString(text)}"`;
}

function escapeForString(text: string): string {
  return text.replace(/["\\]/g, "\\$&");
}

function replace(call: MacroCall, part: BodyPart, touchesPaste: boolean): readonly PpToken[] {
  const { token, param } = part;
  if (part.optional) return call.expanded(call.args.length - 1).length > 0 ? substitute(call, part.optional) : [];
  if (param < 0) {
    const { file, start, end } = call.span;
    const span = call.keepsSpelling ? { file, start, end, spelling: token.span } : call.span;
    return [createToken(token.kind, token.text, span, token.spaceBefore)];
  }
  if (part.stringified) return [stringify(call, call.args[param])];
  return touchesPaste ? call.args[param] : call.expanded(param);
}

function isVariadicAfterComma(macro: Macro, part: BodyPart, before: BodyPart): boolean {
  return macro.variadic && part.param + 1 === macro.params?.length && !part.stringified && before.token.text === ",";
}

function stringify(call: MacroCall, tokens: readonly PpToken[]): PpToken {
  const text = joinTokens(tokens, ({ kind, text }) => {
    call.budget.spend(text.length, call.span);
    return kind === "string" || kind === "character" ? escapeForString(text) : text;
  });
  return createToken("string", `"${text}"`, call.span);
}

function paste(call: MacroCall, left: PpToken, right: PpToken): PpToken | undefined {
  const text = left.text + right.text;
  call.budget.spend(text.length, call.span);
  if (left.kind === "identifier" && right.kind === "identifier") {
    return createToken("identifier", text, call.span, left.spaceBefore);
  }
  const token = new Lexer(new SourceFile("", text), () => {}).next();
  if (token.text === text) return createToken(token.kind, text, call.span, left.spaceBefore);
  // The behaviour is undefined (C99 §6.10.3.3). Kernels first written on Windows rely on getting
  // both tokens, as in `a.##b`.
  const message = `pasting formed '${text}', an invalid preprocessing token`;
  call.report({ severity: "warning", message, span: call.span });
  return undefined;
}
