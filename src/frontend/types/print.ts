// Prints types: for messages, for kernel argument queries, and for the names of overloads.

import type { CType, FunctionType, Qualifiers } from "./type.ts";

/** As a message shows it, in quotes, and with what a typedef stands for. */
export function quote(type: CType): string {
  const written = printType(type);
  const meant = printType(type, false);
  return written === meant || type.kind === "record" ? `'${written}'` : `'${written}' (aka '${meant}')`;
}

/** In C's syntax. The private space is named only behind a pointer, where it matters. */
export function printType(type: CType, useAliases = true): string {
  return printDeclarator(type, "", useAliases);
}

/** As a declaration of `name` would be written. */
export function printDeclaration(type: CType, name: string): string {
  return printDeclarator(type, name, true);
}

function printDeclarator(type: CType, inner: string, useAliases: boolean): string {
  const qualifiers = qualifierWords(type, inner.startsWith("*") || inner.startsWith("(*"));
  const join = (name: string): string => [...qualifiers, name].join(" ") + (/^[^[]/.test(inner) ? " " : "") + inner;
  if (useAliases && type.alias) return join(type.alias);
  switch (type.kind) {
    case "pointer": {
      const star = `*${qualifiers.join(" ")}${qualifiers.length > 0 && inner ? " " : ""}${inner}`;
      return printDeclarator(type.pointee, type.pointee.kind === "array" ? `(${star})` : star, useAliases);
    }
    case "array":
      return printDeclarator(type.element, `${inner}[${type.length ?? ""}]`, useAliases);
    case "function":
      return printDeclarator(type.result, `${inner}(${printParameters(type, useAliases)})`, useAliases);
    case "image":
      return join(`${type.access.map((access) => `__${access}`).join("/")} ${baseName(type)}`);
    default:
      return join(baseName(type));
  }
}

function qualifierWords(type: Qualifiers, isPointee: boolean): string[] {
  const words: string[] = [];
  if (type.isConst) words.push("const");
  if (type.isVolatile) words.push("volatile");
  if (type.isRestrict) words.push("restrict");
  if (type.space && (isPointee || type.space !== "private")) words.push(`__${type.space}`);
  return words;
}

function printParameters(type: FunctionType, useAliases: boolean): string {
  const params = type.params.map((param) => printType(param.type, useAliases));
  return (type.variadic ? [...params, "..."] : params).join(", ");
}

function baseName(type: CType): string {
  switch (type.kind) {
    case "number":
      return type.lanes === 1 ? type.scalar : `${type.scalar}${type.lanes}`;
    case "atomic":
      return `atomic_${type.scalar}`;
    case "record":
      return type.record.tag || !type.alias ? `${type.record.keyword} ${type.record.tag ?? "(unnamed)"}` : type.alias;
    case "image":
      return `image${type.image}_t`;
    case "sampler":
    case "event":
      return `${type.kind}_t`;
    default:
      return type.kind;
  }
}

/** Without qualifiers or spaces around the stars, as CL_KERNEL_ARG_TYPE_NAME requires. */
export function bareName(type: CType): string {
  if (type.alias) return type.alias;
  if (type.kind === "pointer") return `${bareName(type.pointee)}*`;
  if (type.kind !== "array") return baseName(type);
  // The outer dimension is written first.
  return bareName(type.element).replace(/\[|$/, (rest) => `[${type.length ?? ""}]${rest}`);
}

/** A name that tells one overload from the others, and is the same in every translation unit. */
export function mangle(name: string, type: FunctionType): string {
  return [name, ...type.params.map((param) => mangleType(param.type))].join(".");
}

function mangleType(type: CType): string {
  if (type.kind === "pointer") {
    return [...qualifierWords(type.pointee, true), mangleType(type.pointee), "ptr"].join("_").replaceAll("__", "");
  }
  if (type.kind === "array") return `${mangleType(type.element)}_x${type.length ?? ""}`;
  const name = type.kind === "image" ? `${type.access[0]}_${baseName(type)}` : baseName(type);
  return name.replace(/\W+/g, "_");
}
