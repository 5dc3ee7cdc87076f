// x86-64 instructions over virtual registers, as selection makes them and emission reads them.

import type { Func } from "../../ir/core/module.ts";
import { ARGUMENT_BYTES } from "../machine/emit/module.ts";
import { type MachineInst, NONE, type VirtualRegister } from "../machine/function.ts";
import type { Condition, Encoding } from "./encode/encodings.ts";
import { RAX, RDX, RSP } from "./encode/operands.ts";
import type { X64Features } from "./features.ts";

/** The third register class. Under AVX2 it is empty, and a mask is a vector whose lanes are all ones or all zeros. */
export const MASK = 2;

/** The `clobbers` of an instruction that overwrites those two registers. */
export const RAX_AND_RDX = [(1 << RAX) | (1 << RDX)];

/** All but the stack pointer, and k0, which cannot mask an instruction. */
export function allocatableRegisters({ avx512 }: X64Features): number[] {
  return [0xffff & ~(1 << RSP), avx512 ? -1 : 0xffff, avx512 ? 0xfe : 0];
}

export interface Address {
  readonly base: VirtualRegister;
  readonly index: VirtualRegister;
  readonly scale: number;
  readonly displacement: number;
  /** In place of a register, the base is the function's arguments, those of its next call, or `base`'s stack slot. */
  readonly area?: "incoming" | "outgoing" | "slot";
  readonly isBroadcast?: boolean;
}

export function argumentAddress(area: "incoming" | "outgoing", index: number): Address {
  return { base: NONE, index: NONE, scale: 1, displacement: ARGUMENT_BYTES * index, area };
}

export type Source = VirtualRegister | Address;

/**
 * - `plain`: the row's operands are the result, unless there is none or it is tied, the sources, and the immediate.
 * - `copy`: the result is the source.
 * - `fma`: (addend, factor, factor), and `ternary`: `vpternlogd`. Both are rearranged to overwrite any one source.
 * - `flag`: `setcc` and a zero extension.
 * - `quotient`, `remainder`, `highProduct` and `compareExchange` go through rax and rdx.
 * - `exchange`: (value, address) for `xchg` and `xadd`, which overwrite the value's register.
 * - `gather`: (address, mask), and `scatter`: (address, values, mask). Both destroy a copy of the mask, and a scatter
 *   also rax and rdx.
 */
export type Form =
  | "plain"
  | "copy"
  | "fma"
  | "ternary"
  | "flag"
  | "quotient"
  | "remainder"
  | "highProduct"
  | "compareExchange"
  | "exchange"
  | "gather"
  | "scatter"
  | "call"
  | "jump"
  | "branch"
  | "return"
  | "trap";

export interface ScatterLanes {
  readonly count: number;
  readonly indexBytes: number;
  readonly valueBytes: number;
}

export interface Modifiers {
  readonly form?: Form;
  readonly immediate?: number;
  /** An AVX-512 write mask. The inactive lanes come from `merge`, from a tied source, or else are zero. */
  readonly mask?: VirtualRegister;
  readonly merge?: VirtualRegister;
  readonly temporary?: VirtualRegister;
  readonly clobbers?: readonly number[];
  /** For a branch, which takes its first edge if this holds. */
  readonly condition?: Condition;
  readonly callee?: Func;
  /** For a scatter, which has no mask among its sources if all lanes are known to be active. */
  readonly lanes?: ScatterLanes;
}

export interface Instruction extends MachineInst {
  readonly form: Form;
  readonly encoding: Encoding | undefined;
  readonly sizeBytes: number;
  readonly sources: readonly Source[];
  readonly modifiers: Modifiers;
}
