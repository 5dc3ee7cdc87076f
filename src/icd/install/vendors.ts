// The loader's folder of vendors, in which a file for each platform names its library.

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { generatedFolder } from "./generated-folder.ts";
import { ICD_FILE } from "./prepare.ts";

const SYSTEM_VENDORS = "/etc/OpenCL/vendors";

/** OCL_ICD_VENDORS may name a single platform instead of a folder, by its file or its library. */
const SINGLE_PLATFORM = /\.(icd|so[.\d]*)$/;

/** The folder that a loader would read under this process's variables. */
export function vendorsFolder(): string {
  const { OCL_ICD_VENDORS, OPENCL_VENDOR_PATH } = process.env;
  const isFolder = OCL_ICD_VENDORS && !SINGLE_PLATFORM.test(OCL_ICD_VENDORS);
  return isFolder ? OCL_ICD_VENDORS : OPENCL_VENDOR_PATH || SYSTEM_VENDORS;
}

/**
 * A folder that names `library` and the platforms that a loader would find now. Only newer loaders have a variable
 * that adds a platform, but all have one that replaces the folder. `others` are folders with more platforms.
 */
export function vendorsWith(dist: string, library: string, others: readonly string[]): string {
  const files = new Map([...currentPlatforms(), ...others.flatMap(platformsIn)]).set(ICD_FILE, `${library}\n`);
  return generatedFolder(dist, "vendors", [...files].flat(), (scratch) => {
    for (const [name, text] of files) writeFileSync(join(scratch, name), text);
  });
}

type Platform = readonly [fileName: string, text: string];

function currentPlatforms(): Platform[] {
  const chosen = process.env.OCL_ICD_VENDORS ?? "";
  if (!SINGLE_PLATFORM.test(chosen)) return platformsIn(vendorsFolder());
  if (!chosen.endsWith(".icd")) return [["chosen.icd", `${chosen}\n`]];
  // ocl-icd looks for a bare name in its folder first.
  const places = chosen.includes("/") ? [chosen] : [resolve(vendorsFolder(), chosen), chosen];
  return places.flatMap(readPlatform).slice(0, 1);
}

function platformsIn(folder: string): Platform[] {
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return names.filter((name) => name.endsWith(".icd")).flatMap((name) => readPlatform(join(folder, name)));
}

/** A loader passes over a file that it cannot read. */
function readPlatform(path: string): Platform[] {
  try {
    return [[basename(path), readFileSync(path, "utf8")]];
  } catch {
    return [];
  }
}
