// Whatever source the compiler is given, it answers with a result or a diagnostic.

import fc from "fast-check";
import { expect, test } from "vitest";
import { buildProgram } from "../../../src/compiler/program/build.ts";
import { renderDiagnostics } from "../../../src/support/render.ts";
import { parseKernelFile } from "../../support/kernel-file.ts";
import { preprocessText, TARGET } from "../../support/preprocess-text.ts";
import { listKernelFiles, readKernelFile } from "../../support/run-kernel-file.ts";
import { compileFurther, judgeBuild } from "./back-ends.ts";
import { joined, mutants, ODD_CHARACTERS, ODD_NAMES, oneOf, sentences } from "./inputs.ts";
import { GRAMMAR, KERNEL, PRELUDE } from "./opencl-grammar.ts";
import { search } from "./search.ts";

function judgeSource(text: string, options: string, name = "k.cl"): string {
  const result = buildProgram({ name, text, options, readFile: readKernelFile }, { ...TARGET, hasFma: false });
  const outcome = judgeBuild(result);
  if (result.status === "built") compileFurther(result.program, text.length);
  return outcome;
}

function judgeDirectives([source, h]: string[]): string {
  const { tokens, diagnostics } = preprocessText(source, { files: { h } });
  expect(tokens.findIndex(({ kind }) => kind === "end")).toBe(tokens.length - 1);
  expect(tokens.every(({ span }) => span.start <= span.end && span.end <= span.file.text.length)).toBe(true);
  expect(renderDiagnostics(diagnostics)).not.toContain("\0");
  return diagnostics.some(({ severity }) => severity === "error") ? "error" : "tokens";
}

test("the preprocessor takes any tokens", async () => {
  const token = oneOf(
    `A B F G V x y ( ( ( ) ) ) , , # ## ... __VA_ARGS__ __VA_OPT__ defined _Pragma __LINE__ __has_include 0 1 077 0x
     1e+ - / % << ? : ! && "h" <h> "once" ' '\\x' " \\ /* */ // %: ??/ once unroll push_macro ${ODD_NAMES}`,
    ...ODD_CHARACTERS,
  );
  const head = oneOf(
    "#if #ifdef #elif #else #endif #include #line #pragma #undef #define # #constructor",
    ...["#define A", "#define B", "#define F(x)", "#define G(x, y)", "#define V(x, ...)", "F(", "G(", "V(", "", ""],
  );
  const line = fc.tuple(head, joined(token, " ", 7)).map((parts) => parts.join(" "));
  const text = joined(line, "\n", 12);
  const inputs = fc.tuple(fc.oneof(text, text, fc.string({ unit: "binary" })), text);
  await search({ cases: 500, outcomes: ["tokens", "error"] }, inputs, judgeDirectives);
});

test("the preprocessor takes any macros and conditions", async () => {
  const grammar = {
    lines: "@line ¦ @line\n@lines ¦ @line\n@lines ¦ @line\n@lines ¦ #if @test\n@lines\n#elif @test\n@lines\n#endif",
    line: `@tokens ¦ @tokens ¦ #define A @body ¦ #define F(x) @body ¦ #define G(x, y) @body ¦ #define V(x, ...) @body
      ¦ #define V(y...) @body ¦ #undef @macro ¦ #include @tokens ¦ #line @tokens ¦ #pragma @pragma ¦ #warning @tokens`,
    pragma: `once ¦ push_macro("@macro") ¦ pop_macro("@macro") ¦ unroll @tokens ¦ OPENCL EXTENSION @token : @token
      ¦ OPENCL FP_CONTRACT @token`,
    macro: "A ¦ F ¦ G ¦ V ¦ __LINE__ ¦ defined",
    body: " ¦ @tokens ¦ @tokens ¦ @token ## @body ¦ #x @body ¦ @tokens @body ¦ __VA_OPT__(@body) @body ¦ , ## __VA_ARGS__",
    tokens: `@token ¦ @token @tokens ¦ @macro(@tokens) ¦ @macro(@tokens, @tokens) ¦ @macro() @tokens ¦ F(\n@line\n)
      ¦ _Pragma(@tokens)`,
    token: `x ¦ y ¦ @macro ¦ @macro ¦ 1 ¦ . ¦ + ¦ / ¦ < ¦ > ¦ ( ¦ ) ¦ # ¦ "h" ¦ "once" ¦ '\\\\' ¦ L ¦ e ¦ __VA_ARGS__
      ¦ __FILE__ ¦ __COUNTER__ ¦ enable ¦ all ¦ ON`,
    test: `@number ¦ @tokens ¦ (@test @operator @test) ¦ @number @operator @number ¦ -@test ¦ !@test ¦ defined(@macro)
      ¦ (@test ? @test : @test) ¦ __has_include(@tokens) ¦ __has_builtin(@tokens)`,
    number: "1 ¦ 0 ¦ -1 ¦ 64 ¦ 1u ¦ 0x8000000000000000 ¦ 99999999999999999999 ¦ 1.5 ¦ 08 ¦ '\\377' ¦ '' ¦ 1lul",
    operator: "+ ¦ * ¦ / ¦ % ¦ << ¦ >> ¦ < ¦ && ¦ || ¦ , ¦ =",
  };
  const text = sentences(grammar, "@line\n@line\n@lines\n@lines", 80);
  await search({ cases: 500, outcomes: ["tokens", "error"] }, fc.tuple(text, text), judgeDirectives);
});

const BUILD = { cases: 150, outcomes: ["built", "failed"] };
const version = oneOf("-cl-std=CL3.0 -cl-std=CL1.2");

test("any statement builds, or gets an error", async () => {
  const body = fc.oneof(sentences(GRAMMAR, "@statement", 30), sentences(GRAMMAR, "@declaration @use", 30));
  await search(BUILD, fc.tuple(body, version), ([text, options]) =>
    judgeSource(`${PRELUDE}${KERNEL}${text}\n}`, options),
  );
});

test("any declaration builds, or gets an error", async () => {
  const definitions = fc.oneof(
    sentences(GRAMMAR, "@definition", 25),
    sentences(GRAMMAR, "@definition @definition", 25),
  );
  await search(BUILD, fc.tuple(definitions, sentences(GRAMMAR, "@use", 8), version), ([text, use, options]) =>
    judgeSource(`${PRELUDE}${text}\nkernel void k(global int *g, int i) { ${use} }`, options),
  );
});

test("a mutated kernel builds, or gets an error", async () => {
  const names = listKernelFiles();
  const texts = names.map(readKernelFile);
  const samples = texts.map((text) => text.replace(/\/\/.*/g, "").match(/[\w.]+|"[^"\n]*"|[-+<>=!&|]+|\n|\S/g));
  const foreign = oneOf(
    `void bool char uint long half float double float3 int4 uchar16 image2d_t sampler_t event_t atomic_int struct union
     enum typedef const static extern inline kernel global local constant private generic sizeof vec_step if else for
     do while switch case default break continue return goto * & - ~ ! ++ = += << / % && ? : , ; . -> ( ) [ ] { } [] ()
     {} 0 -1 1.5f 4294967296 0x7fffffffffffffff "text" .xy .hi .s7 (int) (float4) (void) as_int __attribute__((packed))
     ${ODD_NAMES}`,
    ...ODD_CHARACTERS,
  );
  const inputs = mutants(samples, foreign).map(({ sample, pieces }) => ({
    name: names[sample],
    options: parseKernelFile(texts[sample]).options,
    text: pieces.join(" ").replace(/(define \w+) \(/g, "$1("),
  }));
  await search({ ...BUILD, cases: 100 }, inputs, ({ text, options, name }) => judgeSource(text, options, name));
});
