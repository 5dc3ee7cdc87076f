// Profiles as text: a table for each kernel, and instruction counts in Oclgrind's layout.

import { type Counts, type KernelProfile, sumCounts, totalOf } from "./profile.ts";
import type { InstructionCount } from "./read-counters.ts";

const MAX_SOURCE_COLUMNS = 72;

export interface Column {
  readonly title: string;
  value(counts: Counts): number;
  /** For a column that counts a penalty: what it is out of. */
  outOf?(counts: Counts): number;
}

export const COLUMNS: readonly Column[] = [
  { title: "operations", value: (counts) => counts.operations },
  { title: "global B", value: (counts) => counts.globalBytesRead + counts.globalBytesWritten },
  { title: "constant B", value: (counts) => counts.constantBytesRead },
  { title: "local B", value: (counts) => counts.localBytesRead + counts.localBytesWritten },
  { title: "private B", value: (counts) => counts.privateBytesRead + counts.privateBytesWritten },
  { title: "divergent", value: (counts) => counts.divergentBranches, outOf: (counts) => counts.branches },
  { title: "uncoalesced", value: (counts) => counts.uncoalescedRequests, outOf: (counts) => counts.globalRequests },
  { title: "bank conflicts", value: (counts) => counts.bankConflicts, outOf: (counts) => counts.localRequests },
];

/** Leaves out those that are zero for the whole kernel. */
export function columnsFor(kernel: KernelProfile): Column[] {
  const total = totalOf(kernel);
  return COLUMNS.filter((column) => (column.outOf ?? column.value)(total) > 0);
}

export function renderCell({ value, outOf }: Column, counts: Counts): string {
  if ((outOf ?? value)(counts) === 0) return "";
  return outOf ? `${grouped(value(counts))}/${grouped(outOf(counts))}` : grouped(value(counts));
}

export function describeLaunches({ launches, workItems }: KernelProfile): string {
  const items = `${grouped(workItems)} ${workItems === 1 ? "work-item" : "work-items"}`;
  return `${grouped(launches)} ${launches === 1 ? "launch" : "launches"}, ${items}`;
}

export function renderTable(kernels: readonly KernelProfile[]): string {
  return kernels.length === 0 ? "cleat: no kernel ran to its end\n" : kernels.map(renderKernel).join("");
}

function renderKernel(kernel: KernelProfile): string {
  const columns = columnsFor(kernel);
  const total = totalOf(kernel);
  const cells = (counts: Counts): string[] => columns.map((column) => renderCell(column, counts));
  const lines = kernel.lines
    .map(({ file, line, text, counts }) => [`${file}:${line}`, ...cells(sumCounts([counts])), shorten(text.trim())])
    .filter((row) => row.slice(1, -1).some(Boolean));
  const rows = [["line", ...columns.map(({ title }) => title), "source"], ...lines, ["total", ...cells(total), ""]];
  const note = `  ${grouped(total.unmatched)} branches and accesses, late in long loops, were not matched up by warp\n`;
  return `\nKernel '${kernel.name}': ${describeLaunches(kernel)}\n${alignRows(rows, columns.length)}${total.unmatched > 0 ? note : ""}`;
}

/** The first cell of a row is a label, and the next `numberCount` are aligned to the right. */
export function alignRows(rows: readonly (readonly string[])[], numberCount: number): string {
  const widths = rows[0].map((_, i) => rows.reduce((most, row) => Math.max(most, row[i].length), 0));
  const align = (cell: string, i: number): string =>
    i === 0 || i > numberCount ? cell.padEnd(widths[i]) : cell.padStart(widths[i]);
  return rows.map((row) => `  ${row.map(align).join("  ").trimEnd()}\n`).join("");
}

export function renderInstructionCounts(kernel: string, instructions: readonly InstructionCount[]): string {
  const rows = instructions
    .toSorted((a, b) => b.count - a.count || a.name.localeCompare(b.name))
    .map(({ name, count, bytes }) => `${String(count).padStart(16)} - ${name}${bytes ? ` (${bytes} bytes)` : ""}\n`);
  return `Instructions executed for kernel '${kernel}':\n${rows.join("")}\n`;
}

export function grouped(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

function shorten(text: string): string {
  return text.length > MAX_SOURCE_COLUMNS ? `${text.slice(0, MAX_SOURCE_COLUMNS - 3)}...` : text;
}
