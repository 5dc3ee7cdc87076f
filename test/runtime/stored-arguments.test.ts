import { expect, test } from "vitest";
import { findStoredArguments } from "../../src/runtime/commands/stored-arguments.ts";
import { buildKernels } from "../support/run-kernel.ts";

test.each([
  ["*a = *b;", "a"],
  ["global int *p = b + 1; for (int i = 0; i < *a; i++) *p++ = i;", "b"],
  ["*(*c ? a : b) = 1;", "ab"],
  ["put(pick(c), *a + *b);", "c"],
  ["atomic_inc(b); vstore4(vload4(0, a), 0, c);", "bc"],
  ["*(global Pair *)a = *(global Pair *)b;", "a"],
  // These pointers cannot be followed.
  ["*(global int *)(size_t)a = 1;", "abc"],
  ["global int *p = a, *private *q = &p; *q = b; *p = 1;", "abc"],
  ["global int *all[] = {a, b}; *all[*c] = 1;", "abc"],
])("`%s` may store to %s", (body, expected) => {
  const program = buildKernels(`
    typedef struct { int x, y; } Pair;
    global int *pick(global int *p) { return p + 1; }
    void put(global int *p, int x) { *p = x; }
    kernel void k(global int *a, global int *b, global int *c) { ${body} }`);
  const stored = findStoredArguments(program.compiled.module.kernels[0]);
  program.release();
  expect([..."abc"].filter((_, index) => stored[index]).join("")).toBe(expected);
});
