// Runs a random kernel on each tier, and compares every buffer with what unoptimised code leaves.

import { buildKernels } from "../support/run-kernel.ts";
import { TIERS, type Tier, UNOPTIMISED } from "../support/tiers.ts";
import { render } from "./code.ts";
import { BUILD_OPTIONS, type FuzzCase, generateCase } from "./generate.ts";
import { Random } from "./random.ts";
import { shrink } from "./shrink.ts";

export function argumentsFor({ global, n, isAliased }: FuzzCase) {
  const items = global.reduce((product, size) => product * size);
  const random = new Random(items);
  const words = (length: number) =>
    Uint32Array.from({ length }, () => random.below(random.pick([8, 2 ** 32, 2 ** 32])));
  const own = words(4 * items);
  return {
    out: words(items),
    in: words(8 * items + 1024),
    own,
    alias: isAliased ? own : words(4 * items),
    columns: words(3 * items),
    narrow: Uint8Array.from(words(items)),
    totals: words(16),
    scratch: new Uint32Array(64),
    n,
    big: 0x1_0000_0003n,
  };
}

/** The arguments after a launch. */
export async function runCase(fuzzCase: FuzzCase, tier: Tier) {
  const args = argumentsFor(fuzzCase);
  const program = buildKernels(render(fuzzCase.program), { options: BUILD_OPTIONS, tier });
  try {
    await program.run({ ...fuzzCase, args });
  } finally {
    program.release();
  }
  return args;
}

interface Fault {
  readonly tier: Tier;
  readonly message: string;
  /** What must stay the same while shrinking. */
  readonly symptom: string;
}

async function findFault(fuzzCase: FuzzCase, tiers: readonly Tier[]): Promise<Fault | undefined> {
  let expected: Awaited<ReturnType<typeof runCase>>;
  for (const tier of new Set([UNOPTIMISED, ...tiers])) {
    try {
      const actual = await runCase(fuzzCase, tier);
      expected ??= actual;
      for (const [name, array] of Object.entries(actual)) {
        const index = ArrayBuffer.isView(array) ? array.findIndex((item, at) => item !== expected[name][at]) : -1;
        if (index < 0) continue;
        return {
          tier,
          symptom: "differs",
          message: `${name}[${index}] is ${array[index]}, not ${expected[name][index]}`,
        };
      }
    } catch ({ message }) {
      return { tier, symptom: message.split("\n")[0].replace(/\d+/g, ""), message };
    }
  }
  return undefined;
}

/** A report with the kernel, if the tiers do not agree on it. */
export async function checkSeed(seed: number, shrinks: boolean, tiers = TIERS): Promise<string | undefined> {
  const fuzzCase = generateCase(seed);
  const fault = await findFault(fuzzCase, tiers);
  if (!fault) return undefined;
  const retry = () => findFault(fuzzCase, [fault.tier]);
  if (shrinks) await shrink(fuzzCase.program, async () => (await retry())?.symptom === fault.symptom);
  const { program, ...launch } = fuzzCase;
  const { message } = (await retry()) ?? fault;
  return `seed ${seed}, ${fault.tier.name}: ${message}\n${JSON.stringify(launch)}\n${render(program)}`;
}
