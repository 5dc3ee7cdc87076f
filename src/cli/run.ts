// `cleat run`. The process sets the variables that point OpenCL loaders at Cleat, and then becomes the program.
// To write a trace it stays, as the program's parent, so that the file is whole however the program ends.

import type { Command } from "commander";
import { HostProgram } from "./host-program.ts";
import { addPlatformOptions, settingsOf } from "./platform-options.ts";

export function define(command: Command): void {
  addPlatformOptions(command)
    .option("--trace <FILE>", "write a timeline of commands, for Perfetto")
    .argument("<program>")
    .argument("[args...]")
    .passThroughOptions()
    .action(async (name: string, args: string[], { trace }: { trace?: string }) => {
      const program = await HostProgram.prepare([name, ...args], settingsOf(command));
      if (trace === undefined) program.become();
      else await (await import("./trace.ts")).runTraced(program, trace);
    });
}
