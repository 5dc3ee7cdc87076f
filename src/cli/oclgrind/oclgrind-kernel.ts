// `cleat-oclgrind-kernel`, which stands in for `oclgrind-kernel`.

import { createOclgrindTool } from "../../icd/oclgrind-tool.ts";
import { stderr, stdout } from "../../os/node/output.ts";
import { optionsFromEnvironment } from "../../platform/options.ts";
import type { Frontend } from "../../tools/debug/protocol.ts";
import { withConsole } from "../debug-console.ts";
import { readSimFile } from "../load-sim-file.ts";
import { runSimFile } from "../run-sim-file.ts";
import { runStandIn } from "./command-line.ts";

runStandIn({
  name: "cleat-oclgrind-kernel",
  operands: "FILE.sim",
  takesLaterOptions: true,
  ownFlags: {
    "--global-mem": { variable: "DUMP_GLOBAL_MEM", short: "-g", description: "Dump all global memory afterwards" },
  },
  async run([path, extra], settings) {
    if (extra !== undefined) throw new Error(`Unexpected positional argument '${extra}'`);
    const dumpsAllMemory = process.env.OCLGRIND_DUMP_GLOBAL_MEM === "1";
    const { backend, timeout } = optionsFromEnvironment(process.env);
    const simulate = (frontend?: Frontend): Promise<string | undefined> => {
      const tool = createOclgrindTool(settings, (text) => stdout.write(text), frontend);
      return runSimFile({
        loaded: readSimFile(path, true),
        platform: { backend, timeout, ...settings.platform, tool },
        dumpsAllMemory,
      });
    };
    const failure = await (settings.isInteractive ? withConsole("oclgrind", simulate) : simulate());
    if (failure !== undefined) stderr.write(`\nOCLGRIND FATAL ERROR\n${failure}\n\n`);
  },
});
