// The index of one translation unit: every named entity, and each place where its name occurs.
// The front end fills it as it reads, so it covers whatever error recovery let the parser reach.

import type { ParserObserver, PreprocessorObserver } from "../../frontend/observer.ts";
import type { Macro } from "../../frontend/preprocess/macro.ts";
import type { Scope } from "../../frontend/sema/sema.ts";
import type { Declared, FunctionSet } from "../../frontend/symbols.ts";
import type { Token } from "../../frontend/token.ts";
import type { Expr, Label } from "../../frontend/tree.ts";
import type { CType, Field, NumberType, RecordType } from "../../frontend/types/type.ts";
import { LimitError } from "../../support/limit-error.ts";
import type { SourceFile, Span } from "../../support/source.ts";

export type Meaning =
  | Declared
  | { readonly kind: "field"; readonly field: Field }
  | { readonly kind: "swizzle"; readonly vector: NumberType }
  | { readonly kind: "tag"; readonly type: CType }
  /** With its last definition. All the definitions of a name are one entity. */
  | { readonly kind: "macro"; macro: Macro }
  | { readonly kind: "macro-parameter" | "label" }
  /** A name that the unit does not declare: a built-in function, or a mistake. */
  | { readonly kind: "undeclared" };

export interface Entity {
  readonly name: string;
  readonly meaning: Meaning;
  readonly occurrences: Occurrence[];
  /** Where an ordinary identifier is declared. */
  scope?: Scope;
}

export interface Occurrence {
  readonly entity: Entity;
  /** Where the name is written, which may be in a macro's body. For a pasted name, the macro's call. */
  readonly span: Span;
  /** The outermost macro call that produced the name, or else the same as `span`. */
  readonly expansion: Span;
  readonly isDeclaration: boolean;
  /** Whether `##` made the name, so that it is written nowhere. */
  readonly isPasted: boolean;
  /** The definition that is in force here. */
  macro?: Macro;
  /** The checked call, if the name is called here. */
  call?: Expr;
}

/** Far below the compiler's own limit, since the work is repeated at every edit. */
const MAX_EXPANDED_TOKENS = 1_000_000;

export class SourceIndex implements PreprocessorObserver, ParserObserver {
  readonly occurrences: Occurrence[] = [];
  readonly includes: { readonly operand: Span; readonly file: SourceFile }[] = [];
  readonly macros = new Map<string, Entity>();
  readonly functionSets = new Set<FunctionSet>();
  /** The type to the left of each `.` and `->`. */
  readonly memberAccesses: { readonly operator: Span; readonly base: CType }[] = [];
  /** The type that each member's name was looked up in and not found, as when it is half typed. */
  readonly unknownMembers: { readonly name: Span; readonly base: CType }[] = [];
  readonly records: { readonly type: RecordType; readonly span: Span }[] = [];
  /** By the front end's own object for each, or by name for those that are undeclared. */
  private readonly entities = new Map<object | string, Entity>();
  /** In the order of parsing. Each holds from its offset to the next change in its file. */
  private readonly scopeChanges: { readonly file: SourceFile; readonly from: number; readonly scope: Scope }[] = [];
  private readonly functionUses = new Map<Span, Occurrence>();
  private previous: Token | undefined;
  private openBraces = 0;
  private expandedTokens = 0;

  /** The innermost scope at a place, then those around it. */
  scopesAt(file: SourceFile, offset: number): Scope[] {
    const { scopeChanges } = this;
    const change = scopeChanges.findLast((each) => each.file === file && each.from <= offset);
    const scopes: Scope[] = [];
    for (let scope: Scope | undefined = (change ?? scopeChanges[0])?.scope; scope; scope = scope.parent) {
      scopes.push(scope);
    }
    return change ? scopes : scopes.slice(-1);
  }

  entityOf(name: string, declared: Declared | undefined): Entity {
    return this.intern(declared ?? name, name, declared ?? { kind: "undeclared" });
  }

  tagEntityOf(name: string, type: CType): Entity {
    return this.intern(type.kind === "record" ? type.record : type, name, { kind: "tag", type });
  }

  memberEntityOf(name: string, base: CType): Entity | undefined {
    if (base.kind === "number" && base.lanes > 1) {
      return { name, meaning: { kind: "swizzle", vector: base }, occurrences: [] };
    }
    if (base.kind !== "record") return undefined;
    const field = base.record.layout?.members.get(name);
    // The fields of an anonymous member are copied into the record around it, and keep their spans.
    return field && this.intern(field.span, name, { kind: "field", field });
  }

  macroDefined(macro: Macro): void {
    if (macro.span) this.addMacro(macro, macro.span, true);
  }

  macroExpanded(name: Token, macro: Macro): void {
    this.expandedTokens += macro.body.length + 1;
    if (this.expandedTokens > MAX_EXPANDED_TOKENS) {
      throw new LimitError(`macros expand to more than the editor's limit of ${MAX_EXPANDED_TOKENS} tokens`);
    }
    this.addMacro(macro, name.span, false);
  }

  fileIncluded(operand: Span, file: SourceFile): void {
    this.includes.push({ operand, file });
  }

  tokenConsumed(token: Token, scope: Scope): void {
    const { previous, scopeChanges } = this;
    const { file, start, end } = token.span;
    const last = scopeChanges[scopeChanges.length - 1];
    if (last?.scope !== scope || last.file !== file) {
      // The text between two tokens belongs with the first, unless that one closed a block.
      const followsBlock = previous?.text === "}" && previous.span.file === file;
      scopeChanges.push({ file, from: followsBlock ? previous.span.end : start + 1, scope });
    }
    if (token.text === "{") this.openBraces++;
    else if (token.text === "}" && this.openBraces > 0 && --this.openBraces === 0 && scope.parent) {
      // No token may follow the last function to show that its scope has ended.
      scopeChanges.push({ file, from: end, scope: scope.parent });
    }
    this.previous = token;
  }

  nameDeclared(name: string, span: Span, declared: Declared, scope: Scope): void {
    const entity = this.entityOf(name, declared);
    entity.scope ??= scope;
    if (declared.kind === "functions") this.functionSets.add(declared);
    this.add(entity, span, true);
  }

  nameUsed({ text, span }: Token, declared: Declared | undefined): void {
    const occurrence = this.add(this.entityOf(text, declared), span, false);
    if (!declared || declared.kind === "functions") this.functionUses.set(span, occurrence);
  }

  callChecked(callee: Expr, call: Expr): void {
    const use = this.functionUses.get(callee.span);
    if (use) use.call = call;
  }

  tagNamed({ text, span }: Token, type: CType, isDefinition: boolean): void {
    this.add(this.tagEntityOf(text, type), span, isDefinition);
  }

  recordDefined(type: RecordType, span: Span): void {
    this.records.push({ type, span });
    for (const field of type.record.layout?.fields ?? []) {
      const entity = this.memberEntityOf(field.name, type);
      if (entity) this.add(entity, field.span, true);
    }
  }

  memberExpected(base: CType, operator: Token): void {
    this.memberAccesses.push({ operator: operator.span.spelling ?? operator.span, base });
  }

  memberUsed(base: CType, { text, span }: Token): void {
    const entity = this.memberEntityOf(text, base);
    if (entity) this.add(entity, span, false);
    else this.unknownMembers.push({ name: span, base });
  }

  labelNamed({ text, span }: Token, label: Label, isDefinition: boolean): void {
    this.add(this.intern(label, text, { kind: "label" }), span, isDefinition);
  }

  private addMacro(macro: Macro, span: Span, isDefinition: boolean): void {
    const { name } = macro;
    const entity = this.macros.get(name) ?? { name, meaning: { kind: "macro", macro }, occurrences: [] };
    if (isDefinition && entity.meaning.kind === "macro") entity.meaning.macro = macro;
    this.macros.set(name, entity);
    this.add(entity, span, isDefinition).macro = macro;
  }

  private intern(key: object | string, name: string, meaning: Meaning): Entity {
    let entity = this.entities.get(key);
    if (!entity) {
      entity = { name, meaning, occurrences: [], scope: undefined };
      this.entities.set(key, entity);
    }
    return entity;
  }

  private add(entity: Entity, expansion: Span, isDeclaration: boolean): Occurrence {
    const occurrence = occurrenceOf(entity, expansion, isDeclaration);
    entity.occurrences.push(occurrence);
    this.occurrences.push(occurrence);
    return occurrence;
  }
}

export function occurrenceOf(entity: Entity, expansion: Span, isDeclaration: boolean): Occurrence {
  const written = expansion.spelling ?? expansion;
  const { name } = entity;
  const isPasted = written.end - written.start !== name.length || !written.file.text.startsWith(name, written.start);
  const span = isPasted ? expansion : written;
  return { entity, span, expansion, isDeclaration, isPasted, macro: undefined, call: undefined };
}

/** False for the text of predefined macros and of `-D` options. */
export function isRealFile({ name }: SourceFile): boolean {
  return !name.startsWith("<");
}

/** A cursor at either end of a span touches it. */
export function touches(span: Span, file: SourceFile, offset: number): boolean {
  return span.file === file && span.start <= offset && offset <= span.end;
}
