// The options that shape the platform, each with its flag and its variable. The command line passes
// them to a program as variables, so this table is the only place that reads or checks them.

import { refusePassList } from "../compiler/pipelines/pass-names.ts";
import { INSTRUCTION_SETS, type InstructionSet } from "../target/cpu.ts";

export interface Settings {
  readonly backend?: "auto" | "wasm" | "native";
  /** The max that machine code may use, if the processor has more. */
  readonly cpuFeatures?: InstructionSet;
  /** Shows only the device of this type. */
  readonly device?: "cpu" | "gpu";
  readonly threads?: number;
  /** Makes the CPU device answer requests for a GPU. */
  readonly as?: "gpu";
  /** In seconds, for each launch. */
  readonly timeout?: number;
  /** Writes a line for each compilation of a kernel for the CPU. */
  readonly traceJit?: boolean;
  /** Added to the options of every build from source. */
  readonly buildOptions?: string;
  /** Optional passes that the compiler leaves out, separated by commas. */
  readonly disablePass?: string;
  /** These give the CPU device the limits of a smaller one. Sizes are in bytes. */
  readonly maxWorkGroupSize?: number;
  readonly localMemory?: number;
  readonly constantMemory?: number;
  readonly globalMemory?: number;
  readonly computeUnits?: number;
}

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Option<T> {
  readonly variable: string;
  /** What follows the flag, for help. A switch has none. */
  readonly placeholder?: string;
  readonly description: string;
  /** What it accepts, for errors. */
  readonly expected: string;
  /** Its flag may be repeated, and the values are then joined by commas. */
  readonly isList?: boolean;
  /** Undefined if the text is not a value of the option. */
  parse(text: string): T | undefined;
}

/** Of `cleat run --trace`. */
export const TRACE_FILE_VARIABLE = "CLEAT_TRACE";

/** A setting that cannot be used. Its message is for the user. */
export class OptionError extends Error {
  override readonly name = "OptionError";
}

const MAX_THREADS = 1024;
/** A timer holds 31 bits of milliseconds. */
const MAX_SECONDS = 2_000_000;

function choice<const T extends string>(variable: string, values: readonly T[], description: string): Option<T> {
  return {
    variable,
    placeholder: values.join("|"),
    description,
    expected: values.join(", ").replace(/, (?=[^,]*$)/, " or "),
    parse: (text) => values.find((value) => value === text),
  };
}

function count(variable: string, max: number, description: string): Option<number> {
  return {
    variable,
    placeholder: "N",
    description,
    expected: `a whole number from 1 to ${max}`,
    parse: (text) => (/^[1-9]\d*$/.test(text) && Number(text) <= max ? Number(text) : undefined),
  };
}

function size(variable: string, description: string): Option<number> {
  return {
    variable,
    placeholder: "BYTES",
    description,
    expected: "a whole number above 0, which may end in K, M or G",
    parse: (text) => {
      const parts = /^([1-9]\d{0,11})([KMG]?)$/.exec(text.toUpperCase());
      return parts ? Number(parts[1]) * 1024 ** ["", "K", "M", "G"].indexOf(parts[2]) : undefined;
    },
  };
}

/** The flag is the key, with hyphens between its words. */
export const OPTIONS: { readonly [Name in keyof Settings]-?: Option<NonNullable<Settings[Name]>> } = {
  backend: choice("CLEAT_BACKEND", ["auto", "wasm", "native"], "what kernels are compiled to on the CPU"),
  cpuFeatures: choice("CLEAT_CPU_FEATURES", INSTRUCTION_SETS, "use no later instructions than these"),
  device: choice("CLEAT_DEVICE", ["cpu", "gpu"], "show only this device"),
  threads: count("CLEAT_THREADS", MAX_THREADS, "threads that run kernels (default: one for each core)"),
  as: choice("CLEAT_AS", ["gpu"], "make the CPU device answer requests for a GPU"),
  timeout: {
    variable: "CLEAT_TIMEOUT",
    placeholder: "SECONDS",
    description: "end any launch that runs for longer",
    expected: `a number of seconds from 0.001 to ${MAX_SECONDS}`,
    parse: (text) => {
      const seconds = /^\d*\.?\d+$/.test(text) ? Number(text) : 0;
      return seconds >= 0.001 && seconds <= MAX_SECONDS ? seconds : undefined;
    },
  },
  traceJit: {
    variable: "CLEAT_TRACE_JIT",
    description: "write a line to standard error for each compilation of a kernel",
    expected: "0 or 1",
    parse: (text) => (["1", "true"].includes(text) ? true : ["0", "false"].includes(text) ? false : undefined),
  },
  buildOptions: {
    variable: "CLEAT_BUILD_OPTIONS",
    placeholder: "OPTIONS",
    description: "add to the options of every build from source",
    expected: "text",
    parse: (text) => text,
  },
  disablePass: {
    variable: "CLEAT_DISABLE_PASS",
    placeholder: "NAME",
    description: "compile without this pass; may be repeated",
    expected: "names of passes",
    isList: true,
    parse: (text) => {
      const refusal = refusePassList(text);
      if (refusal) throw new OptionError(refusal);
      return text;
    },
  },
  maxWorkGroupSize: count("CLEAT_MAX_WORK_GROUP_SIZE", 4096, "allow no larger work-groups"),
  localMemory: size("CLEAT_LOCAL_MEMORY", "allow a work-group this much local memory"),
  constantMemory: size("CLEAT_CONSTANT_MEMORY", "allow a launch this much constant memory"),
  globalMemory: size("CLEAT_GLOBAL_MEMORY", "allow this much global memory"),
  computeUnits: count("CLEAT_COMPUTE_UNITS", MAX_THREADS, "claim this many compute units"),
};

export function flagOf(name: keyof Settings): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export const OPTION_NAMES = Object.keys(OPTIONS) as readonly (keyof Settings)[];

/** `label` is what the user called the option. */
export function parseOption(name: keyof Settings, text: string, label = flagOf(name)): string | number | boolean {
  const value = OPTIONS[name].parse(text);
  if (value === undefined) throw new OptionError(`${label} is '${text}', but must be ${OPTIONS[name].expected}`);
  return value;
}

/** An empty variable counts as unset. */
export function optionsFromEnvironment(environment: Environment): Settings {
  const entries = OPTION_NAMES.flatMap((name) => {
    const { variable } = OPTIONS[name];
    const text = environment[variable];
    return text ? [[name, parseOption(name, text, variable)]] : [];
  });
  return Object.fromEntries(entries);
}

export function environmentFromOptions(settings: Settings): Record<string, string> {
  const given = OPTION_NAMES.filter((name) => settings[name] !== undefined);
  return Object.fromEntries(given.map((name) => [OPTIONS[name].variable, String(settings[name])]));
}

/** For settings that come from a caller whose types nobody has checked. */
export function checkOptions(settings: Settings): void {
  for (const name of OPTION_NAMES) {
    if (settings[name] !== undefined) parseOption(name, String(settings[name]), name);
  }
}
