// Every row of the x86-64 table, with registers, addresses and masks that reach each bit of its encoding. The
// reference is binutils: it assembles our listing, and its disassembly of that must equal the one of our bytes.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Assembler } from "../../src/backends/x64/encode/assembler.ts";
import { CONDITIONS, encodingOf, INSTRUCTION_NAMES } from "../../src/backends/x64/encode/encodings.ts";
import { memoryAt, NO_REGISTER } from "../../src/backends/x64/encode/operands.ts";

const folder = mkdtempSync(join(tmpdir(), "cleat-encodings-"));
afterAll(() => rmSync(folder, { recursive: true }));

const ADDRESSES = [
  memoryAt(0, 0),
  memoryAt(4, 8),
  memoryAt(5, 0),
  memoryAt(12, -128),
  memoryAt(13, 0, 3, 2),
  memoryAt(3, 128, 12, 8),
  memoryAt(9, 64 * 127, 13, 4),
  memoryAt(7, -(2 ** 31)),
  memoryAt(2, 3, 1, 1),
  memoryAt(NO_REGISTER, 16, 10, 1),
];
/** Steps through the registers at different rates for each operand. */
const REGISTERS = [1, 14, 7, 24, 6, 31, 9, 18, 3, 12, 21];

/** These exist only on 256 bits or more, or only on 512. */
const WIDE_ONLY = /^(vinserti128|vextracti128|vpermd|vpermq|vperm2i128)$/;
const MASKABLE = /^v(add|sub|mul|div|padd|psub|pmull|pmin|pmax|f\w+[132]{3}p|movup|blendm|pcmp|cmp|ptest|pmovzx|pmovd)/;

function sizesOf({ name, mnemonic, operands, hasVex, hasEvex, w }) {
  if (/64x4/.test(name)) return [64];
  if (/^(mov\.store|mov\.imm)$/.test(name)) return [2, 4, 8];
  if (/^(movsxd|push|pop)$/.test(name)) return [8];
  const scales = operands.filter(({ size }) => "xhf".includes(size));
  if (scales.length === 0) return [mnemonic.startsWith("v") ? 16 : 4];
  if (w === "WX" || !(hasVex || hasEvex)) return [4, 8];
  return [16, 32, 64].filter((size) => (size < 64 || hasEvex) && (size > 16 || !WIDE_ONLY.test(name)));
}

function* variantsOf(encoding) {
  const { operands, hasEvex, elementBytes, name } = encoding;
  const rm = operands[encoding.rmIndex];
  for (const size of sizesOf(encoding)) {
    for (let round = 0; round < 2 * REGISTERS.length; round++) {
      const usesMemory = rm?.takesMemory && (round >= REGISTERS.length || !rm.takesRegister);
      const register = (index, bank) =>
        REGISTERS[(round + 3 * index) % REGISTERS.length] %
        (bank === "mask" ? 8 : bank === "vector" && hasEvex ? 32 : 16);
      const values = operands.map((format, index) => {
        if (format.field === "immediate")
          return format.size === "b" ? 9 + (round % 3) * 8 : [-5, 127, 128, 30000][round % 4];
        if (format !== rm || !usesMemory) return register(index, format.bank);
        const address = ADDRESSES[round % ADDRESSES.length];
        if (format.hasVectorIndex) return { ...address, index: register(index, "vector") };
        return { ...address, isBroadcast: elementBytes > 0 && round % 3 === 0 };
      });
      if (name === "mov.imm32") values[1] = Math.abs(values[1]);
      // A gather's three registers must differ.
      const registers = values.map((value) => value.index ?? value);
      if (rm?.hasVectorIndex && new Set(registers).size < registers.length) continue;
      const isMasked = hasEvex && (rm?.hasVectorIndex || (MASKABLE.test(name) && round % 4 === 1));
      const isZeroing =
        round % 8 === 1 && !rm?.hasVectorIndex && operands[0]?.bank === "vector" && typeof values[0] === "number";
      yield [size, values, isMasked ? { register: 1 + (round % 7), isZeroing } : undefined];
    }
  }
}

function disassemble(path, ...options) {
  const text = execFileSync("objdump", [...options, "-M", "intel", "--no-show-raw-insn", path], {
    encoding: "utf8",
    maxBuffer: 2 ** 26,
  });
  return [...text.matchAll(/^ *([0-9a-f]+):\t(.*)$/gm)].map(([, offset, line]) => ({
    offset: Number.parseInt(offset, 16),
    line,
  }));
}

function disassembleOurs(assembler) {
  writeFileSync(join(folder, "ours.bin"), assembler.finish());
  return disassemble(join(folder, "ours.bin"), "-D", "-b", "binary", "-m", "i386:x86-64");
}

test.runIf(process.arch === "x64")("every instruction is what its listing says", () => {
  const assembler = new Assembler(true);
  for (const name of INSTRUCTION_NAMES) {
    const variants = [...variantsOf(encodingOf(name))];
    expect(variants.length, name).toBeGreaterThan(0);
    for (const variant of variants) assembler.emit(encodingOf(name), ...variant);
  }
  writeFileSync(join(folder, "listing.s"), [".intel_syntax noprefix", ...assembler.lines, ""].join("\n"));
  execFileSync("as", ["-o", join(folder, "listing.o"), join(folder, "listing.s")]);
  const theirs = disassemble(join(folder, "listing.o"), "-d");
  const ours = disassembleOurs(assembler);
  const wrong = assembler.lines.flatMap((text, index) =>
    ours[index]?.line === theirs[index].line ? [] : [`${text}: ${ours[index]?.line}, not ${theirs[index].line}`],
  );
  expect(wrong.slice(0, 20)).toEqual([]);
  expect(ours.length).toBe(assembler.lines.length);
});

test.runIf(process.arch === "x64")("jumps, calls and constants reach their labels", () => {
  const assembler = new Assembler(false);
  const [before, after] = ["before", "after"].map((name) => ({ name, offset: -1 }));
  assembler.bind(before);
  for (const label of [before, after, before]) {
    for (const condition of [undefined, ...CONDITIONS]) assembler.jump(label, condition);
    assembler.call(label);
    assembler.emit(encodingOf("vpshufd"), 32, [1, { ...memoryAt(NO_REGISTER, 0), label }, 27]);
    assembler.align(64);
  }
  assembler.bind(after);
  const targets = disassembleOurs(assembler)
    .filter(({ line }) => !/nop|xchg/.test(line))
    .map(({ line }) => `${line.split(" ")[0]} ${Number(line.match(/0x[0-9a-f]+$/)[0])}`);
  const mnemonics = ["jmp", ...CONDITIONS.map((condition) => `j${condition}`), "call", "vpshufd"];
  expect(targets).toEqual(
    [before, after, before].flatMap(({ offset }) => mnemonics.map((name) => `${name} ${offset}`)),
  );
});
