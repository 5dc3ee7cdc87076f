// Carries findings from every process of a checked program to the `cleat check` that started it.
//
// The spool is a file in memory, which the others reach through /proc. So it needs no temporary folder,
// nothing is left behind however anyone dies, and what was written survives the writer.
// Each line is a count and a finding. A repeat rewrites the count in place, so the file grows only with
// the number of places. Profiles and traces travel the same way, as one JSON record on each line.

import { randomUUID } from "node:crypto";
import { fstatSync, openSync, readlinkSync, readSync, writeSync } from "node:fs";
import type { Environment } from "../../platform/options.ts";
import { placeKey, type Tallied, Tally } from "../../tools/report/tally.ts";
import type { Addon } from "../addon.ts";

/** Only for Cleat's own use. */
export const REPORT_LOG_VARIABLE = "CLEAT_INTERNAL_REPORT_LOG";

export const PROFILE_VARIABLE = "CLEAT_INTERNAL_PROFILE";
export const TRACE_VARIABLE = "CLEAT_INTERNAL_TRACE";

const COUNT_DIGITS = 16;

export class ReportLog {
  private readonly descriptor: number;

  /** Sets `variable`, for the processes that this one starts. */
  constructor(addon: Addon, variable: string) {
    const name = `cleat-${randomUUID()}`;
    this.descriptor = addon.createMemoryFile(Buffer.from(`${name}\0`));
    process.env[variable] = `${pathForOthers(this.descriptor)} ${name}`;
  }

  get sizeBytes(): number {
    return fstatSync(this.descriptor).size;
  }

  read(): Tallied[] {
    const tally = new Tally();
    // The last piece is empty, or a line that is still being written.
    for (const line of readFrom(this.descriptor, 0).toString().split("\n").slice(0, -1)) {
      const count = Number(line.slice(0, COUNT_DIGITS));
      if (count > 0) tally.add({ ...JSON.parse(line.slice(COUNT_DIGITS)).finding, count });
    }
    return tally.findings;
  }

  /** What `appendToReportLog` wrote. */
  *records<T>(): Generator<T> {
    const bytes = readFrom(this.descriptor, 0);
    for (let start = 0, end = bytes.indexOf("\n"); end >= 0; start = end + 1, end = bytes.indexOf("\n", start)) {
      yield JSON.parse(bytes.toString("utf8", start, end));
    }
  }
}

/** How another process opens a file that this one holds. */
export function pathForOthers(descriptor: number): string {
  return `/proc/${process.pid}/fd/${descriptor}`;
}

/** On another machine of an MPI job, or once its maker has ended, the same path is someone else's file. */
export function findReportLog(environment: Environment, variable: string): string | undefined {
  const [path, name] = environment[variable]?.split(" ") ?? [];
  try {
    return name && readlinkSync(path).includes(name) ? path : undefined;
  } catch {
    return undefined;
  }
}

export function appendToReportLog(path: string): (record: object | string) => void {
  const descriptor = openSync(path, "a");
  return (record) => void writeSync(descriptor, `${JSON.stringify(record)}\n`);
}

export function writeToReportLog(path: string): (finding: Tallied) => void {
  // A descriptor that appends cannot also write in place.
  const [appending, editing] = [openSync(path, "a"), openSync(path, "r+")];
  const writer = randomUUID();
  const lines = new Map<string, { offset: number; count: number }>();
  const digits = (count: number): string => String(Math.min(count, Number.MAX_SAFE_INTEGER)).padStart(COUNT_DIGITS);
  return (finding) => {
    const key = placeKey(finding);
    const known = lines.get(key);
    if (known) {
      known.count += finding.count;
      writeSync(editing, digits(known.count), known.offset);
      return;
    }
    const line = `${digits(finding.count)}${JSON.stringify({ writer, finding })}\n`;
    const before = fstatSync(editing).size;
    writeSync(appending, line);
    lines.set(key, { offset: before + readFrom(editing, before).indexOf(line), count: finding.count });
  };
}

function readFrom(descriptor: number, offset: number): Buffer {
  const bytes = Buffer.alloc(fstatSync(descriptor).size - offset);
  return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, offset));
}
