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

/** The place itself, then the calls that lead to it. */
export function stackOf(innermost: Location | undefined): SourcePlace[] {
  const stack: SourcePlace[] = [];
  for (let location = innermost; location; location = location.inlinedAt) {
    stack.push(placeOf(location.span, location.scope.functionName));
  }
  return stack;
}
