// The console's breakpoints. Each is resolved again for every launch, so it may name code that no kernel
// has run yet.

import type { Triple } from "../../../ir/core/kernel.ts";
import type { FileLines } from "../file-lines.ts";
import type { Breakpoint, LaunchInfo, Source } from "../protocol.ts";

export type Place =
  /** In every source that has this text. */
  | { readonly kind: "text"; readonly text: string; readonly line: number }
  /** In a header of this name, or else in any source that is written in the file. */
  | { readonly kind: "file"; readonly name: string; readonly file: FileLines | undefined; readonly line: number }
  | { readonly kind: "function"; readonly name: string };

export interface ConsoleBreakpoint {
  readonly id: number;
  readonly place: Place;
  readonly workItem?: Triple;
  readonly condition?: string;
}

export function isNamed({ name }: Source, wanted: string): boolean {
  return `/${name}`.endsWith(`/${wanted.replace(/^\.\//, "")}`);
}

/** A plain breakpoint on a kernel's name stops once, as the launch starts, and not in every work-item. */
export function isAtLaunch({ place, workItem, condition }: ConsoleBreakpoint, launch: LaunchInfo): boolean {
  return place.kind === "function" && place.name === launch.kernel && !workItem && !condition;
}

/** Gives one for each line of the launch's code that it is on. */
export function resolve({ place, ...rest }: ConsoleBreakpoint, launch: LaunchInfo): Breakpoint[] {
  return launch.sources.flatMap((each, source) => linesOf(place, each).map((line) => ({ ...rest, source, line })));
}

export function describePlace(place: Place): string {
  if (place.kind === "function") return `Function ${place.name}`;
  return `Line ${place.line}${place.kind === "file" ? ` of ${place.name}` : ""}`;
}

function linesOf(place: Place, source: Source): number[] {
  if (place.kind === "function") return source.functions.flatMap(({ name, line }) => (name === place.name ? line : []));
  const isInSource = place.kind === "text" ? source.text === place.text : isNamed(source, place.name);
  if (isInSource) return source.lines.filter((line) => line === place.line);
  return (place.kind === "file" && place.file?.linesAt(source, place.line)) || [];
}
