// Parses declarators. They read inside out, so one is first gathered as a list of steps, which then
// build its type up from that of the specifiers.

import type { Span } from "../../support/source.ts";
import { evaluateInteger } from "../evaluate/evaluate.ts";
import { MAX_NESTING, MAX_OBJECT_BYTES, nestedTooDeeply } from "../limits.ts";
import { type Attribute, applyTypeAttributes, type Declaration, isMaybeUnused } from "../sema/declaration.ts";
import { toValue } from "../sema/expressions/conversions.ts";
import { hasFailed } from "../sema/sema.ts";
import type { Token } from "../token.ts";
import { isComplete, sizeOf } from "../types/layout.ts";
import { quote } from "../types/spell.ts";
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

type Step = { readonly span: Span } & (
  | { readonly kind: "pointer"; readonly qualifiers: Qualifiers }
  | { readonly kind: "array"; readonly length: number | undefined; readonly qualifiers: Qualifiers }
  | {
      readonly kind: "function";
      readonly params: Parameter[];
      readonly variadic: boolean;
      readonly isIdentifierList?: boolean;
    }
  /** One that has been diagnosed. */
  | { readonly kind: "error" }
);

interface Gathered {
  readonly naming: Naming;
  readonly attributes: Attribute[];
  name: Token | undefined;
}

export function parseDeclarator(p: Parser, specifiers: Specifiers, naming: Naming): Declaration {
  const gathered: Gathered = { naming, attributes: [...specifiers.attributes], name: undefined };
  const steps = parseSteps(p, gathered);
  const attributes = parseAttributes(p, gathered.attributes);
  let type = applyTypeAttributes(p.sema, specifiers.type, attributes);
  if (specifiers.isDeduced && (naming !== "named" || !p.at("=") || specifiers.storage === "typedef")) {
    p.fail("'__auto_type' needs a variable with an initializer", specifiers.span);
  }
  if (steps.length > 0 && steps.length + derivationDepth(type) > MAX_NESTING) throw nestedTooDeeply(steps[0].span);
  for (const step of steps) type = applyStep(p, type, step);
  type = qualify(type, takeAddressSpaces(p, attributes, type));

  const last = steps.at(-1);
  const isDecayedArray = naming === "either" && type.kind === "array";
  if (isDecayedArray && type.kind === "array") {
    type = qualify(pointerWithSpace(p, type.element), last?.kind === "array" ? last.qualifiers : {});
  }
  const { storage, isKernel, isInline } = specifiers;
  const hasIdentifierList = last?.kind === "function" && last.isIdentifierList;
  const span = gathered.name?.span ?? p.spanFrom(specifiers.span);
  return {
    name: gathered.name?.text ?? "",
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
function parseSteps(p: Parser, gathered: Gathered): Step[] {
  p.enter();
  const pointers: Step[] = [];
  parseAttributes(p, gathered.attributes);
  while (p.at("*") || p.at("^")) {
    const { span, text } = p.next();
    if (text === "^") p.sema.rejectOutOfScope(span, "blocks are");
    const qualifiers = parseQualifiers(p, gathered.attributes);
    pointers.push(text === "^" ? { kind: "error", span } : { kind: "pointer", span, qualifiers });
  }

  let inner: Step[] = [];
  if (p.at("(") && !opensParameters(p, gathered.naming)) {
    p.next();
    inner = parseSteps(p, gathered);
    p.expect(")");
  } else if (gathered.naming === "named") gathered.name = p.expectName("identifier or '('");
  else if (gathered.naming === "either" && p.atName()) gathered.name = p.next();

  const suffixes: Step[] = [];
  while (p.at("(") || (p.at("[") && !atAttribute(p))) {
    if (p.at("[")) suffixes.push(parseArraySuffix(p));
    else
      suffixes.push(gathered.naming === "named" && atIdentifierList(p) ? parseIdentifierList(p) : parseParameters(p));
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
function parseArraySuffix(p: Parser): Step {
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
function parseIdentifierList(p: Parser): Step {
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
function parseParameters(p: Parser): Step {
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
  // An image is in global memory, and some kernels say so.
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

function applyStep(p: Parser, type: CType, step: Step): CType {
  const reject = (message: string): CType => {
    p.sema.error(step.span, message);
    return ERROR_TYPE;
  };
  if (step.kind === "error" || (type.kind === "error" && step.kind !== "function")) return ERROR_TYPE;
  if (step.kind === "pointer") {
    if (type.kind === "function") return reject("pointers to functions are not allowed");
    if (type.kind === "image" || type.kind === "sampler")
      return reject(`pointer to type ${quote(type)} is invalid in OpenCL`);
    return qualify(pointerWithSpace(p, type), step.qualifiers);
  }
  if (step.kind === "array") {
    if (!isComplete(type)) return reject(`array has incomplete element type ${quote(type)}`);
    if (type.kind === "image" || type.kind === "sampler")
      return reject(`array of ${quote(type)} type is invalid in OpenCL`);
    if ((step.length ?? 0) * (sizeOf(type) || 1) > MAX_OBJECT_BYTES)
      return reject(`array is too large (${step.length} elements): the limit is ${MAX_OBJECT_BYTES} bytes`);
    return arrayOf(type, step.length);
  }
  const isReturnable = type.kind !== "array" && type.kind !== "function";
  const result = isReturnable ? unqualified(type) : reject(`function cannot return type ${quote(type)}`);
  if (type.space && type.space !== "private") reject("return value cannot be qualified with address space");
  return { kind: "function", result, params: step.params, variadic: step.variadic };
}

function pointerWithSpace(p: Parser, pointee: CType): CType {
  return pointerTo(pointee.space ? pointee : qualify(pointee, { space: p.sema.defaultPointeeSpace }));
}

/** Typedefs can stack pointers and arrays higher than any one declarator does. */
function derivationDepth(type: CType): number {
  let depth = 0;
  for (let inner = type; inner.kind === "pointer" || inner.kind === "array"; depth++) {
    inner = inner.kind === "pointer" ? inner.pointee : inner.element;
  }
  return depth;
}
