// Makes the reference of operations in docs/internals/ir.md, from the table in src/ir/core/ops.ts and its comments.

import { readFileSync } from "node:fs";
import { OPS, type Op } from "../src/ir/core/ops.ts";

const HEADING = "## Operations\n";

/** The page, with everything after its heading "Operations" made afresh. */
export function withCurrentOperations(page: string): string {
  const source = readFileSync(new URL("../src/ir/core/ops.ts", import.meta.url), "utf8");
  const table = source.slice(source.indexOf("export const OPS = {"), source.indexOf("} satisfies"));
  const sections = table.split(/^ {2}\/\/ /m).slice(1);
  return [page.slice(0, page.indexOf(HEADING)) + HEADING, ...sections.map(formatSection)].join("\n");
}

function formatSection(section: string): string {
  const [title, ...entries] = section.split("/**");
  const rows = [["Operation", "Effect", "Meaning"], ...entries.map(cellsOf)];
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const lines = rows
    .toSpliced(
      1,
      0,
      widths.map((width) => "-".repeat(width)),
    )
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |\n`);
  return `### ${title.trim()}\n\n${lines.join("")}`;
}

function cellsOf(entry: string): string[] {
  const [comment, rows] = entry.split("*/");
  const ops = [...rows.matchAll(/^ {2}(\w+):/gm)].map(([, name]) => name as Op);
  const effects = new Set(ops.map((op) => OPS[op].effect));
  const meaning = comment.replace(/\n\s*\*/g, "").trim();
  return [ops.map((op) => `\`${op}\``).join(", "), [...effects].join(", "), meaning];
}
