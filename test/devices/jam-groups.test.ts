// Groups of one work-item that run two at a time.

import { describe, expect, test } from "vitest";
import { HAS_NATIVE } from "../support/tiers.ts";
import { createRig } from "./rig.ts";

/** Chases indices through local and private memory, and adds 1000 + i once. */
const CHASE = `
  local int next[16];
  int own[16];
  for (int k = 0; k < 16; k++) next[(k + i) & 15] = (k + i + 3) & 15, own[(k + n) & 15] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  int at = 0;
  for (int step = 0; step < 16 * n; step++) at = next[at] + own[at] - i;
  data[i] += 1000 + at + own[get_group_id(0) & 15];`;

describe.each(HAS_NATIVE ? ["wasm", "native"] : ["wasm"])("on %s", (backend) => {
  /** The results of 64 groups, and whether they were jammed. */
  async function run(body, n) {
    const lines = [];
    const trace = (line) => lines.push(line);
    const { data, launch } = createRig(body, { backend, trace, verify: true, thresholdNanoseconds: Infinity });
    expect((await launch({ n, global: 64, local: 1 })).failure).toBeUndefined();
    return { results: [...data.subarray(0, 65)], isJammed: /2 at a time/.test(lines[0]) };
  }
  const where = (isActive) => Array.from({ length: 65 }, (_, i) => (i < 64 && isActive(i) ? 1000 + i : 0));

  test("each has its own variables", async () => {
    expect(await run(CHASE, 2)).toEqual({ results: where(() => true), isJammed: true });
  });

  test.each([
    ["if (i >= n) return;", (i) => i < 41],
    ["if (i < n) return;", (i) => i >= 41],
    ["if (i % 3 == 0) return; if (data[i + 100] + i % 5 != 1) ", (i) => i % 3 !== 0 && i % 5 !== 1],
  ])("one may pass a guard without the other: %s", async (guard, isActive) => {
    const body = `${CHASE.replace(/^\s*local .*/, (locals) => `${locals} ${guard} {`)} }`;
    expect(await run(body, 41)).toEqual({ results: where(isActive), isJammed: true });
  });

  test.each([
    ["a guard after a write", `data[i] += 500; if (i == 7) { data[i] += 507; return; } ${CHASE} data[i] -= 500;`],
    ["an atomic", `${CHASE} atomic_inc(data + 100);`],
    ["a loop that differs between them", CHASE.replace("16 * n", "16 * (n + i)")],
  ])("they stay apart given %s", async (_, body) => {
    expect(await run(body, 2)).toEqual({ results: where(() => true), isJammed: false });
  });
});
