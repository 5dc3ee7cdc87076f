import { expect, test } from "vitest";
import { messages } from "./support.ts";

/** With every warning on, so that their analyses meet these inputs too. */
const errors = (source: string) => messages(source, "-Weverything").filter((message) => message.startsWith("error"));

const inFunction = (body: string) => `struct n { struct n *next; }; int f(int x, int *p, struct n *q) { ${body} }`;
const times = (count: number, make: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => make(index)).join("");

const LONG = 6000;

test.each([
  ["sums", inFunction(`return x${" + x".repeat(LONG)};`)],
  ["constant sums", `constant int a = 1; constant int b = a${" + a".repeat(LONG)};`],
  ["conjunctions", inFunction(`return x${" && x".repeat(LONG)};`)],
  ["commas", inFunction(`return x${", x".repeat(LONG)};`)],
  ["conditionals", inFunction(`return ${"x ? 1 : ".repeat(LONG)}0;`)],
  ["else-ifs", inFunction(`${"if (x) x++; else ".repeat(LONG)};`)],
  ["cases", inFunction(`switch (x) { ${times(LONG, (i) => `case ${i}:`)} x++; }`)],
  [
    "calls",
    `static void f0() {} ${times(LONG, (i) => `static void f${i + 1}() { f${i}(); }`)} void g() { f${LONG}(); }`,
  ],
  [
    "structs",
    `struct s0 { int x; }; ${times(LONG, (i) => `struct s${i + 1} { struct s${i} x; };`)} void g(struct s${LONG} s) {}`,
  ],
])("a long chain of %s is not nesting", (_, source) => {
  expect(errors(source)).toEqual([]);
});

const NESTINGS: [string, (depth: number) => string][] = [
  ["parentheses", (n) => inFunction(`return ${"(".repeat(n)}x${")".repeat(n)};`)],
  ["operands", (n) => inFunction(`return ${"x + (".repeat(n)}x${")".repeat(n)};`)],
  ["casts", (n) => inFunction(`return ${"(int)-".repeat(n)}x;`)],
  ["subscripts", (n) => inFunction(`return ${"p[".repeat(n)}x${"]".repeat(n)};`)],
  ["calls", (n) => inFunction(`return ${"abs(".repeat(n)}x${")".repeat(n)};`)],
  ["assignments", (n) => inFunction(`${"x = ".repeat(n)}1;`)],
  ["members", (n) => inFunction(`q${"->next".repeat(n)} = 0;`)],
  ["statements", (n) => inFunction(`${"while (x) {".repeat(n)}${"}".repeat(n)}`)],
  ["statement expressions", (n) => inFunction(`return ${"({".repeat(n)}x${";})".repeat(n)};`)],
  ["pointers", (n) => inFunction(`int ${"*".repeat(n)}y;`)],
  ["declarators", (n) => inFunction(`int ${"(".repeat(n)}y${")".repeat(n)};`)],
  ["initialisers", (n) => inFunction(`int y = ${"{".repeat(n)}1${"}".repeat(n)};`)],
  ["structs", (n) => `${"struct {".repeat(n)}int x;${"};".repeat(n)}`],
  ["typeofs", (n) => inFunction(`${"typeof(".repeat(n)}int${")".repeat(n)} y;`)],
  ["attributes", (n) => inFunction(`int y ${"__attribute__((aligned(sizeof(int ".repeat(n)}${"))))".repeat(n)};`)],
];

test.each(NESTINGS)("%s nest deeply, and then meet the limit", (_, make) => {
  expect(errors(make(160))).toEqual([]);
  expect(errors(make(5000))).toEqual(["error: nesting exceeds the limit of 512 levels"]);
});

test.each([
  ["constant int a[1l << 40] = {1};", "array is too large"],
  ["constant int a[] = {[1 << 29] = 1};", "initial data exceeds the limit"],
  ["constant char a[] = {[0 ... 1 << 24] = 1};", "range designators fill exceeds the limit"],
])("%s is refused", (source, message) => {
  expect(errors(source)).toEqual([expect.stringContaining(message)]);
});
