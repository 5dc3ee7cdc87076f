// Parses `__attribute__((...))`. One that we do not know is a warning, as in Clang.

import type { Attribute } from "../sema/declaration.ts";
import { requireInteger } from "../sema/expressions/conversions.ts";
import { parseTypeName } from "./declarators.ts";
import { parseConditional } from "./expressions.ts";
import type { Parser } from "./parser.ts";

/** The fewest and the most integer arguments. */
const ARITIES: ReadonlyMap<string, readonly [number, number]> = new Map([
  ["aligned", [0, 1]],
  ["always_inline", [0, 0]],
  ["ext_vector_type", [1, 1]],
  ["noinline", [0, 0]],
  ["opencl_unroll_hint", [0, 1]],
  ["overloadable", [0, 0]],
  ["packed", [0, 0]],
  ["reqd_work_group_size", [3, 3]],
  ["vector_size", [1, 1]],
  ["work_group_size_hint", [3, 3]],
]);

/** These promise or ask for something that changes no result. */
const HARMLESS: ReadonlySet<string> = new Set(
  `annotate artificial cold const convergent deprecated endian fallthrough flatten format gnu_inline hot may_alias
   noduplicate nodebug nonnull noreturn nosvm nothrow optnone pure unused used visibility warn_unused_result`.split(
    /\s+/,
  ),
);

/** For `__has_attribute`. */
export function isKnownAttribute(name: string): boolean {
  return name === "vec_type_hint" || ARITIES.has(name) || HARMLESS.has(name);
}

export function atAttribute(p: Parser): boolean {
  return p.at("__attribute__") || p.at("__attribute");
}

// attributes = ("__attribute__" "(" "(" attribute? ("," attribute?)* ")" ")")*
export function parseAttributes(p: Parser, into: Attribute[] = []): Attribute[] {
  while (atAttribute(p)) {
    p.next();
    p.expect("(", "after '__attribute__'");
    p.expect("(", "after '__attribute__('");
    do {
      const attribute = p.token.kind === "identifier" ? parseAttribute(p) : undefined;
      if (attribute) into.push(attribute);
    } while (p.accept(","));
    p.expect(")");
    p.expect(")");
  }
  return into;
}

// attribute = word ("(" (type-name | constant ("," constant)*)? ")")?
function parseAttribute(p: Parser): Attribute | undefined {
  const { text, span } = p.next();
  const name = text.replace(/^__(.+)__$/, "$1");
  if (name === "vec_type_hint") {
    p.expect("(");
    const type = parseTypeName(p);
    p.expect(")");
    return { name, span, numbers: [], type };
  }
  const arity = ARITIES.get(name);
  if (!arity) {
    if (!HARMLESS.has(name)) p.sema.warn(span, `unknown attribute '${name}' ignored`);
    if (p.at("(")) p.skipParentheses();
    return undefined;
  }

  const values: (bigint | undefined)[] = [];
  if (p.accept("(") && !p.accept(")")) {
    do values.push(requireInteger(p.sema, parseConditional(p), `argument of '${name}' attribute`));
    while (p.accept(","));
    p.expect(")");
  }
  const [fewest, most] = arity;
  if (values.length < fewest || values.length > most) {
    const count = `${fewest === most ? "exactly" : "at most"} ${most} argument${most === 1 ? "" : "s"}`;
    p.sema.error(span, `'${name}' attribute takes ${count}`);
    return undefined;
  }
  return values.includes(undefined) ? undefined : { name, span, numbers: values.map(Number) };
}
