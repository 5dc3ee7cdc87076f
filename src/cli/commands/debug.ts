// `cleat debug`.

import type { Command } from "commander";
import { endAs, WITHOUT_INPUT } from "../../launcher/host-program.ts";
import { addCheckOptions, exportCheckOptions, LAUNCH_OPTIONS } from "../check-options.ts";
import { withConsole } from "../debug-console.ts";
import { prepareTarget } from "../debug-target.ts";
import { addPlatformOptions, settingsOf } from "../platform-options.ts";
import { isSimFile, STANDARD_STREAMS } from "../run-sim-file.ts";

export function define(command: Command): void {
  addCheckOptions(addPlatformOptions(command), LAUNCH_OPTIONS)
    .option("--no-check", "do not check each launch first, and so do not stop at findings")
    .argument("<program>", "an OpenCL program, or a .sim file")
    .argument("[args...]")
    .passThroughOptions()
    .action(async (program: string, args: string[], { check }: { check: boolean }) => {
      exportCheckOptions(command, LAUNCH_OPTIONS);
      const run = await prepareTarget({
        words: [program, ...args],
        settings: settingsOf(command),
        checks: check,
        streams: STANDARD_STREAMS,
        supervision: WITHOUT_INPUT,
      });
      endAs(await withConsole("cleat", run, isSimFile([program]) ? program : undefined));
    });
}
