// The gallery: each example's source, with the launch that shows it best.

import type { Sketch } from "../sketch.ts";
import add from "./add.cl?raw";
import blank from "./blank.cl?raw";
import divergentBarrier from "./divergent-barrier.cl?raw";
import endless from "./endless.cl?raw";
import histogram from "./histogram.cl?raw";
import mandelbrot from "./mandelbrot.cl?raw";
import pastTheEnd from "./past-the-end.cl?raw";
import race from "./race.cl?raw";
import squareWave from "./square-wave.cl?raw";
import sum from "./sum.cl?raw";
import unwritten from "./unwritten.cl?raw";

export interface Example {
  readonly title: string;
  readonly isFaulty: boolean;
  readonly neverEnds?: boolean;
  readonly sketch: Sketch;
}

const DEFAULTS = {
  buildOptions: "",
  kernel: "",
  globalSize: "32",
  localSize: "8",
  args: {},
  check: true,
  view: "table",
} as const;
const COUNTING = { text: "", fill: "index" } as const;
const RANDOM = { text: "", fill: "random" } as const;

function working(title: string, source: string, launch: Partial<Sketch>): Example {
  return { title, isFaulty: false, sketch: { ...DEFAULTS, source, ...launch } };
}

function faulty(title: string, source: string, launch: Partial<Sketch>): Example {
  return { ...working(title, source, launch), isFaulty: true };
}

export const BLANK: Example = working("Blank kernel", blank, { globalSize: "64", localSize: "" });

export const EXAMPLES: readonly Example[] = [
  working("Mandelbrot set", mandelbrot, {
    globalSize: "640 x 480",
    localSize: "",
    args: { centre: { text: "[-0.7, 0]" }, zoom: { text: "0.4" } },
    view: "image",
  }),
  working("Vector addition", add, { args: { a: COUNTING, b: RANDOM } }),
  working("Square wave", squareWave, {
    globalSize: "512",
    localSize: "",
    args: { terms: { text: "6" } },
    view: "plot",
  }),
  working("Parallel sum", sum, { globalSize: "512", localSize: "64", args: { in: COUNTING, sums: { text: "8" } } }),
  faulty("Missing barrier", race, { args: { data: COUNTING } }),
  faulty("Lost updates", histogram, { globalSize: "256", args: { values: RANDOM, counts: { text: "10" } } }),
  faulty("Past the end", pastTheEnd, { args: { in: RANDOM } }),
  faulty("Unwritten variable", unwritten, { args: { rows: { text: "256", fill: "ones" } } }),
  faulty("Divergent barrier", divergentBarrier, { args: { data: COUNTING } }),
  { ...faulty("Endless loop", endless, { view: "plot" }), neverEnds: true },
];
