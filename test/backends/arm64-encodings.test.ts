// Every row of the AArch64 table, with operands that reach each bit of its fields. The GNU assembler must make the
// same bytes from the listing, and it is told to accept only ARMv8.0-A.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { Assembler } from "../../src/backends/arm64/encode/assembler.ts";
import { allEncodings } from "../../src/backends/arm64/encode/encodings.ts";
import { encodeBitmask, IMMEDIATE_KINDS } from "../../src/backends/arm64/encode/operands.ts";
import { NATIVE_BACKENDS } from "../../src/backends/native-backends.ts";
import { compileForCpu } from "../../src/compiler/pipelines/compile-for-cpu.ts";
import { typicalLaunch } from "../../src/compiler/pipelines/typical-launch.ts";
import { buildKernels } from "../support/run-kernel.ts";

const folder = mkdtempSync(join(tmpdir(), "cleat-arm64-"));
afterAll(() => rmSync(folder, { recursive: true }));

const upTo = (count, step = 1, first = 0) => Array.from({ length: count }, (_, index) => first + index * step);

/** All that a logical instruction can hold. */
function bitmasks(bits) {
  return [2, 4, 8, 16, 32, 64]
    .filter((width) => width <= bits)
    .flatMap((width) =>
      upTo(width - 1, 1, 1).flatMap((ones) => {
        const repeated = "1"
          .repeat(ones)
          .padStart(width, "0")
          .repeat(128 / width);
        return upTo(width).map((start) => BigInt(`0b${repeated.slice(start, start + bits)}`));
      }),
    );
}

const IMMEDIATES = {
  imm12: () => [0, 1, 0x555, 0xaaa, 4095],
  imm16: () => [1, 0x5555, 0xaaaa, 0xffff],
  halfword: (size) => upTo(size / 2, 16),
  bitmask: (size) => bitmasks(8 * size).map((value) => encodeBitmask(value, size)),
  amount: (size) => upTo(8 * size),
  extendShift: () => upTo(5),
  leftShift: (size) => upTo(8 * size),
  rightShift: (size) => upTo(8 * size),
  laneLeftShift: (size) => upTo(8 * size),
  laneRightShift: (size) => upTo(8 * size, 1, 1),
  lane: (size) => upTo(16 / size),
  firstByte: () => upTo(16),
  condition: () => upTo(14),
  setCondition: () => upTo(14),
  branchCondition: () => upTo(14),
  distance: () => [-16, 8, 12],
  offset: (size) => [0, 1, 0x555, 0xaaa, 4095].map((units) => units * size),
  unscaledOffset: () => [-256, -1, 1, 0xaa, 255],
  indexShift: (size) => [0, Math.log2(size)],
};

const binutils = (tool, ...args) => execFileSync(`aarch64-linux-gnu-${tool}`, args, { cwd: folder });

function expectSameBytes(listing, bytes) {
  writeFileSync(join(folder, "listing.s"), listing);
  binutils("as", "--fatal-warnings", "-march=armv8-a", "-o", "listing.o", "listing.s");
  binutils("ld", "-Ttext=0", "-e0", "-o", "linked", "listing.o");
  binutils("objcopy", "-O", "binary", "-j", ".text", "linked", "theirs.bin");
  const theirs = readFileSync(join(folder, "theirs.bin"));
  const ours = Buffer.from(bytes);
  const wordAt = (code, at) => code.toString("hex", at, at + 4);
  const wrong = upTo(ours.length / 4, 4).filter((at) => wordAt(ours, at) !== wordAt(theirs, at));
  const lines = listing.split("\n");
  expect(wrong.slice(0, 20).map((at) => `${lines[at / 4]}: ${wordAt(ours, at)}, not ${wordAt(theirs, at)}`)).toEqual(
    [],
  );
  expect(ours.length).toBe(theirs.length);
}

const expectListed = (assembler) => expectSameBytes(`${assembler.lines.join("\n")}\n`, assembler.finish());

test.each([4, 8])("every pattern of %i bytes is a logical immediate, and its neighbours are not", (size) => {
  const patterns = new Set(bitmasks(8 * size));
  const decoded = (value) => BigInt(IMMEDIATE_KINDS.bitmask.format(encodeBitmask(value, size), size));
  expect([...patterns].filter((value) => decoded(value) !== value)).toEqual([]);
  const others = [0n, -1n, ...[...patterns].map((value) => value ^ 0x100n)].filter((value) => !patterns.has(value));
  expect(others.filter((value) => encodeBitmask(value, size) !== undefined)).toEqual([]);
});

describe.skipIf(spawnSync("aarch64-linux-gnu-as", ["--version"]).error)("the GNU assembler agrees", () => {
  test("on every instruction", () => {
    const assembler = new Assembler(true);
    for (const encoding of [...allEncodings().values()].flat()) {
      const lists = [...encoding.syntax.matchAll(/\{(\w+)\}/g)].map(([, kind]) => IMMEDIATES[kind](encoding.sizeBytes));
      for (const round of upTo(Math.max(31, ...lists.map(({ length }) => length)))) {
        const registers = encoding.registers.map((_, index) => (round + 7 * index) % 31);
        assembler.encode(
          encoding,
          registers,
          lists.map((list) => list[round % list.length]),
        );
      }
    }
    expectListed(assembler);
  });

  test.each([100, 2 ** 20])("on branches, calls and constants across %i bytes", (distance) => {
    const assembler = new Assembler(true);
    assembler.withBranchesInRange(() => {
      const [before, after] = ["before", "after"].map((name) => ({ name, offset: -1 }));
      const refer = (label) => {
        for (const condition of upTo(14)) assembler.jumpIf(condition, label);
        assembler.jump(label);
        assembler.call(label);
        assembler.loadConstant(31, label);
      };
      assembler.bind(before);
      refer(after);
      assembler.data(new Uint8Array(distance));
      refer(before);
      assembler.align(16);
      assembler.bind(after);
    });
    expectListed(assembler);
  });

  test("on a whole kernel", () => {
    const { compiled } = buildKernels(`
      __attribute__((noinline)) double helper(double x, long n) { return pow(x, n); }
      kernel void k(global double *out, global const uchar *in, global int *count) {
        size_t i = get_global_id(0);
        if (in[i] > 3 && atomic_inc(count) < 100) out[in[i]] = helper(sin(out[i]), i % in[i + 1]);
      }`);
    const { target, emit, list } = NATIVE_BACKENDS.neon;
    const facts = typicalLaunch(compiled.module.kernels[0].signature);
    const kernel = compileForCpu(compiled, {
      kernelName: "k",
      facts,
      strategy: "vectorised",
      target,
      offsetOf: () => 0,
    });
    expectSameBytes(list(kernel), emit(kernel).bytes);
  });
});
