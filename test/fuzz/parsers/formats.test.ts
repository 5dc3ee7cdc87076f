// Whatever options, files and links Cleat is given, it answers with a result or a diagnostic.

import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { EXAMPLES } from "../../../playground/gallery/examples.ts";
import { fromFragment, toFragment } from "../../../playground/sketch.ts";
import { loadBinary, saveBinary } from "../../../src/compiler/program/binary.ts";
import { buildProgram, compileProgram, linkPrograms } from "../../../src/compiler/program/build.ts";
import { joinOptions, splitOptions } from "../../../src/compiler/program/split-options.ts";
import { createPlatform } from "../../../src/platform/create-platform.ts";
import { findSuppression, parseSuppressions } from "../../../src/tools/report/suppressions.ts";
import { SimFile } from "../../../src/tools/sim/sim-file.ts";
import { simulate } from "../../../src/tools/sim/simulate.ts";
import { SimError } from "../../../src/tools/sim/tokens.ts";
import { TARGET } from "../../support/preprocess-text.ts";
import { compileFurther, judgeBuild } from "./back-ends.ts";
import { anyIndex, joined, mutants, ODD_CHARACTERS, ODD_NAMES, oneOf } from "./inputs.ts";
import { expectDiagnostic, search } from "./search.ts";

const JSON_PIECES = /\w+|\\.|./gs;
const JSON_WORDS = oneOf(
  `null true 0 1e999 "" " [ ] { } [] {} [[]] , : \\ \\u0000 \\ud800 object library executable -D -I ${ODD_NAMES}`,
  ...ODD_CHARACTERS,
);

test("build options work or say why not, and quoting can be undone", async () => {
  const piece = oneOf(
    `-D -DX -DX= -DX(a)= -U -I -cl-std= CL3.0 -cl-std=CL1.0 -w -Werror -create-library -enable-link-options -O3 X = " '
     \\ ( ) , a 1 # ## ... /* // defined __LINE__ ${ODD_NAMES}`,
    ...[" ", " ", " ", " ", " -DX", " -DX=", "\n", ...ODD_CHARACTERS],
  );
  const options = joined(piece, "", 8);
  const text = "#ifdef X\nconstant int a = X, b = X(1);\n#endif\nkernel void k(void) {}";
  const { program } = compileProgram({ name: "k.cl", text, options: "" }, TARGET);
  const outcomes = ["built", "failed", "invalid-options"];
  await search({ cases: 600, outcomes }, fc.tuple(options, fc.array(options)), ([options, words]) => {
    expect(splitOptions(joinOptions(words))).toEqual(words);
    judgeBuild(linkPrograms([program], options, TARGET));
    return judgeBuild(buildProgram({ name: "k.cl", text, options }, TARGET));
  });
});

function sampleBinaries(): Uint8Array[] {
  const compile = (text: string, options = "") =>
    compileProgram({ name: "k.cl", text, options, readFile: () => "int f(int);" }, TARGET).program;
  const caller = compile('#include "h"\nkernel void k(global int *a) { *a = f(N); }', "-DN=2 -I x");
  const callee = compile("int f(int a) { return a; }");
  const links = [linkPrograms([caller, callee], "", TARGET), linkPrograms([callee], "-create-library", TARGET)];
  return [caller, ...links.map(({ program }) => program)].map(saveBinary);
}

test("any damage to a binary makes it invalid", async () => {
  const [binary] = sampleBinaries();
  const damage = fc.tuple(fc.noBias(fc.nat(binary.length - 1)), fc.integer({ min: 1, max: 255 }));
  await search({ cases: 200, outcomes: ["invalid-binary"] }, damage, ([offset, flip]) => {
    expect(judgeBuild(loadBinary(binary.with(offset, binary[offset] ^ flip), TARGET))).toBe("invalid-binary");
    const result = loadBinary(binary.subarray(0, offset), TARGET);
    expect(result.status).toBe("invalid-binary");
    return judgeBuild(result);
  });
});

test("a binary with a true checksum and any contents loads, or is invalid", async () => {
  const binaries = sampleBinaries();
  const samples = binaries.map((binary) => Buffer.from(binary.subarray(20)).toString().match(JSON_PIECES));
  const contents = mutants(samples, JSON_WORDS).map(({ pieces }) => pieces.join(""));
  const bare = oneOf("object library executable").map((kind) => JSON.stringify({ kind, units: [] }));
  const inputs = fc.oneof({ arbitrary: contents, weight: 30 }, { arbitrary: bare, weight: 1 });
  await search({ cases: 400, outcomes: ["built", "invalid-binary"] }, inputs, (json) => {
    const body = Buffer.from(json);
    // A gzip file ends with the CRC-32 of its contents and their length.
    const trailer = gzipSync(body).subarray(-8);
    const header = [binaries[0].subarray(0, 12), trailer.subarray(4), trailer.subarray(0, 4)];
    const result = loadBinary(Buffer.concat([...header, body]), TARGET);
    if (result.status === "built") expect(loadBinary(saveBinary(result.program), TARGET).status).toBe("built");
    if (result.program?.kind === "executable") compileFurther(result.program, json.length);
    return judgeBuild(result);
  });
});

const platform = createPlatform({ device: "cpu", backend: "wasm", threads: 1 });
afterAll(() => platform.close());

test("a .sim file runs, or says what is wrong with it", async () => {
  // It touches no buffer, since a file may make any of them too small.
  const text = "kernel void k(global float *a, constant char2 *b, local int *c, ulong d, global void *e) {}";
  const samples = [
    "k.cl k\n4 2 1\n2 1 1\n<size=12 range=0:0.5:1 dump>\n<size=2 hex> ff 0x7\n<size=16>\n<size=8> 7\n<null>\n",
    "# a\nk.cl\nk 1 1 1 1 1 1 <size=8 ro dump hex> 1 2.5 <size=4 fill=1> <size=4> <size=8 fill=9> <size=16 long wo noinit dump>",
  ].map((sample) => sample.match(/[\w.]+|./gs));
  const foreign = oneOf(
    `< > = : # " size fill range null noinit dump hex ro wo char ulong double half 0 0 1 3 8 8 -1 4096 65537 1e99 0x nan
     99999999999999999999 ${ODD_NAMES}`,
    ...["\n", " ", " dump ", " hex ", " noinit ", " double ", " uchar ", " range=3:-1:3 ", ...ODD_CHARACTERS],
  );
  const files = mutants(samples, foreign).map(({ pieces }) => pieces.join(""));
  await search({ cases: 300, outcomes: ["ran", "refused"] }, fc.tuple(files, fc.boolean()), async ([sim, strict]) => {
    try {
      const file = new SimFile(sim);
      // Digits that run together can ask for a launch that is valid, and takes hours.
      if (file.globalSize.reduce((items, size) => items * size) > 1e6) return "long";
      const source = { name: "k.cl", text };
      const run = await simulate(platform, { file, source, build: { options: "" }, strict, dumpsAllMemory: !strict });
      expect(run.failure).toBeUndefined();
      expect([...run.dump].join()).not.toMatch(/undefined|NaN/);
      return "ran";
    } catch (error) {
      if (!(error instanceof SimError)) throw error;
      expectDiagnostic(error.message);
      return "refused";
    }
  });
});

test("a suppressions file gives rules, or names the line that is wrong", async () => {
  const sample = 'version 1\n# why\ndata-race,leak kernel=s*t file=*.cl line=4\nall text="a = *" function=f call=cl*\n';
  const foreign = oneOf(
    `" * ** = , # ( [ \\ all version 2 line= text= leak ${ODD_NAMES}`,
    " ",
    "\n",
    ...ODD_CHARACTERS,
  );
  const files = mutants([sample.match(/[\w-]+|./gs)], foreign, 3).map(({ pieces }) => pieces.join(""));
  const place = { file: "k.cl", line: 4, lineText: "a = b;", functionName: "f" };
  const finding = { kind: "data-race", kernel: "sort", stack: [place], related: [] };
  await search({ cases: 600, outcomes: ["silenced", "reported", "refused"] }, files, (text) => {
    try {
      return findSuppression(finding, parseSuppressions(text, "rules")) ? "silenced" : "reported";
    } catch ({ message }) {
      expect(message).toMatch(/^rules:\d+: \S/);
      expectDiagnostic(message);
      return "refused";
    }
  });
});

test("a playground link opens, or says that it cannot", async () => {
  const samples = EXAMPLES.map(({ sketch }) => JSON.stringify({ ...sketch, source: "" }).match(JSON_PIECES));
  const links = mutants(samples, JSON_WORDS).map(
    ({ pieces }) => `#v1=${Buffer.from(pieces.join("")).toString("base64url")}`,
  );
  const torn = fc.tuple(links, anyIndex, JSON_WORDS).map(([link, at, word]) => link.slice(0, at % link.length) + word);
  await search({ cases: 400, outcomes: ["opened", "refused"] }, fc.oneof(links, links, torn), (link) => {
    let sketch: ReturnType<typeof fromFragment>;
    try {
      sketch = fromFragment(link);
    } catch ({ message }) {
      expect(message).toMatch(/^This link /);
      return "refused";
    }
    expect(fromFragment(toFragment(sketch)).args).toEqual(JSON.parse(JSON.stringify(sketch.args)));
    return "opened";
  });
});
