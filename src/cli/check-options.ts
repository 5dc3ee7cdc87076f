// The flags that `cleat check` and `cleat sim` share.

import { resolve } from "node:path";
import type { Command } from "commander";
import { CHECK_OPTIONS, type CheckOptionName, checkOption } from "../platform/check-options.ts";

const OPTION_NAMES = Object.keys(CHECK_OPTIONS) as readonly CheckOptionName[];

export function addCheckOptions(command: Command, names = OPTION_NAMES): Command {
  for (const name of names) {
    const { placeholder, description, variable } = CHECK_OPTIONS[name];
    const merge = (value: string, earlier?: string): string =>
      placeholder === "KINDS" && earlier ? `${earlier},${value}` : value;
    command.option(`--${name} <${placeholder}>`, `${description} [${variable}]`, merge);
  }
  return command;
}

/** Turns the flags into this process's variables. A path is made absolute, since a program may change folder. */
export function exportCheckOptions(command: Command, names = OPTION_NAMES): void {
  const flags = command.opts<Partial<Record<CheckOptionName, string>>>();
  for (const name of names) {
    const { variable, placeholder } = CHECK_OPTIONS[name];
    const value = flags[name] ?? checkOption(process.env, name);
    if (value !== undefined) process.env[variable] = placeholder === "FILE" ? resolve(value) : value;
  }
}
