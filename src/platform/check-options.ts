// The options of `cleat check` and `cleat sim`, each with its variable.

import { messageOf } from "../support/message-of.ts";
import type { LaunchSelection } from "../tools/check/launch-filter.ts";
import { type CheckSettings, chooseKinds } from "../tools/check/settings.ts";
import { builtInSuppressions } from "../tools/report/built-in-suppressions.ts";
import { parseSuppressions } from "../tools/report/suppressions.ts";
import { type Environment, OptionError } from "./options.ts";

/** `1` checks a program that loads the ICD directly; `oclgrind` reads Oclgrind's variables instead of these. */
export const CHECK_VARIABLE = "CLEAT_CHECK";

/** The flag is `--` and the key. One with no placeholder is a switch, whose variable is 1 or 0. */
export const CHECK_OPTIONS = {
  enable: {
    variable: "CLEAT_ENABLE",
    placeholder: "KINDS",
    description: "also look for these kinds, separated by commas",
  },
  disable: { variable: "CLEAT_DISABLE", placeholder: "KINDS", description: "do not look for these kinds" },
  kernel: { variable: "CLEAT_KERNEL", placeholder: "REGEX", description: "only the kernels whose names match" },
  launch: { variable: "CLEAT_LAUNCH", placeholder: "N[-M]", description: "only these launches, counted from 1" },
  suppressions: {
    variable: "CLEAT_SUPPRESSIONS",
    placeholder: "FILE",
    description: "silence the findings that it lists",
  },
  log: { variable: "CLEAT_LOG", placeholder: "FILE", description: "write reports here, not to standard error" },
  json: { variable: "CLEAT_JSON", placeholder: "FILE", description: "write the findings as JSON, one on each line" },
  sarif: { variable: "CLEAT_SARIF", placeholder: "FILE", description: "write the findings as SARIF 2.1.0" },
  "gen-suppressions": {
    variable: "CLEAT_GEN_SUPPRESSIONS",
    placeholder: "FILE",
    description: "write a suppression rule for each finding",
  },
  capture: { variable: "CLEAT_CAPTURE", placeholder: "DIR", description: "save each launch that has a new finding" },
  "source-root": {
    variable: "CLEAT_SOURCE_ROOT",
    placeholder: "DIR",
    description: "where the sources are (default: the working folder)",
  },
  "error-exitcode": {
    variable: "CLEAT_ERROR_EXITCODE",
    placeholder: "N",
    description: "the exit status when there are findings (default: 1)",
  },
  "stop-at-first": {
    variable: "CLEAT_STOP_AT_FIRST",
    placeholder: "",
    description: "end the program at its first finding",
  },
  "per-process": {
    variable: "CLEAT_PER_PROCESS",
    placeholder: "",
    description: "each process also prints its own findings, and fails if it has any",
  },
} as const;

export type CheckOptionName = keyof typeof CHECK_OPTIONS;

/** An empty variable counts as unset. */
export function checkOption(environment: Environment, name: CheckOptionName): string | undefined {
  return environment[CHECK_OPTIONS[name].variable] || undefined;
}

export function kindsIn(environment: Environment, name: "enable" | "disable"): string[] {
  return checkOption(environment, name)?.match(/[^\s,]+/g) ?? [];
}

export function checkSettingsFromEnvironment(
  environment: Environment,
  readFile: (path: string) => string,
): CheckSettings {
  const path = checkOption(environment, "suppressions");
  return {
    kinds: chooseKinds(kindsIn(environment, "enable"), kindsIn(environment, "disable")),
    ...launchSelectionFromEnvironment(environment),
    suppressions: [...(path === undefined ? [] : parseSuppressions(readFile(path), path)), ...builtInSuppressions()],
  };
}

export interface ExitPolicy {
  /** For a run with findings. */
  readonly exitStatus: number;
  readonly stopsAtFirst: boolean;
  readonly isPerProcess: boolean;
}

export function exitPolicyFromEnvironment(environment: Environment): ExitPolicy {
  const status = checkOption(environment, "error-exitcode") ?? "1";
  if (!/^\d+$/.test(status) || Number(status) > 255) {
    throw new OptionError(`--error-exitcode is '${status}', but must be a number from 0 to 255`);
  }
  const isOn = (name: CheckOptionName): boolean => {
    const value = checkOption(environment, name) ?? "0";
    if (value === "0" || value === "1") return value === "1";
    throw new OptionError(`${CHECK_OPTIONS[name].variable} is '${value}', but must be 0 or 1`);
  };
  return { exitStatus: Number(status), stopsAtFirst: isOn("stop-at-first"), isPerProcess: isOn("per-process") };
}

export function launchSelectionFromEnvironment(environment: Environment): LaunchSelection {
  return {
    kernels: parsePattern(checkOption(environment, "kernel")),
    launches: parseRange(checkOption(environment, "launch")),
  };
}

function parseRange(text: string | undefined): LaunchSelection["launches"] {
  if (text === undefined) return undefined;
  const [first, last = first] = /^\d+(-\d+)?$/.test(text) ? text.split("-").map(Number) : [0];
  if (first >= 1 && last >= first) return { first, last };
  throw new OptionError(`--launch is '${text}', but must be a number from 1 up, or a range such as 3-5`);
}

function parsePattern(text: string | undefined): RegExp | undefined {
  try {
    return text === undefined ? undefined : new RegExp(text);
  } catch (error) {
    throw new OptionError(`the pattern for kernels is wrong: ${messageOf(error)}`);
  }
}
