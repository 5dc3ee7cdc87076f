// The flags that shape the platform, for every command that has one.

import { type Command, Option } from "commander";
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
  for (const name of OPTION_NAMES) command.addOption(platformFlag(name));
  return command;
}

export function platformFlag(name: keyof Settings): Option {
  const { placeholder, description, variable, isList } = OPTIONS[name];
  const help = `${description} [${variable}]`;
  if (!placeholder) return new Option(flagOf(name), help);
  return new Option(`${flagOf(name)} <${placeholder}>`, help).argParser((text, earlier) =>
    parseOption(name, isList && earlier ? `${earlier},${text}` : text),
  );
}

/** A flag overrides its variable. Throws if a variable that is left has a wrong value. */
export function settingsOf(command: Command): Settings {
  return optionsFromEnvironment({ ...process.env, ...environmentFromOptions(command.opts<Settings>()) });
}
