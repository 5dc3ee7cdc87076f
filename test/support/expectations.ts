// Checks one `expect:` line of a kernel test against what the launch left.

import { expect } from "vitest";
import { type PreparedRun, parseList, tabulate } from "./kernel-arguments.ts";
import { decode, encode, FLOAT_FORMATS, ulpAt } from "./scalars.ts";

const OUTPUT = /^output == (".*")( in any order)?$/;
const MEMORY = /^(\w+)(?:\[(\d+)(?:\.\.(\d+))?\])? == (.+?)(?: within (\S+)( ulp)?)?$/;
const MAX_MISMATCHES_SHOWN = 8;

export function checkExpectation(text: string, run: PreparedRun, output: string): void {
  const printed = OUTPUT.exec(text);
  if (printed) {
    const arrange = (lines: string) => (printed[2] ? lines.split("\n").sort().join("\n") : lines);
    expect(arrange(output)).toBe(arrange(JSON.parse(printed[1])));
    return;
  }
  const mismatches = findMismatches(text, run);
  if (mismatches.length === 0) return;
  const shown = mismatches.slice(0, MAX_MISMATCHES_SHOWN).join("\n  ");
  throw new Error(`${mismatches.length} wrong in '${text.slice(0, 100)}':\n  ${shown}`);
}

function findMismatches(text: string, { memory, initial }: PreparedRun): string[] {
  const [, name, first, last, values, tolerance, inUlps] = MEMORY.exec(text) ?? [];
  if (!memory.has(name)) throw new Error(`cannot read the expectation '${text}', or it names no buffer or image`);
  const { scalar, array } = memory.get(name);
  const actual = decode(scalar, array);
  const start = Number(first ?? 0);
  const end = first === undefined ? actual.length : Number(last ?? start + 1);
  const expected = values.startsWith("(")
    ? tabulate(values, start, end, initial)
    : parseList(scalar, values.replace(/^\[(.*)\]$/, "$1"));
  if (end > actual.length || expected.length !== end - start || expected.length === 0) {
    throw new Error(`'${text}' gives ${expected.length} values for elements ${start}..${end} of ${actual.length}`);
  }
  if (tolerance !== undefined && !(FLOAT_FORMATS[scalar] && Number(tolerance) >= 0)) {
    throw new Error(`'within' needs a buffer of floats and a number, in '${text}'`);
  }

  const rounded = decode(
    scalar,
    encode(
      scalar,
      expected.map((value) => value ?? 0),
    ),
  );
  return expected.flatMap((exact, index) => {
    const found = actual[start + index];
    if (exact === undefined || Object.is(found, rounded[index])) return [];
    if (tolerance !== undefined && Number.isFinite(exact)) {
      if (Math.abs(found - exact) <= Number(tolerance) * (inUlps ? ulpAt(scalar, exact) : 1)) return [];
    }
    return [`${name}[${start + index}] is ${show(found)}, not ${show(rounded[index])}`];
  });
}

function show(value: number | bigint): string {
  return Object.is(value, -0) ? "-0" : String(value);
}
