// The x86-64 back end: from functions in machine form to one position-independent block of code and constants.
// Each function is legalised, selected, allocated and emitted in turn, callees before their callers.

import type { Func } from "../../ir/core/module.ts";
import { I32 } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import { allocateRegisters } from "../machine/allocate/allocate.ts";
import { countRegisters } from "../machine/allocate/register-file.ts";
import { placeBlocks } from "../machine/block-order.ts";
import { scheduleForPressure } from "../machine/schedule.ts";
import { sinkInstructions } from "../machine/sink.ts";
import { emitBlocks } from "./emit/blocks.ts";
import { ConstantPool } from "./emit/constant-pool.ts";
import { emitEntryThunk, Frame, THUNK_STACK_BYTES } from "./emit/frame.ts";
import { InstructionEmitter } from "./emit/instructions.ts";
import { Assembler } from "./encode/assembler.ts";
import type { Label } from "./encode/operands.ts";
import type { X64Features } from "./features.ts";
import { allocatableRegisters, GENERAL, type Instruction } from "./instruction.ts";
import { legalise } from "./legalise/legalise.ts";
import { selectInstructions } from "./select/select.ts";

export interface MachineCode {
  /** To be placed at a multiple of 64. It calls nothing outside itself, and a trap raises SIGILL. */
  readonly bytes: Uint8Array<ArrayBuffer>;
  /**
   * The entry point is `void (uint64 launchBlock, uint64 scratch, int64 first, int32 count, void *arena)`, by the System V ABI.
   * In the arena address model the first two are offsets from `arena`. In the flat model `arena` is unused.
   */
  readonly entryOffset: number;
  /** How much of the thread's stack it uses, without probing. */
  readonly stackBytes: number;
}

export function emitX64({ entry }: { readonly entry: Func }, features: X64Features): MachineCode {
  const assembler = new Assembler(false);
  const stackBytes = new ModuleEmitter(assembler, features, entry).run();
  return { bytes: assembler.finish(), entryOffset: 0, stackBytes };
}

/** The same code as text, which the GNU assembler reads. */
export function listX64({ entry }: { readonly entry: Func }, features: X64Features): string {
  const assembler = new Assembler(true);
  new ModuleEmitter(assembler, features, entry).run();
  return [".intel_syntax noprefix", ...(assembler.lines ?? []), ""].join("\n");
}

const FUNCTION_ALIGN_BYTES = 16;

class ModuleEmitter {
  private readonly assembler: Assembler;
  private readonly features: X64Features;
  private readonly entry: Func;
  private readonly pool = new ConstantPool();
  private readonly labels = new Map<Func, Label>();
  private readonly clobbers = new Map<Func, readonly number[]>();
  private readonly stackBytes = new Map<Func, number>();

  constructor(assembler: Assembler, features: X64Features, entry: Func) {
    this.assembler = assembler;
    this.features = features;
    this.entry = entry;
  }

  /** Returns the bytes of stack that the code needs. */
  run(): number {
    const functions = calleesFirst(this.entry);
    for (const [index, fn] of functions.entries()) {
      this.labels.set(fn, { name: `${fn.name.replace(/[^\w.]/g, "_")}.${index}`, offset: -1 });
    }
    emitEntryThunk(this.assembler, defined(this.labels.get(this.entry)));
    for (const fn of functions) this.emitFunction(fn);
    this.pool.emit(this.assembler);
    return THUNK_STACK_BYTES + defined(this.stackBytes.get(this.entry));
  }

  private emitFunction(fn: Func): void {
    const { assembler, features } = this;
    const usesArena = this.entry.paramTypes[0] === I32;
    const placement = placeBlocks<Instruction>(legalise(fn, features, usesArena));
    sinkInstructions(placement);
    const machine = selectInstructions(placement, features, this.clobbers);
    const registers = allocatableRegisters(features);
    scheduleForPressure(machine, registers.map(countRegisters));
    const allocation = allocateRegisters(machine, registers);
    const callees = calleesOf(fn);
    // One slot more than a callee has parameters holds the arena's base, or a result.
    const frame = new Frame(
      allocation,
      callees.reduce((count, { paramTypes }) => Math.max(count, paramTypes.length + 1), 0),
    );

    assembler.align(FUNCTION_ALIGN_BYTES);
    assembler.bind(defined(this.labels.get(fn)));
    emitBlocks(machine.blocks, {
      assembler,
      emitter: new InstructionEmitter(assembler, this.pool, frame, machine.registers, features),
      frame,
      labelPrefix: `.L${this.clobbers.size}_`,
      labelOf: (callee) => defined(this.labels.get(callee)),
    });
    this.clobbers.set(fn, allocation.usedRegisters.with(GENERAL, 0));
    const deepest = callees.reduce((bytes, callee) => Math.max(bytes, defined(this.stackBytes.get(callee))), 0);
    this.stackBytes.set(fn, frame.sizeBytes + deepest);
  }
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
