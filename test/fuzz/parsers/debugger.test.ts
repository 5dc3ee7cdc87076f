// Whatever is typed at the debugger, it answers, and the kernel goes on to its right result.

import { readFileSync } from "node:fs";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { createPlatform } from "../../../src/platform/create-platform.ts";
import { ConsoleState, ConsoleStop } from "../../../src/tools/debug/console/console.ts";
import { createDebugger } from "../../../src/tools/debug/debugger.ts";
import { SimFile } from "../../../src/tools/sim/sim-file.ts";
import { simulate } from "../../../src/tools/sim/simulate.ts";
import { sentences } from "./inputs.ts";
import { expectDiagnostic, search } from "./search.ts";

const SOURCE = { name: "sums.cl", text: readFileSync(new URL("../../debug/sums.cl", import.meta.url), "utf8") };
const SIM = "sums.cl k 8 1 1 4 1 1 <size=32 range=100:1:107 dump> <size=16>";

const GRAMMAR = {
  command: `n ¦ n ¦ n ¦ s ¦ s ¦ f ¦ bt ¦ p @expression ¦ p @expression ¦ p @expression ¦ p @expression ¦ a @expression
    ¦ w @expression ¦ b @number ¦ b @number if @expression ¦ b @word:@number wi @number ¦ b 17 if @expression\nc ¦ d @word ¦ d
    ¦ i @word ¦ l @word ¦ h @word ¦ wi @number ¦ wi @number @word ¦ gm @word @word ¦ lm @word @word ¦ pm @word @word
    ¦ rs ¦ rn @word ¦ rc ¦ rf ¦ up ¦ do @word ¦ fr @word ¦ p/x @expression ¦ b twice ¦ @word @word`,
  word: " ¦ @number ¦ @number ¦ break ¦ locals ¦ - ¦ y ¦ sums.cl ¦ constructor ¦ é ¦ 0x10",
  number: "0 ¦ 1 ¦ 4 ¦ 5 ¦ 11 ¦ 14 ¦ 17 ¦ -1 ¦ 4294967296 ¦ 99999999999999999999999",
  atom: `i ¦ l ¦ p ¦ data ¦ tile ¦ tmp ¦ sum ¦ n ¦ @number ¦ SCALE ¦ twice ¦ "a" ¦ 1.5f ¦ Pair ¦ ) ¦ ; ¦ } ¦ /* ¦ __proto__`,
  expression: `@atom ¦ @atom ¦ @expression @operator @expression ¦ *@expression ¦ &@expression ¦ @atom[@expression] ¦ p.v.yx
    ¦ data[@expression] ¦ (@type)@expression ¦ *(@type *)@expression ¦ @function(@expression) ¦ ({ @expression; })`,
  operator: "+ ¦ / ¦ == ¦ = ¦ , ¦ && ¦ <<",
  type: "int ¦ void ¦ half ¦ bool ¦ float3 ¦ Pair ¦ global char ¦ local Pair * ¦ sampler_t ¦ struct Open ¦ struct {}",
  function:
    "sizeof ¦ get_local_id ¦ barrier ¦ twice ¦ abs ¦ atomic_inc ¦ printf ¦ sub_group_reduce_add ¦ work_group_any",
};

let session: { state: ConsoleState; typed: string[]; printed: string[] };

const terminal = { read: async () => session.typed.shift() ?? "continue", print: (line) => session.printed.push(line) };
const tool = createDebugger({
  notice: terminal.print,
  onInterrupt: () => {},
  stopped: (stop, inspector) => new ConsoleStop(session.state, terminal, stop, inspector).converse(),
});
const platform = createPlatform({ tool, backend: "wasm", threads: 1 });
afterAll(() => platform.close());

async function debug(commands: readonly string[]): Promise<string[]> {
  session = { state: new ConsoleState(), typed: commands.flatMap((command) => command.split("\n")), printed: [] };
  const settings = { build: { options: "" }, strict: true, dumpsAllMemory: false };
  const { failure, dump } = await simulate(platform, { file: new SimFile(SIM), source: SOURCE, ...settings });
  if (failure !== undefined) throw new Error(failure);
  return [...dump];
}

test("the console answers any commands, and none changes the result", async () => {
  const expected = await debug([]);
  const commands = fc.array(sentences(GRAMMAR, "@command", 12), { maxLength: 40, size: "max" });
  await search({ cases: 3, outcomes: ["answered"] }, commands, async (typed) => {
    expect(await debug(typed)).toEqual(expected);
    for (const line of session.printed.filter(Boolean)) expectDiagnostic(line);
    return session.printed.some((line) => / = /.test(line)) ? "answered" : "showed no value";
  });
});
