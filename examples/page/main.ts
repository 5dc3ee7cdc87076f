// Animates a canvas, with one work-item for each pixel.

import { compile } from "cleat-opencl";

const program = await compile(`
  kernel void ripples(global uchar4 *pixels, float time) {
    int x = get_global_id(0), y = get_global_id(1);
    float2 at = (float2)(x, y) / 8;
    float height = sin(distance(at, (float2)(20, 20)) - time) + sin(distance(at, (float2)(44, 28)) - time);
    pixels[y * get_global_size(0) + x] = convert_uchar4_sat((float4)(60, 130, 190, 400) + 40 * height);
  }
`);

const [width, height] = [512, 384];
const canvas = document.body.appendChild(Object.assign(document.createElement("canvas"), { width, height }));
const frame = new ImageData(width, height);

async function draw(milliseconds: number): Promise<void> {
  await program.run("ripples", { pixels: frame.data, time: milliseconds / 200 }, { globalSize: [width, height] });
  canvas.getContext("2d")?.putImageData(frame, 0, 0);
  requestAnimationFrame(draw);
}
requestAnimationFrame(draw);
