// Runs a random kernel in several ways, and compares every buffer with what the first way leaves.

import { render } from "./generator/code.ts";
import type { FuzzCase } from "./generator/generate.ts";
import { argumentsFor, copyOf, RESULTS } from "./generator/launch.ts";
import type { Runner } from "./runners.ts";
import { shrink } from "./shrink.ts";

interface Fault {
  readonly runner: Runner;
  readonly message: string;
  /** What must stay the same while shrinking. */
  readonly symptom: string;
}

async function findFault(fuzzCase: FuzzCase, runners: readonly Runner[]): Promise<Fault | undefined> {
  const source = render(fuzzCase.program);
  const initial = argumentsFor(fuzzCase);
  let expected: typeof initial;
  for (const runner of runners) {
    const actual = copyOf(initial);
    try {
      await runner.run(source, fuzzCase, actual);
    } catch ({ message }) {
      return { runner, symptom: message.split("\n")[0].replace(/\d+/g, ""), message };
    }
    expected ??= actual;
    for (const name of RESULTS) {
      const index = actual[name].findIndex((item, at) => item !== expected[name][at]);
      if (index < 0) continue;
      const message = `${name}[${index}] is ${actual[name][index]}, not ${expected[name][index]}`;
      return { runner, symptom: "differs", message };
    }
  }
  return undefined;
}

/** A report with the kernel, if a runner fails or they do not agree. */
export async function compare(fuzzCase: FuzzCase, runners: readonly Runner[], shrinks: boolean) {
  let fault = await findFault(fuzzCase, runners);
  if (!fault) return undefined;
  const pair = [...new Set([runners[0], fault.runner])];
  const stillFails = async (): Promise<boolean> => {
    const found = await findFault(fuzzCase, pair);
    if (found?.symptom !== fault.symptom || found.runner !== fault.runner) return false;
    fault = found;
    return true;
  };
  if (shrinks) await shrink(fuzzCase.program, stillFails);
  const { program, isPortable, ...launch } = fuzzCase;
  return `${fault.runner.name}: ${fault.message}\n${JSON.stringify(launch)}\n${render(program)}`;
}
