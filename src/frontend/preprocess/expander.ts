// Expands the macros in a stream of tokens (C99 §6.10.3).
//
// A macro's replacement is pushed on a stack and read again, ahead of the rest of the input. The
// macro is "active" until its replacement has been read to the end. Meeting its name in that time
// paints the token, and a painted token is never expanded. So no token carries a set of macro
// names, and the work is linear in the tokens made.

import type { Report } from "../../support/diagnostic.ts";
import type { Span } from "../../support/source.ts";
import { FatalError } from "../limits.ts";
import type { PreprocessorObserver } from "../observer.ts";
import { createToken, type PpToken } from "./lexer.ts";
import { type Budget, checkTokenCount, MAX_MACRO_NESTING } from "./limits.ts";
import type { Macro, MacroTable } from "./macro.ts";
import { substitute, withSpace } from "./substitute.ts";

/** What all the expanders of one translation unit share. */
export interface ExpansionContext {
  readonly macros: MacroTable;
  readonly active: Set<Macro>;
  readonly budget: Budget;
  readonly report: Report;
  readonly observer?: PreprocessorObserver;
  /** The value of a name such as `__LINE__`, which may read operands from `input`. */
  compute(name: PpToken, input: Expander): PpToken | undefined;
}

interface Replacement {
  readonly macro: Macro;
  readonly tokens: readonly PpToken[];
  next: number;
}

export class Expander {
  private readonly context: ExpansionContext;
  /** Keeps returning an `end` token once the input is exhausted. */
  private readonly source: () => PpToken;
  private readonly depth: number;
  private readonly stack: Replacement[] = [];
  private lookahead: PpToken | undefined;

  constructor(context: ExpansionContext, source: () => PpToken, depth = 0) {
    this.context = context;
    this.source = source;
    this.depth = depth;
  }

  /** An expander for `tokens` alone, which ends at `span`. */
  static over(context: ExpansionContext, tokens: readonly PpToken[], span: Span, depth = 0): Expander {
    if (depth > MAX_MACRO_NESTING) {
      throw new FatalError(`macro calls are nested deeper than the limit of ${MAX_MACRO_NESTING}`, span);
    }
    let next = 0;
    return new Expander(context, () => (next < tokens.length ? tokens[next++] : createToken("end", "", span)), depth);
  }

  next(): PpToken {
    // The first token of an expansion is spaced as the macro's name was.
    let spaceBefore = false;
    for (;;) {
      const read = this.nextUnexpanded();
      const token: PpToken = spaceBefore ? withSpace(read, true) : read;
      if (token.kind !== "identifier" || token.painted) return token;
      const macro = this.context.macros.find(token.text);
      if (!macro) return (token.text.startsWith("__") && this.context.compute(token, this)) || token;
      if (!this.expand(macro, token)) return token;
      spaceBefore = token.spaceBefore;
    }
  }

  /** All that is left, without the `end`. */
  rest(): PpToken[] {
    const tokens: PpToken[] = [];
    for (let token = this.next(); token.kind !== "end"; token = this.next()) {
      checkTokenCount(tokens.push(token), token.span);
    }
    return tokens;
  }

  /** `tokens` with their macros expanded, apart from the rest of the input. */
  expandAlone(tokens: readonly PpToken[], span: Span): PpToken[] {
    return Expander.over(this.context, tokens, span, this.depth + 1).rest();
  }

  nextUnexpanded(): PpToken {
    const { stack, lookahead } = this;
    if (lookahead) {
      this.lookahead = undefined;
      return lookahead;
    }
    const { active, macros } = this.context;
    while (stack.length > 0 && stack[stack.length - 1].next === stack[stack.length - 1].tokens.length) {
      active.delete(stack[stack.length - 1].macro);
      stack.pop();
    }
    const top = stack.at(-1);
    const token = top ? top.tokens[top.next++] : this.source();
    if (active.size === 0 || token.kind !== "identifier" || token.painted) return token;
    const macro = macros.find(token.text);
    return macro && active.has(macro)
      ? createToken(token.kind, token.text, token.span, token.spaceBefore, true)
      : token;
  }

  /** Takes the next token if it is `(`. */
  acceptOpeningBracket(): boolean {
    const token = this.nextUnexpanded();
    if (token.text !== "(") this.lookahead = token;
    return token.text === "(";
  }

  /**
   * After `name` and `(`, reads to the matching `)`. Commas separate the arguments until there are `maxCount`. The
   * span covers the whole call.
   */
  readArguments(name: PpToken, maxCount: number): { args: PpToken[][]; span: Span } | undefined {
    const args: PpToken[][] = [[]];
    for (let depth = 0, count = 1; ; count++) {
      const token = this.nextUnexpanded();
      if (token.kind === "end") {
        this.lookahead = token;
        this.context.report({ severity: "error", message: `missing ')' in call of '${name.text}'`, span: name.span });
        return undefined;
      }
      this.context.budget.spend(1, name.span);
      checkTokenCount(count, name.span);
      if (token.text === "(") depth++;
      if (token.text === ")" && depth-- === 0) return { args, span: cover(name.span, token.span) };
      if (token.text === "," && depth === 0 && args.length < maxCount) args.push([]);
      else args[args.length - 1].push(token);
    }
  }

  /** Returns false if the name is that of a function-like macro, but no call follows. */
  private expand(macro: Macro, name: PpToken): boolean {
    const { params } = macro;
    if (params && !this.acceptOpeningBracket()) return false;
    const { budget, report, active, observer } = this.context;
    observer?.macroExpanded(name, macro);
    const call = params ? this.readCall(macro, params.length, name) : { args: [], span: name.span };
    if (!call) return true;
    const { args, span } = call;
    const omitsVariadic = args.length < (params?.length ?? 0);
    if (omitsVariadic) args.push([]);
    const expandedArgs: PpToken[][] = [];
    const expanded = (param: number) => {
      expandedArgs[param] ??= this.expandAlone(args[param], span);
      return expandedArgs[param];
    };
    const tokens = substitute({
      macro,
      span,
      args,
      omitsVariadic,
      expanded,
      budget,
      report,
      keepsSpelling: !!observer,
    });
    if (tokens.length > 0) {
      tokens[0] = withSpace(tokens[0], false);
      this.stack.push({ macro, tokens, next: 0 });
      active.add(macro);
    }
    return true;
  }

  private readCall(macro: Macro, count: number, name: PpToken): { args: PpToken[][]; span: Span } | undefined {
    const call = this.readArguments(name, macro.variadic ? count : Number.POSITIVE_INFINITY);
    if (!call) return undefined;
    const { args, span } = call;
    const named = macro.variadic ? count - 1 : count;
    if (named === 0 && args.length === 1 && args[0].length === 0) args.pop();
    if (args.length === named || args.length === count) return call;
    const expected = macro.variadic ? `at least ${named}` : named;
    this.context.report({
      severity: "error",
      message: `too ${args.length > count ? "many" : "few"} arguments to macro '${macro.name}': expected ${expected}, have ${args.length}`,
      span,
      notes: macro.span && [{ message: `'${macro.name}' is defined here`, span: macro.span }],
    });
    return undefined;
  }
}

function cover(first: Span, last: Span): Span {
  return first.file === last.file && last.end > first.end
    ? { file: first.file, start: first.start, end: last.end }
    : first;
}
