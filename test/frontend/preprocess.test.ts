import { describe, expect, test } from "vitest";
import { preprocessLibrary } from "../../src/frontend/preprocess/preprocess.ts";
import { SourceFile } from "../../src/support/source.ts";
import { preprocessText, TARGET } from "../support/preprocess-text.ts";

/** The tokens that a clean source gives, with a space between each two. */
function expanded(text: string, setup = {}) {
  const { tokens, diagnostics } = preprocessText(text, setup);
  expect(diagnostics.map((diagnostic) => diagnostic.message)).toEqual([]);
  return tokens
    .map((token) => token.text)
    .join(" ")
    .trimEnd();
}

const messages = (text: string, setup = {}) =>
  preprocessText(text, setup).diagnostics.map(({ severity, message }) => `${severity}: ${message}`);

describe("text", () => {
  test.each([
    ["a+++++b<<=c...d->e", "a ++ ++ + b <<= c ... d -> e"],
    ["1.5e+3f 0x1p-2 .5 1..2 12abc 1+2", "1.5e+3f 0x1p-2 .5 1..2 12abc 1 + 2"],
    [String.raw`"a\"//b" '\'' "\\" x`, String.raw`"a\"//b" '\'' "\\" x`],
    ["in\\\nt a\\ \r\nb /\\\n* c *\\\n/ d // e\\\nf\ng", "int ab d g"],
    ["<: :> <% %> ??( ??)\n%:define A(x, y) %:x x %:%: y\nA(<:, )", '[ ] { } [ ] "<:" ['],
    ["\ufeff#define A 1\r\nA\r#undef A\rA /* \0\ufffd' */\0", "1 A"],
    ["größe a$b\u00a0c", "größe a$b c"],
    ["/* a\n */ # /* b\n */ define A 1 /* c\n */ + 2\nA", "1 + 2"],
    ["#\nx # define y", "x # define y"],
  ])("%j", (source, result) => expect(expanded(source)).toBe(result));

  test("a token's span is its place in the file, or the use of its macro", () => {
    const text = "#define TWICE(x) \\\n x * 2\nfo\\\no TWICE(bar) end";
    const places = preprocessText(text).tokens.map(({ span }) => text.slice(span.start, span.end));
    expect(places).toEqual(["fo\\\no", "bar", "TWICE(bar)", "TWICE(bar)", "end", ""]);
  });
});

describe("macros", () => {
  test.each([
    ["#define A B x\n#define B A y\nA B", "A y x B x y"],
    ["#define F(a) a*G\n#define G(a) F(a)\nF(2)(9)", "2 * 9 * G"],
    ["#define F(a) a F\nF(1)(2) F(F(3))", "1 F ( 2 ) 3 F F"],
    ["#define ID(x) x\n#define A ID(A) 1\nID(A)", "A 1"],
    ["#define ID(x) x\n#define OPEN ID(OPEN\nOPEN)", "OPEN"],
    ["#define F() 1\n#define G (x) 2\nF F\n() G", "F 1 ( x ) 2"],
    ["#define E\n#define F() 1\n#define ID(x) x\nF E () ID(F E ())", "F ( ) 1"],
    ["#define F(a, b) b a\nF((1, 2), [3]) F(,)", "[ 3 ] ( 1 , 2 )"],
    ["#define F(a, b) a b\nF(1,\n#ifdef F\n2\n#else\n3\n#endif\n)", "1 2"],
    ['#define S(x) #x\nS(  a  +\n b/**/c) S() S("\\n" \'"\')', String.raw`"a + b c" "" "\"\\n\" '\"'"`],
    ["#define S(x) #x\n#define X(x) S(x)\n#define N 4\n#define E\nS(N) X(N) X(a E+N)", '"N" "4" "a +4"'],
    [
      "#define C(a, b, c) a ## b ## c\nC(x, 1, y) C(, 1, 2) C(1,, 2) C(,,) C(<, <, =) C(p q, r, s t)",
      "x1y 12 12 <<= p qrs t",
    ],
    ["#define C(a, b) a ## b\n#define X(a, b) C(a, b)\n#define N 4\n#define vN 5\nC(v, N) X(v, N)", "5 v4"],
    ["#define H # ## #\n#define S(x) #x\n#define X(x) S(x)\nX(a H b)", '"a ## b"'],
    ["#define V(a, ...) a(__VA_ARGS__) #__VA_ARGS__\nV(f, 1, 2) V(g)", 'f ( 1 , 2 ) "1, 2" g ( ) ""'],
    ["#define V(a, rest...) f(a, ## rest)\n#define N 4\nV(1) V(1,) V(1, N, 3)", "f ( 1 ) f ( 1 , ) f ( 1 , 4 , 3 )"],
    ["#define V(...) f(0, ## __VA_ARGS__)\nV() V(1)", "f ( 0 ) f ( 0 , 1 )"],
    ["#define V(...) f(0 __VA_OPT__(, (x),) __VA_ARGS__)\nV() V(1)", "f ( 0 ) f ( 0 , ( x ) , 1 )"],
    ["#define T(x) x x\nT(__COUNTER__) __COUNTER__", "0 0 1"],
    [
      '#define L __LINE__\nL __FILE__\n#line 40 "a\\\\b.cl"\nL __FILE__\n# 7\n\nL',
      String.raw`2 "main.cl" 40 "a\\b.cl" 8`,
    ],
    ['#define A 1\n#pragma push_macro("A")\n#undef A\nA\n#pragma pop_macro("A")\nA', "A 1"],
    ["#define A  1 +  2\n#define A 1 /**/ + 2\nconstructor __proto__ toString", "constructor __proto__ toString"],
  ])("%j", (source, result) => expect(expanded(source)).toBe(result));

  test("-D and -U apply in order", () => {
    const macros = [
      { name: "A", value: "1" },
      { name: "F(x,y)", value: '(x) "a b" y' },
      { name: "A" },
      { name: "M_PI" },
    ];
    expect(expanded("A F(1, 2) M_PI", { macros })).toBe('A ( 1 ) "a b" 2 M_PI');
  });

  test("pragmas reach the parser, with loop counts expanded", () => {
    const source = `#define N 4\n#define P(x) _Pragma(#x)\n#pragma OPENCL EXTENSION cl_khr_fp64:enable\n#pragma unroll N\nP(unroll (N))`;
    const pragmas = preprocessText(source).tokens.filter((token) => token.kind === "pragma");
    expect(pragmas.map((token) => token.text)).toEqual([
      "OPENCL EXTENSION cl_khr_fp64 : enable",
      "unroll 4",
      "unroll ( 4 )",
    ]);
  });
});

describe("conditions", () => {
  test.each([
    "1 + 2 * 3 == 7 && (1 | 2 ^ 3 & 4) == 3 && 10 - 3 - 2 == 5",
    "-1 < 0 && -1 > 0u && (1 ? -1 : 0u) > 0 && -1 >> 63 == -1 && ~0u >> 127 == 1",
    "0x7fffffffffffffff + 1 > 0 && (1 << 127) - 1 + 1 < 0 && 1 << 40 == 1099511627776L",
    "-7 / 2 == -3 && -7 % 2 == -1 && 010 == 8 && 0b11 == 3",
    "1 || 1 / 0",
    "0 ? 1 % 0 : !(0 && 1 / 0)",
    String.raw`'a' == 97 && '\n' == 10 && '\xff' < 0 && '\0' == 0 && 'ab' == 0x6162`,
    "defined ZERO && defined(ZERO) && !defined NOTHING && !NOTHING && HAS_ZERO && true",
    "defined __has_include && defined(__LINE__) && !__has_include(<none.h>)",
    "__has_attribute(__packed__) && !__has_feature(blocks) && __has_builtin(__builtin_expect)",
    "__OPENCL_C_VERSION__ == CL_VERSION_1_2 && __OPENCL_VERSION__ == 310 && INT_MIN < 0 && ULONG_MAX > 0",
  ])("%s", (condition) => {
    const source = `#define ZERO 0\n#define HAS_ZERO defined(ZERO)\n#if ${condition}\nyes\n#else\nno\n#endif`;
    expect(expanded(source)).toBe("yes");
  });

  test("skipped text is not looked into", () => {
    const source = "#if 0\ndon't\n#if ((\n#bogus\n#else\na\n#endif\n#elif 1\nb\n#elif 1/0\nc\n#else\nd\n#endif";
    expect(expanded(source)).toBe("b");
  });
});

describe("includes", () => {
  test("are found beside the includer, then through -I, then in the working directory", () => {
    const files = {
      "inc/a.h": '#include "b.h"\n#include <c.h>\n#include "d.h"',
      "inc/b.h": "beside",
      "inc/c.h": "second",
      "first/b.h": "wrong",
      "first/c.h": "first",
      "c.h": "wrong",
      "d.h": "__FILE__",
    };
    const setup = { files, includeDirectories: ["first", "inc/"] };
    expect(expanded("#define H(x) <x.h>\n#include H(a)\nend", setup)).toBe('beside first "d.h" end');
  });

  test("#pragma once holds whatever the path", () => {
    const files = { "a.h": "#pragma once\nx", "./a.h": "#pragma once\nx" };
    expect(expanded('#include "a.h"\n#include "./a.h"', { files })).toBe("x");
  });
});

describe("predefined macros", () => {
  test("follow the version, the options and the target", () => {
    const source = "__OPENCL_C_VERSION__ __opencl_c_fp64 cl_khr_fp64 __FAST_RELAXED_MATH__ FP_FAST_FMAF";
    expect(expanded(source)).toBe("120 __opencl_c_fp64 1 __FAST_RELAXED_MATH__ 1");
    const setup = { version: 300, fastRelaxedMath: true, target: { ...TARGET, hasFma: false } };
    expect(expanded(source, setup)).toBe("300 1 1 1 FP_FAST_FMAF");
  });

  test("channel codes are the API's", () => {
    const codes = expanded("CLK_R CLK_RGBA CLK_DEPTH CLK_ABGR CLK_SNORM_INT8 CLK_FLOAT CLK_UNORM_INT_101010_2");
    expect(codes).toBe([0x10b0, 0x10b5, 0x10bd, 0x10c3, 0x10d0, 0x10de, 0x10e0].join(" "));
  });

  test("the library sees its bindings and the target", () => {
    const source = new SourceFile("library", "T __CLEAT_FMA__ __CLEAT_SUB_GROUP_SIZE__ M_PI_F toString");
    const tokens = preprocessLibrary(
      source,
      { T: "unsigned int" },
      { target: TARGET, relaxedMath: false, report() {} },
    );
    expect(tokens.map((token) => token.text).join(" ")).toBe("unsigned int 1 8 3.141592653589793f toString ");
  });
});

describe("mistakes", () => {
  test.each([
    ["#error don't do it", "error: don't do it"],
    ["#warning careful", "warning: careful"],
    ["#frob", "invalid preprocessing directive '#frob'"],
    ["#if 1", "unterminated conditional"],
    ["#endif", "#endif without #if"],
    ["#if 1\n#else\n#else\n#endif", "#else after #else"],
    ["#if 1 +\n#endif", "expected a value"],
    ["#if 1.5\n#endif", "'1.5' is not an integer"],
    ["#if 1 / 0\n#endif", "division by zero"],
    ["#if F(1)\n#endif", "function-like macro 'F' is not defined"],
    ["#define", "macro name missing"],
    ["#define F(a, a)", "duplicate macro parameter"],
    ["#define F(a", "missing ')'"],
    ["#define F(a) #b", "'#' is not followed by a macro parameter"],
    ["#define A x ##", "'##' cannot appear"],
    ["#define A 1\n#define A 2", "warning: 'A' macro redefined"],
    ["#define F(a) a\nF(1, 2)", "too many arguments to macro 'F': expected 1, have 2"],
    ["#define F(a) a\nF(1", "missing ')' in call of 'F'"],
    ["#define F(a) v.##a\nF(x)", "warning: pasting formed '.x'"],
    ['#include "none.h"', "'none.h' file not found"],
    ['x = "abc', 'missing terminating " character'],
    ["/* open", "unterminated /* comment"],
    ["_Pragma(1)", "_Pragma takes a string"],
  ])("%j", (source, message) => expect(messages(source)).toEqual([expect.stringContaining(message)]));
});

describe("limits", () => {
  const nested = (open: string, count: number) => `${open.repeat(count)}x${")".repeat(count)}`;

  test.each([
    ["includes", '#include "self.h"', "nested deeper than the limit of 200"],
    ["macro calls", `#define F(x) x\n${nested("F(", 600)}`, "nested deeper than the limit of 256"],
    ["brackets", `#if ${nested("(", 50_000)}\n#endif`, "the limit of 256"],
    [
      "tokens",
      `#define F(x) x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x\n${nested("F(", 9)}`,
      "limit of 4000000 tokens",
    ],
    ["pasting", `#define C(x) x##x\n#define F(x) C(x)\n${nested("F(", 60)}`, "limit of 20000000 steps"],
  ])("runaway %s end in an error", (_, source, message) => {
    expect(messages(source, { files: { "self.h": '#include "self.h"' } })).toEqual([expect.stringContaining(message)]);
  });

  test("a long chain of macros needs no stack", () => {
    const chain = Array.from({ length: 20_000 }, (_, index) => `#define M${index} M${index + 1}\n`);
    expect(expanded(`${chain.join("")}M0`)).toBe("M20000");
  });
});
