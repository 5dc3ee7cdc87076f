// `cleat run --trace`. The program's processes spool their commands as each one ends.

import { resolve } from "node:path";
import { pathForRank } from "../icd/reports/mpi-rank.ts";
import { TRACE_VARIABLE } from "../icd/reports/report-log.ts";
import { endAs, type HostProgram } from "../launcher/host-program.ts";
import { Output } from "../os/node/output.ts";
import { TRACE_FILE_VARIABLE } from "../platform/options.ts";
import { renderTrace, type TraceEvent } from "../tools/profile/timeline.ts";

export async function runTraced(program: HostProgram, given: string): Promise<void> {
  const file = Output.open(pathForRank(given, process.env));
  // A process that cannot reach the spool writes its own file.
  process.env[TRACE_FILE_VARIABLE] = resolve(given);
  const spool = await program.openReportLog(TRACE_VARIABLE);
  const ending = await program.supervise();
  file.save(renderTrace(spool.records<TraceEvent>()));
  endAs(ending);
}
