// AArch64 instructions over virtual registers, as selection makes them and emission reads them.

import type { Func } from "../../ir/core/module.ts";
import type { AtomicOperation } from "../../ir/core/ops.ts";
import type { MachineInst } from "../machine/function.ts";
import type { Encoding } from "./encode/encodings.ts";

/** x0 to x15 and x19 to x28, and all vector registers. x18 is left to the platform, and x29 to unwinders. */
export const ALLOCATABLE_REGISTERS = [0x1ff8ffff, -1];

/**
 * - `plain`: the row's registers are the result, if there is one, and the operands, less the first if it is tied.
 * - `copy`: the result is the operand.
 * - `blend`: (mask, ifTrue, ifFalse). It is `bsl`, `bit` or `bif`, whichever overwrites the result's register.
 * - `incoming` and `outgoing`: a load or store in the function's arguments, or in those of its next call.
 * - `atomic`: (address, operands...), as a loop of a load-exclusive and a store-exclusive.
 * - `branch`: takes its first edge if the condition in its immediate holds.
 */
export type Form =
  "plain" | "copy" | "blend" | "incoming" | "outgoing" | "atomic" | "call" | "jump" | "branch" | "return" | "trap";

export interface Instruction extends MachineInst {
  readonly form: Form;
  /** For `atomic`, that of its load. */
  readonly encoding: Encoding | undefined;
  readonly immediates: readonly number[];
  readonly callee: Func | undefined;
  readonly operation: AtomicOperation | undefined;
}
