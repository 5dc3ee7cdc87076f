// `cleat icd`: registers Cleat with the OpenCL loader, which reads a file for each platform.

import { mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { ICD_FILE, prepareIcd } from "../../icd/install/prepare.ts";
import { DIST_FOLDER } from "../../launcher/dist-folder.ts";
import { stdout } from "../../os/node/output.ts";
import { messageOf } from "../../support/message-of.ts";

const SYSTEM_VENDORS = "/etc/OpenCL/vendors";

export function define(command: Command): void {
  command
    .command("install")
    .description(`write ${ICD_FILE} into the loader's folder, so that programs see Cleat beside other platforms`)
    .action(install);
  command.command("uninstall").description(`remove ${ICD_FILE} from the loader's folder`).action(uninstall);
  command.command("path").description("print the path of the ICD library").action(printPath);
}

/** The file that registers Cleat, in the folder that a loader would read under these variables. */
export function registrationFile(): string {
  const { OCL_ICD_VENDORS, OPENCL_VENDOR_PATH } = process.env;
  // The first may also name a single platform, by its file or its library.
  const isFolder = OCL_ICD_VENDORS && !/\.(icd|so[.\d]*)$/.test(OCL_ICD_VENDORS);
  return join(isFolder ? OCL_ICD_VENDORS : OPENCL_VENDOR_PATH || SYSTEM_VENDORS, ICD_FILE);
}

async function install(): Promise<void> {
  const { library } = await prepareIcd(DIST_FOLDER);
  const file = registrationFile();
  change(file, () => {
    mkdirSync(join(file, ".."), { recursive: true });
    writeFileSync(file, `${library}\n`);
  });
  stdout.write(`Registered Cleat in ${file}\n`);
}

function uninstall(): void {
  const file = registrationFile();
  if (!statSync(file, { throwIfNoEntry: false })) {
    stdout.write(`Cleat is not registered: there is no ${file}\n`);
    return;
  }
  change(file, () => rmSync(file));
  stdout.write(`Removed ${file}\n`);
}

async function printPath(): Promise<void> {
  stdout.write(`${(await prepareIcd(DIST_FOLDER)).library}\n`);
}

function change(file: string, action: () => void): void {
  try {
    action();
  } catch (error) {
    const reason = messageOf(error);
    throw new Error(
      `cannot change ${file} (${reason}). Run this as root, or set OCL_ICD_VENDORS to a folder of yours.`,
    );
  }
}
