// Both tests get the right answer. Only the checker shows that one of them reads out of bounds.

import { openDevice } from "cleat-opencl";
import { afterAll, expect, test } from "vitest";

const device = await openDevice({ check: true });
afterAll(() => device.dispose());

// The planted defect: the load comes before the guard.
const program = await device.compile(`kernel void reverse(global const int *in, global int *out, int count) {
  int i = get_global_id(0), value = in[i];
  if (i < count) out[count - 1 - i] = value;
}`);

async function reverse(values: readonly number[]): Promise<number[]> {
  const out = new Int32Array(values.length);
  const { findings } = await program.run("reverse", [Int32Array.from(values), out, values.length], { globalSize: 4 });
  expect.soft(findings, findings.map(({ rendered }) => rendered).join("")).toEqual([]);
  return [...out];
}

test("four values", async () => expect(await reverse([1, 2, 3, 4])).toEqual([4, 3, 2, 1]));

test("three values", async () => expect(await reverse([1, 2, 3])).toEqual([3, 2, 1]));
