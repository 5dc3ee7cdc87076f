// Starts a program that sees Cleat as its only OpenCL platform, as do its children.

import type { ChildProcess } from "node:child_process";
import { accessSync, existsSync, constants as files, statSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { type Icd, prepareIcd } from "../icd/install/prepare.ts";
import type { FailureFlag } from "../icd/reports/failure-flags.ts";
import { runIfKilled } from "../icd/reports/watchdog.ts";
import { type Addon, loadAddon } from "../os/node/addon.ts";
import { nodeModule } from "../os/node/lazy-modules.ts";
import { inheritedDescriptors, isInForeground } from "../os/node/linux.ts";
import { EXIT_FAILURE } from "../os/node/output.ts";
import { protectInputs } from "../os/node/protected-files.ts";
import { environmentFromOptions, type Settings } from "../platform/options.ts";
import { messageOf } from "../support/message-of.ts";
import type { Collector } from "./collector.ts";
import { DIST_FOLDER } from "./dist-folder.ts";
import { byteExactCommand, originalBytes } from "./original-bytes.ts";
import { startStandby } from "./start-standby.ts";

/** An exit status, or the signal that killed the program. */
export type Ending = number | NodeJS.Signals;

export interface Supervision {
  /** In place of its first descriptors. */
  readonly standard?: readonly ("ignore" | "pipe")[];
  started?(child: ChildProcess): void;
  /** The collector stays open until this settles. */
  ended?(): Promise<void>;
}

/** For a command that reads standard input itself. */
export const WITHOUT_INPUT: Supervision = { standard: ["ignore"] };

const PASSED_ON: readonly NodeJS.Signals[] = [
  "SIGHUP",
  "SIGINT",
  "SIGQUIT",
  "SIGTERM",
  "SIGUSR1",
  "SIGUSR2",
  "SIGALRM",
];

const SPAWN_ERRORS: Readonly<Record<string, string | undefined>> = {
  ENOENT: "No such file or directory",
  EACCES: "Permission denied",
};

export class HostProgram {
  private readonly words: readonly string[];
  private readonly descriptors: readonly number[];
  private readonly addon: Addon;
  private readonly library: string;
  private collector: Collector | undefined;

  /** Call it before anything opens a file. It sets this process's variables for the program. */
  static async prepare(words: readonly string[], settings: Settings): Promise<HostProgram> {
    const descriptors = inheritedDescriptors();
    const icd = await prepareIcd(DIST_FOLDER);
    // Older Khronos loaders append a file's name without a slash.
    Object.assign(process.env, environmentFromOptions(settings), { OCL_ICD_VENDORS: `${icd.vendors}/` });
    // These add platforms, or choose among them by number.
    delete process.env.OCL_ICD_FILENAMES;
    delete process.env.OCL_ICD_DEFAULT_PLATFORM;
    // DPC++ hides other vendors' devices unless it has a list, and would prefer a GPU of its other back ends.
    process.env.SYCL_DEVICE_ALLOWLIST ??= "";
    process.env.ONEAPI_DEVICE_SELECTOR ??= "opencl:*";
    protectInputs(words);
    return new HostProgram(words, descriptors, icd);
  }

  private constructor(words: readonly string[], descriptors: readonly number[], icd: Icd) {
    this.words = words;
    this.descriptors = descriptors;
    this.addon = loadAddon(icd.folder);
    this.library = icd.library;
    startStandby(this.addon, icd.folder);
  }

  /** Makes the loader pass on even the calls that it would refuse itself. The first layer is the last to be called. */
  showEveryCall(): void {
    process.env.OPENCL_LAYERS = [this.library, process.env.OPENCL_LAYERS].filter(Boolean).join(":");
  }

  /** Gives Python processes the pytest plugin, reports in notebooks, and memory pools that hide nothing. */
  adaptPython(): void {
    process.env.PYTHONPATH = [join(DIST_FOLDER, "python"), process.env.PYTHONPATH].filter(Boolean).join(":");
  }

  /** Throws what starting it would. A command calls this before it empties any output file. */
  requireRunnable(): void {
    const [name] = this.words;
    // Node has mangled a name that is not UTF-8, so only starting it can tell.
    if (name.includes("\ufffd")) return;
    const folders = (process.env.PATH ?? "/usr/bin:/bin").split(":");
    const paths = name.includes("/") ? [name] : folders.map((folder) => join(folder || ".", name));
    if (!paths.some(isExecutableFile)) throw this.cannotRun(paths.some(existsSync) ? "EACCES" : "ENOENT");
  }

  /** It lasts until `supervise` has ended. */
  async openCollector(): Promise<Collector> {
    this.collector ??= new (await import("./collector.ts")).Collector();
    return this.collector;
  }

  /** With no process in between, descriptors, signals and the exit status need no passing on. */
  become(): never {
    try {
      return this.addon.replaceProcess(originalBytes(this.words), Int32Array.from(this.descriptors));
    } catch (error) {
      throw this.cannotRun(error);
    }
  }

  /** Runs it as a child, for a command that has work to do when it has ended. A failure flag overrides status 0. */
  async supervise(supervision: Supervision = {}): Promise<Ending> {
    const collector = await this.openCollector();
    const flags = collector.collect<FailureFlag>("flags");
    try {
      const ending = await this.runAsChild(supervision);
      await supervision.ended?.();
      await collector.drain();
      if (ending !== 0) return ending;
      return flags.includes("own-failure") ? EXIT_FAILURE : Number(flags.includes("timeout"));
    } finally {
      collector.close();
    }
  }

  private runAsChild({ standard = [], started }: Supervision): Promise<Ending> {
    const { descriptors } = this;
    const stdio = Array.from(
      { length: Math.max(...descriptors) + 1 },
      (_, fd) => standard.at(fd) ?? (descriptors.includes(fd) ? fd : "ignore"),
    );
    const [name, ...args] = byteExactCommand(this.words);
    const child = nodeModule("child_process").spawn(name, args, { stdio });
    if (child.pid !== undefined) child.on("exit", runIfKilled(["kill", "-KILL", String(child.pid)]));
    started?.(child);
    for (const signal of PASSED_ON) {
      // A terminal sends its signals to the program itself, which must not get them twice.
      const isFromKeyboard = (): boolean => (signal === "SIGINT" || signal === "SIGQUIT") && isInForeground();
      process.on(signal, () => isFromKeyboard() || child.kill(signal));
    }
    return new Promise((resolve, reject) => {
      child.on("error", (error) => reject(this.cannotRun(error)));
      child.on("exit", (status, signal) => resolve(signal ?? status ?? 0));
    });
  }

  private cannotRun(error: unknown): Error {
    const [name] = this.words;
    const message = messageOf(error);
    // Node's own message gives only the code, where the addon's has the system's words.
    const reason = SPAWN_ERRORS[message.split(" ").at(-1) ?? ""] ?? message;
    return new Error(`cannot run '${name}': ${reason}${adviceFor(name)}`);
  }
}

function isExecutableFile(path: string): boolean {
  try {
    accessSync(path, files.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function adviceFor(name: string): string {
  if (name.endsWith(".sim")) return "; 'cleat sim' runs a .sim file";
  if (name.endsWith(".cl")) return "; this takes a host program, and 'cleat build' a kernel's source";
  return !name.includes("/") && existsSync(name) ? `; for the one in this folder, write './${name}'` : "";
}

/** The status that a shell would report. */
export function statusOf(ending: Ending): number {
  return typeof ending === "number" ? ending : 128 + constants.signals[ending];
}

export function endAs(ending: Ending): void {
  process.exitCode = statusOf(ending);
  // These would dump this process's core, or start Node's inspector, so the exit status is 128 plus their number instead.
  if (typeof ending === "number" || !["SIGHUP", "SIGINT", "SIGTERM", "SIGKILL", "SIGALRM"].includes(ending)) return;
  process.removeAllListeners(ending);
  process.kill(process.pid, ending);
}
