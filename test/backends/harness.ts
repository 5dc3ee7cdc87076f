// Builds machine-form functions by hand, and runs them on a back end.

import koffi from "koffi";
import { openLocalPool } from "#pool";
import { NATIVE_BACKENDS } from "../../src/backends/native-backends.ts";
import { emitWasm } from "../../src/backends/wasm/emit.ts";
import { probeRelaxedSimd } from "../../src/backends/wasm/probe.ts";
import { encodeJob } from "../../src/devices/cpu/encode-job.ts";
import { loadCode } from "../../src/devices/cpu/machine-code.ts";
import { FAILURES } from "../../src/devices/cpu/native-executor.ts";
import { JOB_FLAG, POOL, POOL_CALL } from "../../src/devices/cpu/pool-protocol.ts";
import { createRunner } from "../../src/devices/wasm/runner.ts";
import { WasmMemory } from "../../src/devices/wasm/wasm-memory.ts";
import { Builder } from "../../src/ir/core/builder.ts";
import { constant, createFunc } from "../../src/ir/core/module.ts";
import { I32, I64, VOID } from "../../src/ir/core/types.ts";
import { verifyMachineForm } from "../../src/ir/verify/verify-machine-form.ts";
import { environment as nodeEnvironment } from "../../src/os/node/environment.ts";
import { findAddon } from "../../src/os/node/find-addon.ts";
import { WASM_TARGET } from "../../src/target/cpu.ts";
import { rebase } from "./rebase.ts";

export const memory = new WasmMemory(true);
export const GLOBAL = { space: "global", alignBytes: 1 };

function wasm(name, relaxedSimd) {
  const load = (functions, entry) => {
    const bytes = emitWasm(functions, entry, { sharedMemory: true, relaxedSimd });
    return createRunner(nodeEnvironment.compileWasm(bytes), memory.wasm);
  };
  return { name, kind: "wasm", lanes: WASM_TARGET.lanes, hasFma: relaxedSimd, load };
}

const WASM = wasm("wasm", probeRelaxedSimd(nodeEnvironment.compileWasm));
export const PLAIN_WASM = wasm("wasm without relaxed SIMD", false);

/** The test files of a worker share this module, so the pool stays open until the process ends. */
const pool = openLocalPool();

const ownAddress = findAddon().addressOf(memory.bytes(0, 1));
const addressInPool = pool.share?.(ownAddress, memory.segment.buffer.byteLength) ?? ownAddress;
export const rebased = (entry) => rebase(entry, addressInPool);

/** Runs on the thread pool, in the WebAssembly memory. */
function native(kind, lanes) {
  const load = (_functions, entry) => {
    const code = loadCode(pool, NATIVE_BACKENDS[kind].emit({ entry: rebased(entry) }));
    pool.call(POOL_CALL.START_WORKERS, 1);
    return (launchBlock, _scratch, firstGroup, groups) => {
      const job = { code, firstGroup, groups, groupsPerUnit: 1, minChunk: 1, maxChunk: 1, threads: 1 };
      const placement = { launchBlock, scratchStrideBytes: 0 };
      const number = pool.submit(encodeJob(job, placement, JOB_FLAG.SHORT));
      while (!pool.ring.isComplete(number + 1));
      const failure = FAILURES[pool.ring.failureOf(number)];
      pool.ring.retire(number + 1);
      return failure;
    };
  };
  return { name: `${lanes} lanes of ${kind}`, kind, lanes, hasFma: true, load };
}

/** Some of the pool's memory, between pages that cannot be read. */
export function mapFencedPages() {
  const { GUARD_BYTES } = POOL;
  const { segment, offsetBytes } = pool.mapPrivate(GUARD_BYTES);
  const address = segment.address + offsetBytes;
  const mprotect = koffi.load("libc.so.6").func("int mprotect(uintptr_t, size_t, int)");
  for (const guard of [address - GUARD_BYTES, address + GUARD_BYTES]) {
    if (pool.unmapGuard) pool.unmapGuard(guard);
    else mprotect(guard, GUARD_BYTES, 0);
  }
  return { address, bytes: new Uint8Array(segment.buffer, offsetBytes, GUARD_BYTES) };
}

const NATIVE = {
  avx2: [native("avx2", 8)],
  avx512: [native("avx2", 8), native("avx512", 8), native("avx512", 16)],
  neon: [native("neon", 4)],
};

export const BACKENDS = [WASM, PLAIN_WASM, ...(NATIVE[pool.instructionSet] ?? [])];

export function defineFunction(name, paramTypes, resultType, body) {
  const fn = createFunc(name, "internal", paramTypes, resultType);
  const build = Builder.define(fn);
  build.return(body(build, ...fn.blocks[0].params));
  return fn;
}

/**
 * Compiles functions of the type `void (i32 address)` together.
 * Gives a function that runs one by its index, and says why if it failed.
 */
export function compileFunctions(backend, bodies, helpers = []) {
  const tested = bodies.map((body, index) =>
    defineFunction(`tested${index}`, [I32], VOID, (build, address) => void body(build, address)),
  );
  const entry = defineFunction("entry", [I32, I32, I64, I32], VOID, (build, address, _scratch, index) => {
    const blocks = [...tested, undefined].map(() => build.newBlock());
    build.switch(
      index,
      tested.map((_, at) => BigInt(at)),
      blocks,
    );
    for (const [at, fn] of tested.entries()) {
      build.block = blocks[at];
      build.call(fn, [address]);
      build.return();
    }
    build.block = blocks.at(-1);
  });
  const functions = [entry, ...tested, ...helpers];
  for (const fn of functions) verifyMachineForm(fn, backend.lanes);
  const run = backend.load(functions, entry);
  return (index, address) => run(address, 0, index, 1);
}

/** Builds `for (offset = 0; offset < end; offset += step) body(offset)`, which runs at least once. */
export function forEachOffset(build, end, step, body) {
  const [loop, after] = [build.newBlock([I32]), build.newBlock()];
  build.jump(loop, [constant(I32, 0)]);
  build.block = loop;
  body(loop.params[0]);
  const next = build.op("add", loop.params[0], step);
  build.branch(build.op("ult", next, end), { to: loop, args: [next] }, after);
  build.block = after;
}

const ARRAYS = {
  i8: Int8Array,
  i16: Int16Array,
  i32: Int32Array,
  i64: BigInt64Array,
  f32: Float32Array,
  f64: Float64Array,
};

export function writeLanes(element, address, values) {
  const lanes = values.map((value) => (element === "i64" ? BigInt(value) : Number(value)));
  new ARRAYS[element](memory.segment.buffer, address, values.length).set(lanes);
}

/** Integers come back as `bigint`, as constants are. */
export function readLanes(element, address, count) {
  const values = [...new ARRAYS[element](memory.segment.buffer, address, count)];
  return element[0] === "i" ? values.map(BigInt) : values;
}
