// The project file, cleat.json, which gives the build options that a host program would pass.
// docs/tools/editors.md describes the format.

import { dirname, isAbsolute, join, resolve, sep } from "node:path";
import { messageOf } from "../../support/message-of.ts";

export interface Project {
  /** What relative paths start from, as the working folder is for a host program. */
  readonly folder: string;
  readonly buildOptions: string;
  readonly findingsPath: string;
  /** Why the project file is being ignored. */
  readonly problem?: string;
}

interface Settings {
  readonly version?: number;
  readonly buildOptions?: string;
  readonly files?: Readonly<Record<string, string>>;
  readonly findings?: string;
}

const FILE_NAME = "cleat.json";
const VERSION = 1;
const DEFAULT_FINDINGS = "findings.json";
const KEYS = ["version", "buildOptions", "files", "findings"];

/** From the nearest project file at or above a source. With none, the project is `defaultFolder`. */
export function projectOf(path: string, defaultFolder: string, read: (path: string) => string | undefined): Project {
  for (let folder = isAbsolute(path) ? dirname(path) : defaultFolder; ; folder = dirname(folder)) {
    const text = read(join(folder, FILE_NAME));
    if (text !== undefined) {
      try {
        return interpret(parseSettings(text), folder, path);
      } catch (error) {
        return { ...interpret({}, folder, path), problem: `${join(folder, FILE_NAME)}: ${messageOf(error)}` };
      }
    }
    if (dirname(folder) === folder) return interpret({}, defaultFolder, path);
  }
}

function interpret(settings: Settings, folder: string, path: string): Project {
  const { buildOptions = "", files = {}, findings = DEFAULT_FINDINGS } = settings;
  const matching = Object.entries(files).filter(([name]) => isWithin(path, resolve(folder, name)));
  return {
    folder,
    buildOptions: [buildOptions, ...matching.map(([, options]) => options)].join(" "),
    findingsPath: resolve(folder, findings),
  };
}

export function isWithin(path: string, fileOrFolder: string): boolean {
  return path === fileOrFolder || path.startsWith(join(fileOrFolder, sep));
}

function parseSettings(text: string): Settings {
  const settings: unknown = JSON.parse(text.trim() || "{}");
  if (!isObject(settings)) throw new Error("it must hold a JSON object");
  const { version = VERSION, buildOptions = "", files = {}, findings = "" } = settings;
  if (version !== VERSION) {
    throw new Error(`its version is ${JSON.stringify(version)}, but this Cleat reads only version ${VERSION}`);
  }
  const unknown = Object.keys(settings).find((key) => !KEYS.includes(key));
  if (unknown !== undefined) throw new Error(`'${unknown}' is not a setting; the settings are ${KEYS.join(", ")}`);
  if (!isObject(files)) throw new Error("'files' must be an object that gives the options of each file or folder");
  for (const [key, value] of [...Object.entries({ buildOptions, findings }), ...Object.entries(files)]) {
    if (typeof value !== "string") throw new Error(`'${key}' must be a string`);
  }
  return settings;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
