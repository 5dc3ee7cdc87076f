// The driver of a machine-code back end: from functions in machine form to one position-independent block of code
// and constants. Each function is legalised, selected, allocated and emitted in turn, callees before their callers.
//
// Generated functions pass arguments and results on the stack. A function saves the general registers that it uses.
// Its callers know which other registers it overwrites, since there is no recursion and it is compiled first.

import type { Func } from "../../../ir/core/module.ts";
import { defined } from "../../../support/assert.ts";
import { type Allocation, allocateRegisters } from "../allocate/allocate.ts";
import { countRegisters } from "../allocate/register-file.ts";
import { type Placement, placeBlocks } from "../block-order.ts";
import { GENERAL, type MachineFunction, type MachineInst } from "../function.ts";
import { scheduleForPressure } from "../schedule.ts";
import { sinkInstructions } from "../sink.ts";
import type { CodeBuffer, Label } from "./code-buffer.ts";
import { ConstantPool } from "./constant-pool.ts";

export interface MachineCode {
  /** To be placed at a multiple of 4096. It calls nothing outside itself, and a trap raises SIGILL. */
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** The entry point has the parameters of `CpuKernel.entry`, and is called as a C function. */
  readonly entryOffset: number;
  /** How much of the thread's stack it uses, without probing. */
  readonly stackBytes: number;
}

/** A call's arguments are in stack slots of this size, and its result replaces the first. */
export const ARGUMENT_BYTES = 8;

const FUNCTION_ALIGN_BYTES = 16;

/** For each function that has been compiled, a mask for each class of the registers that a call to it overwrites. */
export type CalleeClobbers = ReadonlyMap<Func, readonly number[]>;

export interface AllocatedFunction<I> extends MachineFunction<I>, Allocation {
  /** The most argument slots that one of its calls needs. 0 if it has none. */
  readonly outgoingCount: number;
  readonly constants: ConstantPool;
  /** Starts the names of the function's labels. */
  readonly labelPrefix: string;
  readonly labelOf: (callee: Func) => Label;
}

export interface MachineTarget<I> {
  /** A mask of registers for each class. */
  readonly allocatable: readonly number[];
  /** Returns a copy, since a function may be shared between kernels. Its calls still name the originals. */
  legalise(fn: Func): Func;
  select(placement: Placement<I>, calleeClobbers: CalleeClobbers): MachineFunction<I>;
  /** Adapts the C calling convention to that of generated functions. These two return the bytes of stack used. */
  emitEntryThunk(entry: Label): number;
  emitFunction(fn: AllocatedFunction<I>): number;
}

/** The code starts with its entry point. Returns the bytes of stack that it needs. */
export function emitModule<I extends MachineInst>(entry: Func, code: CodeBuffer, target: MachineTarget<I>): number {
  const functions = calleesFirst(entry);
  const labels = new Map<Func, Label>(
    functions.map((fn, index) => [fn, { name: `${fn.name.replace(/[^\w.]/g, "_")}.${index}`, offset: -1 }]),
  );
  const labelOf = (fn: Func): Label => defined(labels.get(fn));
  const constants = new ConstantPool();
  const clobbers = new Map<Func, readonly number[]>();
  const stackBytes = new Map<Func, number>();

  const thunkBytes = target.emitEntryThunk(labelOf(entry));
  for (const [index, fn] of functions.entries()) {
    const placement = placeBlocks<I>(target.legalise(fn));
    sinkInstructions(placement);
    const machine = target.select(placement, clobbers);
    scheduleForPressure(machine, target.allocatable.map(countRegisters));
    const allocation = allocateRegisters(machine, target.allocatable);
    const callees = calleesOf(fn);
    // One slot more than a callee has parameters holds a result.
    const outgoingCount = callees.reduce((count, { paramTypes }) => Math.max(count, paramTypes.length + 1), 0);

    code.align(FUNCTION_ALIGN_BYTES);
    code.bind(labelOf(fn));
    const labelPrefix = `.L${index}_`;
    const ownBytes = target.emitFunction({ ...machine, ...allocation, outgoingCount, constants, labelPrefix, labelOf });
    const deepest = callees.reduce((bytes, callee) => Math.max(bytes, defined(stackBytes.get(callee))), 0);
    clobbers.set(fn, allocation.usedRegisters.with(GENERAL, 0));
    stackBytes.set(fn, ownBytes + deepest);
  }
  constants.emit(code);
  return thunkBytes + defined(stackBytes.get(entry));
}

function calleesOf(fn: Func): Func[] {
  const callees = new Set<Func>();
  for (const { insts } of fn.blocks) for (const inst of insts) if (inst.op === "call") callees.add(inst.attr);
  return [...callees];
}

/** A postorder of the call graph, which has no cycle. */
function calleesFirst(entry: Func): Func[] {
  const finished = new Set<Func>();
  const path = [{ fn: entry, unvisited: calleesOf(entry) }];
  for (let top = path.at(-1); top; top = path.at(-1)) {
    const callee = top.unvisited.pop();
    if (!callee) finished.add(defined(path.pop()).fn);
    else if (!finished.has(callee)) path.push({ fn: callee, unvisited: calleesOf(callee) });
  }
  return [...finished];
}
