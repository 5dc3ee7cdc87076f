// Profiles as one page with no scripts or links: each kernel's source, shaded by its counts.

import { adviseOn, describeAdvice } from "./advice.ts";
import { type KernelProfile, type LineProfile, sumCounts, totalOf } from "./profile.ts";
import { type Column, columnsFor, describeLaunches, renderCell } from "./render-table.ts";

/** Lines shown on each side of one that has counts. */
const CONTEXT_LINES = 4;

const STYLE = `
:root { color-scheme: light dark; font: 15px system-ui, sans-serif }
body { margin: 2rem }
h2 small, .line, footer { color: GrayText; font-weight: normal }
table { border-collapse: collapse; margin-bottom: 2rem }
th, td { padding: 1px 10px; text-align: right; white-space: pre }
td { font: 13px ui-monospace, monospace; background: rgb(var(--hue, 255 160 0) / calc(var(--heat, 0) * 0.55)) }
.source { text-align: left }
.penalty { --hue: 235 50 50 }
thead th { position: sticky; top: 0; background: Canvas; border-bottom: 1px solid GrayText }
tfoot td, tbody + tbody { border-top: 1px solid GrayText }`;

export function renderHtml(kernels: readonly KernelProfile[]): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Cleat profile</title>
<style>${STYLE}</style>
<h1>Cleat profile</h1>
${renderAdvice(kernels)}
${kernels.map(renderKernel).join("\n") || "<p>No kernel was launched.</p>"}
<footer>Orange is work. Red is what would slow a GPU, out of the branches or requests of warps of 32.</footer>
</html>
`;
}

function renderAdvice(kernels: readonly KernelProfile[]): string {
  const items = adviseOn(kernels).map(
    (advice) => `<li>${escapeHtml(describeAdvice(advice))}<br>Try: ${escapeHtml(advice.suggestion)}</li>\n`,
  );
  return items.length > 0
    ? `<h2>What would slow a GPU down, the costliest first</h2>\n<ol>\n${items.join("")}</ol>`
    : "";
}

function renderKernel(kernel: KernelProfile): string {
  const columns = columnsFor(kernel);
  const all = kernel.lines.map(({ counts }) => sumCounts([counts]));
  const peak = (value: Column["value"]): number => all.reduce((most, counts) => Math.max(most, value(counts)), 1);
  const peaks = columns.map(({ value }) => peak(value));
  const peakOperations = peak(({ operations }) => operations);
  const cell = (kind: string, heat: number, text: string): string =>
    `<td class="${kind}" style="--heat:${heat.toFixed(2)}">${escapeHtml(text)}</td>`;
  const row = ({ line, text, counts: some }: LineProfile): string => {
    const counts = sumCounts([some]);
    const cells = columns.map((column, i) =>
      cell(column.outOf ? "penalty" : "work", column.value(counts) / peaks[i], renderCell(column, counts)),
    );
    const source = cell("source", counts.operations / peakOperations, text);
    return `<tr>${cells.join("")}<td class="line">${line}</td>${source}</tr>\n`;
  };
  const bodies = [...new Set(kernel.lines.map(({ file }) => file))].map((file) => {
    const heading = `<tr><td colspan="${columns.length + 1}"></td><th class="source">${escapeHtml(file)}</th></tr>`;
    return `<tbody>${heading}\n${withContext(kernel, file).map(row).join("")}</tbody>`;
  });
  const total = totalOf(kernel);
  return `<h2>${escapeHtml(kernel.name)} <small>${describeLaunches(kernel)}</small></h2>
<table>
<thead><tr>${columns.map(({ title }) => `<th>${title}</th>`).join("")}<th>line</th><th></th></tr></thead>
${bodies.join("\n")}
<tfoot><tr>${columns.map((column) => cell("work", 0, renderCell(column, total))).join("")}<td>total</td><td></td></tr></tfoot>
</table>`;
}

function withContext({ lines, sources }: KernelProfile, file: string): LineProfile[] {
  const counted = lines.filter((line) => line.file === file);
  const texts = sources?.find(({ name }) => name === file)?.text.split(/\r\n?|\n/) ?? [];
  // After a #line directive, or with two sources of one name, the numbers do not index the text.
  if (counted.some(({ line, text }) => texts[line - 1] !== text)) return counted;
  const shown = new Map(counted.map((line) => [line.line, line]));
  for (const { line: middle } of counted) {
    const last = Math.min(middle + CONTEXT_LINES, texts.length);
    for (let line = Math.max(1, middle - CONTEXT_LINES); line <= last; line++) {
      if (!shown.has(line)) shown.set(line, { file, line, text: texts[line - 1], counts: {} });
    }
  }
  return [...shown.values()].sort((a, b) => a.line - b.line);
}

function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
