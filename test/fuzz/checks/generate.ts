// Makes a kernel, its buffers and its launches from a seed. An odd seed plants a defect, mostly an error by one.

import { Random } from "../random.ts";
import { generateShape, type Item, itemsOf, preamble, product, type Shape } from "./indices.ts";
import { PATTERNS } from "./patterns.ts";

export interface Argument {
  readonly declaration: string;
  readonly sizeBytes: number;
  /** Words that the host writes from the start, if not arbitrary ones. */
  readonly words?: readonly number[];
  /** How many bytes the host writes, if not all. */
  readonly writtenBytes?: number;
  /** It points this many bytes into an earlier argument's buffer. */
  readonly alias?: { readonly of: Argument; readonly offsetBytes: number };
  /** For an image of 4-byte pixels. */
  readonly width?: number;
}

export interface CheckCase extends Shape {
  readonly source: string;
  /** After `width` and `count`. */
  readonly args: readonly Argument[];
  /** The argument `count`, for each launch on the same buffers. */
  readonly counts: readonly number[];
  /** As when there are several queues. */
  readonly wantsFootprints: boolean;
}

/** What a pattern is given, to write its statement. */
export class Draft {
  readonly random: Random;
  readonly shape: Shape;
  readonly counts: readonly number[];
  /** Each work-item, once for each launch. */
  readonly items: readonly Item[];
  readonly itemCount: number;
  readonly groupSize: number;
  readonly args: Argument[] = [];
  readonly locals: string[] = [];

  constructor(random: Random) {
    this.random = random;
    this.shape = generateShape(random);
    this.itemCount = product(this.shape.global);
    this.groupSize = product(this.shape.local);
    this.counts = Array.from({ length: random.pick([1, 2, 3]) }, () => 1 + random.below(this.itemCount));
    this.items = this.counts.flatMap((count) => itemsOf(this.shape).map((item) => ({ ...item, count })));
  }

  /** Gives the parameter's name. */
  add(type: string, sizeBytes: number, rest: Partial<Argument> = {}): string {
    const name = `p${this.args.length}`;
    this.args.push({ declaration: `${type}${name}`, sizeBytes: Math.max(sizeBytes, 1), ...rest });
    return name;
  }

  localArray(type: string, elementBytes: number, length: number): string {
    if (this.random.chance(0.4)) return this.add(`local ${type} *`, elementBytes * length);
    this.locals.push(`local ${type} shared${this.locals.length}[${Math.max(length, 1)}];`);
    return `shared${this.locals.length - 1}`;
  }
}

export function generateCheckCase(seed: number): CheckCase {
  const random = new Random(seed);
  const draft = new Draft(random);
  const length = random.pick([1, 1, 1, 2]);
  const faulty = seed % 2 === 1 ? random.below(length) : -1;
  const statements = Array.from({ length }, (_, index) =>
    random.weighted(
      PATTERNS.map(([weight, pattern]) => [weight, () => `{\n    ${pattern(draft, index === faulty)}\n  }`]),
    ),
  );
  const out = draft.add("global uint *", 4 * draft.itemCount, random.chance(0.2) ? { writtenBytes: 0 } : {});
  const source = `typedef struct { uchar tag; uint item; uint list[3]; } Record;
kernel void run(int width, int count, ${draft.args.map(({ declaration }) => declaration).join(", ")}) {
  ${draft.locals.join("\n  ")}
  ${preamble(random, draft.shape)}
  uint sum = id;
  ${statements.join("\n  ")}
  ${out}[id] = sum;
}`;
  return { ...draft.shape, source, args: draft.args, counts: draft.counts, wantsFootprints: random.chance(0.15) };
}
