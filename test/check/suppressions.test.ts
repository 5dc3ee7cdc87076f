import fc from "fast-check";
import { expect, test } from "vitest";
import { chooseKinds } from "../../src/tools/check/settings.ts";
import { findSuppression, parseSuppressions } from "../../src/tools/report/suppressions.ts";

const isSuppressed = (finding, rules) => findSuppression(finding, rules) !== undefined;
const place = (functionName, line, lineText) => ({
  file: "src/sort.cl",
  line,
  column: 3,
  length: 1,
  lineText,
  functionName,
});
const race = (lineText = "  keys[i] = a; ") => ({
  kind: "data-race",
  kernel: "sort_step",
  stack: [place("swap", 4, lineText), place("sort_step", 20, "swap(keys);")],
  related: [{ stack: [place("sort_step", 22, "x = keys[0];")] }],
});

// These are version 1 of the format, which users have stored: none may ever change its meaning.
test.each([
  ["data-race", true],
  ["all kernel=sort_*", true],
  ["\ufeffversion 1\r\n# why\r\nleak,data-race file=sort.cl function=swap line=4 # here", true],
  ['data-race text="x = *"', true],
  ["data-race line=20", true],
  ["data-race function=swap line=20", false],
  ["data-race kernel=sort", false],
  ["data-race call=*", false],
  ["uninitialized", false],
])("%j silences the race: %s", (text, expected) => {
  expect(isSuppressed(race(), parseSuppressions(text, "rules"))).toBe(expected);
});

test.each([
  ["// cleat-ignore", true],
  ["/* cleat-ignore: uninitialized, data-race */", true],
  ["// cleat-ignore: uninitialized", false],
  ["// cleat-ignored", false],
])("the comment %j silences the race: %s", (comment, expected) => {
  expect(isSuppressed(race(`keys[i] = a; ${comment}`), [])).toBe(expected);
});

test.each([
  ["\nversion 2", /^rules:2: this is version '2'/],
  ['all text="x', /^rules:1: a quotation/],
  ["all fn=x", /^rules:1: 'fn=x' is not a condition/],
  ["all line=x", /needs a number/],
])("%j is refused", (text, message) => {
  expect(() => parseSuppressions(text, "rules")).toThrow(message);
});

test("any text gives rules, or an error with its line", () => {
  const word = fc.constantFrom(
    "all",
    "leak",
    ",",
    " ",
    "\n",
    '"',
    "#",
    "=",
    "*",
    "text=",
    "line=",
    "version",
    "1",
    "é",
  );
  const property = fc.property(fc.array(word, { maxLength: 12 }), (words) => {
    try {
      isSuppressed(race(), parseSuppressions(words.join(""), "rules"));
    } catch (error) {
      expect(error.message).toMatch(/^rules:\d+: /);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("a kind that is named wins over all", () => {
  expect([...chooseKinds(["leak"], ["all"])]).toEqual(["incomplete", "leak"]);
  expect(["leak", "signed-overflow"].map((kind) => chooseKinds(["all"], ["leak"]).has(kind))).toEqual([false, true]);
});
