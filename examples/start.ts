// Draws the Mandelbrot set in the terminal, with one work-item for each character.

import { compile } from "cleat-opencl";

const program = await compile(`
  kernel void mandelbrot(global uint *steps, uint limit) {
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);
    float2 c = (float2)(2.8f * x / width - 2.1f, 2.4f * (y + 0.5f) / height - 1.2f);
    float2 z = 0;
    uint step = 0;
    for (; step < limit && dot(z, z) <= 4; step++) {
      z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    }
    steps[y * width + x] = step;
  }
`);

const [width, height, limit] = [78, 29, 255];
const steps = new Uint32Array(width * height);
await program.run("mandelbrot", { steps, limit }, { globalSize: [width, height] });

const shades = "  .:-=+*@";
for (let y = 0; y < height; y++) {
  const row = steps.subarray(y * width, (y + 1) * width);
  console.log(Array.from(row, (count) => shades[Math.floor(Math.log2(count + 1))]).join(""));
}
console.log(`${steps.filter((count) => count === limit).length} of ${steps.length} points are in the set.`);
