// Definitions, declarations and references.

import type { Span } from "../../support/source.ts";
import type { Analysis, Cursor } from "./analyse.ts";
import { occurrencesAt, occurrencesOfName } from "./resolve.ts";
import { type Entity, isRealFile, type Occurrence, touches } from "./source-index.ts";

export interface Reference extends Occurrence {
  readonly analysis: Analysis;
}

/** On the operand of an `#include`, the start of that file. */
export function definitionsAt(cursor: Cursor): Span[] {
  const included = cursor.analysis.index.includes.find(({ operand }) => touches(operand, cursor.file, cursor.offset));
  if (included) return [{ file: included.file, start: 0, end: 0 }];
  return distinctSpans(occurrencesAt(cursor).flatMap(definitionsOf));
}

export function declarationsAt(cursor: Cursor): Span[] {
  const entities = new Set(occurrencesAt(cursor).map(({ entity }) => entity));
  return distinctSpans([...entities].flatMap(declarationsOf).map(({ span }) => span));
}

export function declarationsOf({ occurrences }: Entity): Occurrence[] {
  return occurrences.filter(({ isDeclaration }) => isDeclaration);
}

export function definitionsOf({ entity, macro, call }: Occurrence): Span[] {
  const declarations = declarationsOf(entity);
  const { meaning } = entity;
  if (macro) return macro.span ? [macro.span] : [];
  if (meaning.kind !== "functions") return declarations.map(({ span }) => span);
  // A function's own span is that of its definition, or else of its first prototype.
  const overloads = call?.kind === "call" ? [call.callee] : call?.kind === "builtinCall" ? [] : meaning.overloads;
  const spans = new Set(overloads.map(({ span }) => span));
  return declarations.filter(({ expansion }) => spans.has(expansion)).map(({ span }) => span);
}

/**
 * The references to the name at the cursor, in its unit and in `others`. Entities of different units
 * are the same if they have a declaration in common. With `joinsUses`, so are entities that have any
 * occurrence in common: the variables of two functions, say, that one macro's body names.
 */
export function referencesAt(cursor: Cursor, others: readonly Analysis[], joinsUses = false): Reference[] {
  const start = occurrencesAt(cursor);
  if (start.length === 0) return [];
  const { name } = start[0].entity;
  const candidates = [...new Set([cursor.analysis, ...others])].flatMap((analysis) =>
    occurrencesOfName(analysis, name).map((occurrence) => ({ ...occurrence, analysis })),
  );
  const joins = ({ isDeclaration, span }: Occurrence): boolean => (joinsUses || isDeclaration) && isRealFile(span.file);
  const entities = new Set(start.map(({ entity }) => entity));
  // A fixed point: each round adds the entities that share a place with one found so far.
  for (let count = 0; count < entities.size; ) {
    count = entities.size;
    const places = new Set(candidates.filter((each) => entities.has(each.entity) && joins(each)).map(placeOf));
    for (const each of candidates) if (joins(each) && places.has(placeOf(each))) entities.add(each.entity);
  }
  return candidates.filter(({ entity }) => entities.has(entity));
}

/** Without repeats, and without the spans that are in no file. */
export function distinctSpans(spans: readonly Span[]): Span[] {
  const real = spans.filter(({ file }) => isRealFile(file));
  return [...new Map(real.map((span) => [placeOf({ span }), span])).values()];
}

function placeOf({ span }: { readonly span: Span }): string {
  return `${span.start} ${span.file.name}`;
}
