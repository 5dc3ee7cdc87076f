// The instructions that the back end uses, as a table. A row gives the operands, the encoding, the opcode and flags.
//
// An operand is written as in the opcode map of Intel's manual: a letter for where it is encoded, then its size.
//
//                       ModRM.reg   VEX.vvvv   ModRM.rm: register or memory   register   memory
//   vector register     V           H          W                              U          M, or T with a vector index
//   general register    G           B          E
//   mask register       K           N          R                              P
//
// L is a vector register in the immediate byte, Z a general one in the opcode, and I an immediate. The sizes are
// b, w, d, q, o and y for 1 to 32 bytes; x, h and f for all, half and a fourth of the instruction's size.
//
// The encoding lists VEX and EVEX if they are allowed, the prefix and the map. Then W1 sets the W bit, EW1 sets it
// only under EVEX, and WX sets it for a size of 8. L1 sets VEX.L. The flags are:
//
//   /n        ModRM.reg extends the opcode
//   tied      the first operand is read as well as written
//   commutes  the two sources may be swapped
//   b4, b8    EVEX can broadcast a memory operand of that size; for T, the size of an element
//   short     an immediate that fits a byte has a shorter form, with bit 1 of the opcode set
//   lock      it takes the LOCK prefix
//   register  its E operand cannot be memory
//   =name     its mnemonic under EVEX
//
// A row's name is its mnemonic, and then a word after a dot if there are several rows for one.

import { defined } from "../../../support/assert.ts";

/** In the order of their encodings, so that flipping bit 0 negates one. */
export const CONDITIONS = [
  "o",
  "no",
  "b",
  "ae",
  "e",
  "ne",
  "be",
  "a",
  "s",
  "ns",
  "p",
  "np",
  "l",
  "ge",
  "le",
  "g",
] as const;
export type Condition = (typeof CONDITIONS)[number];

export function negate(condition: Condition): Condition {
  return CONDITIONS[CONDITIONS.indexOf(condition) ^ 1];
}

const hex = (byte: number): string => byte.toString(16);

const GENERAL: Record<string, string> = {
  mov: "Gx,Ex - 8B",
  "mov.store": "Ex,Gx - 89",
  "mov.store8": "Eb,Gb - 88",
  "mov.imm": "Ex,Id - C7 /0",
  "mov.imm8": "Eb,Ib - C6 /0",
  "mov.imm32": "Zd,Id - B8",
  "movzx.8": "Gx,Eb 0F B6",
  "movzx.16": "Gx,Ew 0F B7",
  "movsx.8": "Gx,Eb 0F BE",
  "movsx.16": "Gx,Ew 0F BF",
  movsxd: "Gx,Ed - 63",
  lea: "Gx,Mx - 8D",
  add: "Gx,Ex - 03 tied commutes",
  or: "Gx,Ex - 0B tied commutes",
  and: "Gx,Ex - 23 tied commutes",
  sub: "Gx,Ex - 2B tied",
  xor: "Gx,Ex - 33 tied commutes",
  cmp: "Gx,Ex - 3B",
  test: "Ex,Gx - 85 commutes",
  "add.imm": "Ex,Id - 81 /0 tied short",
  "or.imm": "Ex,Id - 81 /1 tied short",
  "and.imm": "Ex,Id - 81 /4 tied short",
  "xor.imm": "Ex,Id - 81 /6 tied short",
  "cmp.imm": "Ex,Id - 81 /7 short",
  "test.imm": "Ex,Id - F7 /0",
  imul: "Gx,Ex 0F AF tied commutes",
  "imul.imm": "Gx,Ex,Id - 69 short",
  not: "Ex - F7 /2 tied",
  neg: "Ex - F7 /3 tied",
  mul: "Ex - F7 /4",
  "imul.wide": "Ex - F7 /5",
  div: "Ex - F7 /6",
  idiv: "Ex - F7 /7",
  cdq: "- - 99",
  cqo: "- W1 99",
  "shl.imm": "Ex,Ib - C1 /4 tied",
  "shr.imm": "Ex,Ib - C1 /5 tied",
  "sar.imm": "Ex,Ib - C1 /7 tied",
  shlx: "Gx,Ex,Bx VEX.66.0F38.WX F7",
  shrx: "Gx,Ex,Bx VEX.F2.0F38.WX F7",
  sarx: "Gx,Ex,Bx VEX.F3.0F38.WX F7",
  rorx: "Gx,Ex,Ib VEX.F2.0F3A.WX F0",
  andn: "Gx,Bx,Ex VEX.0F38.WX F2",
  lzcnt: "Gx,Ex F3.0F BD",
  tzcnt: "Gx,Ex F3.0F BC",
  popcnt: "Gx,Ex F3.0F B8",
  xchg: "Mx,Gx - 87",
  xadd: "Mx,Gx 0F C1 lock",
  cmpxchg: "Mx,Gx 0F B1 lock",
  "or.lock": "Mx,Id - 81 /1 short lock",
  prefetcht0: "Mb 0F 18 /1",
  push: "Zq - 50",
  pop: "Zq - 58",
  ret: "- - C3",
  ud2: "- 0F 0B",
};
for (const [code, condition] of CONDITIONS.entries()) {
  GENERAL[`set${condition}`] = `Eb 0F ${hex(0x90 + code)} /0`;
  GENERAL[`cmov${condition}`] = `Gx,Ex 0F ${hex(0x40 + code)} tied`;
}

const MOVES: Record<string, string> = {
  vmovaps: "Vx,Wx VEX.EVEX.0F 28",
  vmovups: "Vx,Wx VEX.EVEX.0F 10",
  vmovupd: "Vx,Wx VEX.EVEX.66.0F.EW1 10",
  "vmovups.store": "Mx,Vx VEX.EVEX.0F 11",
  "vmovupd.store": "Mx,Vx VEX.EVEX.66.0F.EW1 11",
  vmovss: "Vo,Md VEX.EVEX.F3.0F 10",
  vmovsd: "Vo,Mq VEX.EVEX.F2.0F.EW1 10",
  "vmovss.store": "Md,Vo VEX.EVEX.F3.0F 11",
  "vmovsd.store": "Mq,Vo VEX.EVEX.F2.0F.EW1 11",
  vmovd: "Vo,Ed VEX.EVEX.66.0F 6E",
  vmovq: "Vo,Eq VEX.EVEX.66.0F.W1 6E",
  "vmovd.out": "Ed,Vo VEX.EVEX.66.0F 7E",
  "vmovq.out": "Eq,Vo VEX.EVEX.66.0F.W1 7E",
  vpinsrd: "Vo,Ho,Ed,Ib VEX.EVEX.66.0F3A 22",
  vpinsrq: "Vo,Ho,Eq,Ib VEX.EVEX.66.0F3A.W1 22",
  vpextrd: "Ed,Vo,Ib VEX.EVEX.66.0F3A 16",
  vpextrq: "Eq,Vo,Ib VEX.EVEX.66.0F3A.W1 16",
  vinsertps: "Vo,Ho,Wd,Ib VEX.EVEX.66.0F3A 21",
  vpbroadcastd: "Vx,Wd VEX.EVEX.66.0F38 58",
  vpbroadcastq: "Vx,Wq VEX.EVEX.66.0F38.EW1 59",
  "vpbroadcastd.general": "Vx,Ed EVEX.66.0F38 7C register",
  "vpbroadcastq.general": "Vx,Eq EVEX.66.0F38.W1 7C register",
  vinserti128: "Vx,Hx,Wo,Ib VEX.EVEX.66.0F3A 38 =vinserti32x4",
  vinserti64x4: "Vx,Hx,Wy,Ib EVEX.66.0F3A.W1 3A",
  vextracti128: "Wo,Vx,Ib VEX.EVEX.66.0F3A 39 =vextracti32x4",
  vextracti64x4: "Wy,Vx,Ib EVEX.66.0F3A.W1 3B",
  vpshufd: "Vx,Wx,Ib VEX.EVEX.66.0F 70 b4",
  vpshufb: "Vx,Hx,Wx VEX.EVEX.66.0F38 00",
  vshufps: "Vx,Hx,Wx,Ib VEX.EVEX.0F C6 b4",
  vunpcklps: "Vx,Hx,Wx VEX.EVEX.0F 14 b4",
  vunpckhps: "Vx,Hx,Wx VEX.EVEX.0F 15 b4",
  vunpcklpd: "Vx,Hx,Wx VEX.EVEX.66.0F.EW1 14 b8",
  vpermd: "Vx,Hx,Wx VEX.EVEX.66.0F38 36 b4",
  vpermq: "Vx,Wx,Ib VEX.EVEX.66.0F3A.W1 00 b8",
  vperm2i128: "Vx,Hx,Wx,Ib VEX.66.0F3A 46",
  vpermt2d: "Vx,Hx,Wx EVEX.66.0F38 7E b4 tied",
  vpblendd: "Vx,Hx,Wx,Ib VEX.66.0F3A 02",
  vblendvps: "Vx,Hx,Wx,Lx VEX.66.0F3A 4A",
  vblendvpd: "Vx,Hx,Wx,Lx VEX.66.0F3A 4B",
  vblendmps: "Vx,Hx,Wx EVEX.66.0F38 65 b4",
  vblendmpd: "Vx,Hx,Wx EVEX.66.0F38.W1 65 b8",
  vmaskmovps: "Vx,Hx,Mx VEX.66.0F38 2C",
  "vmaskmovps.store": "Mx,Hx,Vx VEX.66.0F38 2E",
  vpgatherdd: "Vx,Tx,Hx VEX.66.0F38 90 b4",
  vpgatherdq: "Vx,Th,Hx VEX.66.0F38.W1 90 b8",
  vpgatherqd: "Vh,Tx,Hh VEX.66.0F38 91 b4",
  vpgatherqq: "Vx,Tx,Hx VEX.66.0F38.W1 91 b8",
  "vpgatherdd.evex": "Vx,Tx EVEX.66.0F38 90 b4",
  "vpgatherdq.evex": "Vx,Th EVEX.66.0F38.W1 90 b8",
  "vpgatherqd.evex": "Vh,Tx EVEX.66.0F38 91 b4",
  "vpgatherqq.evex": "Vx,Tx EVEX.66.0F38.W1 91 b8",
  vpscatterdd: "Tx,Vx EVEX.66.0F38 A0 b4",
  vpscatterdq: "Th,Vx EVEX.66.0F38.W1 A0 b8",
  vpscatterqd: "Tx,Vh EVEX.66.0F38 A1 b4",
  vpscatterqq: "Tx,Vx EVEX.66.0F38.W1 A1 b8",
  vzeroupper: "- VEX.0F 77",
};

const INTEGER_VECTORS: Record<string, string> = {
  vpaddd: "Vx,Hx,Wx VEX.EVEX.66.0F FE b4 commutes",
  vpaddq: "Vx,Hx,Wx VEX.EVEX.66.0F.EW1 D4 b8 commutes",
  vpsubd: "Vx,Hx,Wx VEX.EVEX.66.0F FA b4",
  vpsubq: "Vx,Hx,Wx VEX.EVEX.66.0F.EW1 FB b8",
  vpmulld: "Vx,Hx,Wx VEX.EVEX.66.0F38 40 b4 commutes",
  vpmullq: "Vx,Hx,Wx EVEX.66.0F38.W1 40 b8 commutes",
  vpmuludq: "Vx,Hx,Wx VEX.EVEX.66.0F.EW1 F4 b8 commutes",
  vpmuldq: "Vx,Hx,Wx VEX.EVEX.66.0F38.EW1 28 b8 commutes",
  vpand: "Vx,Hx,Wx VEX.EVEX.66.0F DB b4 commutes =vpandd",
  vpandn: "Vx,Hx,Wx VEX.EVEX.66.0F DF b4 =vpandnd",
  vpor: "Vx,Hx,Wx VEX.EVEX.66.0F EB b4 commutes =vpord",
  vpxor: "Vx,Hx,Wx VEX.EVEX.66.0F EF b4 commutes =vpxord",
  vpternlogd: "Vx,Hx,Wx,Ib EVEX.66.0F3A 25 b4 tied",
  vpsllvd: "Vx,Hx,Wx VEX.EVEX.66.0F38 47 b4",
  vpsllvq: "Vx,Hx,Wx VEX.EVEX.66.0F38.W1 47 b8",
  vpsrlvd: "Vx,Hx,Wx VEX.EVEX.66.0F38 45 b4",
  vpsrlvq: "Vx,Hx,Wx VEX.EVEX.66.0F38.W1 45 b8",
  vpsravd: "Vx,Hx,Wx VEX.EVEX.66.0F38 46 b4",
  vpsravq: "Vx,Hx,Wx EVEX.66.0F38.W1 46 b8",
  vprolvd: "Vx,Hx,Wx EVEX.66.0F38 15 b4",
  vprolvq: "Vx,Hx,Wx EVEX.66.0F38.W1 15 b8",
  vpslld: "Hx,Ux,Ib VEX.EVEX.66.0F 72 /6",
  vpsllq: "Hx,Ux,Ib VEX.EVEX.66.0F.EW1 73 /6",
  vpsrld: "Hx,Ux,Ib VEX.EVEX.66.0F 72 /2",
  vpsrlq: "Hx,Ux,Ib VEX.EVEX.66.0F.EW1 73 /2",
  vpsrad: "Hx,Ux,Ib VEX.EVEX.66.0F 72 /4",
  vpsraq: "Hx,Wx,Ib EVEX.66.0F.W1 72 /4",
  vprold: "Hx,Wx,Ib EVEX.66.0F 72 /1",
  vprolq: "Hx,Wx,Ib EVEX.66.0F.W1 72 /1",
  vplzcntd: "Vx,Wx EVEX.66.0F38 44 b4",
  vplzcntq: "Vx,Wx EVEX.66.0F38.W1 44 b8",
  vpmovzxbd: "Vx,Wf VEX.EVEX.66.0F38 31",
  vpmovsxbd: "Vx,Wf VEX.EVEX.66.0F38 21",
  vpmovzxwd: "Vx,Wh VEX.EVEX.66.0F38 33",
  vpmovsxwd: "Vx,Wh VEX.EVEX.66.0F38 23",
  vpmovzxdq: "Vx,Wh VEX.EVEX.66.0F38 35",
  vpmovsxdq: "Vx,Wh VEX.EVEX.66.0F38 25",
  vpmovdb: "Wf,Vx EVEX.F3.0F38 31",
  vpmovdw: "Wh,Vx EVEX.F3.0F38 33",
  vpmovqd: "Wh,Vx EVEX.F3.0F38 35",
};
for (const [name, opcode] of Object.entries({ mins: "39", minu: "3B", maxs: "3D", maxu: "3F" })) {
  INTEGER_VECTORS[`vp${name}d`] = `Vx,Hx,Wx VEX.EVEX.66.0F38 ${opcode} b4 commutes`;
  INTEGER_VECTORS[`vp${name}q`] = `Vx,Hx,Wx EVEX.66.0F38.W1 ${opcode} b8 commutes`;
}

const MASKS: Record<string, string> = {
  vpcmpeqd: "Vx,Hx,Wx VEX.66.0F 76 commutes",
  vpcmpeqq: "Vx,Hx,Wx VEX.66.0F38 29 commutes",
  vpcmpgtd: "Vx,Hx,Wx VEX.66.0F 66",
  vpcmpgtq: "Vx,Hx,Wx VEX.66.0F38 37",
  vtestps: "Vx,Wx VEX.66.0F38 0E",
  vmovmskps: "Gd,Ux VEX.0F 50",
  vpcmpd: "Kw,Hx,Wx,Ib EVEX.66.0F3A 1F b4",
  vpcmpq: "Kw,Hx,Wx,Ib EVEX.66.0F3A.W1 1F b8",
  vpcmpud: "Kw,Hx,Wx,Ib EVEX.66.0F3A 1E b4",
  vpcmpuq: "Kw,Hx,Wx,Ib EVEX.66.0F3A.W1 1E b8",
  vptestmd: "Kw,Hx,Wx EVEX.66.0F38 27 b4 commutes",
  vptestmq: "Kw,Hx,Wx EVEX.66.0F38.W1 27 b8 commutes",
  vptestnmd: "Kw,Hx,Wx EVEX.F3.0F38 27 b4 commutes",
  vptestnmq: "Kw,Hx,Wx EVEX.F3.0F38.W1 27 b8 commutes",
  vpmovm2d: "Vx,Pw EVEX.F3.0F38 38",
  vpmovm2q: "Vx,Pw EVEX.F3.0F38.W1 38",
  kmovw: "Kw,Rw VEX.0F 90",
  "kmovw.store": "Mw,Kw VEX.0F 91",
  kunpckbw: "Kw,Nw,Pw VEX.66.0F.L1 4B",
  kshiftrw: "Kw,Pw,Ib VEX.66.0F3A.W1 30",
};
for (const [suffix, prefix] of Object.entries({ b: "VEX.66.0F", w: "VEX.0F" })) {
  for (const [name, opcode] of Object.entries({ and: "41", andn: "42", or: "45", xnor: "46", xor: "47" })) {
    MASKS[`k${name}${suffix}`] = `Kw,Nw,Pw ${prefix}.L1 ${opcode}`;
  }
  MASKS[`knot${suffix}`] = `Kw,Pw ${prefix} 44`;
  MASKS[`kortest${suffix}`] = `Kw,Pw ${prefix} 98`;
  MASKS[`kmov${suffix}.in`] = `Kw,Ed ${prefix} 92 register`;
  MASKS[`kmov${suffix}.out`] = `Gd,Pw ${prefix} 93`;
}

const FLOATS: Record<string, string> = {
  vucomiss: "Vo,Wd VEX.EVEX.0F 2E",
  vucomisd: "Vo,Wq VEX.EVEX.66.0F.EW1 2E",
  vcvtdq2ps: "Vx,Wx VEX.EVEX.0F 5B b4",
  vcvtdq2pd: "Vx,Wh VEX.EVEX.F3.0F E6",
  vcvtqq2ps: "Vh,Wx EVEX.0F.W1 5B",
  vcvtqq2pd: "Vx,Wx EVEX.F3.0F.W1 E6",
  vcvtudq2ps: "Vx,Wx EVEX.F2.0F 7A b4",
  vcvtudq2pd: "Vx,Wh EVEX.F3.0F 7A",
  vcvtuqq2ps: "Vh,Wx EVEX.F2.0F.W1 7A",
  vcvtuqq2pd: "Vx,Wx EVEX.F3.0F.W1 7A",
  vcvttps2dq: "Vx,Wx VEX.EVEX.F3.0F 5B b4",
  vcvttpd2dq: "Vh,Wx VEX.EVEX.66.0F.EW1 E6",
  vcvttps2qq: "Vx,Wh EVEX.66.0F 7A",
  vcvttpd2qq: "Vx,Wx EVEX.66.0F.W1 7A",
  vcvttps2udq: "Vx,Wx EVEX.0F 78 b4",
  vcvttpd2udq: "Vh,Wx EVEX.0F.W1 78",
  vcvttps2uqq: "Vx,Wh EVEX.66.0F 78",
  vcvttpd2uqq: "Vx,Wx EVEX.66.0F.W1 78",
  vcvtps2pd: "Vx,Wh VEX.EVEX.0F 5A",
  vcvtpd2ps: "Vh,Wx VEX.EVEX.66.0F.EW1 5A",
  vcvtss2sd: "Vo,Ho,Wd VEX.EVEX.F3.0F 5A",
  vcvtsd2ss: "Vo,Ho,Wq VEX.EVEX.F2.0F.EW1 5A",
  vcvtsi2ss: "Vo,Ho,Ex VEX.EVEX.F3.0F.WX 2A",
  vcvtsi2sd: "Vo,Ho,Ex VEX.EVEX.F2.0F.WX 2A",
  vcvtusi2ss: "Vo,Ho,Ex EVEX.F3.0F.WX 7B",
  vcvtusi2sd: "Vo,Ho,Ex EVEX.F2.0F.WX 7B",
  vcvttss2si: "Gx,Wd VEX.EVEX.F3.0F.WX 2C",
  vcvttsd2si: "Gx,Wq VEX.EVEX.F2.0F.WX 2C",
  vcvttss2usi: "Gx,Wd EVEX.F3.0F.WX 78",
  vcvttsd2usi: "Gx,Wq EVEX.F2.0F.WX 78",
};
for (const [index, suffix] of ["ps", "pd", "ss", "sd"].entries()) {
  const [isDouble, isScalar] = [index % 2 === 1, index >= 2];
  const sources = isScalar ? `Ho,W${isDouble ? "q" : "d"}` : "Hx,Wx";
  const binary = `${isScalar ? "Vo" : "Vx"},${sources}`;
  const unary = isScalar ? binary : "Vx,Wx";
  const map = `${["", "66.", "F3.", "F2."][index]}0F${isDouble ? ".EW1" : ""}`;
  const broadcast = isScalar ? "" : isDouble ? "b8" : "b4";
  const arithmetic = { add: "58 commutes", mul: "59 commutes", sub: "5C", min: "5D", div: "5E", max: "5F" };
  for (const [name, opcode] of Object.entries(arithmetic))
    FLOATS[`v${name}${suffix}`] = `${binary} VEX.EVEX.${map} ${opcode} ${broadcast}`;
  FLOATS[`vsqrt${suffix}`] = `${unary} VEX.EVEX.${map} 51 ${broadcast}`;
  FLOATS[`vround${suffix}`] =
    `${unary},Ib VEX.EVEX.66.0F3A${isDouble ? ".EW1" : ""} ${hex(8 + index)} =vrndscale${suffix}`;
  FLOATS[`vcmp${suffix}`] = `${binary},Ib VEX.${map} C2`;
  FLOATS[`vcmp${suffix}.evex`] = `Kw,${sources},Ib EVEX.${map} C2 ${broadcast}`;
  for (const [order, row] of Object.entries({ 132: 0x98, 213: 0xa8, 231: 0xb8 })) {
    for (const [kind, name] of ["vfmadd", "vfmsub", "vfnmadd", "vfnmsub"].entries()) {
      const opcode = hex(row + 2 * kind + Number(isScalar));
      FLOATS[`${name}${order}${suffix}`] =
        `${binary} VEX.EVEX.66.0F38${isDouble ? ".W1" : ""} ${opcode} ${broadcast} tied`;
    }
  }
}

/** Merging them into one object would add milliseconds to every program's start. */
const TABLES = [GENERAL, MOVES, INTEGER_VECTORS, MASKS, FLOATS];
export const INSTRUCTION_NAMES = TABLES.flatMap(Object.keys);

export interface OperandFormat {
  readonly field: "reg" | "vvvv" | "rm" | "is4" | "opcode" | "immediate";
  readonly bank: "general" | "vector" | "mask";
  readonly size: string;
  readonly takesMemory: boolean;
  readonly takesRegister: boolean;
  readonly hasVectorIndex: boolean;
}

export interface Encoding {
  readonly name: string;
  readonly mnemonic: string;
  readonly evexMnemonic: string;
  readonly operands: readonly OperandFormat[];
  /** The position of the operand in ModRM.rm, or -1. */
  readonly rmIndex: number;
  readonly hasVex: boolean;
  readonly hasEvex: boolean;
  /** As in VEX.pp and VEX.mmmmm. */
  readonly prefix: number;
  readonly map: number;
  readonly w: "W0" | "W1" | "EW1" | "WX";
  readonly setsL: boolean;
  readonly opcode: number;
  readonly extension: number;
  readonly isTied: boolean;
  readonly commutes: boolean;
  /** 0 if it cannot broadcast. */
  readonly elementBytes: number;
  readonly hasShortForm: boolean;
  readonly isLocked: boolean;
}

const parsed = new Map<string, Encoding>();

export function encodingOf(name: string): Encoding {
  let encoding = parsed.get(name);
  if (!encoding) {
    encoding = parseRow(
      name,
      defined(
        TABLES.findLast((table) => name in table),
        `the instruction ${name}`,
      )[name],
    );
    parsed.set(name, encoding);
  }
  return encoding;
}

const FIELDS = { reg: "VGK", vvvv: "HBN", rm: "WUMTERP", is4: "L", opcode: "Z", immediate: "I" } as const;

function parseRow(name: string, row: string): Encoding {
  const [operandText, encodingText, opcode, ...flags] = row.split(" ");
  const parts = encodingText.split(".");
  const flagAfter = (start: string): string | undefined => flags.find((flag) => flag.startsWith(start))?.slice(1);
  const operands = (operandText === "-" ? [] : operandText.split(",")).map(
    ([place, size]): OperandFormat => ({
      field: defined((Object.keys(FIELDS) as OperandFormat["field"][]).find((field) => FIELDS[field].includes(place))),
      bank: "GBEZ".includes(place) ? "general" : "KNRP".includes(place) ? "mask" : "vector",
      size,
      takesMemory: "WMTER".includes(place) && !flags.includes("register"),
      takesRegister: !"MTI".includes(place),
      hasVectorIndex: place === "T",
    }),
  );
  const [mnemonic] = name.split(".");
  return {
    name,
    mnemonic,
    evexMnemonic: flagAfter("=") ?? mnemonic,
    operands,
    rmIndex: operands.findIndex(({ field }) => field === "rm"),
    hasVex: parts.includes("VEX"),
    hasEvex: parts.includes("EVEX"),
    prefix: 1 + ["66", "F3", "F2"].findIndex((prefix) => parts.includes(prefix)),
    map: 1 + ["0F", "0F38", "0F3A"].findIndex((map) => parts.includes(map)),
    w: (["W1", "EW1", "WX"] as const).find((w) => parts.includes(w)) ?? "W0",
    setsL: parts.includes("L1"),
    opcode: Number.parseInt(opcode, 16),
    extension: Number(flagAfter("/") ?? 0),
    isTied: flags.includes("tied"),
    commutes: flags.includes("commutes"),
    elementBytes: Number(flagAfter("b") ?? 0),
    hasShortForm: flags.includes("short"),
    isLocked: flags.includes("lock"),
  };
}

const FIXED_SIZES: Readonly<Record<string, number>> = { b: 1, w: 2, d: 4, q: 8, o: 16, y: 32 };

/** The bytes of an operand, in an instruction of `sizeBytes`. For a vector index, those of the index register. */
export function operandBytes({ size }: OperandFormat, sizeBytes: number): number {
  return size === "x" ? sizeBytes : size === "h" ? sizeBytes / 2 : size === "f" ? sizeBytes / 4 : FIXED_SIZES[size];
}
