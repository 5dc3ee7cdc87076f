// `cleat icd`: registers Cleat with the OpenCL loader, which reads a file for each platform.

import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { ICD_FILE, prepareIcd } from "../../icd/install/prepare.ts";
import { findReplaceable } from "../../icd/install/private-folder.ts";
import { vendorsFolder, vendorsWith } from "../../icd/install/vendors.ts";
import { DIST_FOLDER } from "../../launcher/dist-folder.ts";
import { stdout } from "../../os/node/output.ts";
import { messageOf } from "../../support/message-of.ts";

export function define(command: Command): void {
  command
    .command("install")
    .description(`write ${ICD_FILE} into the loader's folder, so that programs see Cleat beside other platforms`)
    .action(install);
  command.command("uninstall").description(`remove ${ICD_FILE} from the loader's folder`).action(uninstall);
  command.command("path").description("print the path of the ICD library").action(printPath);
  command
    .command("vendors")
    .description("print a folder for OCL_ICD_VENDORS that has Cleat beside the other platforms")
    .argument("[folders...]", "more folders of .icd files")
    .action(printVendors);
}

/** The file that registers Cleat, in the folder that a loader would read under these variables. */
export function registrationFile(): string {
  return join(vendorsFolder(), ICD_FILE);
}

async function install(): Promise<void> {
  const dependencies = join(DIST_FOLDER, "..", "node_modules", "koffi");
  refuseIfReplaceable([process.execPath, DIST_FOLDER, ...[dependencies].filter(existsSync)]);
  const { folder, library } = await prepareIcd(DIST_FOLDER);
  refuseIfReplaceable([folder]);
  const file = registrationFile();
  // Every user's programs must be able to read it, and none may change it, whatever this user's mask.
  process.umask(0o022);
  change(file, () => {
    mkdirSync(join(file, ".."), { recursive: true });
    rmSync(file, { force: true });
    writeFileSync(file, `${library}\n`, { flag: "wx" });
  });
  stdout.write(`Registered Cleat in ${file}\n`);
}

/** What root registers runs inside every user's OpenCL programs, root's own among them. */
function refuseIfReplaceable(paths: readonly string[]): void {
  const path = process.geteuid?.() === 0 ? findReplaceable(paths) : undefined;
  if (path === undefined) return;
  throw new Error(
    `another user can change ${path}, and so could run code in every program that uses OpenCL. Install Node.js and ` +
      "Cleat where only root can write, or run this as that user with OCL_ICD_VENDORS set to a folder of theirs.",
  );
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

async function printVendors(others: readonly string[]): Promise<void> {
  const { library } = await prepareIcd(DIST_FOLDER);
  // Older Khronos loaders append a file's name without a slash.
  stdout.write(`${vendorsWith(DIST_FOLDER, library, others)}/\n`);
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
