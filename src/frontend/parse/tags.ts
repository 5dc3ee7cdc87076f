// Parses structs, unions and enums.

import type { Span } from "../../support/source.ts";
import { convertScalar, isRepresentable } from "../evaluate/scalars.ts";
import { MAX_OBJECT_BYTES } from "../limits.ts";
import { type Attribute, hasAttribute, innermostElement, requestedAlignment } from "../sema/declaration.ts";
import { requireInteger } from "../sema/expressions/conversions.ts";
import type { Token } from "../token.ts";
import { sameType } from "../types/compare.ts";
import { type FieldDeclaration, isComplete, layOutRecord } from "../types/layout.ts";
import { quote } from "../types/print.ts";
import {
  type CType,
  ERROR_TYPE,
  isInteger,
  type NumberType,
  numberType,
  type RecordType,
  unqualified,
} from "../types/type.ts";
import { parseAttributes } from "./attributes.ts";
import { parseStaticAssert } from "./declarations.ts";
import { parseDeclarator } from "./declarators.ts";
import { parseConditional } from "./expressions.ts";
import type { Parser } from "./parser.ts";
import { applyPragmas } from "./pragmas.ts";
import { parseSpecifiers, startsType } from "./specifiers.ts";

interface FieldList {
  readonly fields: FieldDeclaration[];
  readonly names: Set<string>;
}

/** Declared as `enum e : T;`, and not yet defined. */
const opaqueEnums = new WeakSet<CType>();

// record = ("struct" | "union") attributes (name | name? "{" field* "}" attributes)
export function parseRecord(p: Parser): CType {
  const { text, span } = p.next();
  const attributes = parseAttributes(p);
  const tag = p.at("{") ? undefined : p.expectName("a name or '{'");
  const type = findRecord(p, text === "union" ? "union" : "struct", tag);
  if (tag) p.sema.observer?.tagNamed(tag, type, p.at("{"));
  if (!p.accept("{")) return type;

  const list: FieldList = { fields: [], names: new Set() };
  // A record counts as two levels with its specifiers, because parsing one uses twice as much stack.
  p.enter();
  while (!p.at("}") && !p.atEnd) p.recovering(() => parseFields(p, list));
  p.leave();
  applyPragmas(p);
  p.expect("}");
  parseAttributes(p, attributes);
  const layout = layOutRecord(list.fields, {
    isUnion: text === "union",
    isPacked: hasAttribute(attributes, "packed"),
    alignBytes: requestedAlignment(p.sema, attributes),
    maxFieldAlignBytes: p.packing.at(-1),
  });
  if (type.record.layout) p.sema.error(tag?.span ?? span, `redefinition of '${tag?.text}'`);
  else if (layout.sizeBytes > MAX_OBJECT_BYTES)
    p.sema.error(span, `${quote(type)} is too large: the limit is ${MAX_OBJECT_BYTES} bytes`);
  else type.record.layout = layout;
  p.sema.observer?.recordDefined(type, p.spanFrom(span));
  return type.record.layout ? type : ERROR_TYPE;
}

/** A definition, or a lone `struct s;`, declares the tag anew in the current scope. */
function findRecord(p: Parser, keyword: "struct" | "union", tag: Token | undefined): RecordType {
  const declaresHere = p.at("{") || p.at(";");
  const known = tag && (declaresHere ? p.sema.scope.tags?.get(tag.text) : p.sema.lookUpTag(tag.text));
  if (known?.kind === "record" && known.record.keyword === keyword) return known;
  const type: RecordType = { kind: "record", record: { keyword, tag: tag?.text, layout: undefined } };
  if (tag && known) reportWrongTag(p, tag);
  else if (tag) bindTag(p, tag, type);
  return type;
}

function bindTag(p: Parser, tag: Token, type: CType): void {
  p.sema.scope.tags ??= new Map();
  p.sema.scope.tags.set(tag.text, type);
}

function reportWrongTag(p: Parser, tag: Token): void {
  p.sema.error(tag.span, `use of '${tag.text}' with tag type that does not match previous declaration`);
}

// field = static-assert | specifiers (declarator ("," declarator)*)? ";"
function parseFields(p: Parser, list: FieldList): void {
  if (p.accept(";")) return;
  if (p.at("_Static_assert")) {
    parseStaticAssert(p);
    return;
  }
  const specifiers = parseSpecifiers(p);
  if (specifiers.storage) p.sema.error(specifiers.span, "a field cannot have a storage class");
  if (p.at(";")) {
    const { type, attributes, span } = specifiers;
    if (type.kind === "record" && !type.record.tag) addField(p, list, { name: "", type, attributes, span });
    else p.sema.warn("missing-declarations", span, "declaration does not declare anything");
  } else {
    do {
      const declaration = p.at(":") ? undefined : parseDeclarator(p, specifiers, "named");
      if (declaration) addField(p, list, declaration);
      if (p.at(":")) {
        p.sema.error(p.next().span, "bit-fields are not supported in OpenCL");
        parseConditional(p);
      }
    } while (p.accept(","));
  }
  p.expectSemicolon("field declaration");
}

function addField(
  p: Parser,
  { fields, names }: FieldList,
  field: { name: string; type: CType; attributes: readonly Attribute[]; span: Span },
): void {
  const { name, type, attributes, span } = field;
  const lifted = !name && type.kind === "record" ? (type.record.layout?.members.keys() ?? []) : [name];
  for (const member of lifted) {
    if (names.has(member)) p.sema.error(span, `duplicate member '${member}'`);
    names.add(member);
  }
  const problem = whyNotField(type, fields.at(-1));
  if (problem) p.sema.error(span, problem);
  const isPacked = hasAttribute(attributes, "packed");
  fields.push({
    name,
    span,
    type: problem ? ERROR_TYPE : type,
    isPacked,
    alignBytes: requestedAlignment(p.sema, attributes),
  });
}

function whyNotField(type: CType, previous: FieldDeclaration | undefined): string | undefined {
  const element = innermostElement(type);
  if (previous && !isComplete(previous.type)) return `flexible array member '${previous.name}' is not at the end`;
  if (type.kind === "function") return "a field cannot be a function";
  if (!isComplete(element)) return `field has incomplete type ${quote(type)}`;
  if (type.space && type.space !== "private") return "field may not be qualified with an address space";
  if (element.kind === "image" || element.kind === "sampler" || element.kind === "event") {
    return `the ${quote(unqualified(element))} type cannot be used to declare a structure or union field`;
  }
  return undefined;
}

// enum = "enum" attributes (name (":" specifiers)? | name? (":" specifiers)? "{" enumerator ("," enumerator)* ","? "}" attributes)
// enumerator = name attributes ("=" constant)?
export function parseEnum(p: Parser): CType {
  const attributes = parseAttributes(p);
  const tag = p.at("{") || p.at(":") ? undefined : p.expectName("a name or '{'");
  const fixed = p.at(":") && startsType(p, 1) ? parseUnderlyingType(p) : undefined;
  if (tag && !p.at("{")) return findEnum(p, tag, fixed);
  p.expect("{");
  const enumerators = new Map<string, bigint>();
  let [lowest, highest, value] = [0n, 0n, 0n];
  do {
    const { text, span } = p.expectName();
    parseAttributes(p);
    if (p.accept("=")) value = requireInteger(p.sema, parseConditional(p), "enumerator value") ?? value;
    const type = fixed ?? smallestHolding(value, value, ["int", "uint", "long"]);
    if (fixed && !isRepresentable(value, fixed.scalar)) {
      p.sema.error(span, `enumerator value ${value} is not representable in the underlying type ${quote(fixed)}`);
    }
    p.sema.bind(text, { kind: "enumerator", type, value: BigInt(convertScalar(value, type.scalar)), span }, span);
    enumerators.set(text, value);
    lowest = value < lowest ? value : lowest;
    highest = value > highest ? value : highest;
    value++;
  } while (p.accept(",") && !p.at("}"));
  p.expect("}");
  parseAttributes(p, attributes);

  // As in Clang, it is unsigned unless it has a negative value.
  const narrow = hasAttribute(attributes, "packed") ? (["uchar", "char", "ushort", "short"] as const) : [];
  const underlying = fixed ?? smallestHolding(lowest, highest, [...narrow, "uint", "int", "ulong", "long"]);
  const type = { ...underlying, enumerators, alias: tag && `enum ${tag.text}` };
  const previous = tag && p.sema.scope.tags?.get(tag.text);
  if (tag && previous && !(opaqueEnums.has(previous) && sameType(previous, type)))
    p.sema.error(tag.span, `redefinition of '${tag.text}'`);
  else if (tag) bindTag(p, tag, type);
  if (tag) p.sema.observer?.tagNamed(tag, type, true);
  return type;
}

function parseUnderlyingType(p: Parser): NumberType {
  p.next();
  const { type, span } = parseSpecifiers(p);
  if (type.kind === "number" && isInteger(type)) return numberType(type.scalar);
  if (type.kind !== "error")
    p.sema.error(span, `the underlying type of an enum must be an integer (${quote(type)} invalid)`);
  return numberType("int");
}

/** C99 has no forward declaration of an enum, but Clang lets one be named before its definition. */
function findEnum(p: Parser, tag: Token, fixed: NumberType | undefined): CType {
  const earlier = p.sema.lookUpTag(tag.text);
  const known = earlier ?? { ...(fixed ?? numberType("uint")), alias: `enum ${tag.text}` };
  if (fixed && !earlier) {
    opaqueEnums.add(known);
    bindTag(p, tag, known);
  }
  p.sema.observer?.tagNamed(tag, known, false);
  if (known.kind !== "record") return known;
  reportWrongTag(p, tag);
  return ERROR_TYPE;
}

function smallestHolding(lowest: bigint, highest: bigint, candidates: readonly NumberType["scalar"][]): NumberType {
  const holds = (scalar: NumberType["scalar"]): boolean =>
    convertScalar(lowest, scalar) === lowest && convertScalar(highest, scalar) === highest;
  return numberType(candidates.find(holds) ?? "ulong");
}
