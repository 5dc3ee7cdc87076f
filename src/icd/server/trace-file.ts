// The timeline of a program that loads the ICD directly. Nothing runs at its end, so each event is
// written over the closing brackets, with new ones after it, and the file is whole at all times.

import { openSync, writeSync } from "node:fs";
import { TRACE_HEAD, TRACE_TAIL, type TraceEvent } from "../../tools/profile/timeline.ts";
import { writeText } from "../findings/outputs.ts";

export function traceDirectly(path: string): (event: TraceEvent) => void {
  writeText(path, TRACE_HEAD + TRACE_TAIL);
  const descriptor = openSync(path, "r+");
  let end = TRACE_HEAD.length;
  return (event) => {
    const separator = end === TRACE_HEAD.length ? "" : ",\n";
    end += writeSync(descriptor, separator + JSON.stringify(event) + TRACE_TAIL, end) - TRACE_TAIL.length;
  };
}
