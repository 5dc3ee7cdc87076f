// The timeline of a program that loads the ICD directly. Nothing runs at its end, so each event is
// written over the closing brackets, with new ones after it, and the file is whole at all times.

import { Output } from "../../os/node/output.ts";
import { TRACE_HEAD, TRACE_TAIL, type TraceEvent } from "../../tools/profile/timeline.ts";

export function traceDirectly(path: string): (event: TraceEvent) => void {
  const file = Output.open(path);
  file.write(TRACE_HEAD + TRACE_TAIL);
  let end = TRACE_HEAD.length;
  return (event) => {
    const text = (end === TRACE_HEAD.length ? "" : ",\n") + JSON.stringify(event);
    file.write(text + TRACE_TAIL, end);
    end += Buffer.byteLength(text);
  };
}
