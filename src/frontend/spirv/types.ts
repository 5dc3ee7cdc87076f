// SPIR-V's types, with the layout that OpenCL C gives them and the IR type that holds a value of each.
//
// A struct or an array is held in private memory, and its value is the pointer there. An integer of an odd width,
// which LLVM's optimiser sometimes makes, is held zero-extended in the next larger type.

import type { ImageAccess, ImageKind } from "../../ir/core/kernel.ts";
import { alignUp } from "../../ir/core/launch-block.ts";
import {
  type AddressSpace,
  I1,
  I16,
  I32,
  I64,
  integerType,
  PTR,
  type Type,
  typeOf,
  VOID,
  withLanes,
} from "../../ir/core/types.ts";
import { MAX_NESTING, MAX_OBJECT_BYTES } from "../limits.ts";
import { type Instruction, idText } from "./read/binary.ts";
import { DECORATION } from "./read/enumerants.ts";
import { exceeds, malformed, unsupported } from "./read/errors.ts";
import type { SpirvModule } from "./read/module.ts";

export interface Member {
  readonly type: SpirvType;
  readonly offsetBytes: number;
}

export type SpirvType = { readonly ir: Type; readonly sizeBytes: number; readonly alignBytes: number } & (
  | { readonly kind: "bool" | "int" | "float"; readonly bits: number; readonly lanes: number }
  /** The pointee is resolved on demand, since a struct may point to itself. */
  | { readonly kind: "pointer"; readonly space: AddressSpace; readonly pointeeId: number }
  | { readonly kind: "array"; readonly element: SpirvType; readonly length: number }
  | { readonly kind: "struct"; readonly name: string; readonly members: readonly Member[]; readonly isPacked: boolean }
  | { readonly kind: "image"; readonly image: ImageKind; readonly access: ImageAccess }
  /** `void` also stands for opaque structs and functions, which have no values either. */
  | { readonly kind: "void" | "sampler" | "sampledImage" | "event" }
);

export type NumberType = Extract<SpirvType, { bits: number }>;
export type PointerType = Extract<SpirvType, { kind: "pointer" }>;

/** By storage class. Built-in variables, which are `Input`, are read from a private copy. */
const SPACES: ReadonlyMap<number, AddressSpace> = new Map([
  [0, "constant"],
  [1, "private"],
  [4, "local"],
  [5, "global"],
  [6, "private"],
  [7, "private"],
  [8, "generic"],
  // DeviceOnlyINTEL and HostOnlyINTEL.
  [5936, "global"],
  [5937, "global"],
]);

/** By the operands Dim, Arrayed and Depth. */
const IMAGE_KINDS: ReadonlyMap<string, ImageKind> = new Map([
  ["0 0 0", "1d"],
  ["0 1 0", "1d_array"],
  ["1 0 0", "2d"],
  ["1 1 0", "2d_array"],
  ["1 0 1", "2d_depth"],
  ["1 1 1", "2d_array_depth"],
  ["2 0 0", "3d"],
  ["5 0 0", "1d_buffer"],
]);
const IMAGE_ACCESSES: readonly ImageAccess[] = ["read_only", "write_only", "read_write"];

const MAX_LANES = 16;
const POINTER_LAYOUT = { sizeBytes: 8, alignBytes: 8 };

export function spaceOfStorageClass(storageClass: number): AddressSpace | undefined {
  return SPACES.get(storageClass);
}

export function numberType(kind: NumberType["kind"], bits: number, lanes = 1): NumberType {
  const elementBytes = ceilToPowerOfTwo(Math.ceil(bits / 8));
  const floatType = bits === 16 ? I16 : typeOf(bits === 32 ? "f32" : "f64");
  const element = kind === "bool" ? I1 : kind === "int" ? integerType(8 * elementBytes) : floatType;
  const sizeBytes = elementBytes * ceilToPowerOfTwo(lanes);
  return { kind, bits, lanes, ir: withLanes(element, lanes), sizeBytes, alignBytes: sizeBytes };
}

export const BOOL = numberType("bool", 1);
export const INT = numberType("int", 32);
export const LONG = numberType("int", 64);

function ceilToPowerOfTwo(value: number): number {
  return 2 ** Math.ceil(Math.log2(value));
}

export function isNumber(type: SpirvType): type is NumberType {
  return "bits" in type;
}

export function isAggregate(type: SpirvType): boolean {
  return type.kind === "struct" || type.kind === "array";
}

export function asNumber(type: SpirvType, kind?: NumberType["kind"]): NumberType {
  if (isNumber(type) && (kind ?? type.kind) === type.kind) return type;
  return malformed(`expected a scalar or vector${kind ? ` of ${kind}` : ""}, but found ${type.kind}`);
}

export function asPointer(type: SpirvType): PointerType {
  return type.kind === "pointer" ? type : malformed(`expected a pointer, but found ${type.kind}`);
}

export function elementOf({ kind, bits }: NumberType): NumberType {
  return numberType(kind, bits);
}

/** The number of members, elements or lanes. */
export function countParts(type: SpirvType): number {
  if (type.kind === "struct") return type.members.length;
  return type.kind === "array" ? type.length : asNumber(type).lanes;
}

/** A member, element or lane. */
export function partOf(type: SpirvType, index: number): Member {
  if (!(index >= 0 && index < countParts(type))) malformed(`index ${index} is outside its composite`);
  if (type.kind === "struct") return type.members[index];
  const element = type.kind === "array" ? type.element : elementOf(asNumber(type));
  return { type: element, offsetBytes: index * element.sizeBytes };
}

export class Types {
  private readonly module: SpirvModule;
  private readonly evaluateInteger: (id: number) => bigint;
  private readonly resolved = new Map<number, SpirvType>();
  private readonly depths = new Map<SpirvType, number>();
  private depth = 0;

  constructor(module: SpirvModule, evaluateInteger: (id: number) => bigint) {
    this.module = module;
    this.evaluateInteger = evaluateInteger;
  }

  get(id: number): SpirvType {
    let type = this.resolved.get(id);
    if (!type) {
      if (++this.depth > MAX_NESTING) exceeds("the nesting of types", `${MAX_NESTING} levels`);
      type = this.resolve(this.module.definition(id));
      this.depth--;
      this.checkLimits(type);
      this.resolved.set(id, type);
    }
    return type;
  }

  /** The type of the value with this id. */
  of(id: number): SpirvType {
    const { typeId, op } = this.module.definition(id);
    return typeId !== 0 && op !== "Function" ? this.get(typeId) : malformed(`${idText(id)} is not a value`);
  }

  pointeeOf(pointer: SpirvType): SpirvType {
    return this.get(asPointer(pointer).pointeeId);
  }

  /** Types that were resolved one at a time can nest deeper than `get` recurses. */
  private checkLimits(type: SpirvType): void {
    if (type.sizeBytes > MAX_OBJECT_BYTES) exceeds("the size of a type", `${MAX_OBJECT_BYTES} bytes`);
    const parts = type.kind === "struct" ? type.members.map((member) => member.type) : [];
    if (type.kind === "array") parts.push(type.element);
    const depth = parts.reduce((deepest, part) => Math.max(deepest, 1 + (this.depths.get(part) ?? 0)), 0);
    if (depth > MAX_NESTING) exceeds("the nesting of types", `${MAX_NESTING} levels`);
    this.depths.set(type, depth);
  }

  private resolve(inst: Instruction): SpirvType {
    switch (inst.op) {
      case "TypeVoid":
      case "TypeOpaque":
      case "TypeFunction":
        return { kind: "void", ir: VOID, sizeBytes: 0, alignBytes: 1 };
      case "TypeBool":
        return BOOL;
      case "TypeInt":
        if (inst.at(0) < 1 || inst.at(0) > 64) unsupported(`${inst.at(0)}-bit integers`);
        return numberType("int", inst.at(0));
      case "TypeFloat":
        if (inst.operandCount > 1) unsupported("a floating-point encoding other than IEEE 754");
        if (![16, 32, 64].includes(inst.at(0))) unsupported(`${inst.at(0)}-bit floats`);
        return numberType("float", inst.at(0));
      case "TypeVector": {
        const [element, lanes] = [this.get(inst.at(0)), inst.at(1)];
        if (!isNumber(element) || element.lanes > 1) return unsupported(`vectors of ${element.kind}`);
        if (lanes < 1 || lanes > MAX_LANES) unsupported(`vectors of ${lanes} components`);
        return numberType(element.kind, element.bits, lanes);
      }
      case "TypePointer": {
        const space = SPACES.get(inst.at(0)) ?? unsupported(`storage class ${inst.at(0)}`);
        return { kind: "pointer", ir: PTR, ...POINTER_LAYOUT, space, pointeeId: inst.at(1) };
      }
      case "TypeArray":
      case "TypeRuntimeArray": {
        const element = this.get(inst.at(0));
        const length = inst.op === "TypeArray" ? Number(this.evaluateInteger(inst.at(1))) : 0;
        const { sizeBytes, alignBytes } = element;
        return { kind: "array", ir: PTR, sizeBytes: length * sizeBytes, alignBytes, element, length };
      }
      case "TypeStruct":
        return this.layOutStruct(inst);
      case "TypeImage": {
        const image = IMAGE_KINDS.get(`${inst.at(1)} ${inst.at(3)} ${inst.at(2) & 1}`);
        if (!image || inst.at(4) !== 0) return unsupported("a kind of image that OpenCL C lacks");
        const access = IMAGE_ACCESSES.at(inst.optional(7) ?? 0) ?? malformed("an image has no valid access qualifier");
        return { kind: "image", ir: PTR, ...POINTER_LAYOUT, image, access };
      }
      case "TypeSampler":
        return { kind: "sampler", ir: I32, ...POINTER_LAYOUT };
      case "TypeSampledImage":
        return { kind: "sampledImage", ir: PTR, ...POINTER_LAYOUT };
      case "TypeEvent":
        return { kind: "event", ir: I64, ...POINTER_LAYOUT };
      default:
        return malformed(`${idText(inst.id)} is not a type`);
    }
  }

  private layOutStruct(inst: Instruction): SpirvType {
    const isPacked = this.module.decoration(inst.id, DECORATION.CPacked) !== undefined;
    let [endBytes, alignBytes] = [0, 1];
    const members = inst.from(0).map((id) => {
      const type = this.get(id);
      const offsetBytes = isPacked ? endBytes : alignUp(endBytes, type.alignBytes);
      if (!isPacked) alignBytes = Math.max(alignBytes, type.alignBytes);
      endBytes = offsetBytes + type.sizeBytes;
      return { type, offsetBytes };
    });
    // LLVM names a struct `struct.NAME` or `class.NAME`.
    const name = this.module.nameOf(inst.id)?.replace(/^(struct|class)\./, "") ?? "struct";
    return { kind: "struct", ir: PTR, sizeBytes: alignUp(endBytes, alignBytes), alignBytes, name, members, isPacked };
  }
}
