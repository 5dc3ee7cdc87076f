// What a resumable kernel's sites and variables are in the source.

import type { Location, Scope } from "../../ir/core/debug.ts";
import type { Module } from "../../ir/core/module.ts";
import { defined } from "../../support/assert.ts";
import { SourceFile } from "../../support/source.ts";
import type { PlacedVariable, Resumable } from "./make-resumable.ts";
import type { Source } from "./protocol.ts";

export interface SourceLine {
  readonly source: number;
  readonly line: number;
}

export class SourceMap {
  readonly sources: readonly Source[];
  /** For each site. */
  readonly lines: readonly (SourceLine | undefined)[];
  /** Each with a copy that knows nothing of `#line`. */
  private readonly files = new Map<SourceFile, { readonly source: number; readonly plain: SourceFile }>();
  private readonly named: readonly PlacedVariable[];

  constructor({ sites, variables }: Resumable, module: Module) {
    this.lines = sites.map((site) => site && this.lineOf(site));
    this.sources = [...this.files.keys()].map(({ name, text }, source) => {
      const lines = new Set(this.lines.flatMap((place) => (place?.source === source ? place.line : [])));
      return { name, text, lines: [...lines].sort((a, b) => a - b) };
    });
    const lasting = module.variables
      .filter(({ space }) => space !== "local")
      .map((variable) => ({ variable, offsetBytes: 0, inlinedAt: undefined }));
    const start = ({ variable }: PlacedVariable): number => variable.location?.span.start ?? 0;
    this.named = [...lasting, ...variables]
      .filter(({ variable }) => variable.name && variable.sourceType)
      .sort((a, b) => start(a) - start(b));
  }

  lineOf({ span: { file, start } }: Location): SourceLine {
    const known = this.files.get(file) ?? { source: this.files.size, plain: new SourceFile(file.name, file.text) };
    this.files.set(file, known);
    return { source: known.source, line: known.plain.position(start).line };
  }

  /** By name, from the outermost scope inwards and in the order of their declarations. */
  visibleAt(place: Location): Map<string, PlacedVariable> {
    const scopes: Scope[] = [];
    for (let scope: Scope | undefined = place.scope; scope; scope = scope.parent) scopes.unshift(scope);
    const isDeclared = ({ variable, inlinedAt }: PlacedVariable, scope: Scope): boolean => {
      const { span, scope: home } = defined(variable.location);
      if (home !== scope || (variable.space === "private" && inlinedAt !== place.inlinedAt)) return false;
      return span.file !== place.span.file || span.start < place.span.start;
    };
    const visible = [
      ...this.named.filter(({ variable }) => variable.location?.scope.functionName === ""),
      ...scopes.flatMap((scope) => this.named.filter((placed) => isDeclared(placed, scope))),
    ];
    return new Map(visible.map((placed) => [placed.variable.name, placed]));
  }
}
