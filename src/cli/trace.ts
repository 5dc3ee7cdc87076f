// `cleat run --trace`. The program's processes send their commands as each one ends.

import { resolve } from "node:path";
import { pathForRank } from "../icd/reports/mpi-rank.ts";
import { endAs, type HostProgram } from "../launcher/host-program.ts";
import { Output } from "../os/node/output.ts";
import { TRACE_FILE_VARIABLE } from "../platform/options.ts";
import { renderTrace, type TraceEvent } from "../tools/profile/timeline.ts";

export async function runTraced(program: HostProgram, given: string): Promise<void> {
  program.requireRunnable();
  const file = Output.open(pathForRank(given, process.env));
  // A process that cannot reach this one writes its own file.
  process.env[TRACE_FILE_VARIABLE] = resolve(given);
  const events = (await program.openCollector()).collect<TraceEvent>("trace");
  const ending = await program.supervise();
  file.save(renderTrace(events));
  endAs(ending);
}
