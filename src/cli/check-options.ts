// The flags that `cleat check` and `cleat sim` share.

import { resolve } from "node:path";
import type { Command } from "commander";
import { CHECK_OPTIONS, type CheckOptionName, checkOption } from "../platform/check-options.ts";

export function addCheckOptions(command: Command): Command {
  for (const [name, { placeholder, description, variable }] of Object.entries(CHECK_OPTIONS)) {
    const merge = (value: string, earlier?: string): string =>
      placeholder === "KINDS" && earlier ? `${earlier},${value}` : value;
    command.option(`--${name} <${placeholder}>`, `${description} [${variable}]`, merge);
  }
  return command;
}

/** Turns the flags into this process's variables. A path is made absolute, since a program may change folder. */
export function exportCheckOptions(command: Command): void {
  const flags = command.opts<Partial<Record<CheckOptionName, string>>>();
  for (const name of Object.keys(CHECK_OPTIONS) as CheckOptionName[]) {
    const { variable, placeholder } = CHECK_OPTIONS[name];
    const value = flags[name] ?? checkOption(process.env, name);
    if (value !== undefined) process.env[variable] = placeholder === "FILE" ? resolve(value) : value;
  }
}
