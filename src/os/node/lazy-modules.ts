// Node's modules that take milliseconds to load, and that a short program may never need.

import { createRequire } from "node:module";

interface Modules {
  child_process: typeof import("node:child_process");
  crypto: typeof import("node:crypto");
  net: typeof import("node:net");
  os: typeof import("node:os");
  v8: typeof import("node:v8");
  worker_threads: typeof import("node:worker_threads");
}

let load: NodeJS.Require | undefined;

export function nodeModule<Name extends keyof Modules>(name: Name): Modules[Name] {
  load ??= createRequire(process.execPath);
  return load(`node:${name}`);
}
