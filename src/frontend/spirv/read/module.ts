// The logical layout of a module: one pass over its instructions that indexes them by id, and attaches names,
// decorations and execution modes. Nothing is interpreted until a kernel or an exported function needs it, so
// declarations that nothing uses cost nothing and cannot fail a build.

import { type Instruction, idText, readInstructions } from "./binary.ts";
import { DECORATION } from "./enumerants.ts";
import { exceeds, malformed } from "./errors.ts";
import { describeUnknownOpcode, type Opcode } from "./opcodes.ts";

const PHYSICAL_32 = 1;
const PHYSICAL_64 = 2;
const KERNEL_MODEL = 6;
const SOURCE_OPENCL_C = 3;
/** They are searched at each use. */
const MAX_DECORATIONS = 64;
const MAX_CASTS = 8;
const CASTS: ReadonlySet<Opcode | undefined> = new Set(["Bitcast", "PtrCastToGeneric", "GenericCastToPtr"] as const);
const LINKAGE_TYPES = ["export", "import", "linkOnce"] as const;

export interface LinkageAttributes {
  readonly name: string;
  readonly type: (typeof LINKAGE_TYPES)[number];
}

export class SpirvModule {
  /** The id of each one's function, by its name. */
  readonly entryPoints = new Map<string, number>();
  /** The instructions outside functions that have a result, in order. */
  readonly globals = new Map<number, Instruction>();
  /** The instructions of each function, between `OpFunction` and `OpFunctionEnd`. */
  readonly bodies = new Map<number, Instruction[]>();
  /** As in `OpSource`, such as 120000 for OpenCL C 1.2. Undefined for another language. */
  openClCVersion: number | undefined;
  /** The first thing in the module as a whole that Cleat lacks. It fails a build, which has a log to say so in. */
  missingFeature: string | undefined;
  private readonly definitions = new Map<number, Instruction>();
  private readonly names = new Map<number, Instruction>();
  private readonly decorations = new Map<number, Instruction[]>();
  private readonly decorationGroups = new Map<number, number[]>();
  private readonly executionModes = new Map<number, Instruction[]>();
  private hasMemoryModel = false;

  /** Throws a `SpirvError` if the module's structure is wrong. */
  constructor(bytes: Uint8Array) {
    let body: Instruction[] | undefined;
    for (const inst of readInstructions(bytes)) {
      if (inst.id !== 0) {
        if (this.definitions.has(inst.id)) malformed(`${idText(inst.id)} is defined twice`);
        this.definitions.set(inst.id, inst);
      }
      if (inst.op === "Function") {
        if (body) malformed("a function begins inside another");
        body = [];
        this.bodies.set(inst.id, body);
      } else if (inst.op === "FunctionEnd") {
        if (!body) malformed("OpFunctionEnd is outside a function");
        body = undefined;
      } else if (body) body.push(inst);
      else this.addGlobal(inst);
    }
    if (body) malformed("the module ends inside a function");
    for (const lists of [this.decorations, this.decorationGroups, this.executionModes]) {
      for (const { length } of lists.values()) {
        if (length > MAX_DECORATIONS) exceeds("the number of decorations of one id", String(MAX_DECORATIONS));
      }
    }
    if (!this.hasMemoryModel) malformed("it has no OpMemoryModel");
    for (const [name, functionId] of this.entryPoints) {
      if (!this.bodies.has(functionId)) malformed(`the function of entry point '${name}' is missing`);
    }
  }

  definition(id: number): Instruction {
    return this.definitions.get(id) ?? malformed(`${idText(id)} is not defined`);
  }

  /** Undefined for an id that the module does not define. Debug information may name what was optimised away. */
  find(id: number | undefined): Instruction | undefined {
    return id === undefined ? undefined : this.definitions.get(id);
  }

  /** From `OpName`, or else the name that it is linked by. */
  nameOf(id: number): string | undefined {
    return this.names.get(id)?.string(1).text ?? this.linkageOf(id)?.name;
  }

  /** The first operand of a decoration, or 0 if it takes none. */
  decoration(id: number, decoration: number): number | undefined {
    const found = this.decorationsOf(id, decoration).at(0);
    return found && (found.optional(2) ?? 0);
  }

  hasParameterAttribute(id: number, attribute: number): boolean {
    return this.decorationsOf(id, DECORATION.FuncParamAttr).some((inst) => inst.at(2) === attribute);
  }

  linkageOf(id: number): LinkageAttributes | undefined {
    const found = this.decorationsOf(id, DECORATION.LinkageAttributes).at(0);
    if (!found) return undefined;
    const { text, next } = found.string(2);
    const type = LINKAGE_TYPES.at(found.at(next));
    return type && { name: text, type };
  }

  /** The name that a variable has for the host program. */
  hostNameOf(id: number): string | undefined {
    const decorations = [DECORATION.HostAccessINTEL, DECORATION.EarlierHostAccessINTEL];
    return decorations
      .flatMap((decoration) => this.decorationsOf(id, decoration))
      .at(0)
      ?.string(3).text;
  }

  /** The mode's own operands. */
  executionMode(functionId: number, mode: number): number[] | undefined {
    return this.executionModes
      .get(functionId)
      ?.find((inst) => inst.at(1) === mode)
      ?.from(2);
  }

  /** The definition of a pointer, and then those of the pointers that it is a cast of. */
  castChain(id: number | undefined): Instruction[] {
    const chain: Instruction[] = [];
    for (let link = this.find(id); link && chain.length < MAX_CASTS; ) {
      chain.push(link);
      const inst = link.op === "SpecConstantOp" ? link.inner : link;
      link = CASTS.has(inst.op) ? this.find(inst.at(0)) : undefined;
    }
    return chain;
  }

  private decorationsOf(id: number, decoration: number): Instruction[] {
    const own = this.decorations.get(id) ?? [];
    const groups = this.decorationGroups.get(id);
    const all = groups ? own.concat(groups.flatMap((group) => this.decorations.get(group) ?? [])) : own;
    return all.filter((inst) => inst.at(1) === decoration);
  }

  private addGlobal(inst: Instruction): void {
    if (inst.id !== 0) this.globals.set(inst.id, inst);
    switch (inst.op) {
      case undefined:
        this.missingFeature ??= describeUnknownOpcode(inst.opcode);
        break;
      case "MemoryModel":
        if (inst.at(0) === PHYSICAL_32) this.missingFeature ??= "32-bit addresses (compile it for spir64 or spirv64)";
        if (inst.at(0) !== PHYSICAL_64) this.missingFeature ??= "the addressing model of shaders";
        this.hasMemoryModel = true;
        break;
      case "EntryPoint":
        if (inst.at(0) !== KERNEL_MODEL) this.missingFeature ??= "a shader as an entry point";
        if (this.entryPoints.has(inst.string(2).text)) malformed("two entry points have the same name");
        this.entryPoints.set(inst.string(2).text, inst.at(1));
        break;
      case "Source":
        if (inst.at(0) === SOURCE_OPENCL_C) this.openClCVersion = inst.at(1);
        break;
      case "Name":
        this.names.set(inst.at(0), inst);
        break;
      case "Decorate":
        append(this.decorations, inst.at(0), inst);
        break;
      case "GroupDecorate":
        for (const target of inst.from(1)) append(this.decorationGroups, target, inst.at(0));
        break;
      case "ExecutionMode":
      case "ExecutionModeId":
        append(this.executionModes, inst.at(0), inst);
        break;
      default:
    }
  }
}

export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
