// All that Cleat's TypeScript learns from Linux's /proc and /sys. native/os/linux.c has the system calls.

import { constants, existsSync, fstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

const PROC = "/proc";
const SELF = `${PROC}/self`;

/** A sandbox may hide any of these files. */
function orUndefined<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** With a character for each byte. */
function readOrEmpty(path: string): string {
  // Most files of control groups are absent, and an exception costs far more than the test.
  return (existsSync(path) && orUndefined(() => readFileSync(path, "latin1"))) || "";
}

// The machine

/** 0 when unknown. */
export function clockMegahertz(): number {
  return Math.round(Number(/^cpu MHz\s*: (.+)/m.exec(readOrEmpty(`${PROC}/cpuinfo`))?.[1] ?? 0));
}

/**
 * How many cores' worth of time the control groups allow this process, or Infinity. A container or a batch job may
 * see every core of the machine, and yet be throttled to a few. `root` stands for `/`.
 */
export function coresInQuota(root = ""): number {
  return tightestLimit("cpu", coresOfGroup, root);
}

/** The same for memory, in bytes. Node's own answer misses the limit of an enclosing group, as batch systems set. */
export function memoryLimitBytes(root = ""): number {
  return tightestLimit("memory", memoryOfGroup, root);
}

function tightestLimit(
  controller: string,
  limitOf: (folder: string, isUnified: boolean) => number,
  root: string,
): number {
  let limit = Infinity;
  for (const line of readOrEmpty(`${root}${SELF}/cgroup`).split("\n")) {
    const [, controllers, path] = /^\d+:([^:]*):(.*)$/.exec(line) ?? [];
    const isUnified = controllers === "";
    if (!isUnified && !controllers?.split(",").includes(controller)) continue;
    // The limit of each enclosing group holds too. A container may have only its own, mounted at the top.
    let folder = `${root}/sys/fs/cgroup/${controllers}`;
    for (const name of path.replace(/\/$/, "").split("/")) {
      folder += `/${name}`;
      limit = Math.min(limit, limitOf(folder, isUnified));
    }
  }
  return limit;
}

function memoryOfGroup(folder: string, isUnified: boolean): number {
  // No limit is written as `max`, or as a number near 2^63.
  return Number(readOrEmpty(`${folder}/${isUnified ? "memory.max" : "memory.limit_in_bytes"}`)) || Infinity;
}

function coresOfGroup(folder: string, isUnified: boolean): number {
  const [quota, period] = isUnified
    ? readOrEmpty(`${folder}/cpu.max`).split(" ")
    : ["quota", "period"].map((name) => readOrEmpty(`${folder}/cpu.cfs_${name}_us`));
  const cores = Number(quota) / Number(period);
  // No limit is written as `max`, or as -1.
  return cores > 0 ? Math.ceil(cores) : Infinity;
}

// This process

/** What `ulimit -v` has set, or Infinity. */
export function addressSpaceLimitBytes(): number {
  return Number(/^Max address space +(\d+)/m.exec(readOrEmpty(`${SELF}/limits`))?.[1] ?? Infinity);
}

/** Whether the terminal sends its signals to this process's group. */
export function isInForeground(): boolean {
  const [, , group, , , foregroundGroup] = statFields(readOrEmpty(`${SELF}/stat`));
  return group === foregroundGroup;
}

/** Those after the program's name, which may have spaces in it. */
function statFields(stat: string): string[] {
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

/** The arguments or the variables as they were before Node decoded them, with a character for each byte. */
export function undecodedStrings(kind: "cmdline" | "environ"): string[] {
  return readFileSync(`${SELF}/${kind}`, "latin1").split("\0").slice(0, -1);
}

// Other processes

const INHERITED_STATUS = /^(Umask|[UG]id|Groups|Cap\w+|NoNewPrivs|Seccomp\w*|Cpus_allowed|Mems_allowed):.*/gm;
/** Niceness, real-time priority and policy. */
const SCHEDULING_FIELDS = [16, 37, 38];

/** Whether a child of that thread would have this process's credentials, sandbox, cores, priority and limits. */
export function hasSameConfinement(pid: number, thread: number): boolean {
  const own = confinementOf(SELF);
  return own !== undefined && own === confinementOf(`${PROC}/${pid}/task/${thread}`);
}

function confinementOf(folder: string): string | undefined {
  const read = (name: string): string => readFileSync(`${folder}/${name}`, "latin1");
  return orUndefined(() =>
    [
      read("status").match(INHERITED_STATUS),
      statFields(read("stat")).filter((_, index) => SCHEDULING_FIELDS.includes(index)),
      // Node raises this one when it starts.
      read("limits").replace(/^Max open files.*/m, ""),
      readOrEmpty(`${folder}/cgroup`),
      readOrEmpty(`${folder}/attr/current`),
      ["root", "ns/mnt", "ns/net", "ns/pid", "ns/user"].map((name) => readlinkSync(`${folder}/${name}`)),
    ].join("\n"),
  );
}

/** Says whether that process's working directory has become this one's. */
export function enterFolderOf(pid: number): boolean {
  return orUndefined(() => process.chdir(`${PROC}/${pid}/cwd`) ?? true) ?? false;
}

// Descriptors

/** Whether it names a descriptor, and so is another file in another process. */
export function isDescriptorPath(path: string): boolean {
  return /^\/dev\/(std(in|out|err)$|fd\/)/.test(path) || path.startsWith(`${SELF}/`);
}

const NODE_OWN_KINDS = /^anon_inode:\[(eventpoll|eventfd|io_uring)\]$/;

/**
 * The descriptors that this process was started with. Node marks them close-on-exec like its own, and keeps no list,
 * so they are told apart by what libuv's own look like: for each event loop an epoll, an eventfd and a non-blocking
 * pipe, and one blocking pipe that serves as a lock. Call it before anything opens a file, or touches
 * `process.stdout` and its like.
 */
export function inheritedDescriptors(): number[] {
  const open = openDescriptors();
  const wholePipes = pipesWithBothEnds(open);
  const signalPipes = wholePipes.filter((ends) => ends.every(isNonBlocking));
  const blockingPipes = wholePipes.filter((ends) => !signalPipes.includes(ends));
  // The lock was made after any pipe that this process was given.
  const lock = blockingPipes.sort((a, b) => fstatSync(b[0]).ctimeMs - fstatSync(a[0]).ctimeMs).slice(0, 1);
  const ownPipeEnds = new Set([...signalPipes, ...lock].flat());
  return [...open].filter(([fd, target]) => !NODE_OWN_KINDS.test(target) && !ownPipeEnds.has(fd)).map(([fd]) => fd);
}

/** What each refers to. The standard streams are always among them. */
function openDescriptors(): Map<number, string> {
  const open = new Map([0, 1, 2].map((fd) => [fd, "standard stream"]));
  for (const name of orUndefined(() => readdirSync(`${SELF}/fd`)) ?? []) {
    // The listing has its own descriptor in it, which is closed by now.
    const target = orUndefined(() => readlinkSync(`${SELF}/fd/${name}`));
    if (target !== undefined && !open.has(Number(name))) open.set(Number(name), target);
  }
  return open;
}

function pipesWithBothEnds(open: ReadonlyMap<number, string>): number[][] {
  const pipes = new Map<string, number[]>();
  for (const [fd, target] of open) {
    if (target.startsWith("pipe:")) pipes.set(target, [...(pipes.get(target) ?? []), fd]);
  }
  return [...pipes.values()].filter((ends) => ends.length === 2 && isWriteEnd(ends[0]) !== isWriteEnd(ends[1]));
}

const knownFlags = new Map<number, number>();

function flagsOf(fd: number): number {
  const octal = (): string => /^flags:\s*(\d+)/m.exec(readOrEmpty(`${SELF}/fdinfo/${fd}`))?.[1] ?? "0";
  const flags = knownFlags.get(fd) ?? Number.parseInt(octal(), 8);
  knownFlags.set(fd, flags);
  return flags;
}

function isWriteEnd(fd: number): boolean {
  return (flagsOf(fd) & constants.O_WRONLY) !== 0;
}

function isNonBlocking(fd: number): boolean {
  return (flagsOf(fd) & constants.O_NONBLOCK) !== 0;
}
