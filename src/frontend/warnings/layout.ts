// Warnings about statements whose layout suggests another structure than they have.

import type { Span } from "../../support/source.ts";
import type { Sema } from "../sema/sema.ts";
import type { Token } from "../token.ts";
import { isWrittenOut } from "./operators.ts";

/** The tokens around the body of an `if`, an `else` or a loop. */
export interface BodyTokens {
  readonly keyword: Token;
  /** The token before the body, the body's first token, and the token after the body. */
  readonly before: Token;
  readonly first: Token;
  readonly after: Token;
}

/** Indentation beyond this is not compared, which bounds the search for a line's start. */
const MAX_INDENT = 200;

/** The blanks before a token that is the first on its line. */
function indentOf({ file, start }: Span): string | undefined {
  return /[\r\n]([ \t]*)$/.exec(file.text.slice(Math.max(start - MAX_INDENT, 0), start))?.[1];
}

export function warnAboutBody(sema: Sema, { keyword, before, first, after }: BodyTokens): void {
  if (first.text === "{" || !sema.warnings.hasAny || ![keyword, first, after].every(isWrittenOut)) return;
  const isEmpty = first.text === ";";
  if (!isEmpty && !sema.warnings.isOn("misleading-indentation")) return;
  const [outer, next] = [indentOf(keyword.span), indentOf(after.span)];
  const nextIsIndented =
    outer !== undefined && next !== undefined && next.length > outer.length && next.startsWith(outer);
  if (isEmpty) {
    // Anything between the two, such as a macro that expands to nothing, shows that the body is meant to be empty.
    const isAdjacent = first.span.file.text.slice(before.span.end, first.span.start).replace(/ +/, "") === "";
    const isSuspect = keyword.text === "if" ? after.text !== "else" : after.text === "{" || nextIsIndented;
    if (!isAdjacent || !isSuspect) return;
    sema.warn("empty-body", first.span, `'${keyword.text}' statement has empty body`, {
      hint: "remove the ';', or put it on a line of its own",
      fix: { span: first.span, text: "" },
    });
  } else if (nextIsIndented && next === indentOf(first.span) && !/^(\}|else|;)$/.test(after.text)) {
    sema.warn("misleading-indentation", after.span, `this statement is not part of the previous '${keyword.text}'`, {
      hint: "add braces, or indent it less",
    });
  }
}
