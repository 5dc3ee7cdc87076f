// Parses `__attribute__((...))` and C23's `[[...]]`. One that we do not know is a warning, as in Clang.

import type { AddressSpace } from "../../ir/core/types.ts";
import type { Attribute } from "../sema/declaration.ts";
import { requireInteger } from "../sema/expressions/conversions.ts";
import type { Qualifiers } from "../types/type.ts";
import { parseTypeName } from "./declarators.ts";
import { parseConditional, parseStrings } from "./expressions.ts";
import type { Parser } from "./parser.ts";
import { combineQualifiers } from "./specifiers.ts";

/** The minimum and maximum number of integer arguments. */
const ARITIES: ReadonlyMap<string, readonly [number, number]> = new Map([
  ["address_space", [1, 1]],
  ["aligned", [0, 1]],
  ["always_inline", [0, 0]],
  ["ext_vector_type", [1, 1]],
  ["intel_reqd_sub_group_size", [1, 1]],
  ["maybe_unused", [0, 0]],
  ["noinline", [0, 0]],
  ["noreturn", [0, 0]],
  ["opencl_unroll_hint", [0, 1]],
  ["overloadable", [0, 0]],
  ["packed", [0, 0]],
  ["reqd_work_group_size", [3, 3]],
  ["unused", [0, 0]],
  ["used", [0, 0]],
  ["vector_size", [1, 1]],
  ["weak", [0, 0]],
  ["work_group_size_hint", [3, 3]],
]);

/** Hints that change no result, and are ignored. */
const IGNORED: ReadonlySet<string> = new Set(
  `annotate artificial cold const convergent deprecated endian fallthrough flatten format gnu_inline hot may_alias
   likely malloc max_constant_size nodiscard noduplicate nodebug nonnull nosvm nothrow optnone pure returns_nonnull unlikely visibility
   warn_unused_result`.split(/\s+/),
);

/** In SPIR's numbering, which is what `address_space(N)` means in portable kernels. */
const NUMBERED_SPACES: readonly AddressSpace[] = ["private", "global", "constant", "local", "generic"];
const NAMED_SPACE = /^opencl_(private|global|constant|local|generic)(_device|_host)?$/;

/** The widths of GCC's integer machine modes. */
const MODE_BITS: ReadonlyMap<string, number> = new Map(
  Object.entries({ QI: 8, HI: 16, SI: 32, DI: 64, TI: 128, byte: 8, word: 64, pointer: 64 }),
);

/** For `__has_attribute`. */
export function isKnownAttribute(name: string): boolean {
  return (
    ["alias", "mode", "vec_type_hint"].includes(name) ||
    NAMED_SPACE.test(name) ||
    ARITIES.has(name) ||
    IGNORED.has(name)
  );
}

export function atAttribute(p: Parser): boolean {
  return p.at("__attribute__") || p.at("__attribute") || (p.at("[") && p.peek().text === "[");
}

// attributes = ("__attribute__" "(" "(" list ")" ")" | "[" "[" list "]" "]")*
// list = attribute? ("," attribute?)*
export function parseAttributes(p: Parser, into: Attribute[] = []): Attribute[] {
  while (atAttribute(p)) {
    const isBracketed = p.next().text === "[";
    if (isBracketed) p.next();
    else {
      p.expect("(", "after '__attribute__'");
      p.expect("(", "after '__attribute__('");
    }
    do {
      const attribute = p.token.kind === "identifier" ? parseAttribute(p) : undefined;
      if (attribute) into.push(attribute);
    } while (p.accept(","));
    p.expect(isBracketed ? "]" : ")");
    p.expect(isBracketed ? "]" : ")");
  }
  return into;
}

/** Removes the address-space attributes from position `first` on, and adds them to the qualifiers. */
export function takeAddressSpaces(p: Parser, attributes: Attribute[], qualifiers: Qualifiers, first = 0): Qualifiers {
  let combined = qualifiers;
  for (let index = attributes.length - 1; index >= first; index--) {
    if (attributes[index].name !== "address_space") continue;
    const [{ numbers, span }] = attributes.splice(index, 1);
    const space = NUMBERED_SPACES[numbers[0]];
    if (p.sema.isFormat1) continue;
    if (space) combined = combineQualifiers(p, combined, { space }, span);
    else p.sema.error(span, `there is no address space ${numbers[0]}`, { hint: "use __global, __constant or __local" });
  }
  return combined;
}

// attribute = (word "::")? word ("(" (type-name | word | constant ("," constant)*)? ")")?
function parseAttribute(p: Parser): Attribute | undefined {
  if (p.peek().text === ":" && p.peek(2).text === ":") for (let count = 0; count < 3; count++) p.next();
  const { text, span } = p.next();
  const name = withoutUnderscores(text);
  const spaceName = NAMED_SPACE.exec(name)?.[1];
  if (spaceName) return { name: "address_space", span, numbers: [NUMBERED_SPACES.indexOf(spaceName as AddressSpace)] };
  if (name === "mode" && !p.sema.isFormat1) {
    p.expect("(");
    const bits =
      MODE_BITS.get(withoutUnderscores(p.token.text)) ?? p.fail(`unsupported machine mode '${p.token.text}'`);
    p.next();
    p.expect(")");
    return { name, span, numbers: [bits] };
  }
  if (name === "alias") {
    p.expect("(");
    const [target] = parseStrings(p);
    if (!target) p.fail("expected a function's name in quotes");
    p.expect(")");
    return { name, span, numbers: [], text: target.text.slice(1, -1) };
  }
  if (name === "vec_type_hint") {
    p.expect("(");
    const type = parseTypeName(p);
    p.expect(")");
    return { name, span, numbers: [], type };
  }
  const arity = ARITIES.get(name);
  if (!arity) {
    if (!IGNORED.has(name)) p.sema.warn("unknown-attributes", span, `unknown attribute '${name}' ignored`);
    if (p.at("(")) p.skipParentheses();
    return undefined;
  }

  const values: (bigint | undefined)[] = [];
  if (p.accept("(") && !p.accept(")")) {
    do values.push(requireInteger(p.sema, parseConditional(p), `argument of '${name}' attribute`));
    while (p.accept(","));
    p.expect(")");
  }
  const [min, max] = arity;
  if (values.length < min || values.length > max) {
    const count = `${min === max ? "exactly" : "at most"} ${max} argument${max === 1 ? "" : "s"}`;
    p.sema.error(span, `'${name}' attribute takes ${count}`);
    return undefined;
  }
  return values.includes(undefined) ? undefined : { name, span, numbers: values.map(Number) };
}

function withoutUnderscores(word: string): string {
  return word.replace(/^__(.+)__$/, "$1");
}
