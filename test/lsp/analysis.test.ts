// The questions that an editor asks. In each source, `‸` marks the cursor.

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { SourceFile } from "../../src/support/source.ts";
import { analyse } from "../../src/tools/lsp/analyse.ts";
import { completionsAt } from "../../src/tools/lsp/complete.ts";
import { locate } from "../../src/tools/lsp/findings.ts";
import { hoverAt } from "../../src/tools/lsp/hover.ts";
import { declarationsAt, definitionsAt, distinctSpans, referencesAt } from "../../src/tools/lsp/navigate.ts";
import { outlineOf } from "../../src/tools/lsp/outline.ts";
import { reanalyse } from "../../src/tools/lsp/reanalyse.ts";
import { RenameError, renameAt } from "../../src/tools/lsp/rename.ts";
import { signatureHelpAt, signatureText } from "../../src/tools/lsp/signatures.ts";

const HEADER = `// A sphere.
typedef struct { float4 centre; float radius; } Ball;
#define SQUARE(x) ((x) * (x))
/** Without the factor of pi. */
float area(Ball b) { return SQUARE(b.radius); }
`;

function at(marked, options = "") {
  const include = (name) => (name === "ball.h" ? { name, text: HEADER } : undefined);
  const analysis = analyse({ name: "k.cl", text: marked.replace("‸", ""), options, include });
  return { analysis, file: analysis.main, offset: marked.indexOf("‸") };
}

const inKernel = (body) => `#include "ball.h"\nkernel void k(global Ball *balls, global float *out) {\n${body}\n}\n`;
const places = (spans) =>
  spans.map(({ file, start }) => `${file.name}:${file.position(start).line}:${file.position(start).column}`);
const labels = (marked, options) => completionsAt(at(marked, options)).map(({ label }) => label);

describe("hover", () => {
  test.each([
    ["ou‸t[0] = 1;", "__global float *out"],
    ["local int tile[4][2]; ‸tile[0][0] = 1;", "__local int tile[4][2]"],
    ["area‸(balls[0]);", "float area(Ball b)", "Without the factor of pi."],
    ["B‸all b;", "typedef struct {\n  float4 centre;\n  float radius;\n} Ball", "Size 32, alignment 16.", "A sphere."],
    ["balls->rad‸ius;", "float radius", "At offset 16.", "Size 4, alignment 4."],
    ["siz‸e_t n;", "typedef ulong size_t", "Size 8, alignment 8."],
    ["floa‸t2 n;", "float2", "Size 8, alignment 8."],
    ["balls->centre.x‸yz;", "float3 .xyz"],
    ["SQU‸ARE(2);", "#define SQUARE(x) ((x) * (x))"],
    ["SQUARE(o‸ut[0]);", "__global float *out"],
    ["CLK_LOCAL_MEM‸_FENCE;", "#define CLK_LOCAL_MEM_FENCE 1", "Predefined."],
    ["enum { A = 4, B }; B‸;", "int B = 5"],
    ["fm‸ax(balls->centre, 0.0f);", "float4 fmax(float4, float)", expect.stringMatching(/^Built in. It has \d+ other/)],
    ["as_in‸t(1.0f);", "int as_int(T)", expect.stringContaining("4 bytes")],
    ["#if 0\nballs[1].cen‸tre\n#endif", "float4 centre", "At offset 0.", expect.any(String)],
    ["out[0] = ) + bal‸ls;", "__global Ball *balls"],
  ])("%j", (body, code, ...notes) => expect(hoverAt(at(inKernel(body)))).toMatchObject({ code, notes }));

  test.each(["miss‸ing;", "// ou‸t", '"ou‸t";', "ret‸urn;"])("nothing in %j", (body) => {
    expect(hoverAt(at(inKernel(body)))).toBeUndefined();
  });
});

describe("definitions", () => {
  test.each([
    [inKernel("ar‸ea(balls[0]);"), "ball.h:5:7"],
    [inKernel("SQ‸UARE(1);"), "ball.h:3:9"],
    [inKernel("Ball b = { .rad‸ius = 1 };"), "ball.h:2:39"],
    [inKernel("int i; { int i; i‸++; }"), "k.cl:3:14"],
    [inKernel("goto e‸nd; end:;"), "k.cl:3:11"],
    ['#include "ba‸ll.h"', "ball.h:1:1"],
    ["int f(void);\nint g(void) { return ‸f(); }\nint f(void) { return 1; }", "k.cl:3:5"],
    ["#define N 1\n#undef N\n#define N 2\nconstant int a = N‸;\n#undef N\n#define N 3", "k.cl:3:9"],
    ["#define N 1\n#ifdef ‸N\n#endif", "k.cl:1:9"],
    ["#define MAKE(n) int get_##n(void) { return 1; }\nMAKE(x)\nint f(void) { return get‸_x(); }", "k.cl:2:1"],
    ["constant int a = 1;\n#define USE ‸a\nint f(void) { return USE; }", "k.cl:1:14"],
    ["#define F(a, b) a + ‸b", "k.cl:1:14"],
    ["struct s;\nstruct s { int a; };\nvoid f(struct ‸s *p) {}", "k.cl:2:8"],
    ['#include "absent.h"\nvoid f(int n) { n‸++; }', "k.cl:2:12"],
    [
      "#define O __attribute__((overloadable))\nO void f(int a) {}\nO void f(float a) {}\nvoid g(void) { ‸f(1.0f); }",
      "k.cl:3:8",
    ],
  ])("%j", (source, place) => expect(places(definitionsAt(at(source)))).toEqual([place]));

  test("declarations include prototypes", () => {
    expect(places(declarationsAt(at("int f(void);\nint ‸f(void) { return 1; }")))).toEqual(["k.cl:1:5", "k.cl:2:5"]);
  });

  test("a macro from the options is defined in no file", () => {
    expect(definitionsAt(at("constant int a = ‸N;", "-DN=1"))).toEqual([]);
  });
});

test("references cross includes and macros, and skip other things of the same name", () => {
  const cursor = at(inKernel("#define R(b) b.radius\nfloat radius = R(balls[0]) + balls->rad‸ius;"));
  const spans = distinctSpans(referencesAt(cursor, []).map(({ span }) => span));
  expect(places(spans)).toEqual(["ball.h:2:39", "ball.h:5:38", "k.cl:3:16", "k.cl:4:37"]);
});

describe("rename", () => {
  function renamed(marked, name = "Z", options = "") {
    const cursor = at(marked, options);
    const spans = renameAt(cursor, [], name).sort((a, b) => b.start - a.start);
    return spans.reduce((text, { start, end }) => text.slice(0, start) + name + text.slice(end), cursor.file.text);
  }

  test.each([
    ["void f(int ‸a) { a++; { int a; a++; } /* a */ }", "void f(int Z) { Z++; { int a; a++; } /* a */ }"],
    ["void f(int ‸a) {\n#ifdef D\na++;\n#endif\n}", "void f(int Z) {\n#ifdef D\nZ++;\n#endif\n}"],
    ["int f(a) int a; { return ‸a; }", "int f(Z) int Z; { return Z; }"],
    ["void f(void) { __label__ a; ‸a: goto a; }", "void f(void) { __label__ Z; Z: goto Z; }"],
    ["#define M(a) a\nconstant int ‸a = M(1);", "#define M(a) a\nconstant int Z = M(1);"],
    ["#define M(‸a) a + b\n#define N(a) a", "#define M(Z) Z + b\n#define N(a) a"],
    [
      "#if D\n#define N 1\n#else\n#define ‸N 2\n#endif\n#if defined(N)\n#endif",
      "#if D\n#define Z 1\n#else\n#define Z 2\n#endif\n#if defined(Z)\n#endif",
    ],
    [
      "#define UP a++\nvoid f(int ‸a) { UP; }\nvoid g(int a) { UP; }\nvoid h(int a) {}",
      "#define UP Z++\nvoid f(int Z) { UP; }\nvoid g(int Z) { UP; }\nvoid h(int a) {}",
    ],
    [
      "struct s { union { int ‸a; }; }; int f(struct s v, int a) { return v.a + a; }",
      "struct s { union { int Z; }; }; int f(struct s v, int a) { return v.Z + a; }",
    ],
  ])("%j", (source, result) => expect(renamed(source)).toBe(result));

  test.each([
    ["void f(int ‸a) {}", "2a", "is not a name"],
    ["void f(int ‸a) {}", "local", "is a keyword"],
    ["void f(int ‸a) {}", "M_PI", "already in use"],
    ["void f(int ‸a) { { int b; a++; } }", "b", "already in use"],
    ["void f(int ‸a) { min(a, 1); }", "min", "already in use"],
    ["struct s { int ‸a, b; };", "b", "already in use"],
    ["void f(void) { ‸barrier(0); }", "b", "not declared in this program"],
    ["#define GET(n) get_##n\nconstant int ‸get_x = 1, y = GET(x);", "b", "with ## at k.cl:2"],
    ["constant int ‸a = 1, b = N;", "c", "in the build options"],
  ])("%j to %s is refused", (source, name, reason) => {
    expect(() => renamed(source, name, "-DN=a")).toThrow(reason);
  });
});

describe("completion", () => {
  test.each([
    "out[1] = balls[1].‸",
    "balls->‸;",
    "balls->ra‸",
    "if (area(balls[1]) > (*balls).‸) {}",
    "out[0] = \nout[1] balls[1].‸",
    "Ball b = { .r‸ };",
    "#define R balls[0].‸",
    "SQUARE(balls->‸);",
  ])("members in %j", (body) => expect(labels(inKernel(body))).toEqual(["centre", "radius"]));

  test("a vector's components", () => {
    expect(labels(inKernel("balls->centre.lo.‸")).join(" ")).toBe("x y s0 s1 xy lo hi even odd");
  });

  test.each([
    ["void f(int a) { int b; { int c; } ‸ int d; }", "f a b"],
    ["void f(int a) { for (int b = 0; b < ‸; b++) {} }", "f a b"],
    ["void f(int a) { if (a) { int b; b = 1 + ‸", "f a b"],
    ["void f(int a) {}\n‸", "f"],
    ["void f(int a) {}\nvoid g(int b) { ge‸ }", "f g b"],
  ])("the names in scope in %j", (source, names) => {
    const own = completionsAt(at(source)).filter(({ isStandard }) => !isStandard);
    expect(own.map(({ label }) => label).sort()).toEqual(names.split(" ").sort());
  });

  test("the language's names follow its version", () => {
    const expected = ["get_global_id", "convert_int4_sat", "as_float", "float4", "kernel", "M_PI_F", "SQUARE", "Ball"];
    expect(labels(inKernel("‸"))).toEqual(expect.arrayContaining(expected));
    expect(labels("‸")).not.toContain("work_group_reduce_add");
    expect(labels("‸", "-cl-std=CL3.0")).toContain("work_group_reduce_add");
  });

  test("directives and tags", () => {
    expect(labels("#inc‸")).toContain("include");
    expect(labels("struct s { int a; };\nstruct ‸")).toEqual(["s"]);
  });

  test.each(["// a‸", "/* a\n‸", "1.‸", '"a‸'])("nothing in %j", (body) => expect(labels(inKernel(body))).toEqual([]));
});

test.each([
  ["area(‸", "float area(Ball b)", 0],
  ["clamp(balls->centre, (float4)(1, 2, 3, 4), ‸balls->centre);", "float4 clamp(float4, float4, float4)", 2],
  ["k(balls, (out + get_global_id(0) * ‸", "kernel void k(__global Ball *balls, __global float *out)", 1],
  ["out[0] = area(balls[SQUARE(‸", "SQUARE(x)", 0],
  ['printf("%d, %d", 1, ‸', "int printf(const __constant char *, ...)", 1],
])("signature help in %j", (body, text, parameter) => {
  const { signatures, activeSignature, activeParameter } = signatureHelpAt(at(inKernel(body)));
  expect([signatureText(signatures[activeSignature]), activeParameter]).toEqual([text, parameter]);
});

test("the outline has what is at file scope", () => {
  const { analysis } = at(`${HEADER}enum { A };\nconstant int n = 1;\nkernel void broken(int p) { int q = ; }`);
  const show = ({ kind, name, children }) => [kind, name, ...children.map((child) => child.name)].join(" ");
  expect(outlineOf(analysis, analysis.main).map(show)).toEqual([
    "struct Ball centre radius",
    "macro SQUARE",
    "function area",
    "enumerator A",
    "variable n",
    "function broken",
  ]);
});

test("a finding follows its line through edits, and goes when that line changes", () => {
  const place = { line: 2, column: 7, source: "  a = b[9];" };
  const marked = (text) => {
    const span = locate(place, new SourceFile("k.cl", text));
    return span && text.slice(span.start, span.end + 3);
  };
  expect(marked("\r\n\r\n\r\n\ta = b[9];\r\nX\r\n\r\na = b[9];")).toBe("b[9];\r\nX");
  expect(marked("\n  a = b[8];\n")).toBeUndefined();
});

describe("a quick analysis after an edit", () => {
  const before =
    "int f(int a) {\n#if 1\nreturn oops;\n#endif\n}\nint g(int b) {\n#define N 2\nreturn b; }\nint h(int c) { return c; }\n";
  const after = `// Moved.\n${before.replace("return c", "return c + N + d")}`;
  const quickly = (focus) => reanalyse(at(before).analysis, { name: "k.cl", text: after, options: "" }, focus);
  const messages = ({ diagnostics }) => diagnostics.map(({ message, span }) => `${places([span])} ${message}`);

  test("skips unchanged functions that define no macro, and has the diagnostics of a whole one", () => {
    const analysis = quickly();
    expect(["oops", "return b", "N + d"].map((text) => analysis.main.text.includes(text))).toEqual([false, true, true]);
    expect(messages(analysis)).toEqual(messages(at(after).analysis));
    expect(messages(analysis)).toHaveLength(2);
  });

  test("has no warnings of the skipped bodies, even with -Wall", () => {
    const helpers = Array.from({ length: 200 }, (_, index) => `static int f${index}(int a) { return a; }\n`).join("");
    const calls = Array.from({ length: 200 }, (_, index) => `f${index}(1)`).join(" + ");
    const source = (body) => `${helpers}int all(void) { return ${calls}; }\nvoid edited(void) { ${body} }`;
    const baseline = at(source(""), "-Wall").analysis;
    const { diagnostics } = reanalyse(baseline, { name: "k.cl", text: source("int idle;"), options: "-Wall" });
    expect(diagnostics.map(({ message }) => message)).toEqual(["unused variable 'idle'"]);
  });

  test("covers the function at the cursor", () => {
    const offset = after.indexOf("oops");
    expect(quickly().covers("k.cl", offset)).toBe(false);
    const analysis = quickly({ name: "k.cl", offset });
    expect(analysis.covers("k.cl", offset)).toBe(true);
    expect(completionsAt({ analysis, file: analysis.main, offset })[0].label).toBe("a");
  });
});

describe("hostile text", () => {
  const doubling = Array.from({ length: 40 }, (_, level) => `#define M${level + 1} M${level} M${level}\n`).join("");

  test.each([
    ["deep nesting", `constant int a = ${"(".repeat(100_000)}`, "nesting exceeds"],
    ["macros that double", `#define M0 x\n${doubling}M40`, "editor's limit"],
    ["a huge file", " ".repeat(2 ** 22 + 1), "editor's limit"],
    ["errors without end", "@".repeat(100_000), "too many errors"],
  ])("%s gets a message", (_, text, message) => {
    expect(at(text).analysis.diagnostics.at(-1).message).toContain(message);
  });

  test("every question has an answer wherever a source is cut", () => {
    const whole = `${HEADER}#if A\nstruct s { int a; };\n#\n#endif\n${inKernel("for (int i;;) out[i] = SQUARE(balls->radius);")}`;
    const offset = fc.nat(whole.length);
    const isRobust = fc.property(offset, offset, offset, (from, to, place) => {
      const text = whole.slice(0, from) + whole.slice(to);
      const cursor = { ...at(text), offset: Math.min(place, text.length) };
      expect(cursor.analysis.diagnostics.filter(({ message }) => message.startsWith("internal"))).toEqual([]);
      for (const ask of [hoverAt, definitionsAt, completionsAt, signatureHelpAt]) ask(cursor);
      outlineOf(cursor.analysis, cursor.file);
      try {
        renameAt(cursor, [], "other");
      } catch (error) {
        expect(error).toBeInstanceOf(RenameError);
      }
    });
    fc.assert(isRobust, { numRuns: 500 });
  });
});
