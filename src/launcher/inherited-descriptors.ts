// Finds the descriptors that this process was started with. Node marks them close-on-exec like its
// own, and keeps no list, so they are told apart by what libuv's own look like: for each event loop
// an epoll, an eventfd and a non-blocking pipe, and one blocking pipe that serves as a lock.

import { constants, fstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

const NODE_OWN_KINDS = /^anon_inode:\[(eventpoll|eventfd|io_uring)\]$/;

/** Call it before anything opens a file, or touches `process.stdout` and its like. */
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

/** What each refers to. Without /proc, only the standard streams are known. */
function openDescriptors(): Map<number, string> {
  const open = new Map([0, 1, 2].map((fd) => [fd, "standard stream"]));
  for (const name of orUndefined(() => readdirSync("/proc/self/fd")) ?? []) {
    // The listing has its own descriptor in it, which is closed by now.
    const target = orUndefined(() => readlinkSync(`/proc/self/fd/${name}`));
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
  const octal = (): string => /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${fd}`, "utf8"))?.[1] ?? "0";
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

function orUndefined<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
