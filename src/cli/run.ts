// `cleat run`. The process sets the variables that point OpenCL loaders at Cleat, and then becomes the program.

import type { Command } from "commander";
import { HostProgram } from "./host-program.ts";
import { addPlatformOptions, settingsOf } from "./platform-options.ts";

export function define(command: Command): void {
  addPlatformOptions(command)
    .argument("<program>")
    .argument("[args...]")
    .passThroughOptions()
    .action(async (program: string, args: string[]) => {
      (await HostProgram.prepare([program, ...args], settingsOf(command))).become();
    });
}
