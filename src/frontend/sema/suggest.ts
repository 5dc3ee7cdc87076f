// Hints that propose an edit: the name that a misspelt one was meant to be, or a missing conversion.

import type { ScalarName } from "../../ir/core/debug.ts";
import type { Span } from "../../support/source.ts";
import type { Expr } from "../tree.ts";
import type { NumberType } from "../types/type.ts";
import type { Details } from "./sema.ts";

/** Edit distance takes time in the product of the lengths, so longer names get no suggestion. */
const MAX_NAME_LENGTH = 64;

export function sourceText({ file, start, end }: Span): string {
  return file.text.slice(start, end);
}

/** Suggests the closest candidate, if one differs in at most a third of its characters. */
export function didYouMean(name: string, span: Span, candidates: Iterable<string>): Details {
  if (name.length > MAX_NAME_LENGTH) return {};
  let best: string | undefined;
  let limit = Math.floor(name.length / 3);
  for (const candidate of candidates) {
    if (candidate === name || Math.abs(candidate.length - name.length) > limit) continue;
    const distance = editDistance(name, candidate, limit);
    if (distance > limit) continue;
    best = candidate;
    limit = distance - 1;
  }
  if (best === undefined) return {};
  return { hint: `did you mean '${best}'?`, fix: sourceText(span) === name ? { span, text: best } : undefined };
}

/** `replaced` is the text that the call of `convert_T` takes the place of. */
export function convertSuggestion(value: Expr, { scalar, lanes }: NumberType, replaced = value.span): Details {
  const operand = sourceText(value.span);
  const call = (argument: string): string => `convert_${scalar}${lanes}(${argument})`;
  return {
    hint: `write ${call(/^.{1,40}$/.test(operand) ? operand : "...")} to convert each component`,
    fix: { span: replaced, text: call(operand) },
  };
}

export function castSuggestion({ span }: Expr, scalar: ScalarName): Details {
  const operand = sourceText(span);
  if (scalar === "float" && /^-?(\d*\.\d*(e[+-]?\d+)?|\d+e[+-]?\d+)$/i.test(operand)) {
    return { hint: `write ${operand}f`, fix: { span, text: `${operand}f` } };
  }
  const text = `(${scalar})${/^[\w.]+$/.test(operand) ? operand : `(${operand})`}`;
  return { hint: `cast the scalar to '${scalar}'`, fix: { span, text } };
}

/**
 * Optimal string alignment distance: Levenshtein's, where swapping two neighbours also counts as one edit.
 * It gives up past `limit`.
 */
function editDistance(a: string, b: string, limit: number): number {
  let before: number[] = [];
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const swapped = i > 0 && j > 0 && a[i] === b[j - 1] && a[i - 1] === b[j] ? before[j - 1] + 1 : Infinity;
      next.push(Math.min(row[j + 1] + 1, next[j] + 1, row[j] + (a[i] === b[j] ? 0 : 1), swapped));
    }
    if (next.every((distance) => distance > limit)) return Infinity;
    [before, row] = [row, next];
  }
  return row[b.length];
}
