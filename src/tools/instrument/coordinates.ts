// Work-item coordinates and call stacks, in the form that tools show them to users.

import type { Location } from "../../ir/core/debug.ts";
import type { Triple } from "../../ir/core/kernel.ts";
import { placeOf, type SourcePlace } from "../../support/finding.ts";

export function byAxis(value: (axis: number) => number): Triple {
  return [value(0), value(1), value(2)];
}

export function linearise([x, y, z]: Triple, [width, height]: Triple): number {
  return (z * height + y) * width + x;
}

export function delinearise(index: number, [width, height]: Triple): Triple {
  return [index % width, Math.floor(index / width) % height, Math.floor(index / (width * height))];
}

/** A location, then the calls that lead to it. Those in system headers are left out, unless there are no others. */
export function userFrames(innermost: Location | undefined): Location[] {
  const frames: Location[] = [];
  for (let location = innermost; location; location = location.inlinedAt) frames.push(location);
  const own = frames.filter(({ span }) => !span.file.isSystem);
  return own.length > 0 ? own : frames;
}

export function stackOf(innermost: Location | undefined): SourcePlace[] {
  return userFrames(innermost).map(({ span, scope }) => placeOf(span, scope.functionName));
}
