// Oclgrind's flags and variables, and what they mean to Cleat.

import type { FindingKind } from "../support/finding.ts";
import type { CheckSettings } from "../tools/check/settings.ts";
import type { Limits } from "./limits.ts";
import { type Environment, OptionError, type Settings } from "./options.ts";

export interface OclgrindFlag {
  /** After `OCLGRIND_`. */
  readonly variable: string;
  /** Absent for a switch. */
  readonly placeholder?: string;
  readonly short?: string;
  readonly description: string;
  /** Why it does nothing here. */
  readonly ignored?: string;
}

const NO_HEADERS = "Cleat has no precompiled headers";

export const OCLGRIND_FLAGS: Readonly<Record<string, OclgrindFlag>> = {
  "--build-options": {
    variable: "BUILD_OPTIONS",
    placeholder: "OPTIONS",
    description: "Add to the options of every build",
  },
  "--check-api": { variable: "CHECK_API", description: "Report each API call that fails" },
  "--compute-units": { variable: "COMPUTE_UNITS", placeholder: "N", description: "Claim this many compute units" },
  "--constant-mem-size": { variable: "CONSTANT_MEM_SIZE", placeholder: "BYTES", description: "Limit constant memory" },
  "--data-races": { variable: "DATA_RACES", description: "Look for data races" },
  "--disable-pch": { variable: "DISABLE_PCH", description: "No effect", ignored: NO_HEADERS },
  "--dump-spir": {
    variable: "DUMP_SPIR",
    description: "No effect",
    ignored: "Cleat has no LLVM; 'cleat build --emit ir' shows its own IR",
  },
  "--global-mem-size": {
    variable: "GLOBAL_MEM_SIZE",
    placeholder: "BYTES",
    description: "Claim this much global memory",
  },
  "--inst-counts": { variable: "INST_COUNTS", description: "Count the instructions that each launch runs" },
  "--interactive": { variable: "INTERACTIVE", short: "-i", description: "Run the debugger" },
  "--local-mem-size": { variable: "LOCAL_MEM_SIZE", placeholder: "BYTES", description: "Limit local memory" },
  "--log": { variable: "LOG", placeholder: "FILE", description: "Write kernel diagnostics here" },
  "--max-errors": { variable: "MAX_ERRORS", placeholder: "N", description: "Show at most this many diagnostics" },
  "--max-wgsize": { variable: "MAX_WGSIZE", placeholder: "N", description: "Limit the size of a work-group" },
  "--num-threads": { variable: "NUM_THREADS", placeholder: "N", description: "Run work-groups on this many threads" },
  "--pch-dir": { variable: "PCH_DIR", placeholder: "DIR", description: "No effect", ignored: NO_HEADERS },
  "--plugins": {
    variable: "PLUGINS",
    placeholder: "LIBRARIES",
    description: "No effect",
    ignored: "plugins are built on LLVM's classes, which Cleat does not have",
  },
  "--quick": { variable: "QUICK", short: "-q", description: "Run only the first and last work-group" },
  "--uniform-writes": { variable: "UNIFORM_WRITES", description: "Also report races that store equal values" },
  "--uninitialized": { variable: "UNINITIALIZED", description: "Look for uses of uninitialised values" },
};

export interface OclgrindSettings {
  readonly platform: Settings;
  /** What `oclgrind` claims, and `oclgrind-kernel` does not. */
  readonly limits: Limits;
  readonly check: CheckSettings;
  readonly log: string | undefined;
  /** Absent unless the user set it. */
  readonly maxErrors: number | undefined;
  readonly isInteractive: boolean;
  readonly countsInstructions: boolean;
}

const ALWAYS_ON: readonly FindingKind[] = [
  "out-of-bounds",
  "misaligned",
  "null-pointer",
  "use-after-free",
  "access-flags",
  "mapped-buffer",
  "barrier-divergence",
  "deadlock",
  "assertion",
  "async-copy",
  "image-access",
  "incomplete",
];
const SWITCHED: Readonly<Record<string, FindingKind>> = {
  DATA_RACES: "data-race",
  UNINITIALIZED: "uninitialized",
  CHECK_API: "api-misuse",
};

export function oclgrindSettings(environment: Environment): OclgrindSettings {
  const text = (name: string): string | undefined => environment[`OCLGRIND_${name}`] || undefined;
  const isOn = (name: string): boolean => text(name) === "1";
  const count = (name: string, least = 1): number | undefined => {
    const value = text(name);
    if (value === undefined) return undefined;
    if (/^\d{1,15}$/.test(value) && Number(value) >= least) return Number(value);
    throw new OptionError(`Oclgrind: Invalid value for OCLGRIND_${name}`);
  };
  const switched = Object.entries(SWITCHED).flatMap(([name, kind]) => (isOn(name) ? [kind] : []));
  return {
    platform: { threads: count("NUM_THREADS"), buildOptions: text("BUILD_OPTIONS") },
    limits: {
      computeUnits: count("COMPUTE_UNITS") ?? 1,
      constantMemory: count("CONSTANT_MEM_SIZE") ?? 64 << 10,
      claimedMemory: count("GLOBAL_MEM_SIZE") ?? 128 << 20,
      localMemory: count("LOCAL_MEM_SIZE") ?? 32 << 10,
      maxWorkGroupSize: count("MAX_WGSIZE") ?? 1024,
    },
    check: {
      kinds: new Set([...ALWAYS_ON, ...switched]),
      quick: isOn("QUICK"),
      uniformWrites: isOn("UNIFORM_WRITES"),
      callsLikeOclgrind: true,
    },
    log: text("LOG"),
    maxErrors: count("MAX_ERRORS", 0),
    isInteractive: isOn("INTERACTIVE"),
    countsInstructions: isOn("INST_COUNTS"),
  };
}
