// Finds what the name at a place stands for. The index has the answer wherever the parser saw the
// name. Elsewhere (an inactive branch, a macro that is never expanded, text skipped after a syntax
// error) the name is looked up in the scopes around it.

import { predeclared } from "../../frontend/types/predeclared.ts";
import type { CType } from "../../frontend/types/type.ts";
import type { SourceFile } from "../../support/source.ts";
import type { Analysis, Cursor } from "./analyse.ts";
import { functionsOf } from "./outline.ts";
import {
  enclosingBracket,
  isMemberOperator,
  lastBefore,
  macroParameters,
  type RawToken,
  rawTokens,
} from "./raw-tokens.ts";
import { type Entity, type Occurrence, occurrenceOf, touches } from "./source-index.ts";

/** The other directives hold file names and free text. */
const DIRECTIVES_WITH_NAMES = /^(define|undef|(el)?if(n?def)?|pragma)$/;
/** The longest chain such as `a.b[i].c` that the parser did not see. */
const MAX_CHAIN_LENGTH = 32;

/** A name in a macro's body has one occurrence for each expansion, and they may be of different entities. */
export function occurrencesAt({ analysis, file, offset }: Cursor): Occurrence[] {
  const indexed = analysis.index.occurrences.filter(({ span, isPasted }) => !isPasted && touches(span, file, offset));
  if (indexed.length > 0) return indexed;
  const tokens = rawTokens(file);
  const position = lastBefore(tokens, offset + 1);
  const at = [position, position - 1].find(
    (each) => tokens[each]?.kind === "identifier" && touches(tokens[each].span, file, offset),
  );
  const entity = at === undefined ? undefined : resolveByScope(analysis, tokens, at);
  return entity && at !== undefined ? [occurrenceOf(entity, tokens[at].span, false)] : [];
}

/** Every occurrence of `name` in the unit's files, whether or not the parser saw it. */
export function occurrencesOfName(analysis: Analysis, name: string): Occurrence[] {
  const indexed = analysis.index.occurrences.filter(({ entity }) => entity.name === name);
  const unseen = [...analysis.files.values()].flatMap((file) => {
    if (!file.text.includes(name)) return [];
    const seen = new Set(indexed.filter(({ span }) => span.file === file).map(({ span }) => span.start));
    const tokens = rawTokens(file);
    return tokens.flatMap(({ text, span }, position) => {
      const entity = text === name && !seen.has(span.start) ? resolveByScope(analysis, tokens, position) : undefined;
      return entity ? [occurrenceOf(entity, span, false)] : [];
    });
  });
  return indexed.concat(unseen);
}

/** The struct, union or vector whose member follows the `.` or `->` at `position`. */
export function baseOfMember(
  analysis: Analysis,
  tokens: readonly RawToken[],
  position: number,
  chainLength = 0,
): CType | undefined {
  const { file, start } = tokens[position].span;
  const access = analysis.index.memberAccesses.find(
    ({ operator }) => operator.start === start && operator.file === file,
  );
  const type = access?.base ?? typeOfChain(analysis, tokens, position - 1, chainLength + 1);
  return type && (elementOf(type) ?? type);
}

/** The ordinary identifier that is visible at a place. */
export function lookUp({ index }: Analysis, file: SourceFile, offset: number, name: string): Entity {
  const scope = index.scopesAt(file, offset).find(({ names }) => names.has(name));
  return index.entityOf(name, scope?.names.get(name) ?? predeclared(name));
}

function resolveByScope(
  analysis: Analysis,
  tokens: readonly RawToken[],
  position: number,
  chainLength = 0,
): Entity | undefined {
  const { index } = analysis;
  const token = tokens[position];
  const { text, span, directive } = token;
  if (directive && (token === directive[1] || !DIRECTIVES_WITH_NAMES.test(directive[1].text))) return undefined;
  const parameter = macroParameters(token).find((each) => each.text === text);
  if (parameter && token !== directive?.[2]) return macroParameterEntity(parameter);
  const macro = index.macros.get(text);
  if (macro || (directive && directive[1].text !== "define")) return macro;

  const before = tokens[position - 1];
  if (isMemberOperator(before)) {
    const base = baseOfMember(analysis, tokens, position - 1, chainLength);
    return base ? index.memberEntityOf(text, base) : onlyFieldNamed(analysis, text);
  }
  if (!/^(struct|union|enum)$/.test(before?.text ?? "")) {
    return parameterInHead(analysis, token) ?? lookUp(analysis, span.file, span.start, text);
  }
  const [type] = index.scopesAt(span.file, span.start).flatMap(({ tags }) => tags?.get(text) ?? []);
  return type && index.tagEntityOf(text, type);
}

/** An old-style definition names each parameter twice before its body, where the parameters are not yet in scope. */
function parameterInHead(analysis: Analysis, { text, span: { file, start } }: RawToken): Entity | undefined {
  const owner = functionsOf(analysis).find(
    ({ span, definition }) => span.file === file && span.end <= start && start < (definition?.body.span.start ?? 0),
  );
  const parameter = owner?.definition?.params.find(({ name }) => name === text);
  return parameter && analysis.index.entityOf(text, parameter);
}

/** The type of the name, member or subscript that ends at `position`. */
function typeOfChain(
  analysis: Analysis,
  tokens: readonly RawToken[],
  position: number,
  chainLength: number,
): CType | undefined {
  const token = tokens[position];
  if (!token || chainLength > MAX_CHAIN_LENGTH) return undefined;
  if (token.text === "]") {
    const array = typeOfChain(analysis, tokens, enclosingBracket(tokens, position - 1).at - 1, chainLength + 1);
    return array && elementOf(array);
  }
  if (token.kind !== "identifier") return undefined;
  const meaning = resolveByScope(analysis, tokens, position, chainLength)?.meaning;
  if (meaning?.kind === "variable") return meaning.type;
  return meaning?.kind === "field" ? meaning.field.type : undefined;
}

function elementOf(type: CType): CType | undefined {
  if (type.kind === "pointer") return type.pointee;
  return type.kind === "array" ? type.element : undefined;
}

function onlyFieldNamed({ index }: Analysis, name: string): Entity | undefined {
  const fields = new Set(index.records.flatMap(({ type }) => index.memberEntityOf(name, type) ?? []));
  return fields.size === 1 ? [...fields][0] : undefined;
}

const macroParameterEntities = new WeakMap<RawToken, Entity>();

function macroParameterEntity(parameter: RawToken): Entity {
  let entity = macroParameterEntities.get(parameter);
  if (!entity) {
    entity = { name: parameter.text, meaning: { kind: "macro-parameter" }, occurrences: [] };
    entity.occurrences.push(occurrenceOf(entity, parameter.span, true));
    macroParameterEntities.set(parameter, entity);
  }
  return entity;
}
