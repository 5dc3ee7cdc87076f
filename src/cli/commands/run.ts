// `cleat run`. The process sets the variables that point OpenCL loaders at Cleat, and then becomes the program.
// It stays, as the program's parent, only to write a trace or to answer for a timeout.

import type { Command } from "commander";
import { endAs, HostProgram } from "../../launcher/host-program.ts";
import { TRACE_FILE_VARIABLE } from "../../platform/options.ts";
import { addPlatformOptions, settingsOf } from "../platform-options.ts";

export function define(command: Command): void {
  addPlatformOptions(command)
    .option("--trace <FILE>", `write a timeline of commands, for Perfetto [${TRACE_FILE_VARIABLE}]`)
    .argument("<program>")
    .argument("[args...]")
    .passThroughOptions()
    .action((program: string, args: string[]) => run([program, ...args], command));
}

async function run(words: readonly string[], command: Command): Promise<void> {
  const settings = settingsOf(command);
  const program = await HostProgram.prepare(words, settings);
  const { trace = process.env[TRACE_FILE_VARIABLE] || undefined } = command.opts<{ trace?: string }>();
  if (trace !== undefined) await (await import("../trace.ts")).runTraced(program, trace);
  else if (settings.timeout !== undefined) endAs(await program.supervise());
  else program.become();
}
