// `cleat run`. The process sets the variables that point OpenCL loaders at Cleat, and then becomes the
// program. With no process in between, descriptors, signals and the exit status need no passing on.

import type { Command } from "commander";
import { loadAddon } from "../icd/addon.ts";
import { type Icd, prepareIcd } from "../icd/prepare.ts";
import { environmentFromOptions, type Settings } from "../platform/options.ts";
import { DIST_FOLDER } from "./dist-folder.ts";
import { inheritedDescriptors } from "./inherited-descriptors.ts";
import { addPlatformOptions, settingsOf } from "./platform-options.ts";

export function define(command: Command): void {
  addPlatformOptions(command)
    .argument("<program>")
    .argument("[args...]")
    .passThroughOptions()
    .action((program: string, args: string[]) => run([program, ...args], settingsOf(command)));
}

async function run(words: readonly string[], settings: Settings): Promise<void> {
  // Before a first build can open any more.
  const descriptors = process.platform === "linux" ? inheritedDescriptors() : [];
  const icd = await prepareIcd(DIST_FOLDER);
  const addon = loadAddon(icd.folder);
  const variables = Object.entries(programEnvironment(icd, settings)).map(([name, value]) => `${name}=${value}`);
  try {
    addon.replaceProcess(packStrings(words), packStrings(variables), Int32Array.from(descriptors));
  } catch (error) {
    throw new Error(`cannot run '${words[0]}': ${error instanceof Error ? error.message : String(error)}`);
  }
}

/** The variables under which a program, and its children, see Cleat and no other platform. */
export function programEnvironment(icd: Icd, settings: Settings): NodeJS.ProcessEnv {
  // These add platforms, or choose among them by number.
  const { OCL_ICD_FILENAMES: _added, OCL_ICD_DEFAULT_PLATFORM: _chosen, ...kept } = process.env;
  // Older Khronos loaders append a file's name without a slash.
  return { ...kept, ...environmentFromOptions(settings), OCL_ICD_VENDORS: `${icd.vendors}/` };
}

function packStrings(strings: readonly string[]): Uint8Array {
  return Buffer.from(strings.map((text) => `${text}\0`).join(""));
}
