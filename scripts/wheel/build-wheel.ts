// `npm run build:wheel [-- --node PATH] [--output FOLDER]` makes a Python wheel of python/, the packed package and a
// Node.js. The wheel is for the processor of that Node.js, which by default is the one that runs this.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { description, license, name, version } from "../../package.json";
import { PREBUILDS_FOLDER, prebuildName } from "../../src/os/node/find-addon.ts";
import { messageOf } from "../../src/support/message-of.ts";
import { requirementsOf } from "../native/elf.ts";
import { platformTag } from "./platform-tag.ts";

const STAGE = "build/wheel";
const DISTRIBUTION = `cleat_opencl-${version}`;
const INFO = `${DISTRIBUTION}.dist-info`;
/** python/_cleat_opencl/__init__.py has these two as well. */
const NODE = join(STAGE, "_cleat_opencl/bin/node");
const PACKAGE = join(STAGE, "_cleat_opencl/cleat");

const ENTRY_POINTS = `[console_scripts]
cleat = _cleat_opencl:main

[pytest11]
cleat_opencl = _cleat_opencl.pytest_plugin
`;

function filesIn(folder: string): string[] {
  const names = fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  return names.filter((each) => fs.statSync(join(folder, each)).isFile());
}

/** Where Node.js's own archives and its Linux packages keep it. */
function licenceOf(node: string): string {
  const places = ["LICENSE", "share/doc/nodejs/LICENSE", "share/doc/node/LICENSE"];
  const found = places.map((place) => join(dirname(node), "..", place)).find(fs.existsSync);
  if (!found) throw new Error(`the licence of ${node} is not in the folder above it`);
  return found;
}

function stagePackage(arch: string): void {
  const pack = ["pack", "--silent", "--ignore-scripts=false", "--pack-destination", STAGE];
  execFileSync("npm", pack, { stdio: ["ignore", "ignore", "inherit"] });
  const tarball = join(STAGE, `${name}-${version}.tgz`);
  fs.mkdirSync(PACKAGE);
  execFileSync("tar", ["-xzf", tarball, "-C", PACKAGE, "--strip-components=1"]);
  fs.rmSync(tarball);

  const prebuilds = join(PACKAGE, "dist", PREBUILDS_FOLDER);
  if (!fs.existsSync(join(prebuilds, prebuildName(arch)))) throw new Error(`there is no ICD library for ${arch}`);
  for (const other of fs.readdirSync(prebuilds)) {
    if (other !== prebuildName(arch)) fs.rmSync(join(prebuilds, other), { recursive: true });
  }
}

/** The GPU device needs koffi, of which npm has installed the binary for this machine's processor only. */
function stageKoffi(arch: string): string[] {
  const folders = ["node_modules/koffi", `node_modules/@koromix/koffi-linux-${arch}`];
  if (!folders.every(fs.existsSync)) {
    console.warn(`warning: koffi is not installed for ${arch}, so the wheel will not use GPUs`);
    return [];
  }
  const filter = (path: string): boolean => !/\/(musl_\w+|doc|vendor|lib)$/.test(path);
  for (const folder of folders) fs.cpSync(folder, join(PACKAGE, folder), { recursive: true, filter });
  return ["node_modules/koffi/LICENSE.txt"];
}

function stageMetadata(tag: string, licences: ReadonlyMap<string, string>): void {
  const write = (file: string, lines: readonly string[]): void =>
    fs.writeFileSync(join(STAGE, INFO, file), `${lines.join("\n")}\n`);
  for (const [file, source] of licences) fs.cpSync(source, join(STAGE, INFO, "licenses", file));
  write("METADATA", [
    "Metadata-Version: 2.1",
    `Name: ${name}`,
    `Version: ${version}`,
    `Summary: ${description}`,
    `License: ${license}, and those of Node.js and the bundled libraries`,
    "Requires-Python: >=3.8",
  ]);
  write("WHEEL", ["Wheel-Version: 1.0", `Generator: ${name}`, "Root-Is-Purelib: false", `Tag: ${tag}`]);
  write("entry_points.txt", [ENTRY_POINTS]);
  const records = filesIn(STAGE).map((file) => {
    const bytes = fs.readFileSync(join(STAGE, file));
    return `${file},sha256=${createHash("sha256").update(bytes).digest("base64url")},${bytes.length}`;
  });
  write("RECORD", [...records, `${INFO}/RECORD,,`]);
}

function buildWheel(node: string, output: string): string {
  const requirements = requirementsOf(node);
  const { arch } = requirements;
  if (arch === undefined) throw new Error(`${node} is for neither x86-64 nor AArch64`);
  // This refuses an unsuitable Node.js before the long steps.
  platformTag(arch, new Map([[node, requirements]]));
  const licences = new Map([
    ["LICENSE", "LICENSE"],
    ["Node.js.txt", licenceOf(node)],
    ["libraries.md", join(PACKAGE, "dist/licenses.md")],
    ["playground.md", join(PACKAGE, "dist/playground/licenses.md")],
  ]);

  fs.rmSync(STAGE, { recursive: true, force: true });
  fs.cpSync("python", STAGE, { recursive: true, filter: (path) => !path.endsWith("__pycache__") });
  fs.cpSync(node, NODE);
  stagePackage(arch);
  for (const licence of stageKoffi(arch)) licences.set("koffi.txt", licence);
  const binaries = filesIn(STAGE).flatMap((file) => (/[./](so|node)$/.test(file) ? join(STAGE, file) : []));
  const tag = `py3-none-${platformTag(arch, new Map(binaries.map((path) => [path, requirementsOf(path)])))}`;
  stageMetadata(tag, licences);

  const wheel = resolve(output, `${DISTRIBUTION}-${tag}.whl`);
  fs.mkdirSync(output, { recursive: true });
  execFileSync("python3", ["-m", "zipfile", "-c", wheel, "cleat_opencl", "_cleat_opencl", INFO], { cwd: STAGE });
  fs.rmSync(STAGE, { recursive: true });
  return wheel;
}

try {
  const { values } = parseArgs({ options: { node: { type: "string" }, output: { type: "string" } } });
  console.log(buildWheel(fs.realpathSync(values.node ?? process.execPath), values.output ?? "."));
} catch (error) {
  console.error(`cannot build the wheel: ${messageOf(error)}`);
  process.exitCode = 1;
}
