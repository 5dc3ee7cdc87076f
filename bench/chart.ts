// Draws docs/performance.svg from the first table in docs/performance.md, so that the two cannot differ.

import { readFileSync, writeFileSync } from "node:fs";

const PEERS = [
  { column: "vs Intel", colour: "#1f6feb" },
  { column: "vs PoCL", colour: "#d97706" },
];
const [WIDTH, LEFT, RIGHT, TOP, ROW, BAR] = [720, 110, 50, 44, 26, 10];

function readTable(): string[][] {
  const [table] = readFileSync("docs/performance.md", "utf8").match(/(^\|.*\n)+/m) ?? [];
  if (!table) throw new Error("docs/performance.md has no table");
  const cellsOf = (line: string): string[] => line.split("|").map((cell) => cell.trim());
  return table.trim().split("\n").map(cellsOf);
}

const [header, , ...lines] = readTable();
const rows = lines.map((cells) => ({
  name: cells[1],
  ratios: PEERS.map(({ column }) => Number(cells[header.indexOf(column)])),
}));
const scale = (WIDTH - LEFT - RIGHT) / Math.max(...rows.flatMap(({ ratios }) => ratios));
const height = TOP + rows.length * ROW + 10;

const text = (x: number, y: number, words: string, style = ""): string =>
  `<text x="${Math.round(x)}" y="${y}" ${style}>${words}</text>`;

const shapes = rows.flatMap(({ name, ratios }, row) => [
  text(LEFT - 8, TOP + row * ROW + 14, name, 'text-anchor="end"'),
  ...ratios.flatMap((ratio, peer) => {
    const [y, width] = [TOP + row * ROW + peer * (BAR + 1), Math.round(ratio * scale)];
    return [
      `<rect x="${LEFT}" y="${y}" width="${width}" height="${BAR}" fill="${PEERS[peer].colour}"/>`,
      text(LEFT + width + 4, y + 9, `${ratio}×`, 'font-size="10"'),
    ];
  }),
]);

const svg = [
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12">`,
  "<title>Cleat's speed as a multiple of each peer's</title>",
  '<rect width="100%" height="100%" fill="white"/>',
  text(LEFT, 24, "Cleat's speed. The dashed line is level."),
  ...PEERS.map(({ column, colour }, peer) => text(420 + peer * 80, 24, `■ ${column}`, `fill="${colour}"`)),
  ...shapes,
  `<path d="M${Math.round(LEFT + scale)} ${TOP - 6}V${height - 6}" stroke="black" stroke-dasharray="3"/>`,
  "</svg>",
];
writeFileSync("docs/performance.svg", `${svg.join("\n")}\n`);
