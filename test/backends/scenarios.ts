// Runs a list of small hand-built functions as tests, on every back end.

import { beforeAll, describe, expect, test } from "vitest";
import { BACKENDS, compileFunctions, memory } from "./harness.ts";

const region = memory.take(2 ** 16);

/**
 * `list(lanes)` gives scenarios, each with a `name`, a way to `build` its function, any `helpers` that it
 * calls, and a `check`. That gets a zeroed address, and a callback that runs the function on it.
 */
export function testScenarios(list) {
  describe.each(BACKENDS)("$name", (backend) => {
    const scenarios = [...list(backend.lanes)];
    let run = (_index, _address) => "nothing was compiled";
    beforeAll(() => {
      const bodies = scenarios.map(({ build }) => build);
      const helpers = scenarios.flatMap(({ helpers = [] }) => helpers);
      run = compileFunctions(backend, bodies, helpers);
    });
    for (const [index, { name, check }] of scenarios.entries()) {
      test(name, () => {
        memory.bytes(region.offsetBytes, region.sizeBytes).fill(0);
        const attempt = () => run(index, region.offsetBytes);
        check(region.offsetBytes, () => expect(attempt()).toBeUndefined(), attempt);
      });
    }
  });
}
