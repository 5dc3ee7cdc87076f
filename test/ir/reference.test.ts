import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { withCurrentOperations } from "../../scripts/document-ir.ts";
import { OPS } from "../../src/ir/core/ops.ts";
import { parseFunc } from "../../src/ir/text/parse.ts";
import { verifyFunc } from "../../src/ir/verify/verify.ts";

const PATH = `${import.meta.dirname}/../../docs/internals/ir.md`;
const page = readFileSync(PATH, "utf8");

test("the IR reference is current", async () => {
  const current = withCurrentOperations(page);
  expect(Object.keys(OPS).filter((op) => !current.includes(`\`${op}\``))).toEqual([]);
  await expect(current).toMatchFileSnapshot(PATH);
});

test("its examples are valid IR", () => {
  const examples = [...page.matchAll(/```text\n(func [^`]*)```/g)].map(([, text]) => parseFunc(text));
  expect(examples).toHaveLength(2);
  for (const fn of examples) verifyFunc(fn);
});
