// The stored form of a profile, and the totals that a comparison reads back from it.

import { adviseOn } from "./advice.ts";
import { COUNT_NAMES, type Counts, type KernelProfile, sumCounts, totalOf } from "./profile.ts";

const VERSION = 1;

export interface KernelTotals {
  readonly name: string;
  readonly launches: number;
  readonly workItems: number;
  /** A file from an earlier release lacks some. */
  readonly total: Partial<Counts>;
}

export function totalsOf(kernel: KernelProfile): KernelTotals {
  return { name: kernel.name, launches: kernel.launches, workItems: kernel.workItems, total: totalOf(kernel) };
}

export function renderJson(profiles: readonly KernelProfile[]): string {
  const kernels = profiles.map((kernel) => ({
    ...totalsOf(kernel),
    lines: kernel.lines.map(({ counts, ...place }) => ({ ...place, ...sumCounts([counts]) })),
  }));
  return `${JSON.stringify({ version: VERSION, kernels, advice: adviseOn(profiles) }, undefined, 2)}\n`;
}

/** `path` is for messages. */
export function parseTotals(text: string, path: string): KernelTotals[] {
  let file: { readonly version?: unknown; readonly kernels?: unknown } | null = null;
  try {
    file = JSON.parse(text);
  } catch {
    // Reported below, like any other file that is not a profile.
  }
  if (typeof file?.version === "number" && file.version !== VERSION) {
    throw new Error(`${path} is a profile of version ${file.version}, but this Cleat reads version ${VERSION}`);
  }
  if (Array.isArray(file?.kernels) && file.kernels.every(isTotals)) return file.kernels;
  throw new Error(`${path} is not a profile; 'cleat profile --json' writes one`);
}

function isTotals(kernel: Partial<KernelTotals> | null): kernel is KernelTotals {
  if (typeof kernel?.name !== "string" || !kernel.total) return false;
  const { launches, workItems, total } = kernel;
  return [launches, workItems, ...COUNT_NAMES.map((name) => total[name] ?? 0)].every(Number.isFinite);
}
