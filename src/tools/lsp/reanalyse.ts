// A quick analysis of a large unit after an edit, which skips the bodies of unchanged functions, as
// Clang's SkipFunctionBodies does. They are replaced by blanks, so every offset and line stays right.
//
// File scope and the edited functions are analysed in full, which is enough for hover, completion
// and definitions. A skipped function keeps the diagnostics that it had. An edit elsewhere may have
// changed those, so the result is provisional, and a whole analysis should follow it.

import type { Diagnostic } from "../../support/diagnostic.ts";
import type { SourceFile, Span } from "../../support/source.ts";
import { type Analysis, type AnalysisInput, analyse } from "./analyse.ts";
import { functionsOf } from "./outline.ts";

export interface QuickAnalysis extends Analysis {
  /** Whether the names at this place were analysed. */
  covers(name: string, offset: number): boolean;
}

/** A function's definition, from its name to its closing brace. */
interface Definition {
  readonly span: Span;
  readonly text: string;
  readonly withoutBody: string;
}

/** A definition that the new text still has, now at `start`. */
interface Match {
  readonly definition: Definition;
  readonly start: number;
}

/** Below this many characters of functions, a whole analysis is quick enough. */
const MIN_SKIPPABLE_CHARACTERS = 20_000;
/** Each search for a function that has gone reads the rest of the file. */
const MAX_CHANGED_FUNCTIONS = 50;

export function isWorthSkipping(baseline: Analysis): boolean {
  return definitionsOf(baseline).reduce((sum, { text }) => sum + text.length, 0) >= MIN_SKIPPABLE_CHARACTERS;
}

/** `baseline` is a whole analysis of an earlier text. The function at `focus` is never skipped. */
export function reanalyse(
  baseline: Analysis,
  input: AnalysisInput,
  focus?: { readonly name: string; readonly offset: number },
): QuickAnalysis {
  const skipped = new Map<string, Match[]>();
  const skipBodies = ({ name, text }: { readonly name: string; readonly text: string }) => {
    const definitions = definitionsOf(baseline).filter(({ span }) => span.file.name === name);
    const matches = findAgain(definitions, text).filter((match) => name !== focus?.name || !holds(match, focus.offset));
    skipped.set(name, matches);
    return { name, text: withoutBodies(text, matches) };
  };
  const include = (path: string) => {
    const header = input.include?.(path);
    return header && skipBodies(header);
  };
  const covers = (name: string, offset: number): boolean => !skipped.get(name)?.some((match) => holds(match, offset));
  // A blank body gets warnings of its own, such as for a missing `return`.
  const reportsAt = ({ file, start }: Span): boolean => covers(file.name, start);
  const analysis = analyse({ ...input, ...skipBodies(input), include, reportsAt });

  const move = (span: Span | undefined): Span | undefined => {
    const file = span && analysis.files.get(span.file.name);
    const match = file && skipped.get(file.name)?.find(({ definition }) => isInside(span, definition.span));
    const shift = match && match.start - match.definition.span.start;
    return file && shift !== undefined ? { file, start: span.start + shift, end: span.end + shift } : undefined;
  };
  const kept = baseline.diagnostics.flatMap(({ severity, message, flag, hint, span }): Diagnostic[] => {
    const moved = move(span);
    return moved ? [{ severity, message, flag, hint, span: moved }] : [];
  });
  const bodies = functionsOf(analysis).flatMap(({ definition }) => definition?.body.span ?? []);
  const fresh = analysis.diagnostics.filter(({ severity, message, span }) => {
    // A new warning at file scope may only mean that the uses of something were skipped.
    const isLocal = !span || bodies.some((body) => isInside(span, body));
    return severity === "error" || isLocal || baseline.diagnostics.some((earlier) => earlier.message === message);
  });
  return { ...analysis, diagnostics: [...kept, ...fresh], covers };
}

const definitionLists = new WeakMap<Analysis, Definition[]>();

/** Those whose bodies can be skipped, in order of offset. */
function definitionsOf(analysis: Analysis): Definition[] {
  let definitions = definitionLists.get(analysis);
  if (!definitions) {
    definitions = functionsOf(analysis).flatMap(({ span, definition }) => {
      const body = definition?.body.span;
      return body?.file === span.file && span.end <= body.start ? describe(span.file, span.start, body) : [];
    });
    definitionLists.set(
      analysis,
      definitions.sort((a, b) => a.span.start - b.span.start),
    );
  }
  return definitions;
}

function describe(file: SourceFile, start: number, body: Span): Definition[] {
  const { end } = body;
  const inside = file.text.slice(body.start + 1, end - 1);
  // The braces may have come from macros.
  if (file.text[body.start] !== "{" || file.text[end - 1] !== "}" || !isSelfContained(inside)) return [];
  const blanks = inside.replace(/[^\r\n]+/g, (line) => " ".repeat(line.length));
  const withoutBody = `${file.text.slice(start, body.start)}{${blanks}}`;
  return [{ span: { file, start, end }, text: file.text.slice(start, end), withoutBody }];
}

/** Whether no directive in a body can affect the text after it. */
function isSelfContained(body: string): boolean {
  let depth = 0;
  for (const [, name] of body.matchAll(/#[ \t]*(pragma[ \t]+unroll|\w*)/g)) {
    if (/^if(n?def)?$/.test(name)) depth++;
    else if (name === "endif" && depth > 0) depth--;
    else if (!name.endsWith("unroll") && !(name.startsWith("el") && depth > 0)) return false;
  }
  return depth === 0 && !body.includes("_Pragma");
}

function findAgain(definitions: readonly Definition[], text: string): Match[] {
  const matches: Match[] = [];
  let [from, changed] = [0, 0];
  for (const definition of definitions) {
    const start = text.indexOf(definition.text, from);
    if (start >= 0) {
      matches.push({ definition, start });
      from = start + definition.text.length;
    } else if (++changed > MAX_CHANGED_FUNCTIONS) break;
  }
  return matches;
}

function withoutBodies(text: string, matches: readonly Match[]): string {
  const pieces: string[] = [];
  let from = 0;
  for (const { definition, start } of matches) {
    pieces.push(text.slice(from, start), definition.withoutBody);
    from = start + definition.text.length;
  }
  return [...pieces, text.slice(from)].join("");
}

function holds({ definition, start }: Match, offset: number): boolean {
  return start <= offset && offset < start + definition.text.length;
}

function isInside(inner: Span, outer: Span): boolean {
  return inner.file === outer.file && outer.start <= inner.start && inner.start < outer.end;
}
