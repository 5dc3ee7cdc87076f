// Warp-synchronous kernels, on a CPU device that stands in for a GPU.

import { describe, expect, test } from "vitest";
import { withWarps } from "../../src/platform/as-gpu.ts";
import { deviceFor, findings, runKernel } from "../support/run-kernel.ts";
import { CHECKED, TIERS } from "../support/tiers.ts";

const ids = Array.from({ length: 64 }, (_, id) => id);

describe.each([...TIERS, CHECKED])("on the $name tier", (plain) => {
  const tier = { ...plain, createDevice: () => withWarps(deviceFor({ tier: plain })) };
  async function run(body, helpers = "") {
    const out = new Int32Array(64);
    const source = `${helpers} kernel void k(global int *out, local int *s) { int i = get_local_id(0); ${body} }`;
    findings.length = 0;
    await runKernel(source, { tier, global: 64, local: 64, args: [out, new Int32Array(96)] });
    return [...out];
  }

  test("the last steps of a reduction need no barrier, but are a race", async () => {
    const out = await run(
      `s[i] = i;
       barrier(CLK_LOCAL_MEM_FENCE);
       if (i < 32) reduce(s, i);
       if (i == 0) out[0] = s[0], out[1] = get_max_sub_group_size();`,
      "void reduce(volatile local int *s, int i) { for (int step = 32; step; step /= 2) s[i] += s[i + step]; }",
    );
    expect(out.slice(0, 2)).toEqual([2016, 32]);
    expect([...new Set(findings.map(({ kind }) => kind))]).toEqual(plain.isChecked ? ["data-race"] : []);
  });

  test("those that skip a branch or leave a loop wait for the others", async () => {
    const out = await run(`
      int last = i | 31, n = 0;
      s[i] = 0;
      if (i == last) s[i] = 100, out[i] = s[i - 1];
      int seen = s[last];
      do { s[i]++; n += s[i] > 0; } while (n <= i % 32);
      out[i] = seen + s[last];`);
    expect(out).toEqual(ids.map(() => 232));
  });

  test("a search through fenced memory keeps lockstep", async () => {
    const out = await run(`
      int base = i & 32, at = base;
      s[i] = 31 - i % 32;
      while (s[at] > 3) { at++; mem_fence(CLK_LOCAL_MEM_FENCE); }
      out[i] = at - base;`);
    expect(out).toEqual(ids.map(() => 28));
  });

  test("a kernel with a lock still ends", async () => {
    const out = await run(`
      if (i == 0) s[0] = s[1] = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      while (atomic_cmpxchg(s, 0, 1) != 0) {}
      mem_fence(CLK_LOCAL_MEM_FENCE);
      s[1]++;
      mem_fence(CLK_LOCAL_MEM_FENCE);
      atomic_xchg(s, 0);
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = s[1];`);
    expect(out).toEqual(ids.map(() => 64));
  });
});
