// Turns the counters of one launch into counts by source line, and by kind of instruction.

import type { SourceFile } from "../../support/source.ts";
import { userFrames } from "../instrument/coordinates.ts";
import type { Charge } from "./instrument.ts";
import type { CountName, Counts, KernelProfile, LineProfile } from "./profile.ts";
import { COUNTERS } from "./runtime.ts";

export interface InstructionCount {
  readonly name: string;
  readonly count: number;
  /** In all, for an access. */
  readonly bytes: number;
}

type Line = Omit<LineProfile, "counts"> & { readonly charges: Charge[] };

export class ProfileReader {
  private readonly name: string;
  private readonly charges: readonly Charge[];
  private readonly lines: readonly Line[];
  private unsentSources: KernelProfile["sources"];

  constructor(name: string, charges: readonly Charge[]) {
    const lines = new Map<string, Line>();
    const files = new Set<SourceFile>();
    for (const charge of charges) {
      // What a library does around the user's code is charged to one line, that of its entry point.
      const frames = userFrames(charge.location);
      const { file, start } = frames[frames[0].span.file.isSystem ? frames.length - 1 : 0].span;
      const { fileName, line, lineText } = file.position(start);
      const key = `${fileName}:${line}:${lineText}`;
      const known = lines.get(key) ?? { file: fileName, line, text: lineText, charges: [] };
      known.charges.push(charge);
      lines.set(key, known);
      files.add(file);
    }
    this.name = name;
    this.charges = charges;
    this.lines = [...lines.values()].sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
    this.unsentSources = [...files].map((file) => ({ name: file.name, text: file.text }));
  }

  profile(counters: DataView, workItems: number): KernelProfile {
    const lines = this.lines.map(({ charges, ...place }) => ({ ...place, counts: countsOf(charges, counters) }));
    const sources = this.unsentSources;
    this.unsentSources = undefined;
    return { name: this.name, launches: 1, workItems, lines, sources };
  }

  instructions(counters: DataView): InstructionCount[] {
    const byName = new Map<string, InstructionCount>();
    for (const { counter, instruction: name, sizeBytes = 0 } of this.charges) {
      if (name === undefined) continue;
      const executions = read(counters, counter, "executions");
      const { count, bytes } = byName.get(name) ?? { count: 0, bytes: 0 };
      if (executions > 0) byName.set(name, { name, count: count + executions, bytes: bytes + executions * sizeBytes });
    }
    return [...byName.values()];
  }
}

function countsOf(charges: readonly Charge[], counters: DataView): Partial<Counts> {
  const counts: Partial<Counts> = {};
  const add = (name: CountName, amount: number): void => {
    if (amount > 0) counts[name] = (counts[name] ?? 0) + amount;
  };
  for (const { counter, each, byWarp } of charges) {
    const executions = read(counters, counter, "executions");
    for (const [name, amount] of Object.entries(each)) add(name as CountName, amount * executions);
    if (!byWarp) continue;
    add(byWarp[0], read(counters, counter, "requests"));
    add(byWarp[1], read(counters, counter, "penalty"));
    add("excessSectors", read(counters, counter, "excess_sectors"));
    add("unmatched", read(counters, counter, "unmatched"));
  }
  return counts;
}

function read(counters: DataView, counter: number, field: keyof typeof COUNTERS.at): number {
  return Number(counters.getBigUint64(counter * COUNTERS.bytes + COUNTERS.at[field], true));
}
