import fc from "fast-check";
import { expect, test } from "vitest";
import { buildProgram } from "../../src/compiler/program/build.ts";
import { formatElement } from "../../src/tools/sim/elements.ts";
import { SimFile } from "../../src/tools/sim/sim-file.ts";
import { SimError } from "../../src/tools/sim/tokens.ts";

const TARGET = { hasFma: false, subGroupSize: 8, maxWorkGroupSize: 64 };
const paramsOf = (list) =>
  buildProgram({ name: "k.cl", text: `kernel void k(${list}) {}`, options: "" }, TARGET).program.module.kernels[0]
    .signature.params;
const read = (params, text) => new SimFile(`\ufeffk.cl\nk\n1 1 1\n1 1 1\n${text}`).readArguments(params, true);

test.each([
  ["global int4 *a", "<size=16 range=9:-3:0>", [9, 6, 3, 0]],
  ["global double *a", "<range=0:0.1:0.2 size=24>", [0, 0.1, 0.2]],
  ["global void *a", "<size=2 hex>\nff # one\n0x7", [255, 7]],
  ["global uint *a", "<size=4 fill=-1>", [0xffffffff]],
  ["ulong a", "<size=8>18446744073709551615", [2n ** 64n - 1n]],
  ["global half *a", "<size=2 ushort> 15360", [15360]],
])("%s takes %j", (list, text, values) => {
  expect([...read(paramsOf(list), text)[0].data]).toEqual(values);
});

test.each([
  ["global char *a", "<size=2> 1\n128", "Line 6: Invalid char value '128' (argument 0: a)"],
  ["global int *a", "<size=8> 1", "Unexpected EOF when parsing argument 0: a, after line 5"],
  ["global int *a", "<size=4> 1 2", "Unexpected token '2' (expected EOF) on line 5"],
  ["global int *a", "<fill=1>", "Line 5: size required"],
  ["global int *a", "<size=8 range=0:1:2>", "Line 5: Range doesn't"],
  ["global int *a", "<null dump>", "Line 5: 'null' not valid"],
  ["local int *a", "<size=4 dump>", "Line 5: 'dump' only valid"],
  ["global half *a", "<size=2> 1", "needs a type word"],
  ["int a", "<size=8> 1 2", "size must be 4"],
])("%s refuses %j", (list, text, message) => {
  expect(() => read(paramsOf(list), text)).toThrow(message);
});

test("dumps in hexadecimal as Oclgrind does", () => {
  const dumped = [formatElement(-1, "char", true), formatElement(10, "short", true), formatElement(1.5, "float", true)];
  expect(dumped).toEqual(["0xffffffff", "0x000a", "0x000001.5"]);
});

test("any text gives arguments or a message", () => {
  const params = paramsOf("global float *a, long b");
  const word = fc.constantFrom(
    ..."< <size=8 > > size=8 size= fill= range= : 1 -1 0 1e99 hex int null # \n x".split(" "),
    " ",
    " ",
  );
  const property = fc.property(fc.array(word, { maxLength: 16 }), (words) => {
    try {
      read(params, words.join(""));
    } catch (error) {
      expect(error).toBeInstanceOf(SimError);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
