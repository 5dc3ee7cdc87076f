// `cleat-oclgrind`, which stands in for `oclgrind`.

import { CHECK_VARIABLE } from "../platform/check-options.ts";
import { HostProgram } from "./host-program.ts";
import { runStandIn } from "./oclgrind-command-line.ts";

runStandIn({
  name: "cleat-oclgrind",
  operands: "COMMAND [ARGS]",
  takesLaterOptions: false,
  ownFlags: {},
  async run(words) {
    const program = await HostProgram.prepare(words, {});
    process.env[CHECK_VARIABLE] = "oclgrind";
    try {
      program.become();
    } catch (error) {
      throw new Error(
        `[Oclgrind] Failed to launch target application: ${error instanceof Error ? error.message : error}`,
      );
    }
  },
});
