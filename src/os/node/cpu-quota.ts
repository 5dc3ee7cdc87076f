// How many cores' worth of time Linux's control groups allow this process. A container or a batch job
// may see every core of the machine, and yet be throttled to a few.

import { readFileSync } from "node:fs";

/** Infinity if there is no limit. `root` stands for `/`. */
export function coresInQuota(root = ""): number {
  let cores = Infinity;
  for (const line of readOrEmpty(`${root}/proc/self/cgroup`).split("\n")) {
    const [, controllers, path] = /^\d+:([^:]*):(.*)$/.exec(line) ?? [];
    const isUnified = controllers === "";
    if (!isUnified && !controllers?.split(",").includes("cpu")) continue;
    // The limit of each enclosing group holds too. A container may have only its own, mounted at the top.
    let folder = `${root}/sys/fs/cgroup/${controllers}`;
    for (const name of path.replace(/\/$/, "").split("/")) {
      folder += `/${name}`;
      cores = Math.min(cores, coresOf(folder, isUnified));
    }
  }
  return cores;
}

function coresOf(folder: string, isUnified: boolean): number {
  const [quota, period] = isUnified
    ? readOrEmpty(`${folder}/cpu.max`).split(" ")
    : ["quota", "period"].map((name) => readOrEmpty(`${folder}/cpu.cfs_${name}_us`));
  const cores = Number(quota) / Number(period);
  // No limit is written as `max`, or as -1.
  return cores > 0 ? Math.ceil(cores) : Infinity;
}

function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return "";
  }
}
