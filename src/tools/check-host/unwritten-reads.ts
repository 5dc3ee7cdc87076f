// Finds a host that reads back bytes which neither it nor a kernel has written.

import * as CL from "../../runtime/constants.ts";
import type { Box } from "../../runtime/memory/memory.ts";
import type { Observer } from "../../runtime/observer.ts";
import type { ByteRange } from "../check/kernel-checks.ts";
import { hostFinding, type ReportFinding } from "./host-finding.ts";

export function watchUnwrittenReads(
  report: ReportFinding,
  unwrittenRanges: (box: Box) => Iterable<ByteRange>,
): Observer {
  return {
    starting(_task, command) {
      // A map that also writes is the usual way to fill a new buffer.
      const isReadMap = command.kind === "map" && command.mapping.flags === CL.MAP_READ;
      const box = command.kind === "read" ? command.box : isReadMap ? command.mapping.box : undefined;
      const [first] = box ? unwrittenRanges(box) : [];
      if (!box || !first) return;
      const { memory } = box;
      const bytes = `bytes ${first.start - memory.offsetBytes} to ${first.end - memory.offsetBytes - 1}`;
      const finding = hostFinding({
        kind: "unwritten-read",
        severity: "warning",
        message: "Host reads memory that was never written",
        description: `${isReadMap ? "maps" : "reads"} ${bytes} of an object of ${memory.sizeBytes} bytes, which nothing has written`,
        hint: "check that the launch covers the whole output, or read only the part that it writes",
      });
      report(finding, command, memory);
    },
  };
}
