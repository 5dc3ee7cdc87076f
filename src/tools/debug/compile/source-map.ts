// The debugger's line table and scope lookup: the source line of each site (a point where the kernel suspends), and the
// variables that are visible at a source location.

import type { Location, Scope } from "../../../ir/core/debug.ts";
import { defined } from "../../../support/assert.ts";
import type { SourceFile } from "../../../support/source.ts";
import { userFrames } from "../../instrument/coordinates.ts";
import type { Source } from "../protocol.ts";
import { STATE } from "../runtime/layout.ts";
import type { PlacedVariable } from "./frame-access.ts";
import type { Resumable } from "./make-resumable.ts";

export interface SourceLine {
  readonly source: number;
  readonly line: number;
}

export class SourceMap {
  readonly sources: readonly Source[];
  /** By site: its line, if the site is at the start of one. */
  readonly lines: readonly (SourceLine | undefined)[];
  /** Each file's index in `sources`. */
  private readonly files = new Map<SourceFile, number>();
  private readonly named: readonly PlacedVariable[];

  constructor({ sites, variables }: Resumable) {
    this.lines = sites.map(({ location, state }) =>
      location && state === STATE.READY ? this.lineOf(location) : undefined,
    );
    for (const { location } of sites) for (const frame of userFrames(location)) this.lineOf(frame);
    this.sources = [...this.files.keys()].map(({ name, text }, source) => {
      const lines = new Set<number>();
      const functions = new Map<string, number>();
      for (const [site, place] of this.lines.entries()) {
        if (place?.source !== source) continue;
        lines.add(place.line);
        const { functionName } = defined(sites[site].location).scope;
        if (!functions.has(functionName)) functions.set(functionName, place.line);
      }
      const entries = [...functions].map(([functionName, line]) => ({ name: functionName, line }));
      return { name, text, lines: [...lines].sort((a, b) => a - b), functions: entries };
    });
    const start = ({ variable }: PlacedVariable): number => variable.location?.span.start ?? 0;
    this.named = variables
      .filter(({ variable }) => variable.name && variable.sourceType)
      .sort((a, b) => start(a) - start(b));
  }

  lineOf({ span: { file, start } }: Location): SourceLine {
    const source = this.files.get(file) ?? this.files.size;
    this.files.set(file, source);
    return { source, line: file.physicalLine(start) };
  }

  /** The variables in scope, by name: from the outermost scope inwards and in the order of their declarations. */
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
