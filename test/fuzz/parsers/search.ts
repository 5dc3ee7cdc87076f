// Runs a property over seeded inputs. FUZZ_SEED picks other inputs, and FUZZ_SCALE multiplies their number.

import { Script } from "node:vm";
import fc from "fast-check";
import { expect } from "vitest";

const PATIENCE_MILLISECONDS = 120_000;
const MAX_SYMPTOMS = 30;
// A script is the one thing that can be stopped in the middle of an endless loop.
const call = new Script("globalThis.fuzzedCall()");

/**
 * `judge` throws if an input was handled wrongly, and otherwise names the outcome. Each of `outcomes`
 * has to come up, so that inputs which all fail at the first hurdle do not pass for a search.
 * The search goes on after a failure, and reports a shrunk input for each symptom.
 */
export async function search<T>(
  { cases, outcomes }: { cases: number; outcomes: readonly string[] },
  inputs: fc.Arbitrary<T>,
  judge: (input: T) => string | Promise<string>,
): Promise<void> {
  const { FUZZ_SEED = 1, FUZZ_SCALE } = process.env;
  const reports = new Map<string, string>();
  const counts: Record<string, number> = {};
  for (let left = cases * Number(FUZZ_SCALE ?? 1); left > 0 && reports.size < MAX_SYMPTOMS; ) {
    let pursued: string | undefined;
    const property = fc.asyncProperty(inputs, async (input) => {
      try {
        globalThis.fuzzedCall = () => judge(input);
        const outcome = await call.runInThisContext({ timeout: PATIENCE_MILLISECONDS });
        if (pursued === undefined) counts[outcome] = (counts[outcome] ?? 0) + 1;
      } catch (error) {
        const symptom = error.message.split("\n")[0].replace(/'.*'|\d+/g, "");
        if (reports.has(symptom) || (pursued ?? symptom) !== symptom) return;
        pursued = symptom;
        throw error;
      }
    });
    const run = await fc.check(property, { seed: Number(FUZZ_SEED) * MAX_SYMPTOMS + reports.size, numRuns: left });
    left -= run.numRuns;
    if (!run.failed) break;
    const [input] = run.counterexample;
    reports.set(pursued, `${typeof input === "string" ? input : fc.stringify(input)}\n${run.errorInstance.stack}`);
  }
  if (FUZZ_SCALE) console.log(expect.getState().currentTestName, JSON.stringify(counts));
  if (reports.size > 0) throw new Error([...reports.values()].join("\n\n==========\n"));
  expect(Object.keys(counts)).toEqual(expect.arrayContaining([...outcomes]));
}

/** For code that reports by throwing. The engine's own errors are faults, however they are dressed up. */
export function expectDiagnostic(message: string): void {
  const accident =
    /internal (compiler )?error|Cannot read prop|Cannot convert|is not (a function|iterable|defined)|call stack size|Invalid (typed )?array length|Invalid string length|BigInt|\[object /i;
  if (message === "" || accident.test(message)) throw new Error(`not a diagnostic: ${message}`);
}
