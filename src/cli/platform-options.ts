// The flags that shape the platform, for every command that has one.

import type { Command } from "commander";
import {
  environmentFromOptions,
  flagOf,
  OPTION_NAMES,
  OPTIONS,
  optionsFromEnvironment,
  parseOption,
  type Settings,
} from "../platform/options.ts";

export function addPlatformOptions(command: Command): Command {
  for (const name of OPTION_NAMES) {
    const { placeholder, description, variable } = OPTIONS[name];
    command.option(`${flagOf(name)} <${placeholder}>`, `${description} [${variable}]`, (text) =>
      parseOption(name, text),
    );
  }
  return command;
}

/** A flag overrides its variable. Throws if a variable that is left has a wrong value. */
export function settingsOf(command: Command): Settings {
  return optionsFromEnvironment({ ...process.env, ...environmentFromOptions(command.opts<Settings>()) });
}
