// The instructions of the debug information sets, behind one interface.
//
// OpenCL.DebugInfo.100, and llvm-spirv's older name for it, hold numbers as literals. The NonSemantic.Shader sets
// hold them as ids of constants, and move or add a few operands.

import type { Instruction } from "../read/binary.ts";
import { malformed } from "../read/errors.ts";
import type { SpirvModule } from "../read/module.ts";
import { type NameIn, namesByNumber } from "../read/opcodes.ts";

const RECORDS = [
  [2, "TypeBasic TypePointer TypeQualifier TypeArray TypeVector Typedef"],
  [9, "TypeEnum TypeComposite TypeMember TypeInheritance"],
  [14, "TypeTemplate"],
  [18, "GlobalVariable"],
  [20, "Function LexicalBlock LexicalBlockDiscriminator Scope NoScope InlinedAt LocalVariable"],
  [28, "Declare"],
  [30, "Operation Expression"],
  [35, "Source"],
  [101, "FunctionDefinition"],
  [103, "Line NoLine"],
  [201, "TypeSubrange"],
] as const;
const RECORD_NAMES = namesByNumber(RECORDS);

export type Dialect = "opencl" | "shader100" | "shader200";

export const DIALECTS: ReadonlyMap<string, Dialect> = new Map([
  ["OpenCL.DebugInfo.100", "opencl"],
  ["SPIRV.debug", "opencl"],
  ["NonSemantic.Shader.DebugInfo.100", "shader100"],
  ["NonSemantic.Shader.DebugInfo.200", "shader200"],
]);

/** One debug instruction. Operands are numbered from 0, after the set and the instruction's number. */
export class DebugRecord {
  /** The specification's name without `Debug`. Undefined for one that Cleat has no use for. */
  readonly kind: NameIn<typeof RECORDS> | undefined;
  readonly id: number;
  readonly dialect: Dialect;
  private readonly module: SpirvModule;
  private readonly inst: Instruction;

  constructor(module: SpirvModule, inst: Instruction, dialect: Dialect) {
    this.kind = RECORD_NAMES.get(inst.at(1));
    this.id = inst.id;
    this.dialect = dialect;
    this.module = module;
    this.inst = inst;
  }

  idAt(index: number): number | undefined {
    return this.inst.optional(index + 2);
  }

  idsFrom(index: number): number[] {
    return this.inst.from(index + 2);
  }

  /** An operand that is a literal in one dialect and a constant in the others. */
  number(index: number): number {
    return this.dialect === "opencl" ? (this.idAt(index) ?? 0) : (this.constant(index) ?? 0);
  }

  /** An operand that names a constant in every dialect, or `DebugInfoNone`. */
  constant(index: number): number | undefined {
    const inst = this.module.find(this.idAt(index));
    if (inst?.op === "ConstantNull") return 0;
    return inst?.op === "Constant" ? inst.at(0) + 2 ** 32 * (inst.optional(1) ?? 0) : undefined;
  }

  text(index: number): string {
    return stringAt(this.module, this.idAt(index));
  }
}

/** Empty if the id is not that of a string. */
export function stringAt(module: SpirvModule, id: number | undefined): string {
  const inst = module.find(id);
  return inst?.op === "String" ? inst.string(0).text : "";
}

export class DebugRecords {
  private readonly module: SpirvModule;
  private readonly setNames = new Map<number, string>();

  constructor(module: SpirvModule) {
    this.module = module;
  }

  /** The name of the set that an `OpExtInst` belongs to. */
  setNameOf(inst: Instruction): string {
    let name = this.setNames.get(inst.at(0));
    if (name === undefined) {
      const set = this.module.definition(inst.at(0));
      name = set.op === "ExtInstImport" ? set.string(0).text : malformed("OpExtInst names no instruction set");
      this.setNames.set(set.id, name);
    }
    return name;
  }

  /** Undefined for an instruction that is not debug information. */
  of(inst: Instruction | undefined): DebugRecord | undefined {
    const dialect = inst?.op === "ExtInst" ? DIALECTS.get(this.setNameOf(inst)) : undefined;
    return inst && dialect && new DebugRecord(this.module, inst, dialect);
  }

  find(id: number | undefined): DebugRecord | undefined {
    return this.of(this.module.find(id));
  }
}
