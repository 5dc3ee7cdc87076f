// The flags that `cleat check` and `cleat sim` share.

import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { CHECK_OPTIONS, type CheckOptionName, checkOption } from "../platform/check-options.ts";

const OPTION_NAMES = Object.keys(CHECK_OPTIONS) as readonly CheckOptionName[];

/** Those that `debug` and `profile` take too. */
export const LAUNCH_OPTIONS: readonly CheckOptionName[] = ["kernel", "launch"];

export function addCheckOptions(command: Command, names = OPTION_NAMES): Command {
  for (const name of names) {
    const { placeholder, description, variable } = CHECK_OPTIONS[name];
    const merge = (value: string, earlier?: string): string =>
      placeholder === "KINDS" && earlier ? `${earlier},${value}` : value;
    const help = `${description} [${variable}]`;
    if (placeholder) command.option(`--${name} <${placeholder}>`, help, merge);
    else command.option(`--${name}`, help);
  }
  return command;
}

/** Turns the flags into this process's variables. A path is made absolute, since a program may change folder. */
export function exportCheckOptions(command: Command, names = OPTION_NAMES): void {
  for (const name of names) {
    const { variable, placeholder } = CHECK_OPTIONS[name];
    const flag: string | true | undefined = command.getOptionValue(new Option(`--${name}`).attributeName());
    const value =
      flag === true ? "1" : (flag ?? checkOption(process.env, name) ?? (name === "source-root" ? "." : undefined));
    if (value !== undefined)
      process.env[variable] = placeholder === "FILE" || placeholder === "DIR" ? resolve(value) : value;
  }
}
