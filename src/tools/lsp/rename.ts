// Renaming. It is refused, with the reason, wherever replacing the name could change what the program means.

import { builtinLibrary } from "../../builtins/library.ts";
import { isKeyword } from "../../frontend/parse/keywords.ts";
import { predefinedMacroNames } from "../../frontend/preprocess/predefined.ts";
import type { Span } from "../../support/source.ts";
import type { Analysis, Cursor } from "./analyse.ts";
import { declarationsOf, distinctSpans, type Reference, referencesAt } from "./navigate.ts";
import { lookUp, occurrencesAt, occurrencesOfName } from "./resolve.ts";
import { type Entity, isRealFile, type Occurrence } from "./source-index.ts";

/** Its message is for the user. */
export class RenameError extends Error {}

/** The span of the name at the cursor, if there is one. Throws if that name cannot be renamed. */
export function prepareRename(cursor: Cursor): Span | undefined {
  const occurrences = occurrencesAt(cursor);
  for (const entity of new Set(occurrences.map((each) => each.entity))) checkRenamable(entity);
  return occurrences[0]?.span;
}

/** The spans to replace by `newName`, in the cursor's unit and in `others`. */
export function renameAt(cursor: Cursor, others: readonly Analysis[], newName: string): Span[] {
  if (!prepareRename(cursor)) throw new RenameError("there is no name here");
  if (!/^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(newName)) throw new RenameError(`'${newName}' is not a name`);
  if (isKeyword(newName, cursor.analysis.language.version)) throw new RenameError(`'${newName}' is a keyword`);
  const references = referencesAt(cursor, others, true);
  if (references[0].entity.name === newName) return [];
  for (const entity of new Set(references.map((each) => each.entity))) checkRenamable(entity);
  for (const analysis of new Set(references.map((each) => each.analysis))) {
    const existing = occurrencesOfName(analysis, newName);
    const isMacro = analysis.index.macros.has(newName) || predefinedMacroNames().includes(newName);
    if (isMacro || references.some((each) => each.analysis === analysis && clashes(each, newName, existing))) {
      throw new RenameError(`'${newName}' is already in use`);
    }
  }
  return distinctSpans(references.map(({ span }) => span));
}

function checkRenamable(entity: Entity): void {
  const { name, occurrences } = entity;
  if (declarationsOf(entity).length === 0) throw new RenameError(`'${name}' is not declared in this program`);
  const pasted = occurrences.find(({ isPasted }) => isPasted)?.span;
  if (pasted) {
    const { fileName, line } = pasted.file.position(pasted.start);
    throw new RenameError(`a macro makes '${name}' with ## at ${fileName}:${line}`);
  }
  if (occurrences.some(({ span }) => !isRealFile(span.file))) {
    throw new RenameError(`'${name}' also occurs in the build options`);
  }
}

/** Whether the new name would hide one of the `existing` occurrences of that name, or be hidden by it. */
function clashes(
  { analysis, entity, expansion }: Reference,
  newName: string,
  existing: readonly Occurrence[],
): boolean {
  const { meaning } = entity;
  switch (meaning.kind) {
    case "macro":
    case "macro-parameter":
      return existing.length > 0;
    case "field":
      return analysis.index.records.some(({ type }) => {
        const members = type.record.layout?.members;
        return members?.has(newName) && members.get(entity.name)?.span === meaning.field.span;
      });
    case "label":
    case "tag":
      return existing.some((each) => each.entity.meaning.kind === meaning.kind);
    default: {
      const visible = lookUp(analysis, expansion.file, expansion.start, newName);
      if (visible.meaning.kind !== "undeclared") return true;
      return builtinLibrary.builtin(newName) !== undefined && (meaning.kind === "functions" || existing.length > 0);
    }
  }
}
