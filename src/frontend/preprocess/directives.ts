// Reads tokens from a stack of open files, carrying out each directive that it meets (C99 §6.10).
// What it gives is the text between the directives, with its macros not yet expanded.

import type { Diagnostic, Report } from "../../support/diagnostic.ts";
import { SourceFile, type Span } from "../../support/source.ts";
import { FatalError } from "../limits.ts";
import type { PreprocessorObserver } from "../observer.ts";
import { ComputedMacros } from "./computed-macros.ts";
import { evaluateCondition } from "./condition.ts";
import { Expander, type ExpansionContext } from "./expander.ts";
import { findHeader, type HeaderName, parseHeaderName } from "./includes.ts";
import { createToken, isHash, joinTokens, Lexer, type PpToken } from "./lexer.ts";
import { Budget, checkSourceSize, MAX_INCLUDE_DEPTH } from "./limits.ts";
import { type Macro, MacroTable, type Predefined, parseMacro, sameDefinition } from "./macro.ts";

export interface ReaderContext {
  readonly predefined: Predefined;
  /** The width of arithmetic in `#if`. */
  readonly integerBits: number;
  readonly includeDirectories: readonly string[];
  include(path: string): SourceFile | undefined;
  readonly report: Report;
  readonly observer?: PreprocessorObserver;
}

/** An `#if` whose `#endif` is still to come. */
interface Conditional {
  readonly span: Span;
  /** Whether the current branch is compiled. */
  live: boolean;
  /** Whether every later branch is skipped. */
  skipsRest: boolean;
  sawElse: boolean;
}

interface OpenFile {
  readonly lexer: Lexer;
  readonly conditionals: Conditional[];
}

const STEPS_PER_INCLUDE = 200;
const CHARACTERS_PER_STEP = 4;

export class DirectiveReader {
  readonly expansion: ExpansionContext;
  private readonly context: ReaderContext;
  private readonly macros: MacroTable;
  private readonly computed: ComputedMacros;
  private current: OpenFile;
  private readonly includers: OpenFile[] = [];
  /** The contents of the files that have `#pragma once`, since one file may have several paths. */
  private readonly includedOnce = new Set<string>();
  private readonly pushedMacros = new Map<string, (Macro | undefined)[]>();

  constructor(source: SourceFile, context: ReaderContext) {
    const { report } = context;
    this.context = context;
    this.current = { lexer: new Lexer(source, report), conditionals: [] };
    this.macros = new MacroTable(context.predefined);
    this.computed = new ComputedMacros({ report, hasHeader: (name) => this.findHeader(name) !== undefined });
    this.expansion = {
      macros: this.macros,
      active: new Set(),
      budget: new Budget(),
      report,
      observer: context.observer,
      compute: (name, input) => this.computed.compute(name, input),
    };
  }

  next(): PpToken {
    for (;;) {
      const { lexer, conditionals } = this.current;
      const token = lexer.next();
      if (token.kind === "end") {
        for (const { span } of conditionals.splice(0)) this.error("unterminated conditional directive", span);
        const includer = this.includers.pop();
        if (!includer) return token;
        this.current = includer;
      } else if (lexer.startedLine && isHash(token)) {
        const [name, ...operands] = lexer.restOfLine();
        const pragma = name && this.directive(name, operands);
        if (pragma) return pragma;
      } else if (this.isLive()) {
        return token;
      }
    }
  }

  /** `-D name=value`, or `-U name` when there is no value. */
  applyOption(name: string, value: string | undefined): void {
    const text = value === undefined ? `#undef ${name}` : `#define ${name} ${value}`;
    const file = new SourceFile("<command line>", text.replace(/[\r\n]/g, " "));
    const [, directive, ...operands] = new Lexer(file, this.context.report).restOfLine();
    this.directive(directive, operands);
  }

  /** Carries out a pragma that is the preprocessor's, and returns any other as a token for the parser. */
  pragma(words: readonly PpToken[], span: Span): PpToken | undefined {
    const [first, ...rest] = words;
    switch (first?.text) {
      case undefined:
        return undefined;
      case "once":
        this.includedOnce.add(this.current.lexer.file.text);
        return undefined;
      case "push_macro":
      case "pop_macro":
        this.pushOrPopMacro(first, rest);
        return undefined;
      default: {
        // Only pragmas with numeric operands are macro-expanded. An extension's name is a macro too, and must stay.
        const expands = /^(unroll|pack|GCC unroll|clang loop)\b/.test(joinTokens(words.slice(0, 2)));
        const tokens = [first, ...(expands ? this.expander(rest, span).rest() : rest)];
        return createToken("pragma", tokens.map((token) => token.text).join(" "), span);
      }
    }
  }

  private isLive(): boolean {
    const { conditionals } = this.current;
    return conditionals.length === 0 || conditionals[conditionals.length - 1].live;
  }

  private directive(name: PpToken, operands: readonly PpToken[]): PpToken | undefined {
    if (this.conditional(name, operands) || !this.isLive()) return undefined;
    switch (name.text) {
      case "pragma":
        return this.pragma(operands, name.span);
      case "define":
        this.define(name, operands);
        break;
      case "undef":
        if (this.checkMacroName(name, operands)) this.macros.set(operands[0].text, undefined);
        break;
      case "include":
        this.include(name, operands);
        break;
      case "line":
        this.line(name, this.expander(operands, name.span).rest());
        break;
      case "error":
      case "warning":
        this.context.report({ severity: name.text, message: joinTokens(operands) || `#${name.text}`, span: name.span });
        break;
      case "ident":
        break;
      default:
        // Other preprocessors write `# 12 "file"` for `#line` in their output.
        if (name.kind === "number") this.line(name, [name, ...operands]);
        else this.error(`invalid preprocessing directive '#${name.text}'`, name.span);
    }
    return undefined;
  }

  /** Returns false if the directive is not a conditional one. */
  private conditional(name: PpToken, operands: readonly PpToken[]): boolean {
    const { conditionals } = this.current;
    if (/^if(n?def)?$/.test(name.text)) {
      const reachable = this.isLive();
      const live = reachable && this.test(name, operands);
      conditionals.push({ span: name.span, live, skipsRest: live || !reachable, sawElse: false });
      return true;
    }
    if (!/^(elif(n?def)?|else|endif)$/.test(name.text)) return false;
    const open = conditionals.at(-1);
    if (!open) {
      this.error(`#${name.text} without #if`, name.span);
    } else if (name.text === "endif") {
      conditionals.pop();
    } else {
      if (open.sawElse) this.error(`#${name.text} after #else`, name.span);
      open.sawElse ||= name.text === "else";
      open.live = !open.skipsRest && (name.text === "else" || this.test(name, operands));
      open.skipsRest ||= open.live;
    }
    return true;
  }

  private test(name: PpToken, operands: readonly PpToken[]): boolean {
    const isDefined = (macro: string) => this.macros.find(macro) !== undefined || this.computed.has(macro);
    if (name.text.endsWith("def")) {
      return this.checkMacroName(name, operands) && isDefined(operands[0].text) !== name.text.endsWith("ndef");
    }
    const { integerBits, report } = this.context;
    return evaluateCondition(this.expander(operands, (operands.at(-1) ?? name).span), isDefined, integerBits, report);
  }

  private checkMacroName(directive: PpToken, [name]: readonly PpToken[]): boolean {
    if (!name) this.error("macro name missing", directive.span);
    else if (name.kind !== "identifier") this.error("macro name must be an identifier", name.span);
    else if (name.text === "defined") this.error("'defined' cannot be used as a macro name", name.span);
    else return true;
    return false;
  }

  private define(directive: PpToken, operands: readonly PpToken[]): void {
    const { report } = this.context;
    // A token in a definition takes about twice as much memory as one in the output.
    this.expansion.budget.keep(2 * operands.length, directive.span);
    const macro = this.checkMacroName(directive, operands) && parseMacro(operands[0], operands.slice(1), report);
    if (!macro) return;
    const previous = this.macros.find(macro.name);
    if (previous && !sameDefinition(previous, macro)) {
      const message = previous.span ? "previous definition is here" : "OpenCL C predefines it";
      const notes: Diagnostic["notes"] = [{ message, span: previous.span }];
      report({ severity: "warning", message: `'${macro.name}' macro redefined`, span: macro.span, notes });
    }
    this.macros.set(macro.name, macro);
    this.context.observer?.macroDefined(macro);
  }

  private pushOrPopMacro(pragma: PpToken, [open, operand]: readonly PpToken[]): void {
    if (open?.text !== "(" || operand?.kind !== "string") {
      this.error(`expected '#pragma ${pragma.text}("NAME")'`, pragma.span);
      return;
    }
    const name = operand.text.slice(1, -1);
    const pushed = this.pushedMacros.get(name) ?? [];
    this.pushedMacros.set(name, pushed);
    if (pragma.text === "push_macro") pushed.push(this.macros.find(name));
    else if (pushed.length > 0) this.macros.set(name, pushed.pop());
  }

  private include(directive: PpToken, operands: readonly PpToken[]): void {
    const { span } = operands[0] ?? directive;
    const name = parseHeaderName(operands) ?? parseHeaderName(this.expander(operands, span).rest());
    if (!name) {
      this.error('expected "FILENAME" or <FILENAME>', span);
      return;
    }
    const file = this.findHeader(name);
    const { observer, report } = this.context;
    if (!file) {
      const [message, hint] = [`'${name.path}' file not found`, "name its folder with -I in the build options"];
      if (!observer) throw new FatalError(message, span, hint);
      report({ severity: "error", message, span, hint });
      return;
    }
    observer?.fileIncluded({ ...span, end: (operands.at(-1) ?? directive).span.end }, file);
    checkSourceSize(file, span);
    if (this.includedOnce.has(file.text)) return;
    if (this.includers.length >= MAX_INCLUDE_DEPTH) {
      throw new FatalError(`#include is nested deeper than the limit of ${MAX_INCLUDE_DEPTH}`, span);
    }
    this.expansion.budget.spend(STEPS_PER_INCLUDE + file.text.length / CHARACTERS_PER_STEP, span);
    this.includers.push(this.current);
    this.current = { lexer: new Lexer(file, this.context.report), conditionals: [] };
  }

  private findHeader(name: HeaderName): SourceFile | undefined {
    const { context } = this;
    return findHeader(name, this.current.lexer.file, context.includeDirectories, (path) => context.include(path));
  }

  /** "#line" digits string? */
  private line(directive: PpToken, [number, fileName]: readonly PpToken[]): void {
    if (!/^\d{1,10}$/.test(number?.text ?? "") || (fileName && fileName.kind !== "string")) {
      this.error("#line takes a line number, and optionally a file name in quotes", directive.span);
      return;
    }
    const { lexer } = this.current;
    const { lineMarks } = lexer.file;
    const offset = lexer.nextLineOffset();
    const last = lineMarks.at(-1);
    // A file that is included again has its marks already.
    if (last && last.offset >= offset) return;
    const name = fileName?.text.slice(1, -1).replace(/\\(.)/g, "$1") ?? last?.name ?? lexer.file.name;
    lineMarks.push({ offset, line: Number(number.text), name });
  }

  private expander(tokens: readonly PpToken[], span: Span): Expander {
    return Expander.over(this.expansion, tokens, span);
  }

  private error(message: string, span: Span): void {
    this.context.report({ severity: "error", message, span });
  }
}
