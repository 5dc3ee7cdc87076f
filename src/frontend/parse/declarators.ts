// Parses declarators. They read inside out, so as in Clang each is first parsed into a list of chunks
// (pointer, array or function), which are then applied to the type of the specifiers.

import type { Span } from "../../support/source.ts";
import { evaluateInteger } from "../evaluate/evaluate.ts";
import { MAX_NESTING, MAX_OBJECT_BYTES, nestedTooDeeply } from "../limits.ts";
import { type Attribute, applyTypeAttributes, type Declaration, isMaybeUnused } from "../sema/declaration.ts";
import { toValue } from "../sema/expressions/conversions.ts";
import { hasFailed } from "../sema/sema.ts";
import type { Token } from "../token.ts";
import { isComplete, sizeOf } from "../types/layout.ts";
import { quote } from "../types/print.ts";
import {
  arrayOf,
  type CType,
  ERROR_TYPE,
  isInteger,
  type Parameter,
  pointerTo,
  type Qualifiers,
  qualify,
  unqualified,
} from "../types/type.ts";
import { atAttribute, parseAttributes, takeAddressSpaces } from "./attributes.ts";
import { parseAssignment } from "./expressions.ts";
import { specifierWord } from "./keywords.ts";
import type { Parser } from "./parser.ts";
import { combineQualifiers, parseSpecifiers, type Specifiers, startsType } from "./specifiers.ts";

/** Whether the declarator must have a name, must not, or (as a parameter) may. */
export type Naming = "named" | "abstract" | "either";

type DeclaratorChunk = { readonly span: Span } & (
  | { readonly kind: "pointer"; readonly qualifiers: Qualifiers }
  | { readonly kind: "array"; readonly length: number | undefined; readonly qualifiers: Qualifiers }
  | {
      readonly kind: "function";
      readonly params: Parameter[];
      readonly variadic: boolean;
      readonly isIdentifierList?: boolean;
    }
  /** A chunk whose error has been reported. */
  | { readonly kind: "error" }
);

interface DeclaratorParts {
  readonly naming: Naming;
  readonly attributes: Attribute[];
  name: Token | undefined;
}

export function parseDeclarator(p: Parser, specifiers: Specifiers, naming: Naming): Declaration {
  const parts: DeclaratorParts = { naming, attributes: [...specifiers.attributes], name: undefined };
  const chunks = parseChunks(p, parts);
  const attributes = parseAttributes(p, parts.attributes);
  let type = applyTypeAttributes(p.sema, specifiers.type, attributes);
  if (specifiers.isDeduced && (naming !== "named" || !p.at("=") || specifiers.storage === "typedef")) {
    p.fail("'__auto_type' needs a variable with an initializer", specifiers.span);
  }
  if (chunks.length > 0 && chunks.length + derivationDepth(type) > MAX_NESTING) throw nestedTooDeeply(chunks[0].span);
  for (const chunk of chunks) type = applyChunk(p, type, chunk);
  type = qualify(type, takeAddressSpaces(p, attributes, type));

  const last = chunks.at(-1);
  const isDecayedArray = naming === "either" && type.kind === "array";
  if (isDecayedArray && type.kind === "array") {
    type = qualify(pointerWithSpace(p, type.element), last?.kind === "array" ? last.qualifiers : {});
  }
  const { storage, isKernel, isInline } = specifiers;
  const hasIdentifierList = last?.kind === "function" && last.isIdentifierList;
  const span = parts.name?.span ?? p.spanFrom(specifiers.span);
  return {
    name: parts.name?.text ?? "",
    span,
    type,
    storage,
    isKernel,
    isInline,
    attributes,
    hasIdentifierList,
    isDecayedArray,
  };
}

// type-name = specifiers abstract-declarator
export function parseTypeName(p: Parser): CType {
  const specifiers = parseSpecifiers(p);
  if (specifiers.storage) p.sema.error(specifiers.span, "type name does not allow storage class to be specified");
  return parseDeclarator(p, specifiers, "abstract").type;
}

// declarator = ("*" qualifiers)* (name | "(" declarator ")")? (array-suffix | parameters)*
function parseChunks(p: Parser, parts: DeclaratorParts): DeclaratorChunk[] {
  p.enter();
  const pointers: DeclaratorChunk[] = [];
  parseAttributes(p, parts.attributes);
  while (p.at("*") || p.at("^")) {
    const { span, text } = p.next();
    if (text === "^") p.sema.rejectUnsupported(span, "blocks are");
    const qualifiers = parseQualifiers(p, parts.attributes);
    pointers.push(text === "^" ? { kind: "error", span } : { kind: "pointer", span, qualifiers });
  }

  let inner: DeclaratorChunk[] = [];
  if (p.at("(") && !opensParameters(p, parts.naming)) {
    p.next();
    inner = parseChunks(p, parts);
    p.expect(")");
  } else if (parts.naming === "named") parts.name = p.expectName("identifier or '('");
  else if (parts.naming === "either" && p.atName()) parts.name = p.next();

  const suffixes: DeclaratorChunk[] = [];
  while (p.at("(") || (p.at("[") && !atAttribute(p))) {
    if (p.at("[")) suffixes.push(parseArraySuffix(p));
    else suffixes.push(parts.naming === "named" && atIdentifierList(p) ? parseIdentifierList(p) : parseParameters(p));
  }
  p.leave();
  return pointers.concat(suffixes.reverse(), inner);
}

function opensParameters(p: Parser, naming: Naming): boolean {
  return naming !== "named" && (p.peek().text === ")" || startsType(p, 1));
}

// qualifiers = (qualifier | attributes)*
function parseQualifiers(p: Parser, attributes: Attribute[]): Qualifiers {
  let qualifiers: Qualifiers = {};
  const firstAttribute = attributes.length;
  for (;;) {
    const word = specifierWord(p.token.text, p.sema.version);
    if (word?.role === "qualifier") qualifiers = combineQualifiers(p, qualifiers, word.qualifiers, p.next().span);
    else if (atAttribute(p)) parseAttributes(p, attributes);
    else return takeAddressSpaces(p, attributes, qualifiers, firstAttribute);
  }
}

// array-suffix = "[" "static"? qualifiers "static"? assignment? "]"
function parseArraySuffix(p: Parser): DeclaratorChunk {
  const { span } = p.next();
  p.accept("static");
  const qualifiers = parseQualifiers(p, []);
  p.accept("static");
  const size = p.at("]") ? undefined : toValue(p.sema, parseAssignment(p));
  p.expect("]");
  if (!size) return { kind: "array", span, length: undefined, qualifiers };
  if (hasFailed(size)) return { kind: "error", span };

  const length = evaluateInteger(size);
  if (!isInteger(size.type)) p.sema.error(size.span, `size of array has non-integer type ${quote(size.type)}`);
  else if (length === undefined) {
    p.sema.error(size.span, "variable length arrays are not supported in OpenCL", {
      hint: "fix the length with a -D option, or pass a __local buffer as an argument",
    });
  } else if (length < 0n) p.sema.error(size.span, "array size is negative");
  else return { kind: "array", span, length: Number(length), qualifiers };
  return { kind: "error", span };
}

/** At the `(` of an old-style definition such as `f(a, b) int a, b; {`. Elsewhere an unknown name is a misspelt type. */
function atIdentifierList(p: Parser): boolean {
  for (let distance = 1; p.peek(distance).kind === "identifier" && !startsType(p, distance); distance += 2) {
    if (p.peek(distance + 1).text === ")") return p.peek(distance + 2).text === "{" || startsType(p, distance + 2);
    if (p.peek(distance + 1).text !== ",") break;
  }
  return false;
}

// identifier-list = "(" name ("," name)* ")"
/** The parameters get their types from the declarations that follow. */
function parseIdentifierList(p: Parser): DeclaratorChunk {
  const { span } = p.next();
  const params: Parameter[] = [];
  do {
    const name = p.expectName();
    params.push({ name: name.text, span: name.span, type: ERROR_TYPE });
  } while (p.accept(","));
  p.expect(")");
  return { kind: "function", span, params, variadic: false, isIdentifierList: true };
}

// parameters = "(" ("void" | parameter ("," parameter)* ("," "...")?)? ")"
function parseParameters(p: Parser): DeclaratorChunk {
  const { span } = p.next();
  const params: Parameter[] = [];
  let variadic = false;
  if (!p.at(")")) {
    do {
      variadic = p.accept("...");
      if (!variadic) params.push(parseParameter(p));
    } while (!variadic && p.accept(","));
  }
  p.expect(")");
  if (params.length === 1 && params[0].type.kind === "void" && !params[0].name) params.pop();
  const untyped = params.find((param) => param.type.kind === "void");
  if (!untyped) return { kind: "function", span, params, variadic };
  p.sema.error(untyped.span, "'void' must be the first and only parameter, and have no name");
  return { kind: "error", span };
}

// parameter = specifiers (declarator | abstract-declarator)
function parseParameter(p: Parser): Parameter {
  if (p.token.kind !== "identifier" && !atAttribute(p)) p.fail("expected parameter declarator");
  return parseParameterDeclarator(p, parseSpecifiers(p));
}

export function parseParameterDeclarator(p: Parser, specifiers: Specifiers): Parameter {
  const { name, span, type, storage, attributes, isDecayedArray } = parseDeclarator(p, specifiers, "either");
  if (storage) p.sema.error(span, "invalid storage class specifier in function declarator");
  if (type.kind === "function") {
    p.sema.error(span, "pointers to functions are not allowed");
    return { name, span, type: ERROR_TYPE };
  }
  // Some kernels write `global` on an image, which is harmless.
  if (type.space && type.space !== "private" && type.kind !== "image" && type.kind !== "error") {
    p.sema.error(span, "parameter may not be qualified with an address space");
  }
  return {
    name,
    span,
    type: type.space ? { ...type, space: undefined } : type,
    isMaybeUnused: isMaybeUnused(attributes),
    isDecayedArray,
  };
}

function applyChunk(p: Parser, type: CType, chunk: DeclaratorChunk): CType {
  const reject = (message: string): CType => {
    p.sema.error(chunk.span, message);
    return ERROR_TYPE;
  };
  if (chunk.kind === "error" || (type.kind === "error" && chunk.kind !== "function")) return ERROR_TYPE;
  if (chunk.kind === "pointer") {
    if (type.kind === "function") return reject("pointers to functions are not allowed");
    if (type.kind === "image" || type.kind === "sampler")
      return reject(`pointer to type ${quote(type)} is invalid in OpenCL`);
    return qualify(pointerWithSpace(p, type), chunk.qualifiers);
  }
  if (chunk.kind === "array") {
    if (!isComplete(type)) return reject(`array has incomplete element type ${quote(type)}`);
    if (type.kind === "image" || type.kind === "sampler")
      return reject(`array of ${quote(type)} type is invalid in OpenCL`);
    if ((chunk.length ?? 0) * (sizeOf(type) || 1) > MAX_OBJECT_BYTES)
      return reject(`array is too large (${chunk.length} elements): the limit is ${MAX_OBJECT_BYTES} bytes`);
    return arrayOf(type, chunk.length);
  }
  const isReturnable = type.kind !== "array" && type.kind !== "function";
  const result = isReturnable ? unqualified(type) : reject(`function cannot return type ${quote(type)}`);
  if (type.space && type.space !== "private") reject("return value cannot be qualified with address space");
  return { kind: "function", result, params: chunk.params, variadic: chunk.variadic };
}

function pointerWithSpace(p: Parser, pointee: CType): CType {
  return pointerTo(pointee.space ? pointee : qualify(pointee, { space: p.sema.defaultPointeeSpace }));
}

/** Counts the pointer and array levels, which typedefs can nest deeper than one declarator may. */
function derivationDepth(type: CType): number {
  let depth = 0;
  for (let inner = type; inner.kind === "pointer" || inner.kind === "array"; depth++) {
    inner = inner.kind === "pointer" ? inner.pointee : inner.element;
  }
  return depth;
}
