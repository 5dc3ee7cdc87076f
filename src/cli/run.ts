// `cleat run`. The process sets the variables that point OpenCL loaders at Cleat, and then becomes the
// program. With no process in between, descriptors, signals and the exit status need no passing on.

import { readFileSync } from "node:fs";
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
  useOnlyCleat(icd, settings);
  try {
    addon.replaceProcess(originalBytes(words), Int32Array.from(descriptors));
  } catch (error) {
    throw new Error(`cannot run '${words[0]}': ${error instanceof Error ? error.message : String(error)}`);
  }
}

/** Sets the variables under which a program, and its children, see Cleat and no other platform. */
function useOnlyCleat(icd: Icd, settings: Settings): void {
  // Older Khronos loaders append a file's name without a slash.
  Object.assign(process.env, environmentFromOptions(settings), { OCL_ICD_VENDORS: `${icd.vendors}/` });
  // These add platforms, or choose among them by number.
  delete process.env.OCL_ICD_FILENAMES;
  delete process.env.OCL_ICD_DEFAULT_PLATFORM;
}

/** The last words of the command line, each with its NUL. Node has mangled any that are not UTF-8. */
function originalBytes(words: readonly string[]): Uint8Array {
  const text = `${words.join("\0")}\0`;
  if (!text.includes("\ufffd")) return Buffer.from(text);
  const original = readFileSync("/proc/self/cmdline", "latin1").split("\0");
  return Buffer.from(original.slice(-words.length - 1).join("\0"), "latin1");
}
