// `cleat dap`: the debugger behind the Debug Adapter Protocol, on standard input and output.

import type { Command } from "commander";
import { AdapterSession } from "../dap/session.ts";
import { addPlatformOptions, settingsOf } from "../platform-options.ts";

export function define(command: Command): void {
  addPlatformOptions(command).action(() =>
    new AdapterSession(settingsOf(command)).start(process.stdin, process.stdout),
  );
}
