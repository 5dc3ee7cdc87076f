// `cleat devices`: the devices that programs would see, and what this machine lacks for running them.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { findCudaDevice } from "../../devices/cuda/cuda-device.ts";
import { prepareIcd } from "../../icd/install/prepare.ts";
import { DIST_FOLDER } from "../../launcher/dist-folder.ts";
import { addressSpaceLimitBytes } from "../../os/node/linux.ts";
import { stdout } from "../../os/node/output.ts";
import { createPlatform } from "../../platform/create-platform.ts";
import type { Settings } from "../../platform/options.ts";
import type { PlatformDevice } from "../../runtime/objects/platform.ts";
import { messageOf } from "../../support/message-of.ts";
import { addPlatformOptions, settingsOf } from "../platform-options.ts";
import { registrationFile } from "./icd.ts";

type Fact = readonly [topic: string, text: string];

const LOADER = "libOpenCL.so.1";

export function define(command: Command): void {
  addPlatformOptions(command).action(() => show(settingsOf(command)));
}

async function show(settings: Settings): Promise<void> {
  const platform = createPlatform(settings);
  for (const [index, device] of platform.devices.entries()) {
    printSection(`Device ${index}: ${device.info.name}`, deviceFacts(device));
  }
  const gpu =
    platform.devices.length === 1 &&
    !settings.device &&
    findCudaDevice({ hostMemory: platform.devices[0].driver.memory });
  if (typeof gpu === "string") printSection("GPU", [["none", gpu]]);
  platform.close();
  const limit = addressSpaceLimitBytes();
  if (limit < Infinity) {
    const needed = "Cleat needs about 3 GiB besides the buffers, and 12 GiB under --backend wasm";
    printSection("Limits", [["ulimit -v", `${gibibytes(limit)}; ${needed}`]]);
  }
  printSection("OpenCL programs", await icdFacts());
}

function printSection(title: string, facts: readonly Fact[]): void {
  stdout.write(`${title}\n`);
  for (const [topic, text] of facts) stdout.write(`  ${topic.padEnd(15)}${text}\n`);
}

function gibibytes(bytes: number): string {
  return `${(bytes / 2 ** 30).toFixed(1)} GiB`;
}

function deviceFacts({ info, reportedType, driver }: PlatformDevice): Fact[] {
  return [
    ["type", reportedType.claims === info.type ? info.type : `${reportedType.claims} (really ${info.type})`],
    ["compute units", String(info.computeUnits)],
    ["memory", `${gibibytes(info.globalMemoryBytes)}, at most ${gibibytes(info.maxAllocationBytes)} in one buffer`],
    ...(driver.describeBackends?.() ?? []).map((line, index): Fact => [index === 0 ? "back ends" : "", line]),
  ];
}

async function icdFacts(): Promise<Fact[]> {
  let library: string;
  try {
    ({ library } = await prepareIcd(DIST_FOLDER));
  } catch (error) {
    return [["ICD library", `missing: ${messageOf(error)}`]];
  }
  const install = "on Debian or Ubuntu: apt-get install ocl-icd-libopencl1";
  return [
    ["ICD library", library],
    ["loader", hasLoader() ? LOADER : `missing: programs need ${LOADER} (${install})`],
    ["registered", describeRegistration(library)],
  ];
}

function hasLoader(): boolean {
  const folders = [...(process.env.LD_LIBRARY_PATH?.split(":") ?? []), "/usr/lib", "/usr/local/lib"];
  return folders.some((folder) => existsSync(join(folder, LOADER))) || readText("/etc/ld.so.cache").includes(LOADER);
}

function describeRegistration(library: string): string {
  const file = registrationFile();
  const registered = readText(file).trim();
  if (registered === library) return `yes, in ${file}`;
  if (registered === "") return "no: use 'cleat run', or 'cleat icd install' to let every program see Cleat";
  return `${file} names another copy of Cleat; 'cleat icd install' changes it to this one`;
}

function readText(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}
