// A work-item that waits for another must not keep it from running, and loops that wait for no one stay vectorised.

import { describe, expect, test } from "vitest";
import { buildKernels, runKernel } from "../support/run-kernel.ts";
import { BASELINE, UNOPTIMISED, VECTORISED } from "../support/tiers.ts";

const ITEMS = 32;
const options = "-cl-std=CL3.0";
const kernel = (body: string) => `
#define CALLED __attribute__((noinline))
CALLED void lock(volatile global int *l) { while (atomic_xchg(l, 1)) {} }
CALLED int try_lock(volatile global int *l) { return atomic_cmpxchg(l, 0, 1) == 0; }
CALLED void add(volatile global int *p) { int old; do old = *p; while (atomic_cmpxchg(p, old, old + 1) != old); }
kernel void k(volatile global int *count, volatile global int *s) {
  global atomic_int *a = (global atomic_int *)s;
  int id = get_global_id(0);
  ${body}
}`;
const RELEASE = "*count += 1; atomic_xchg(s, 0);";

const WAITING = {
  "a compare-and-swap lock": `while (atomic_cmpxchg(s, 0, 1) != 0) {} ${RELEASE}`,
  "a lock that is tested before it is set": `int v; do v = *s; while (v != 0 || atomic_cmpxchg(s, v, 1) != v); ${RELEASE}`,
  "a lock bit": `int v; do v = *s & ~1; while (atomic_cmpxchg(s, v, v | 1) != v); ${RELEASE}`,
  "a lock whose swap may succeed in vain": `int v; do v = *s; while (atomic_cmpxchg(s, v, 1) != v || v); ${RELEASE}`,
  "a counting lock": `while (atomic_inc(s) != 0) {} ${RELEASE}`,
  "a lock taken inside its loop": `for (bool done = false; !done; ) if (!atomic_xchg(s, 1)) { ${RELEASE} done = true; }`,
  "a ticket lock": "int ticket = atomic_inc(s); while (s[1] != ticket) {} *count += 1; s[1] = ticket + 1;",
  "a C11 lock": `for (int e = 0; !atomic_compare_exchange_weak(a, &e, 1); ) e = 0; ${RELEASE}`,
  "a chain of C11 loads": "while (atomic_load(a) != id) {} *count += 1; atomic_store(a, id + 1);",
  "a plain load behind a fence": `global int *p = (global int *)s;
    while (*p != id) mem_fence(CLK_GLOBAL_MEM_FENCE);
    *count += 1; *p = id + 1;`,
  "a lock in a callee": `lock(s); ${RELEASE}`,
  "a loop around a callee": `while (!try_lock(s)) {} ${RELEASE}`,
  "a lock in local memory": `local int l; l = 0; barrier(CLK_LOCAL_MEM_FENCE);
    while (atomic_xchg(&l, 1)) {} atomic_inc(count); atomic_xchg(&l, 0);`,
};

const LOCK_FREE = {
  "a retry loop that reloads": "int v; do v = *count; while (atomic_cmpxchg(count, v, v + 1) != v);",
  "a retry loop that reuses its result": `int seen = *count, v;
    do { v = seen; seen = atomic_cmpxchg(count, v, v + 1); } while (seen != v);`,
  "a retry loop that tests first": `int v = -1, seen = *count;
    while (seen != v) { v = seen; seen = atomic_cmpxchg(count, v, v + 1); }`,
  "a retry loop that may give up": "int v; do v = *count; while (v < 99 && atomic_cmpxchg(count, v, v + 1) != v);",
  "a C11 retry loop": `global atomic_int *c = (global atomic_int *)count;
    for (int v = atomic_load(c); !atomic_compare_exchange_weak(c, &v, v + 1); ) {}`,
  "a retry loop on a float, in a loop": `for (int i = id; i < ${ITEMS}; i += get_global_size(0)) {
      float v;
      do v = *(volatile global float *)s; while (atomic_cmpxchg(s, as_int(v), as_int(v + 1)) != as_int(v));
      atomic_inc(count);
    }`,
  "a retry loop in a callee": "add(count);",
  "a work queue": `for (int job; (job = atomic_inc(s)) < ${ITEMS}; ) atomic_add(count, job % 2 * 2);`,
  "a counted loop that claims":
    "for (int i = 0; i <= id; i++) if (atomic_cmpxchg(s + i, 0, 1) == 0) atomic_inc(count);",
};

async function count(body: string, tier, local: number) {
  const counter = new Int32Array(1);
  await runKernel(kernel(body), { options, tier, global: ITEMS, local, args: [counter, new Int32Array(ITEMS)] });
  return counter[0];
}

const isVectorised = (body: string) =>
  buildKernels(kernel(body), { options }).vectorise({ global: ITEMS, local: ITEMS }).vectorised;

test.each(Object.entries(WAITING))("%s ends", async (_, body) => {
  expect(isVectorised(body)).toBe(false);
  expect([await count(body, VECTORISED, ITEMS), await count(body, VECTORISED, 1)]).toEqual([ITEMS, ITEMS]);
});

test.each(Object.entries(LOCK_FREE))("%s is vectorised", async (_, body) => {
  expect(isVectorised(body)).toBe(true);
  expect(await count(body, VECTORISED, ITEMS)).toBe(ITEMS);
});

describe.each([VECTORISED, BASELINE, UNOPTIMISED])("on $name", (tier) => {
  test("a work-item may wait for a later one of its group, between barriers", async () => {
    const body = `for (int round = 0; round < 2; round++) {
      while (s[round] != ${ITEMS - 1} - id) {}
      s[round] += 1;
      barrier(CLK_GLOBAL_MEM_FENCE);
      if (round == 1 && s[0] + s[1] == ${2 * ITEMS}) atomic_inc(count);
    }`;
    expect(await count(body, tier, ITEMS)).toBe(ITEMS);
  });
});
