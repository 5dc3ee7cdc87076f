// Compares two profiles by the totals of each kernel. Lines move when a kernel is edited, so they are not matched.

import { stepsOf } from "./advice.ts";
import type { KernelTotals } from "./json.ts";
import { sumCounts } from "./profile.ts";
import { alignRows, COLUMNS, grouped } from "./render-table.ts";

type Row = readonly [title: string, value: (kernels: readonly KernelTotals[]) => number];

const countsOf = (kernels: readonly KernelTotals[]) => sumCounts(kernels.map(({ total }) => total));

const ROWS: readonly Row[] = [
  ["launches", (kernels) => kernels.reduce((sum, { launches }) => sum + launches, 0)],
  ["work-items", (kernels) => kernels.reduce((sum, { workItems }) => sum + workItems, 0)],
  ...COLUMNS.map(({ title, value }): Row => [title, (kernels) => value(countsOf(kernels))]),
];
const STEPS: Row = ["warp steps", (kernels) => stepsOf(countsOf(kernels))];

export function renderComparison(
  before: readonly KernelTotals[],
  after: readonly KernelTotals[],
  label: string,
): string {
  const rows = before.every(({ total }) => total.excessSectors !== undefined) ? [...ROWS, STEPS] : ROWS;
  const table = (title: string, old: readonly KernelTotals[], now: readonly KernelTotals[]): string => {
    const cells = rows.flatMap(([name, value]) => {
      const [a, b] = [value(old), value(now)];
      return a === 0 && b === 0 ? [] : [[name, grouped(a), grouped(b), describeChange(a, b)]];
    });
    return `\n${title}, compared with ${label}:\n${alignRows([["", "before", "after", "change"], ...cells], 3)}`;
  };
  const names = [...new Set([...after, ...before].map(({ name }) => name))];
  const named = (kernels: readonly KernelTotals[], name: string) => kernels.filter((kernel) => kernel.name === name);
  const tables = names.map((name) => table(`Kernel '${name}'`, named(before, name), named(after, name)));
  // This also compares a kernel with one of another name that has replaced it.
  return tables.join("") + (names.length > 1 ? table("All kernels", before, after) : "");
}

function describeChange(before: number, after: number): string {
  if (before === after) return "";
  return before === 0 ? "new" : `${after > before ? "+" : ""}${((100 * (after - before)) / before).toFixed(1)}%`;
}
