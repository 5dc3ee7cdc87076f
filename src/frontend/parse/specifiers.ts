// Parses declaration specifiers: the words before a declarator, which C allows in any order.

import type { ScalarName } from "../../ir/core/debug.ts";
import type { ImageAccess } from "../../ir/core/kernel.ts";
import type { Span } from "../../support/source.ts";
import type { Attribute, StorageClass } from "../sema/declaration.ts";
import { requireInteger } from "../sema/expressions/conversions.ts";
import { reportUndeclared } from "../sema/expressions/names.ts";
import { alignOf } from "../types/layout.ts";
import { quote } from "../types/print.ts";
import { type CType, ERROR_TYPE, numberType, type Qualifiers, qualify, SCALARS, VOID_TYPE } from "../types/type.ts";
import { parseAttributes, takeAddressSpaces } from "./attributes.ts";
import { parseTypeName } from "./declarators.ts";
import { parseConditional, parseExpression } from "./expressions.ts";
import { type BasicWord, type SpecifierWord, specifierWord } from "./keywords.ts";
import type { Parser } from "./parser.ts";
import { parseEnum, parseRecord } from "./tags.ts";

export interface Specifiers {
  type: CType;
  storage: StorageClass | undefined;
  isKernel: boolean;
  isInline: boolean;
  /** For `__auto_type`. `type` is then `void`, with the qualifiers that were written. */
  isDeduced: boolean;
  readonly attributes: Attribute[];
  readonly span: Span;
}

/** What has been seen of the type so far. */
interface TypeSpecifiers {
  named: CType | undefined;
  readonly words: BasicWord[];
  qualifiers: Qualifiers;
  access: ImageAccess | undefined;
}

/** Keyed by the words in alphabetical order. OpenCL C reserves `long long` for 128 bits, and Clang implements it. */
const BASIC_TYPES: ReadonlyMap<string, ScalarName> = new Map(
  Object.entries({
    bool: ["bool"],
    float: ["float"],
    double: ["double"],
    char: ["char", "char signed"],
    uchar: ["char unsigned"],
    short: ["short", "int short", "short signed", "int short signed"],
    ushort: ["short unsigned", "int short unsigned"],
    int: ["int", "signed", "int signed"],
    uint: ["unsigned", "int unsigned"],
    long: ["long", "int long", "long signed", "int long signed"],
    ulong: ["long unsigned", "int long unsigned"],
    "long long": [
      "long long",
      "int long long",
      "long long signed",
      "int long long signed",
      "__int128",
      "__int128 signed",
    ],
    "unsigned long long": ["long long unsigned", "int long long unsigned", "__int128 unsigned"],
  }).flatMap(([scalar, forms]) => forms.map((form) => [form, scalar as ScalarName] as const)),
);

/** Whether the token that is `distance` ahead begins a type. */
export function startsType(p: Parser, distance = 0): boolean {
  const { kind, text } = p.peek(distance);
  if (kind !== "identifier") return false;
  if (specifierWord(text, p.sema.version)) return text !== "__extension__";
  return p.sema.lookUp(text)?.kind === "typedef" || atPlainTypeof(p, distance);
}

/** OpenCL C does not reserve `typeof`, so it is GNU's operator only where it cannot be the program's own name. */
function atPlainTypeof(p: Parser, distance = 0): boolean {
  return p.peek(distance).text === "typeof" && p.peek(distance + 1).text === "(" && !p.sema.lookUp("typeof");
}

// specifiers = (storage-class | qualifier | type-specifier | "kernel" | "inline" | attributes)+
export function parseSpecifiers(p: Parser, attributes: Attribute[] = []): Specifiers {
  const { span } = p.token;
  const result: Specifiers = {
    type: ERROR_TYPE,
    storage: undefined,
    isKernel: false,
    isInline: false,
    isDeduced: false,
    attributes,
    span,
  };
  const seen: TypeSpecifiers = { named: undefined, words: [], qualifiers: {}, access: undefined };
  p.enter();
  parseAttributes(p, attributes);
  while (p.token.kind === "identifier") {
    const word = specifierWord(p.token.text, p.sema.version);
    if (word) parseWord(p, word, result, seen);
    else if (seen.named || seen.words.length > 0) break;
    else if (atPlainTypeof(p)) parseWord(p, { role: "typeof" }, result, seen);
    else seen.named = parseTypedefName(p);
  }
  p.leave();
  const type = withAccess(p, baseType(p, seen, span), seen.access, span);
  result.type = qualify(type, combineQualifiers(p, type, takeAddressSpaces(p, attributes, seen.qualifiers), span));
  return result;
}

function parseWord(p: Parser, word: SpecifierWord, result: Specifiers, seen: TypeSpecifiers): void {
  const { span, text } = p.token;
  const name = (type: CType): void => {
    if (seen.named) p.fail("cannot combine with previous type specifier", span);
    seen.named = type;
  };
  if (word.role === "attribute") parseAttributes(p, result.attributes);
  else if (word.role === "record") name(parseRecord(p));
  else p.next();
  switch (word.role) {
    case "basic":
      seen.words.push(word.word);
      break;
    case "qualifier":
      seen.qualifiers = combineQualifiers(p, seen.qualifiers, word.qualifiers, span);
      break;
    case "access":
      if (seen.access && seen.access !== word.access) p.sema.error(span, "multiple access qualifiers");
      seen.access = word.access;
      break;
    case "storage":
      if (result.storage && result.storage !== word.storage) {
        p.sema.error(span, `cannot combine with previous '${result.storage}' declaration specifier`);
      }
      result.storage = word.storage;
      break;
    case "kernel":
      result.isKernel = true;
      break;
    case "inline":
      result.isInline = true;
      break;
    case "enum":
      name(parseEnum(p));
      break;
    case "typeof":
      name(parseTypeof(p));
      break;
    case "deduced":
      name(VOID_TYPE);
      result.isDeduced = true;
      break;
    case "noreturn":
      result.attributes.push({ name: "noreturn", span, numbers: [] });
      break;
    case "atomic":
      name(parseAtomic(p, span));
      break;
    case "alignas":
      parseAlignas(p, span, result.attributes);
      break;
    case "forbidden":
      p.sema.error(span, `OpenCL C does not support the '${text}' storage class specifier`);
      break;
    case "pipe":
      p.sema.rejectUnsupported(span, "pipes are");
      seen.access = undefined;
      break;
    default:
      break;
  }
}

export function combineQualifiers(p: Parser, first: Qualifiers, second: Qualifiers, span: Span): Qualifiers {
  if (first.space && second.space && first.space !== second.space) {
    p.sema.error(span, "multiple address spaces specified for type");
  }
  if (second.space === "generic" && p.sema.version < 200) {
    p.sema.error(span, "the generic address space needs OpenCL C 2.0 or later", { hint: "build with -cl-std=CL3.0" });
  }
  return {
    isConst: first.isConst || second.isConst,
    isVolatile: first.isVolatile || second.isVolatile,
    isRestrict: first.isRestrict || second.isRestrict,
    space: first.space ?? second.space,
  };
}

function parseTypedefName(p: Parser): CType {
  const declared = p.sema.lookUp(p.token.text);
  if (declared?.kind === "typedef") {
    p.sema.observer?.nameUsed(p.token, declared);
    p.next();
    return declared.type;
  }
  const following = p.peek();
  if (following.kind !== "identifier" && following.text !== "*" && following.text !== ")") {
    p.fail("a type specifier is required for all declarations");
  }
  const name = p.next();
  const tagged = p.sema.lookUpTag(name.text);
  if (tagged) {
    const keyword = tagged.kind === "record" ? tagged.record.keyword : "enum";
    p.sema.error(name.span, `must use '${keyword}' tag to refer to type '${name.text}'`);
  } else reportUndeclared(p.sema, name, "type");
  return tagged ?? ERROR_TYPE;
}

function baseType(p: Parser, { named, words }: TypeSpecifiers, span: Span): CType {
  if (named && (words.length === 0 || named.kind === "error")) return named;
  if (words.length === 0) p.fail("expected a type");
  const written = words.length === 1 ? words[0] : words.sort().join(" ");
  const key = p.sema.isFormat1 ? written.replace("long long", "long") : written;
  const scalar = BASIC_TYPES.get(key);
  if (!named && (scalar || key === "void")) return scalar ? numberType(scalar) : VOID_TYPE;
  p.sema.error(
    p.spanFrom(span),
    key === "double long" ? "'long double' is reserved in OpenCL C" : "invalid combination of type specifiers",
  );
  return ERROR_TYPE;
}

function withAccess(p: Parser, type: CType, access: ImageAccess | undefined, span: Span): CType {
  if (!access || type.kind === "error") return type;
  if (type.kind === "image") return { ...type, access: [access] };
  p.sema.warn(
    "ignored-attributes",
    p.spanFrom(span),
    `access qualifier '${access}' is ignored on a type that is not an image`,
  );
  return type;
}

// typeof = "typeof" "(" (type-name | expression) ")"
function parseTypeof(p: Parser): CType {
  p.expect("(", "after 'typeof'");
  const type = startsType(p) ? parseTypeName(p) : parseExpression(p).type;
  p.expect(")");
  // Drop the private address space, so that `local typeof(x) y` is valid.
  const anywhere = (inner: CType): CType =>
    inner.kind === "array"
      ? { ...inner, space: undefined, element: anywhere(inner.element) }
      : { ...inner, space: undefined };
  return type.space === "private" ? anywhere(type) : type;
}

// atomic = "_Atomic" "(" type-name ")"
function parseAtomic(p: Parser, span: Span): CType {
  p.expect("(", "after '_Atomic'");
  const type = parseTypeName(p);
  p.expect(")");
  if (type.kind === "number" && type.lanes === 1 && [32, 64].includes(SCALARS[type.scalar].bits)) {
    return { kind: "atomic", scalar: type.scalar };
  }
  if (type.kind !== "error") p.sema.error(span, `there is no atomic type for ${quote(type)}`);
  return ERROR_TYPE;
}

// alignas = "_Alignas" "(" (type-name | constant) ")"
function parseAlignas(p: Parser, span: Span, into: Attribute[]): void {
  p.expect("(", "after '_Alignas'");
  const bytes = startsType(p) ? alignOf(parseTypeName(p)) : requireInteger(p.sema, parseConditional(p), "alignment");
  p.expect(")");
  if (bytes) into.push({ name: "aligned", span, numbers: [Number(bytes)] });
}
