// Selects lane-wise arithmetic and conversions in vector registers, which also hold scalar floats.

import { isAllOnes, sameValue, type Value } from "../../../ir/core/module.ts";
import type { Op } from "../../../ir/core/ops.ts";
import { integerType, type Type } from "../../../ir/core/types.ts";
import { InternalError } from "../../../support/assert.ts";
import type { VirtualRegister } from "../../machine/function.ts";
import { complemented, shiftCount } from "../../patterns.ts";
import type { Modifiers } from "../instruction.ts";
import { matchAddress } from "./addresses.ts";
import { bytesOf } from "./representation.ts";
import type { Input, Selector } from "./selector.ts";

/** Mnemonics, to which `suffixOf` the type is appended. */
const BINARY: Partial<Record<Op, string>> = {
  add: "vpadd",
  sub: "vpsub",
  mul: "vpmull",
  smin: "vpmins",
  smax: "vpmaxs",
  umin: "vpminu",
  umax: "vpmaxu",
  fadd: "vadd",
  fsub: "vsub",
  fmul: "vmul",
  fdiv: "vdiv",
};
const SHIFTS = { shl: "vpsll", lshr: "vpsrl", ashr: "vpsra", rotl: "vprol" } as const;
/** Bit 3 suppresses the inexact exception. */
const ROUNDING_MODES = { rint: 8, floor: 9, ceil: 10, ftrunc: 11 } as const;
/** The three sources of `vpternlogd`, as columns of its truth table. */
export const TRUTH_COLUMNS = [0xf0, 0xcc, 0xaa];

/** A tree such as `a & b | c & (a ^ b)` has more leaves on the way than at the end. */
const MAX_TRIAL_LEAVES = 5;

export function suffixOf({ isFloat, bits, lanes }: Type): string {
  if (!isFloat) return bits === 64 ? "q" : "d";
  return `${lanes === 1 ? "s" : "p"}${bits === 64 ? "d" : "s"}`;
}

export function vectorSize(type: Type): number {
  return Math.max(16, bytesOf(type));
}

export function selectArithmetic(select: Selector, inst: Value): VirtualRegister {
  const { op, type, args } = inst;
  const [a, b] = args;
  const [size, suffix] = [vectorSize(type), suffixOf(type)];
  const binary = selectMaskable(select, inst, {});
  if (binary !== undefined) return binary;
  // A scalar instruction takes its upper lanes from an extra source. Repeating the operand avoids a false dependence.
  const unary = (): Input[] => (type.lanes === 1 ? [select.register(a), select.register(a)] : [a]);
  const signBit = (): VirtualRegister => select.constant(type, [-0]);
  switch (op) {
    case "and":
    case "or":
    case "xor":
      return selectBitwise(select, inst);
    case "shl":
    case "lshr":
    case "ashr":
    case "rotl":
      if (b.op !== "const") return select.emit(`${SHIFTS[op]}v${suffix}`, type, size, args);
      return select.emit(`${SHIFTS[op]}${suffix}`, type, size, [a], { immediate: shiftCount(b, 1n) });
    case "clz":
      return select.emit(`vplzcnt${suffix}`, type, size, args);
    case "fma":
      return selectFma(select, inst, { form: "fma" });
    case "fneg":
      return select.emit("vpxor", type, size, [a, signBit()]);
    case "fabs":
      return select.emit("vpand", type, size, [
        a,
        select.constant(integerType(type.bits, (8 * size) / type.bits), [(1n << BigInt(type.bits - 1)) - 1n]),
      ]);
    case "sqrt":
      return select.emit(`vsqrt${suffix}`, type, size, unary());
    case "rint":
    case "floor":
    case "ceil":
    case "ftrunc":
      return select.emit(`vround${suffix}`, type, size, unary(), { immediate: ROUNDING_MODES[op] });
    case "sext":
    case "zext":
      return selectExtension(select, inst);
    case "trunc":
      return select.emit("vpmovqd", type, bytesOf(a.type), args);
    case "bitcast":
      return select.emit(type.bits === 32 ? "vmovd" : "vmovq", type, 16, args);
    case "fconvert":
      return select.emit(`vcvt${suffixOf(a.type)}2${suffix}`, type, Math.max(size, bytesOf(a.type)), unary());
    case "sitofp":
    case "uitofp": {
      const sign = op === "uitofp" ? "u" : "";
      if (type.lanes === 1)
        return select.emit(`vcvt${sign}si2${suffix}`, type, bytesOf(a.type), [select.constant(type, [0]), a]);
      return select.emit(`vcvt${sign}${suffixOf(a.type)}q2${suffix}`, type, Math.max(size, bytesOf(a.type)), args);
    }
    case "intrinsic":
      return select.emit(inst.attr, type, Math.max(size, bytesOf(a.type)), args);
    default:
      throw new InternalError(`cannot select '${op}' on ${type.name}`);
  }
}

/** The operations that are one three-address instruction, and so can take a write mask. Undefined for any other. */
export function selectMaskable(select: Selector, inst: Value, masking: Modifiers): VirtualRegister | undefined {
  const name = BINARY[inst.op];
  return name === undefined
    ? undefined
    : select.emit(name + suffixOf(inst.type), inst.type, vectorSize(inst.type), inst.args, masking);
}

export const isMaskable = ({ op }: Value): boolean => BINARY[op] !== undefined;

/** Absorbs negations of the operands. The form given is the one that overwrites the addend. */
export function selectFma(select: Selector, { type, args }: Value, modifiers: Modifiers): VirtualRegister {
  const isNegated = args.map(({ op }, index) => op === "fneg" && !(index === 2 && modifiers.mask !== undefined));
  const [a, b, addend] = args.map((arg, index) => (isNegated[index] ? arg.args[0] : arg));
  const name = `vf${isNegated[0] !== isNegated[1] ? "n" : ""}m${isNegated[2] ? "sub" : "add"}231${suffixOf(type)}`;
  return select.emit(name, type, vectorSize(type), [addend, a, b], modifiers);
}

/** Also selects logic on AVX2's masks, which are vectors. */
export function selectBitwise(select: Selector, inst: Value): VirtualRegister {
  const { op, type, args } = inst;
  const size = bytesOf(type);
  const tree = select.features.avx512
    ? (matchBitwiseTree(select, inst, MAX_TRIAL_LEAVES) ?? matchBitwiseTree(select, inst, TRUTH_COLUMNS.length))
    : undefined;
  if (tree) return select.emit("vpternlogd", type, size, tree.leaves, { form: "ternary", immediate: tree.table });
  const index = op === "and" ? args.findIndex(complemented) : -1;
  if (index >= 0) return select.emit("vpandn", type, size, [complemented(args[index]) ?? inst, args[1 - index]]);
  return select.emit(`vp${op}`, type, size, args);
}

/** Grows a tree of `and`, `or` and `xor` greedily while it has at most `maxLeaves`. Gives its truth table if it ends with three. */
function matchBitwiseTree(
  select: Selector,
  root: Value,
  maxLeaves: number,
): { leaves: Value[]; table: number } | undefined {
  const inner = new Set<Value>();
  let leaves = [root];
  const absorb = (node: Value): boolean => {
    const isBitwise = node.op === "and" || node.op === "or" || node.op === "xor";
    if (!isBitwise || !(node === root || select.isAbsorbable(node) || (complemented(node) && select.isLocal(node))))
      return false;
    const grown = [
      ...leaves.filter((leaf) => leaf !== node),
      ...node.args.filter((arg) => !isAllOnes(arg) && !inner.has(arg)),
    ];
    const distinct = grown.filter((leaf, index) => grown.findIndex((other) => sameValue(leaf, other)) === index);
    if (distinct.length > maxLeaves || distinct.length === 0) return false;
    leaves = distinct;
    inner.add(node);
    return true;
  };
  while (leaves.some(absorb));
  if (inner.size < 2 || leaves.length > TRUTH_COLUMNS.length) return undefined;

  const tableOf = (node: Value): number => {
    if (isAllOnes(node)) return 0xff;
    if (!inner.has(node)) return TRUTH_COLUMNS[leaves.findIndex((leaf) => sameValue(leaf, node))];
    const [a, b] = node.args.map(tableOf);
    return node.op === "and" ? a & b : node.op === "or" ? a | b : a ^ b;
  };
  return { leaves: TRUTH_COLUMNS.map((_, index) => leaves[index] ?? leaves[0]), table: tableOf(root) };
}

function selectExtension(select: Selector, { op, type, args: [source] }: Value): VirtualRegister {
  const size = bytesOf(type);
  const { bits } = source.type;
  if (bits === 1) return select.emit(`vpmovm2${suffixOf(type)}`, type, size, [source]);
  if (bits === 32) return select.emit(op === "sext" ? "vpmovsxdq" : "vpmovzxdq", type, size, [source]);
  if (op === "zext")
    return select.emit("vpand", type, size, [source, select.constant(type, [(1n << BigInt(bits)) - 1n])]);
  const load = select.foldableLoad(source);
  if (load)
    return select.emit(bits === 8 ? "vpmovsxbd" : "vpmovsxwd", type, size, [matchAddress(select, load.args[0])]);
  const shift = { immediate: 32 - bits };
  return select.emit("vpsrad", type, size, [select.emit("vpslld", type, size, [source], shift)], shift);
}
