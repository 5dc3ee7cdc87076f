// `cleat-oclgrind`, which stands in for `oclgrind`.

import { listenForEngines } from "../../icd/reports/debug-link.ts";
import { type Ending, endAs, HostProgram, WITHOUT_INPUT } from "../../launcher/host-program.ts";
import { CHECK_VARIABLE } from "../../platform/check-options.ts";
import { messageOf } from "../../support/message-of.ts";
import type { Frontend } from "../../tools/debug/protocol.ts";
import { withConsole } from "../debug-console.ts";
import { runStandIn } from "./command-line.ts";

runStandIn({
  name: "cleat-oclgrind",
  operands: "COMMAND [ARGS]",
  takesLaterOptions: false,
  ownFlags: {},
  async run(words, { isInteractive }) {
    const program = await HostProgram.prepare(words, {});
    program.showEveryCall();
    process.env[CHECK_VARIABLE] = "oclgrind";
    if (isInteractive) {
      const debugged = (frontend: Frontend): Promise<Ending> => {
        const close = listenForEngines(frontend);
        return program.supervise(WITHOUT_INPUT).finally(close);
      };
      return endAs(await withConsole("oclgrind", debugged));
    }
    try {
      program.become();
    } catch (error) {
      throw new Error(`[Oclgrind] Failed to launch target application: ${messageOf(error)}`);
    }
  },
});
