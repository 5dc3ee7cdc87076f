// A thread pool that runs AArch64 code under qemu-user, driven by this process, so that the compiler and the tests
// stay at full speed. With TEST_ARM64=1 it replaces the local pool in every test.

import { execFileSync, spawn } from "node:child_process";
import { closeSync, ftruncateSync, mkdirSync, openSync, readdirSync, renameSync, statSync, unlinkSync } from "node:fs";
import { type Pool, Ring, readFromPool, writeToPool } from "../../../src/devices/cpu/pool.ts";
import { POOL, POOL_CALL, RING } from "../../../src/devices/cpu/pool-protocol.ts";
import { alignUp } from "../../../src/ir/core/launch-block.ts";
import { findAddon } from "../../../src/os/node/find-addon.ts";
import { allocatePages } from "../../../src/os/node/pages.ts";
import { rowOffset } from "../../../src/runtime/memory/segment.ts";

const HOST = "build/arm64-pool-host";

function buildHost() {
  const sources = ["pool", "os"].flatMap((part) =>
    readdirSync(`dist/c/${part}`).flatMap((name) => (name.endsWith(".c") ? `dist/c/${part}/${name}` : [])),
  );
  sources.push("test/support/arm64/pool-host.c");
  const builtAt = statSync(HOST, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (sources.every((path) => statSync(path).mtimeMs < builtAt)) return;
  mkdirSync("build", { recursive: true });
  const flags = "-std=gnu11 -O2 -Wall -Wextra -Werror -D_GNU_SOURCE -static -pthread -Idist/c".split(" ");
  execFileSync("aarch64-linux-gnu-gcc", [...flags, ...sources, "-o", `${HOST}.${process.pid}`]);
  renameSync(`${HOST}.${process.pid}`, HOST);
}

export function openLocalPool() {
  buildHost();
  return new EmulatedPool();
}

/** All its memory is in one file that both processes map. */
export class EmulatedPool implements Pool {
  instructionSet = "neon";
  onReport = () => {};
  addon = findAddon();
  fileBytes = 0;
  mappings = new Set();

  constructor() {
    const path = `/dev/shm/cleat-test-${process.pid}`;
    this.file = openSync(path, "wx+", 0o600);
    unlinkSync(path);
    this.ringPages = allocatePages(this.addon, RING.BYTES, POOL.GUARD_BYTES, POOL.GUARD_BYTES);
    this.extendFile(this.ringPages.address, alignUp(RING.BYTES, POOL.GUARD_BYTES));
    this.ring = new Ring(this.ringPages.buffer, this.ringPages.offsetBytes);
    // A core with no instruction beyond ARMv8.0, and the largest pages that Linux uses.
    this.host = spawn("qemu-aarch64", ["-cpu", "cortex-a53", "-p", "65536", HOST], {
      stdio: ["pipe", "pipe", "inherit", this.file],
    });
    this.host.stdout.on("data", () => this.onReport());
    for (const handle of [this.host, this.host.stdin, this.host.stdout]) handle.unref();
  }

  isAttended() {
    return true;
  }

  call(operation, a = 0, b = 0, c = 0) {
    if (this.host.stdin.destroyed) throw new Error("the thread pool is closed");
    return this.addon.callRemotePool(this.ringPages.address, operation, a, b, c);
  }

  submit(job) {
    return this.addon.submitRemoteJob(this.ringPages.address, job);
  }

  /** Replaces pages of this process by ones that the pool's has too, and gives their address there. */
  share(address, sizeBytes) {
    return this.call(POOL_CALL.MAP_SHARED, sizeBytes, POOL.HUGE_PAGE_BYTES, this.extendFile(address, sizeBytes));
  }

  mapShared(sizeBytes) {
    const { buffer, offsetBytes, address } = allocatePages(this.addon, sizeBytes, POOL.GUARD_BYTES);
    const fileOffset = this.fileBytes;
    const inPool = this.share(address, sizeBytes);
    const unmap = () => {
      if (!this.mappings.delete(mapping)) return;
      this.call(POOL_CALL.UNMAP, inPool, sizeBytes);
      this.addon.mapPrivate(address, sizeBytes);
      this.addon.punchHole(this.file, fileOffset, sizeBytes);
    };
    const mapping = { segment: { address: inPool - offsetBytes, buffer, engine: this }, offsetBytes, sizeBytes, unmap };
    this.mappings.add(mapping);
    return mapping;
  }

  /** UNMAP takes a guard's length more on each side of its range. */
  unmapGuard(address) {
    this.call(POOL_CALL.UNMAP, address + POOL.GUARD_BYTES, -POOL.GUARD_BYTES);
  }

  mapPrivate(sizeBytes) {
    return this.mapShared(sizeBytes);
  }

  copy(region, target, source, done) {
    const rowOf = (row) =>
      readFromPool(this, POOL_CALL.READ, source.offsetBytes + rowOffset(source, region, row), region[0]);
    this.writeRows(region, target, rowOf, done);
  }

  fill(region, target, pattern, done) {
    const row = Buffer.alloc(region[0], pattern);
    this.writeRows(region, target, () => row, done);
  }

  keepAlive(needed) {
    if (needed) this.host.stdout.ref();
    else this.host.stdout.unref();
  }

  close() {
    if (this.host.stdin.destroyed) return;
    for (const mapping of this.mappings) mapping.unmap();
    this.host.stdin.destroy();
    closeSync(this.file);
  }

  writeRows(region, target, rowOf, done) {
    for (let row = 0; row < region[1] * region[2]; row++)
      writeToPool(this, target.offsetBytes + rowOffset(target, region, row), rowOf(row));
    done();
  }

  /** Maps the new part at `address`, and gives its offset. */
  extendFile(address, sizeBytes) {
    const offset = this.fileBytes;
    this.fileBytes += sizeBytes;
    ftruncateSync(this.file, this.fileBytes);
    this.addon.mapFile(address, sizeBytes, this.file, offset);
    return offset;
  }
}
