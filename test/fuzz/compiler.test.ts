// Whatever the compiler is given, it answers with a result or a diagnostic. The seed is fixed; to
// search further, set FUZZ_SEED, and FUZZ_SCALE to multiply the number of cases.

import fc from "fast-check";
import { expect, test } from "vitest";
import { loadBinary, saveBinary } from "../../src/compiler/binary.ts";
import { buildProgram } from "../../src/compiler/build.ts";
import { parseBuildOptions } from "../../src/compiler/build-options.ts";
import { joinOptions, splitOptions } from "../../src/compiler/split-options.ts";
import { renderDiagnostics } from "../../src/diagnostics/render.ts";
import { verifyModule } from "../../src/ir/verify.ts";
import { parseKernelFile } from "../support/kernel-file.ts";
import { preprocessText, TARGET } from "../support/preprocess-text.ts";
import { listKernelFiles, readKernelFile } from "../support/run-kernel-file.ts";

function check(cases: number, property) {
  const { FUZZ_SEED = 1, FUZZ_SCALE = 1 } = process.env;
  fc.assert(property, { seed: Number(FUZZ_SEED), numRuns: cases * Number(FUZZ_SCALE), includeErrorInReport: true });
}

const oneOf = (words: string, ...more: string[]) => fc.constantFrom(...words.split(/\s+/), ...more);
const joined = (piece, separator: string, maxLength: number) =>
  fc.array(piece, { maxLength, size: "max" }).map((pieces) => pieces.join(separator));

test("the preprocessor takes any directives and macros", () => {
  const token = oneOf(
    `A B F G V x y ( ( ( ) ) ) , , # ## ... __VA_ARGS__ __VA_OPT__ defined _Pragma __LINE__ __has_include 0 1 077 0x
     1e+ - / % << ? : ! && "h" <h> "once" ' '\\x' " \\ /* */ // %: ??/ once unroll push_macro`,
  );
  const head = oneOf(
    "#if #ifdef #elif #else #endif #include #line #pragma #undef #define #",
    ...["#define A", "#define B", "#define F(x)", "#define G(x, y)", "#define V(x, ...)", "F(", "G(", "V(", "", ""],
  );
  const line = fc.tuple(head, joined(token, " ", 7)).map((parts) => parts.join(" "));
  const text = joined(line, "\n", 12);
  check(
    1500,
    fc.property(fc.oneof(text, text, fc.string({ unit: "binary" })), text, (source, h) => {
      const { tokens, diagnostics } = preprocessText(source, { files: { h } });
      expect(tokens.findIndex(({ kind }) => kind === "end")).toBe(tokens.length - 1);
      expect(tokens.every(({ span }) => span.start <= span.end && span.end <= span.file.text.length)).toBe(true);
      expect(renderDiagnostics(diagnostics)).not.toContain("\0");
    }),
  );
});

test("build options are valid or say why not, and quoting can be undone", () => {
  const text = joined(oneOf(`-D -U -I -cl-std= CL3.0 -w X = " ' \\ ( ) , a`, " ", " ", "\n", "\0"), "", 14);
  check(
    1000,
    fc.property(text, fc.array(text), (options, words) => {
      const parsed = parseBuildOptions(options, "compile");
      if (parsed.valid) expect(preprocessText("X X(a)", parsed.options.language).tokens.at(-1).kind).toBe("end");
      else expect(parsed.diagnostics).not.toEqual([]);
      expect(splitOptions(joinOptions(words))).toEqual(words);
    }),
  );
});

test("any damage to a binary makes it invalid", () => {
  const { program } = buildProgram({ name: "k.cl", text: "kernel void k(void) {}", options: "" }, TARGET);
  const binary = saveBinary(program);
  check(
    500,
    fc.property(fc.nat(binary.length - 1), fc.integer({ min: 1, max: 255 }), (offset, flip) => {
      expect(loadBinary(binary.with(offset, binary[offset] ^ flip), TARGET).status).toBe("invalid-binary");
      expect(loadBinary(binary.subarray(0, offset), TARGET).status).toBe("invalid-binary");
    }),
  );
});

test("a mutated kernel builds to valid IR, or gets an error", () => {
  const samples = listKernelFiles().map((name) => {
    const text = readKernelFile(name);
    const words = text.replace(/\/\/.*/g, "").match(/[\w.]+|"[^"\n]*"|[-+<>=!&|]+|\n|\S/g);
    return { name, options: parseKernelFile(text).options, words };
  });
  const foreign = oneOf(
    `void bool char uint long half float double float3 int4 uchar16 image2d_t sampler_t event_t atomic_int struct union
     enum typedef const static extern inline kernel global local constant private generic sizeof vec_step if else for
     do while switch case default break continue return goto * & - ~ ! ++ = += << / % && ? : , ; . -> ( ) [ ] { } [] ()
     {} 0 -1 1.5f 4294967296 0x7fffffffffffffff "text" .xy .hi .s7 (int) (float4) (void) as_int __attribute__((packed))`,
  );
  const edit = fc.record({
    kind: oneOf("delete insert replace replace copy copy swap"),
    at: fc.noBias(fc.nat()),
    other: fc.noBias(fc.nat()),
    word: foreign,
  });
  check(
    600,
    fc.property(
      fc.noBias(fc.nat(samples.length - 1)),
      fc.array(edit, { minLength: 1, maxLength: 2 }),
      (index, edits) => {
        const { name, options, words } = samples[index];
        const text = edits
          .reduce(mutate, words)
          .join(" ")
          .replace(/(define \w+) \(/g, "$1(");
        const result = buildProgram({ name, text, options, readFile: readKernelFile }, TARGET);
        const log = renderDiagnostics(result.diagnostics);
        if (log.includes("internal compiler error")) throw new Error(`${log}\n${text}`);
        if (result.status === "built") verifyModule(result.program.module);
        else expect(log).toContain("error: ");
      },
    ),
  );
});

function mutate(words: readonly string[], edit): string[] {
  const at = edit.at % words.length;
  const other = edit.other % words.length;
  switch (edit.kind) {
    case "delete":
      return words.toSpliced(at, 1 + (other % 3));
    case "insert":
      return words.toSpliced(at, 0, edit.word);
    case "replace":
      return words.with(at, edit.word);
    case "copy":
      return words.with(at, words[other]);
    default:
      return words.with(at, words[other]).with(other, words[at]);
  }
}
