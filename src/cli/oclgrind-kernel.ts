// `cleat-oclgrind-kernel`, which stands in for `oclgrind-kernel`.

import { STDERR, STDOUT, writeNow } from "../icd/findings/outputs.ts";
import { createOclgrindTool } from "../icd/oclgrind-tool.ts";
import { runStandIn } from "./oclgrind-command-line.ts";
import { runSimFile } from "./run-sim-file.ts";

runStandIn({
  name: "cleat-oclgrind-kernel",
  operands: "FILE.sim",
  takesLaterOptions: true,
  ownFlags: {
    "--global-mem": { variable: "DUMP_GLOBAL_MEM", short: "-g", description: "Dump all global memory afterwards" },
  },
  async run([path, extra], settings) {
    if (extra !== undefined) throw new Error(`Unexpected positional argument '${extra}'`);
    const platform = { ...settings.platform, tool: createOclgrindTool(settings, (text) => writeNow(STDOUT, text)) };
    const dumpsAllMemory = process.env.OCLGRIND_DUMP_GLOBAL_MEM === "1";
    const failure = await runSimFile({ path, platform, likeOclgrind: true, dumpsAllMemory });
    if (failure !== undefined) writeNow(STDERR, `\nOCLGRIND FATAL ERROR\n${failure}\n\n`);
  },
});
