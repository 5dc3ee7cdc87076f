// `cleat run --trace`. The program's processes spool their commands as each one ends.

import { writeText } from "../icd/findings/outputs.ts";
import { Spool, TRACE_VARIABLE } from "../icd/findings/spool.ts";
import { renderTrace, type TraceEvent } from "../tools/profile/timeline.ts";
import { endAs, type HostProgram } from "./host-program.ts";

export async function runTraced(program: HostProgram, path: string): Promise<void> {
  writeText(path, renderTrace([]));
  const spool = new Spool();
  process.env[TRACE_VARIABLE] = spool.path;
  const ending = await program.supervise();
  writeText(path, renderTrace(spool.records<TraceEvent>()));
  endAs(ending);
}
