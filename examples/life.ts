// Follows the R-pentomino until it settles. The board stays on the device, and the kernel's
// arguments are type-checked, through a module that this writes:
//
//   cleat build --emit types life.cl -o life.cl.ts

import { compile } from "./life.cl.js";

// Wide enough that no glider reaches the edge.
const side = 560;
const generations = 1103;

const board = new Uint8Array(side * side);
const centre = (side / 2) * side + side / 2;
for (const offset of [-side, -side + 1, -1, 0, side]) board[centre + offset] = 1;

const program = await compile();
let now = program.device.createBuffer(board);
let next = program.device.createBuffer(board);
for (let generation = 0; generation < generations; generation++) {
  await program.run("advance", { now, next }, { globalSize: [side, side] });
  [now, next] = [next, now];
}
const alive = (await now.read()).reduce((count, cell) => count + cell, 0);
console.log(`After ${generations} generations, ${alive} cells are alive.`);
