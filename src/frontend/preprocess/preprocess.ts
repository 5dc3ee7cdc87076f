// The C99 preprocessor: source text in, the parser's tokens out.
//
// It is a pipeline in which each stage pulls tokens from the one before. The lexer splits a file, the directive
// reader follows `#include` and `#if`, the expander replaces macros, and this file deals with what can be seen only
// after expansion.

import type { Bindings } from "../../builtins/overload.ts";
import type { Report } from "../../support/diagnostic.ts";
import { SourceFile } from "../../support/source.ts";
import type { Target } from "../../target/target.ts";
import type { LanguageOptions } from "../language-options.ts";
import { FatalError } from "../limits.ts";
import type { PreprocessorObserver } from "../observer.ts";
import type { Token } from "../token.ts";
import { DirectiveReader } from "./directives.ts";
import { Expander } from "./expander.ts";
import { createToken, Lexer, type PpToken } from "./lexer.ts";
import { checkSourceSize } from "./limits.ts";
import { predefinedMacros } from "./predefined.ts";

export interface PreprocessContext {
  readonly options: LanguageOptions;
  readonly target: Target;
  /** Returns a file by its path, if there is one. */
  include(path: string): SourceFile | undefined;
  readonly report: Report;
  readonly observer?: PreprocessorObserver;
}

export interface LibraryContext {
  readonly target: Target;
  readonly relaxedMath: boolean;
  readonly report: Report;
}

const DIGRAPHS: ReadonlyMap<string, string> = new Map([
  ["<:", "["],
  [":>", "]"],
  ["<%", "{"],
  ["%>", "}"],
  ["%:", "#"],
  ["%:%:", "##"],
]);

/** The last token is `end`. After an error that stops preprocessing, such as a missing file, it is the only one. */
export function preprocess(source: SourceFile, context: PreprocessContext): Token[] {
  const { options, target, report } = context;
  return readAll(source, report, () => {
    checkSourceSize(source);
    const reader = new DirectiveReader(source, {
      predefined: predefinedMacros(options, target),
      integerBits: options.isFormat1 ? 64 : 128,
      includeDirectories: options.includeDirectories,
      include: (path) => context.include(path),
      report,
      observer: context.observer,
    });
    for (const { name, value } of options.macros) reader.applyOption(name, value);
    return reader;
  });
}

/** Preprocesses a declaration of the built-in library, as OpenCL C 3.0 with `bindings` as macros. */
export function preprocessLibrary(source: SourceFile, bindings: Bindings, context: LibraryContext): Token[] {
  const { target, relaxedMath, report } = context;
  const standard = predefinedMacros({ version: 300, fastRelaxedMath: relaxedMath, finiteMathOnly: false }, target);
  const settings = new Map([
    ["__CLEAT_FMA__", Number(target.hasFma)],
    ["__CLEAT_RELAXED_MATH__", Number(relaxedMath)],
    // Only a tool's runtime is compiled for one kernel. Built-ins must ask `get_max_sub_group_size`.
    ["__CLEAT_SUB_GROUP_SIZE__", target.subGroupSize],
    ["__CLEAT_MAX_GROUP_SIZE__", target.maxWorkGroupSize],
  ]);
  const predefined = (name: string) => {
    const value = Object.hasOwn(bindings, name) ? bindings[name] : settings.get(name);
    return value === undefined ? standard(name) : ` ${value}`;
  };
  const readerContext = { predefined, integerBits: 128, includeDirectories: [], include: () => undefined, report };
  return readAll(source, report, () => new DirectiveReader(source, readerContext));
}

function readAll(source: SourceFile, report: Report, open: () => DirectiveReader): Token[] {
  const tokens: Token[] = [];
  try {
    const reader = open();
    const input = new Expander(reader.expansion, () => reader.next());
    for (;;) {
      const token = input.next();
      const finished = token.text === "_Pragma" ? pragmaOperator(token, input, reader, report) : finish(token, report);
      if (finished) tokens.push(finished);
      // Each character of a string may become an element of an array.
      reader.expansion.budget.keep(token.kind === "string" ? token.text.length : 1, token.span);
      if (token.kind === "end") return tokens;
    }
  } catch (error) {
    if (!(error instanceof FatalError)) throw error;
    report(error.diagnostic);
    return [createToken("end", "", { file: source, start: 0, end: 0 })];
  }
}

function finish(token: PpToken, report: Report): Token | undefined {
  const { kind, text, span } = token;
  const openQuote = kind === "stray" && /^L?(["'])/.exec(text)?.[1];
  if (openQuote) {
    report({ severity: "error", message: `missing terminating ${openQuote} character`, span });
    return undefined;
  }
  const plain = kind === "punctuator" && text.length > 1 ? DIGRAPHS.get(text) : undefined;
  return plain ? createToken(kind, plain, span) : token;
}

/** "_Pragma" "(" string ")" */
function pragmaOperator(name: PpToken, input: Expander, reader: DirectiveReader, report: Report): Token | undefined {
  const { span } = name;
  const call = input.acceptOpeningBracket() ? input.readArguments(name, 1) : undefined;
  const operand = input.expandAlone(call?.args[0] ?? [], span);
  if (operand.length !== 1 || operand[0].kind !== "string") {
    report({ severity: "error", message: "_Pragma takes a string in brackets", span });
    return undefined;
  }
  const text = operand[0].text
    .replace(/^L/, "")
    .slice(1, -1)
    .replace(/\\(["\\])/g, "$1");
  reader.expansion.budget.spend(text.length, span);
  const words = new Lexer(new SourceFile("<_Pragma>", text), report).restOfLine();
  return reader.pragma(
    words.map((word) => createToken(word.kind, word.text, span, word.spaceBefore)),
    span,
  );
}
