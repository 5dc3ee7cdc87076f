// `cleat run --trace`. The program's processes spool their commands as each one ends.

import { resolve } from "node:path";
import { writeText } from "../icd/findings/outputs.ts";
import { Spool, TRACE_VARIABLE } from "../icd/findings/spool.ts";
import { pathForRank } from "../icd/mpi-rank.ts";
import { TRACE_FILE_VARIABLE } from "../platform/options.ts";
import { renderTrace, type TraceEvent } from "../tools/profile/timeline.ts";
import { endAs, type HostProgram } from "./host-program.ts";

export async function runTraced(program: HostProgram, given: string): Promise<void> {
  const path = pathForRank(given, process.env);
  // A process that cannot reach the spool writes its own file.
  process.env[TRACE_FILE_VARIABLE] = resolve(given);
  writeText(path, renderTrace([]));
  const spool = new Spool(TRACE_VARIABLE);
  const ending = await program.supervise();
  writeText(path, renderTrace(spool.records<TraceEvent>()));
  endAs(ending);
}
