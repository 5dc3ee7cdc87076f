// The AArch64 back end. It uses ARMv8.0-A with Advanced SIMD (NEON), which every such processor has.

import type { Func } from "../../ir/core/module.ts";
import { emitBlocks } from "../machine/emit/blocks.ts";
import { emitModule, type MachineCode } from "../machine/emit/module.ts";
import { emitEntryThunk, Frame } from "./emit/frame.ts";
import { InstructionEmitter } from "./emit/instructions.ts";
import { Assembler } from "./encode/assembler.ts";
import { ALLOCATABLE_REGISTERS, type Instruction } from "./instruction.ts";
import { legalise } from "./legalise.ts";
import { selectInstructions } from "./select/select.ts";

export function emitArm64({ entry }: { readonly entry: Func }): MachineCode {
  const assembler = new Assembler(false);
  const stackBytes = assemble(entry, assembler);
  return { bytes: assembler.finish(), entryOffset: 0, stackBytes };
}

export function listArm64({ entry }: { readonly entry: Func }): string {
  const assembler = new Assembler(true);
  assemble(entry, assembler);
  return [".arch armv8-a", ...(assembler.lines ?? []), ""].join("\n");
}

function assemble(entry: Func, assembler: Assembler): number {
  return emitModule<Instruction>(entry, assembler, {
    allocatable: ALLOCATABLE_REGISTERS,
    legalise,
    select: selectInstructions,
    emitEntryThunk: (label) => emitEntryThunk(assembler, label),
    emitFunction: (fn) => {
      const frame = new Frame(fn);
      frame.emitPrologue(assembler);
      assembler.withBranchesInRange(() => emitBlocks(fn, assembler, new InstructionEmitter(assembler, fn, frame)));
      return frame.sizeBytes;
    },
  });
}
