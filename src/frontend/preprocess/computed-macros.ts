// The macros whose value depends on where they are used: `__LINE__`, `__has_include(...)` and others.

import type { Report } from "../../support/diagnostic.ts";
import { isKnownAttribute } from "../parse/attributes.ts";
import { isClangBuiltin } from "../parse/intrinsics.ts";
import { isKnownWarning } from "../warnings/settings.ts";
import type { Expander } from "./expander.ts";
import { type HeaderName, parseHeaderName } from "./includes.ts";
import { createToken, joinTokens, type PpToken } from "./lexer.ts";
import { quote } from "./substitute.ts";

export interface ComputedMacroContext {
  readonly report: Report;
  hasHeader(name: HeaderName): boolean;
}

const words = (text: string): ReadonlySet<string> => new Set(text.split(" "));
const C_FEATURES = words("c_alignas c_alignof c_generic_selections c_static_assert");

/** Clang's tests for what a compiler can do. */
const SUPPORTED: ReadonlyMap<string, (name: string) => boolean> = new Map([
  ["__has_feature", (name) => C_FEATURES.has(name)],
  ["__has_extension", (name) => C_FEATURES.has(name)],
  ["__has_warning", (quoted) => isKnownWarning(quoted.slice(3, -1))],
  ["__has_builtin", isClangBuiltin],
  ["__has_attribute", isKnownAttribute],
  ["__has_c_attribute", (name) => isKnownAttribute(name.replace(/^\w+ ?: ?: ?/, ""))],
]);

const OTHERS = words("__FILE__ __LINE__ __COUNTER__ __has_include");

export class ComputedMacros {
  private readonly context: ComputedMacroContext;
  private counter = 0;

  constructor(context: ComputedMacroContext) {
    this.context = context;
  }

  has(name: string): boolean {
    return OTHERS.has(name) || SUPPORTED.has(name);
  }

  compute(name: PpToken, input: Expander): PpToken | undefined {
    if (!this.has(name.text)) return undefined;
    const { span, spaceBefore } = name;
    if (name.text === "__FILE__") {
      return createToken("string", quote(span.file.position(span.start).fileName), span, spaceBefore);
    }
    return createToken("number", String(this.integerValue(name, input)), span, spaceBefore);
  }

  private integerValue(name: PpToken, input: Expander): number {
    if (name.text === "__LINE__") return name.span.file.position(name.span.start).line;
    if (name.text === "__COUNTER__") return this.counter++;
    if (!input.acceptOpeningBracket()) return this.fail(`missing '(' after '${name.text}'`, name);
    const operand = input.readArguments(name, 1)?.args[0];
    if (!operand) return 0;
    const supported = SUPPORTED.get(name.text);
    if (supported) return Number(supported(joinTokens(operand).replace(/^__(\w+)__$/, "$1")));
    const header = parseHeaderName(operand) ?? parseHeaderName(input.expandAlone(operand, name.span));
    return header ? Number(this.context.hasHeader(header)) : this.fail('expected "FILENAME" or <FILENAME>', name);
  }

  private fail(message: string, name: PpToken): 0 {
    this.context.report({ severity: "error", message, span: name.span });
    return 0;
  }
}
