// The notation for signatures in the tables: `result(parameter, ...)`.
//
// A form is read at one instance of its row, which is a scalar type and a width.
//
//   T            the instance's type          S       its element type
//   I, U         signed and unsigned integers of T's size and width
//   W            integers of twice T's size, with its sign and width
//   R            what comparing two Ts gives: `int` for scalars, I for vectors
//   A            the atomic type of S         intN    `int` (or any scalar) at T's width
//   uint, float4, void, sampler, event        themselves; `S4` is four of S
//   const global T*                           a pointer; with no space named, into any space
//   image2d:rw   an image; it may be read_only (r), write_only (w) or read_write (b, for both)
//   ...          any further arguments

import type { ScalarName } from "../ir/core/debug.ts";
import type { ImageAccess, ImageKind } from "../ir/core/kernel.ts";
import type { AddressSpace } from "../ir/core/types.ts";
import { defined, InternalError } from "../support/assert.ts";
import type { BuiltinType } from "./overload.ts";
import { bitsOf, integerOfBits, isScalarName, isSigned, numberType, typeName } from "./types.ts";

export interface Signature {
  readonly result: BuiltinType;
  readonly params: readonly BuiltinType[];
  readonly variadic: boolean;
}

const SPACES: readonly AddressSpace[] = ["private", "local", "global", "constant", "generic"];
const ACCESSES: Record<string, ImageAccess> = { r: "read_only", w: "write_only", b: "read_write" };

type TypeAt = (scalar: ScalarName, lanes: number) => BuiltinType;

/** Parses a form once, to be read at many instances. */
export function parseForm(form: string): (scalar: ScalarName, lanes: number) => Signature {
  const [, resultText, paramsText] = defined(/^(.+)\((.*)\)$/.exec(form), `the parameter list of ${form}`);
  const words = paramsText === "" ? [] : paramsText.split(", ");
  const variadic = words.at(-1) === "...";
  const result = parseType(resultText);
  const params = (variadic ? words.slice(0, -1) : words).map(parseType);
  return (scalar, lanes) => ({
    result: result(scalar, lanes),
    params: params.map((param) => param(scalar, lanes)),
    variadic,
  });
}

function parseType(text: string): TypeAt {
  if (text.endsWith("*")) return parsePointer(text.slice(0, -1).split(" "));
  if (text.startsWith("image")) {
    const [image, letters] = text.slice("image".length).split(":");
    const access = Array.from(letters, (letter) => ACCESSES[letter]);
    return () => ({ kind: "image", image: image as ImageKind, access });
  }
  switch (text) {
    case "void":
    case "sampler":
    case "event":
      return () => ({ kind: text });
    case "T":
      return numberType;
    case "I":
    case "U":
      return (scalar, lanes) => numberType(integerOfBits(bitsOf(scalar), text === "I"), lanes);
    case "W":
      return (scalar, lanes) => numberType(integerOfBits(2 * bitsOf(scalar), isSigned(scalar)), lanes);
    case "R":
      return (scalar, lanes) => numberType(lanes === 1 ? "int" : integerOfBits(bitsOf(scalar), true), lanes);
    case "A":
      return (scalar) => ({ kind: "atomic", scalar });
    default:
      return parseNamedNumber(text);
  }
}

function parsePointer(words: readonly string[]): TypeAt {
  const pointee = parseType(words[words.length - 1]);
  const space = SPACES.find((candidate) => words.includes(candidate));
  const isConst = words.includes("const");
  return (scalar, lanes) => ({ kind: "pointer", pointee: pointee(scalar, lanes), space, isConst });
}

function parseNamedNumber(text: string): TypeAt {
  const [, name = "", width] = /^([a-z]+|S)(N|\d*)$/.exec(text) ?? [];
  if (name === "S") return (scalar) => numberType(scalar, Number(width || 1));
  if (!isScalarName(name)) throw new InternalError(`a form names the unknown type ${text}`);
  return (_, lanes) => numberType(name, width === "N" ? lanes : Number(width || 1));
}

/** A type in the notation above, with nothing left open. Equal types give equal text. */
export function describeType(type: BuiltinType): string {
  switch (type.kind) {
    case "number":
      return typeName(type.scalar, type.lanes);
    case "atomic":
      return `atomic_${type.scalar}`;
    case "pointer":
      return `${type.isConst ? "const " : ""}${type.space ? `${type.space} ` : ""}${describeType(type.pointee)}*`;
    case "image":
      return `image${type.image}:${type.access.join("|")}`;
    default:
      return type.kind;
  }
}
