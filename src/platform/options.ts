// The options that shape the platform, each with its flag and its variable. The command line passes
// them to a program as variables, so this table is the only place that reads or checks them.

export interface Settings {
  readonly backend?: "auto" | "wasm" | "native";
  /** Shows only the device of this type. */
  readonly device?: "cpu" | "gpu";
  readonly threads?: number;
  /** Makes the CPU device answer requests for a GPU. */
  readonly as?: "gpu";
}

export interface Option<T> {
  readonly variable: string;
  /** What follows the flag, for help. */
  readonly placeholder: string;
  readonly description: string;
  /** What it accepts, for errors. */
  readonly expected: string;
  /** Undefined if the text is not a value of the option. */
  parse(text: string): T | undefined;
}

/** A setting that cannot be used. Its message is for the user. */
export class OptionError extends Error {
  override readonly name = "OptionError";
}

const MAX_THREADS = 1024;

function choice<const T extends string>(variable: string, values: readonly T[], description: string): Option<T> {
  return {
    variable,
    placeholder: values.join("|"),
    description,
    expected: values.join(", ").replace(/, (?=[^,]*$)/, " or "),
    parse: (text) => values.find((value) => value === text),
  };
}

/** The flag is `--` and the key. */
export const OPTIONS: { readonly [Name in keyof Settings]-?: Option<NonNullable<Settings[Name]>> } = {
  backend: choice("CLEAT_BACKEND", ["auto", "wasm", "native"], "what kernels are compiled to on the CPU"),
  device: choice("CLEAT_DEVICE", ["cpu", "gpu"], "show only this device"),
  threads: {
    variable: "CLEAT_THREADS",
    placeholder: "N",
    description: "threads that run kernels (default: one for each core)",
    expected: `a whole number from 1 to ${MAX_THREADS}`,
    parse: (text) => (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_THREADS ? Number(text) : undefined),
  },
  as: choice("CLEAT_AS", ["gpu"], "make the CPU device answer requests for a GPU"),
};

export const OPTION_NAMES = Object.keys(OPTIONS) as readonly (keyof Settings)[];

/** `label` is what the user called the option. */
export function parseOption(name: keyof Settings, text: string, label = `--${name}`): string | number {
  const value = OPTIONS[name].parse(text);
  if (value === undefined) throw new OptionError(`${label} is '${text}', but must be ${OPTIONS[name].expected}`);
  return value;
}

/** An empty variable counts as unset. */
export function optionsFromEnvironment(environment: Readonly<Record<string, string | undefined>>): Settings {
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
