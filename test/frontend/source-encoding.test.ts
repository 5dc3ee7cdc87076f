import { expect, test } from "vitest";
import { decodeSource, encodeSource } from "../../src/support/source-encoding.ts";
import { moduleOf } from "./support.ts";

test("UTF-8 is decoded as usual", () => {
  const text = "\ufeffé € 😀 \u{10080}";
  expect(decodeSource(Buffer.from(text).toString("latin1"))).toBe(text);
  expect(Buffer.from(encodeSource(text))).toEqual(Buffer.from(text));
});

test.each([
  "\xe9",
  "a\xc3",
  "\xc0\x80",
  "\xed\xb2\x80",
  "\xf4\x90\x80\x80",
  "\x82\xa0\xc3\xa9\xff",
  "\xf0\x90\x82\x80\x80",
])("a string literal keeps bytes that are not UTF-8: %#", (bytes) => {
  const { variables } = moduleOf(decodeSource(`constant char text[] = "${bytes}";`));
  expect(Buffer.from(variables[0].initializer.bytes).toString("latin1")).toBe(`${bytes}\0`);
});
