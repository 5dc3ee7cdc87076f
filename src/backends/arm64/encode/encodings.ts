// The AArch64 instructions that the back end uses, all from ARMv8.0-A, as a table.
//
// A row has a name, the word for an operand size of 4 bytes and that for 8, and the assembly syntax. The size of a
// vector instruction is that of a lane. `-` marks a size that does not exist, and `=` an instruction that has no size.
//
// In the syntax, a register is its bank and then its field (see operands.ts), and `{name}` is an immediate. `.T`
// stands for `.4s` or `.2d`, and `.E` for `.s` or `.d`. A `+` before the mnemonic says that the result is also read.

import { defined } from "../../../support/assert.ts";
import { IMMEDIATE_KINDS, type OperandKind, registerKind } from "./operands.ts";

const TABLE = `
  mov          2a0003e0 aa0003e0  mov Rd, Rm
  movz         52800000 d2800000  movz Rd, #{imm16}, lsl #{halfword}
  movn         12800000 92800000  movn Rd, #{imm16}, lsl #{halfword}
  movk         72800000 f2800000  movk Rd, #{imm16}, lsl #{halfword}
  add          0b000000 8b000000  add Rd, Rn, Rm
  add.imm      11000000 91000000  add Rd, Rn, #{imm12}
  add.lsl      0b000000 8b000000  add Rd, Rn, Rm, lsl #{amount}
  add.sxtw     -        8b20c000  add Xd, Xn, Wm, sxtw #{extendShift}
  add.uxtw     -        8b204000  add Xd, Xn, Wm, uxtw #{extendShift}
  add.sp       -        8b2063ff  add sp, sp, Xm
  mov.sp       -        910003e0  mov Xd, sp
  sub          4b000000 cb000000  sub Rd, Rn, Rm
  sub.imm      51000000 d1000000  sub Rd, Rn, #{imm12}
  neg          4b0003e0 cb0003e0  neg Rd, Rm
  mul          1b007c00 9b007c00  mul Rd, Rn, Rm
  madd         1b000000 9b000000  madd Rd, Rn, Rm, Ra
  msub         1b008000 9b008000  msub Rd, Rn, Rm, Ra
  smull        -        9b207c00  smull Xd, Wn, Wm
  umull        -        9ba07c00  umull Xd, Wn, Wm
  smulhi       -        9b407c00  smulh Xd, Xn, Xm
  umulhi       -        9bc07c00  umulh Xd, Xn, Xm
  sdiv         1ac00c00 9ac00c00  sdiv Rd, Rn, Rm
  udiv         1ac00800 9ac00800  udiv Rd, Rn, Rm
  and          0a000000 8a000000  and Rd, Rn, Rm
  and.imm      12000000 92000000  and Rd, Rn, #{bitmask}
  or           2a000000 aa000000  orr Rd, Rn, Rm
  or.imm       32000000 b2000000  orr Rd, Rn, #{bitmask}
  xor          4a000000 ca000000  eor Rd, Rn, Rm
  xor.imm      52000000 d2000000  eor Rd, Rn, #{bitmask}
  bic          0a200000 8a200000  bic Rd, Rn, Rm
  not          2a2003e0 aa2003e0  mvn Rd, Rm
  shl          1ac02000 9ac02000  lsl Rd, Rn, Rm
  shl.imm      53000000 d3400000  lsl Rd, Rn, #{leftShift}
  lshr         1ac02400 9ac02400  lsr Rd, Rn, Rm
  lshr.imm     53007c00 d340fc00  lsr Rd, Rn, #{rightShift}
  ashr         1ac02800 9ac02800  asr Rd, Rn, Rm
  ashr.imm     13007c00 9340fc00  asr Rd, Rn, #{rightShift}
  ror          1ac02c00 9ac02c00  ror Rd, Rn, Rm
  extr         13800000 93c00000  extr Rd, Rn, Rm, #{amount}
  sext.8       13001c00 93401c00  sxtb Rd, Wn
  sext.16      13003c00 93403c00  sxth Rd, Wn
  sext.32      -        93407c00  sxtw Xd, Wn
  zext.8       53001c00 =         uxtb Wd, Wn
  zext.16      53003c00 =         uxth Wd, Wn
  zext.32      2a0003e0 =         mov Wd, Wm
  clz          5ac01000 dac01000  clz Rd, Rn
  rbit         5ac00000 dac00000  rbit Rd, Rn
  cmp          6b00001f eb00001f  cmp Rn, Rm
  cmp.imm      7100001f f100001f  cmp Rn, #{imm12}
  cmn.imm      3100001f b100001f  cmn Rn, #{imm12}
  tst.imm      7200001f f200001f  tst Rn, #{bitmask}
  csel         1a800000 9a800000  csel Rd, Rn, Rm, {condition}
  cset         1a9f07e0 =         cset Wd, {setCondition}

  fadd         1e202800 1e602800  fadd Fd, Fn, Fm
  fsub         1e203800 1e603800  fsub Fd, Fn, Fm
  fmul         1e200800 1e600800  fmul Fd, Fn, Fm
  fdiv         1e201800 1e601800  fdiv Fd, Fn, Fm
  fmadd        1f000000 1f400000  fmadd Fd, Fn, Fm, Fa
  fmsub        1f008000 1f408000  fmsub Fd, Fn, Fm, Fa
  fabs         1e20c000 1e60c000  fabs Fd, Fn
  fneg         1e214000 1e614000  fneg Fd, Fn
  sqrt         1e21c000 1e61c000  fsqrt Fd, Fn
  rint         1e244000 1e644000  frintn Fd, Fn
  ceil         1e24c000 1e64c000  frintp Fd, Fn
  floor        1e254000 1e654000  frintm Fd, Fn
  ftrunc       1e25c000 1e65c000  frintz Fd, Fn
  fconvert     1e624000 -         fcvt Sd, Dn
  fconvert     -        1e22c000  fcvt Dd, Sn
  sitofp.32    1e220000 1e620000  scvtf Fd, Wn
  sitofp.64    9e220000 9e620000  scvtf Fd, Xn
  uitofp.32    1e230000 1e630000  ucvtf Fd, Wn
  uitofp.64    9e230000 9e630000  ucvtf Fd, Xn
  fptosi.32    1e380000 9e380000  fcvtzs Rd, Sn
  fptosi.64    1e780000 9e780000  fcvtzs Rd, Dn
  fptoui.32    1e390000 9e390000  fcvtzu Rd, Sn
  fptoui.64    1e790000 9e790000  fcvtzu Rd, Dn
  fmov.in      1e270000 9e670000  fmov Fd, Rn
  fmov.out     1e260000 9e660000  fmov Rd, Fn
  fcmp         1e202000 1e602000  fcmp Fn, Fm
  fcsel        1e200c00 1e600c00  fcsel Fd, Fn, Fm, {condition}

  v.zeros      6f00e400 =         movi Vd.2d, #0
  v.ones       6f07e7e0 =         movi Vd.2d, #-1
  v.add        4ea08400 4ee08400  add Vd.T, Vn.T, Vm.T
  v.sub        6ea08400 6ee08400  sub Vd.T, Vn.T, Vm.T
  v.neg        6ea0b800 6ee0b800  neg Vd.T, Vn.T
  v.mul        4ea09c00 -         mul Vd.T, Vn.T, Vm.T
  v.smull      -        0ea0c000  smull Vd.2d, Vn.2s, Vm.2s
  v.umull      -        2ea0c000  umull Vd.2d, Vn.2s, Vm.2s
  v.smax       4ea06400 -         smax Vd.T, Vn.T, Vm.T
  v.smin       4ea06c00 -         smin Vd.T, Vn.T, Vm.T
  v.umax       6ea06400 -         umax Vd.T, Vn.T, Vm.T
  v.umin       6ea06c00 -         umin Vd.T, Vn.T, Vm.T
  v.and        4e201c00 =         and Vd.16b, Vn.16b, Vm.16b
  v.or         4ea01c00 =         orr Vd.16b, Vn.16b, Vm.16b
  v.xor        6e201c00 =         eor Vd.16b, Vn.16b, Vm.16b
  v.bic        4e601c00 =         bic Vd.16b, Vn.16b, Vm.16b
  v.not        6e205800 =         mvn Vd.16b, Vn.16b
  v.bsl        6e601c00 =         +bsl Vd.16b, Vn.16b, Vm.16b
  v.bit        6ea01c00 =         +bit Vd.16b, Vn.16b, Vm.16b
  v.bif        6ee01c00 =         +bif Vd.16b, Vn.16b, Vm.16b
  v.sshl       4ea04400 4ee04400  sshl Vd.T, Vn.T, Vm.T
  v.ushl       6ea04400 6ee04400  ushl Vd.T, Vn.T, Vm.T
  v.shl.imm    4f205400 4f405400  shl Vd.T, Vn.T, #{laneLeftShift}
  v.lshr.imm   6f200400 6f400400  ushr Vd.T, Vn.T, #{laneRightShift}
  v.ashr.imm   4f200400 4f400400  sshr Vd.T, Vn.T, #{laneRightShift}
  v.clz        6ea04800 -         clz Vd.T, Vn.T
  v.cnt        4e205800 =         cnt Vd.16b, Vn.16b
  v.uaddlp.8   6e202800 =         uaddlp Vd.8h, Vn.16b
  v.uaddlp.16  6e602800 =         uaddlp Vd.4s, Vn.8h
  v.uaddlp.32  6ea02800 =         uaddlp Vd.2d, Vn.4s
  v.addv.8     4e31b800 =         addv Bd, Vn.16b
  v.addv       4eb1b800 -         addv Sd, Vn.T
  v.umaxv      6eb0a800 -         umaxv Sd, Vn.T
  v.uminv      6eb1a800 -         uminv Sd, Vn.T
  v.cmeq       6ea08c00 6ee08c00  cmeq Vd.T, Vn.T, Vm.T
  v.cmgt       4ea03400 4ee03400  cmgt Vd.T, Vn.T, Vm.T
  v.cmge       4ea03c00 4ee03c00  cmge Vd.T, Vn.T, Vm.T
  v.cmhi       6ea03400 6ee03400  cmhi Vd.T, Vn.T, Vm.T
  v.cmhs       6ea03c00 6ee03c00  cmhs Vd.T, Vn.T, Vm.T
  v.uxtl.8     2f08a400 =         uxtl Vd.8h, Vn.8b
  v.uxtl.16    2f10a400 =         uxtl Vd.4s, Vn.4h
  v.zext       -        2f20a400  uxtl Vd.2d, Vn.2s
  v.sext       -        0f20a400  sxtl Vd.2d, Vn.2s
  v.xtn.8      0e212800 =         xtn Vd.8b, Vn.8h
  v.xtn.16     0e612800 =         xtn Vd.4h, Vn.4s
  v.sqxtn      0ea14800 -         sqxtn Vd.2s, Vn.2d
  v.uqxtn      2ea14800 -         uqxtn Vd.2s, Vn.2d

  v.fadd       4e20d400 4e60d400  fadd Vd.T, Vn.T, Vm.T
  v.fsub       4ea0d400 4ee0d400  fsub Vd.T, Vn.T, Vm.T
  v.fmul       6e20dc00 6e60dc00  fmul Vd.T, Vn.T, Vm.T
  v.fdiv       6e20fc00 6e60fc00  fdiv Vd.T, Vn.T, Vm.T
  v.fmla       4e20cc00 4e60cc00  +fmla Vd.T, Vn.T, Vm.T
  v.fmls       4ea0cc00 4ee0cc00  +fmls Vd.T, Vn.T, Vm.T
  v.fabs       4ea0f800 4ee0f800  fabs Vd.T, Vn.T
  v.fneg       6ea0f800 6ee0f800  fneg Vd.T, Vn.T
  v.sqrt       6ea1f800 6ee1f800  fsqrt Vd.T, Vn.T
  v.rint       4e218800 4e618800  frintn Vd.T, Vn.T
  v.floor      4e219800 4e619800  frintm Vd.T, Vn.T
  v.ceil       4ea18800 4ee18800  frintp Vd.T, Vn.T
  v.ftrunc     4ea19800 4ee19800  frintz Vd.T, Vn.T
  v.fcmeq      4e20e400 4e60e400  fcmeq Vd.T, Vn.T, Vm.T
  v.fcmge      6e20e400 6e60e400  fcmge Vd.T, Vn.T, Vm.T
  v.fcmgt      6ea0e400 6ee0e400  fcmgt Vd.T, Vn.T, Vm.T
  v.sitofp     4e21d800 4e61d800  scvtf Vd.T, Vn.T
  v.uitofp     6e21d800 6e61d800  ucvtf Vd.T, Vn.T
  v.fptosi     4ea1b800 4ee1b800  fcvtzs Vd.T, Vn.T
  v.fptoui     6ea1b800 6ee1b800  fcvtzu Vd.T, Vn.T
  v.fconvert   0e616800 -         fcvtn Vd.2s, Vn.2d
  v.fconvert   -        0e617800  fcvtl Vd.2d, Vn.2s

  v.dup        4e040c00 4e080c00  dup Vd.T, Rn
  v.dup.lane   4e040400 4e080400  dup Vd.T, Vn.E[{lane}]
  v.ins        4e041c00 4e081c00  +mov Vd.E[{lane}], Rn
  v.ins.lane   6e040400 6e080400  +mov Vd.E[{lane}], Vn.E[0]
  v.umov       0e043c00 4e083c00  mov Rd, Vn.E[{lane}]
  v.zip1       4e803800 4ec03800  zip1 Vd.T, Vn.T, Vm.T
  v.zip2       4e807800 4ec07800  zip2 Vd.T, Vn.T, Vm.T
  v.uzp1       4e801800 -         uzp1 Vd.T, Vn.T, Vm.T
  v.uzp2       4e805800 -         uzp2 Vd.T, Vn.T, Vm.T
  v.trn1       4e802800 -         trn1 Vd.T, Vn.T, Vm.T
  v.trn2       4e806800 -         trn2 Vd.T, Vn.T, Vm.T
  v.ext        6e000000 =         ext Vd.16b, Vn.16b, Vm.16b, #{firstByte}
  v.tbl        4e000000 =         tbl Vd.16b, {Vn.16b}, Vm.16b
  v.tbx        4e001000 =         +tbx Vd.16b, {Vn.16b}, Vm.16b

  push         -        a9bf03e0  stp Xd, Xa, [sp, #-16]!
  pop          -        a8c103e0  ldp Xd, Xa, [sp], #16
  v.push       -        6dbf03e0  stp Dd, Da, [sp, #-16]!
  v.pop        -        6cc103e0  ldp Dd, Da, [sp], #16
  ldar         88dffc00 c8dffc00  ldar Rd, [Xn]
  stlr         889ffc00 c89ffc00  stlr Rd, [Xn]
  ldaxr        885ffc00 c85ffc00  ldaxr Rd, [Xn]
  stlxr        8800fc00 c800fc00  stlxr Wm, Rd, [Xn]
  dmb          d5033bbf =         dmb ish
  dmb.loads    d50339bf =         dmb ishld

  b.cond       54000000 =         b.{branchCondition} {distance}
  cbnz         35000000 b5000000  cbnz Rd, {distance}
  ret          d65f03c0 =         ret
  udf          00000000 =         udf #0
`;

/** Loads with a scaled offset: name, size in bytes, word, what follows `ldr` in the mnemonic, and the register. */
const LOADS = [
  ["ldr", 1, 0x39400000, "b", "Rd"],
  ["ldr", 2, 0x79400000, "h", "Rd"],
  ["ldr", 4, 0xb9400000, "", "Rd"],
  ["ldr", 8, 0xf9400000, "", "Rd"],
  ["v.ldr", 4, 0xbd400000, "", "Fd"],
  ["v.ldr", 8, 0xfd400000, "", "Fd"],
  ["v.ldr", 16, 0x3dc00000, "", "Fd"],
] as const;
/** Each load has every addressing mode: what follows in its name, the bits to flip, its mnemonic, and the syntax. */
const ADDRESSING_MODES = [
  ["", 0, "r", "[Xn, #{offset}]"],
  [".unscaled", 0x01000000, "ur", "[Xn, #{unscaledOffset}]"],
  [".lsl", 0x01206800, "r", "[Xn, Xm, lsl #{indexShift}]"],
  [".sxtw", 0x0120c800, "r", "[Xn, Wm, sxtw #{indexShift}]"],
  [".uxtw", 0x01204800, "r", "[Xn, Wm, uxtw #{indexShift}]"],
] as const;
/** Clearing it turns a load into the store of the same form. */
const LOAD_BIT = 1 << 22;

export interface Encoding {
  readonly name: string;
  readonly sizeBytes: number;
  readonly word: number;
  readonly syntax: string;
  /** The result's register holds the first source. */
  readonly isTied: boolean;
  /** Each list is in the order of the syntax. */
  readonly registers: readonly OperandKind[];
  readonly immediates: readonly OperandKind[];
}

const OPERAND = /\b([RWXFBSDV])([dnma])\b|\{(\w+)\}/g;

/** By name, and then by size. */
const encodings = new Map<string, Encoding[]>();

function addEncoding(name: string, sizeBytes: number, word: number, text: string): void {
  const [lanes, lane] = sizeBytes === 8 ? [".2d", ".d"] : [".4s", ".s"];
  const syntax = text.replace(/^\+/, "").replaceAll(".T", lanes).replaceAll(".E", lane);
  const operands = [...syntax.matchAll(OPERAND)];
  const registers = operands.flatMap(([, bank, field]) => (bank ? registerKind(bank, field) : []));
  const immediates = operands.flatMap(([, bank, , kind]) => (bank ? [] : IMMEDIATE_KINDS[kind]));
  const bySize = encodings.get(name) ?? [];
  bySize[sizeBytes] = { name, sizeBytes, word, syntax, isTied: text[0] === "+", registers, immediates };
  encodings.set(name, bySize);
}

/** The table is parsed on first use, so that other processors do not pay for it. */
export function allEncodings(): ReadonlyMap<string, readonly Encoding[]> {
  if (encodings.size > 0) return encodings;
  for (const [, name, narrow, wide, syntax] of TABLE.matchAll(/^ +(\S+) +(\S+) +(\S+) +(.+)$/gm)) {
    if (narrow !== "-") addEncoding(name, 4, Number.parseInt(narrow, 16), syntax);
    if (wide !== "-") addEncoding(name, 8, Number.parseInt(wide === "=" ? narrow : wide, 16), syntax);
  }
  for (const [load, sizeBytes, word, width, register] of LOADS) {
    for (const [mode, flipped, mnemonic, address] of ADDRESSING_MODES) {
      const rest = `${mnemonic}${width} ${register}, ${address}`;
      addEncoding(load + mode, sizeBytes, word ^ flipped, `ld${rest}`);
      addEncoding(load.replace("ldr", "str") + mode, sizeBytes, word ^ flipped ^ LOAD_BIT, `st${rest}`);
    }
  }
  return encodings;
}

export function encodingOf(name: string, sizeBytes: number): Encoding {
  return defined(allEncodings().get(name)?.[sizeBytes], `the encoding of ${name} on ${sizeBytes} bytes`);
}

/** In the syntax that the GNU assembler reads. */
export function formatInstruction(
  encoding: Encoding,
  registers: readonly number[],
  immediates: readonly number[],
): string {
  let [register, immediate] = [0, 0];
  return encoding.syntax.replace(OPERAND, (_, bank) =>
    bank
      ? encoding.registers[register].format(registers[register++], encoding.sizeBytes)
      : encoding.immediates[immediate].format(immediates[immediate++], encoding.sizeBytes),
  );
}
