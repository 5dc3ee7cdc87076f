// The x86-64 back end.

import type { Func } from "../../ir/core/module.ts";
import { emitBlocks } from "../machine/emit/blocks.ts";
import { emitModule, type MachineCode } from "../machine/emit/module.ts";
import { emitEntryThunk, Frame } from "./emit/frame.ts";
import { InstructionEmitter } from "./emit/instructions.ts";
import { Assembler } from "./encode/assembler.ts";
import type { X64Features } from "./features.ts";
import { allocatableRegisters, type Instruction } from "./instruction.ts";
import { legalise } from "./legalise/legalise.ts";
import { selectInstructions } from "./select/select.ts";

export function emitX64({ entry }: { readonly entry: Func }, features: X64Features): MachineCode {
  const assembler = new Assembler(false);
  const stackBytes = assemble(entry, features, assembler);
  return { bytes: assembler.finish(), entryOffset: 0, stackBytes };
}

export function listX64({ entry }: { readonly entry: Func }, features: X64Features): string {
  const assembler = new Assembler(true);
  assemble(entry, features, assembler);
  return [".intel_syntax noprefix", ...(assembler.lines ?? []), ""].join("\n");
}

function assemble(entry: Func, features: X64Features, assembler: Assembler): number {
  return emitModule<Instruction>(entry, assembler, {
    allocatable: allocatableRegisters(features),
    legalise: (fn) => legalise(fn, features),
    select: (placement, calleeClobbers) => selectInstructions(placement, features, calleeClobbers),
    emitEntryThunk: (label) => emitEntryThunk(assembler, label),
    emitFunction: (fn) => {
      const frame = new Frame(fn, fn.outgoingCount);
      frame.emitPrologue(assembler);
      emitBlocks(fn, assembler, new InstructionEmitter(assembler, fn, frame, features));
      return frame.sizeBytes;
    },
  });
}
