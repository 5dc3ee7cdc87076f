// The outline of a file: what it declares at file scope, with the fields of each struct.

import type { FunctionSymbol } from "../../frontend/symbols.ts";
import { printType } from "../../frontend/types/print.ts";
import type { CType } from "../../frontend/types/type.ts";
import type { SourceFile, Span } from "../../support/source.ts";
import type { Analysis } from "./analyse.ts";
import type { Occurrence } from "./source-index.ts";

export interface OutlineItem {
  readonly name: string;
  readonly kind: "function" | "variable" | "type" | "struct" | "field" | "enumerator" | "macro";
  readonly detail: string;
  /** The span of the name. */
  readonly span: Span;
  /** The span of the name and the body. */
  readonly extent: Span;
  readonly children: readonly OutlineItem[];
}

export function outlineOf({ index }: Analysis, file: SourceFile): OutlineItem[] {
  const bodies = new Map(index.records.map(({ type, span }) => [type.record, span]));
  const bodyOf = (type: CType): Span | undefined => (type.kind === "record" ? bodies.get(type.record) : undefined);
  const declarations = index.occurrences.filter((each) => each.isDeclaration && each.expansion.file === file);
  return declarations.flatMap((each) => itemOf(each, bodyOf) ?? []).sort((a, b) => a.span.start - b.span.start);
}

/** In order of declaration, and also those whose bodies have errors. */
export function functionsOf({ index }: Analysis): FunctionSymbol[] {
  return [...index.functionSets].flatMap(({ overloads }) => overloads);
}

export function kernelsOf(analysis: Analysis): FunctionSymbol[] {
  return functionsOf(analysis).filter(({ isKernel }) => isKernel);
}

function itemOf(
  { entity: { name, meaning, scope }, expansion: span }: Occurrence,
  bodyOf: (type: CType) => Span | undefined,
): OutlineItem | undefined {
  if (scope?.parent) return undefined;
  const item = (kind: OutlineItem["kind"], detail: string, body?: Span, children: OutlineItem[] = []): OutlineItem => {
    return { name, kind, detail, span, extent: cover(span, body), children };
  };
  switch (meaning.kind) {
    case "macro":
      return item("macro", "");
    case "variable":
      return item("variable", printType(meaning.type));
    case "enumerator":
      return item("enumerator", String(meaning.value));
    case "functions": {
      const defined = meaning.overloads.find((overload) => overload.span === span);
      const symbol = defined ?? meaning.overloads.at(0);
      const detail = symbol ? `${symbol.isKernel ? "kernel " : ""}${printType(symbol.type)}` : "";
      return item("function", detail, defined?.definition?.closingBrace);
    }
    case "tag":
    case "typedef": {
      const { type } = meaning;
      // A struct's fields are listed under its tag, or under its typedef if it has no tag.
      const ownsFields = type.kind === "record" && (meaning.kind === "tag" || !type.record.tag);
      const body = ownsFields ? bodyOf(type) : undefined;
      return body?.file === span.file ? item("struct", "", body, fieldsOf(type, span.file)) : item("type", "");
    }
    default:
      return undefined;
  }
}

function fieldsOf(type: CType, file: SourceFile): OutlineItem[] {
  const fields = type.kind === "record" ? [...(type.record.layout?.members.values() ?? [])] : [];
  return fields
    .filter(({ span }) => span.file === file)
    .map(({ name, type, span }) => ({
      name,
      kind: "field",
      detail: printType(type),
      span,
      extent: span,
      children: [],
    }));
}

function cover(span: Span, other: Span | undefined): Span {
  if (other?.file !== span.file) return span;
  return { file: span.file, start: Math.min(span.start, other.start), end: Math.max(span.end, other.end) };
}
