// Constants: their values in a function, and their bytes in a variable's initialiser.
//
// `OpSpecConstantOp` needs no evaluator of its own. In a function it is translated as the instruction that it
// wraps. Where its value is needed at once, it is translated into a scratch function by a builder that folds.

import { constant, integerValue, type Relocation, type Value, type Variable } from "../../ir/core/module.ts";
import { MAX_NESTING } from "../limits.ts";
import { type Instruction, idText } from "./read/binary.ts";
import { DECORATION } from "./read/enumerants.ts";
import { exceeds, malformed, unsupported } from "./read/errors.ts";
import type { SpirvModule } from "./read/module.ts";
import { asNumber, countParts, isAggregate, isNumber, partOf, type SpirvType } from "./types.ts";
import type { UnitTranslator } from "./unit.ts";

/** The values that the host has set, by `SpecId`. Each is the constant's bits. */
export type Specialisation = ReadonlyMap<number, bigint>;

/** The size in bytes of each specialisation constant, by `SpecId`. */
export function specialisationSizes(module: SpirvModule): Map<number, number> {
  const sizes = new Map<number, number>();
  for (const { op, id, typeId } of module.globals.values()) {
    const specId = op?.startsWith("SpecConstant") ? module.decoration(id, DECORATION.SpecId) : undefined;
    if (specId === undefined) continue;
    sizes.set(specId, op === "SpecConstant" ? Math.ceil(module.definition(typeId).at(0) / 8) : 1);
  }
  return sizes;
}

export function isComposite({ op }: Instruction): boolean {
  return op === "ConstantComposite" || op === "SpecConstantComposite";
}

/**
 * An undefined value is zero. Compilers use one for padding, such as the fourth lane of a three-lane vector, so a
 * checker must not take it for a variable that was never set.
 */
export function isZero({ op }: Instruction): boolean {
  return op === "ConstantNull" || op === "Undef";
}

/** Undefined for an instruction that is not a scalar constant. */
export function scalarConstant(unit: UnitTranslator, inst: Instruction): Value | undefined {
  const bits = bitsOf(unit, inst);
  if (bits === undefined) return undefined;
  const type = unit.types.get(inst.typeId);
  if (type.kind === "sampler") return constant(type.ir, bits);
  const { ir, bits: width, lanes } = asNumber(type);
  if (lanes > 1) malformed(`the scalar constant ${idText(inst.id)} has a vector type`);
  if (!ir.isFloat) return constant(ir, BigInt.asUintN(width, bits));
  const view = new DataView(new ArrayBuffer(8));
  view.setBigUint64(0, bits, true);
  const value = width === 32 ? view.getFloat32(0, true) : view.getFloat64(0, true);
  return constant(ir, value);
}

function bitsOf({ module, context }: UnitTranslator, inst: Instruction): bigint | undefined {
  const specialised = (): bigint | undefined => {
    const specId = module.decoration(inst.id, DECORATION.SpecId);
    return specId === undefined ? undefined : context.specialisation.get(specId);
  };
  const literal = (): bigint => BigInt(inst.at(0)) | (BigInt(inst.optional(1) ?? 0) << 32n);
  switch (inst.op) {
    case "ConstantTrue":
    case "ConstantFalse":
      return BigInt(inst.op === "ConstantTrue");
    case "SpecConstantTrue":
    case "SpecConstantFalse":
      return BigInt(Boolean(specialised() ?? inst.op === "SpecConstantTrue"));
    case "Constant":
      return literal();
    case "SpecConstant":
      return specialised() ?? literal();
    case "ConstantSampler":
      // As OpenCL C's CLK_ flags: normalised coordinates, the addressing mode and the filter.
      return BigInt((inst.at(1) & 1) | ((inst.at(0) & 7) << 1) | (0x10 << (inst.at(2) & 1)));
    default:
      return undefined;
  }
}

/** The initial value of a variable of this type. */
export function initialData(unit: UnitTranslator, id: number, type: SpirvType): NonNullable<Variable["initializer"]> {
  if (isZero(unit.module.definition(id))) return { bytes: new Uint8Array(), relocations: [] };
  unit.reserveData(type.sizeBytes);
  const bytes = new Uint8Array(type.sizeBytes);
  const relocations: Relocation[] = [];
  /** Where each composite without pointers was first written. A small module can repeat one many times. */
  const written = new Map<number, number>();

  const put = (offsetBytes: number, sizeBytes: number, bits: bigint): void => {
    for (let at = 0; at < sizeBytes; at++) bytes[offsetBytes + at] = Number((bits >> BigInt(8 * at)) & 0xffn);
  };
  const write = (partId: number, partType: SpirvType, offsetBytes: number, depth: number): void => {
    const inst = unit.module.definition(partId);
    if (unit.types.of(partId).sizeBytes !== partType.sizeBytes) malformed(`${idText(partId)} has the wrong type`);
    if (isZero(inst) || partType.sizeBytes === 0) return;
    const earlier = written.get(partId);
    if (earlier !== undefined) {
      bytes.copyWithin(offsetBytes, earlier, earlier + partType.sizeBytes);
      return;
    }
    if (isComposite(inst)) {
      const relocationCount = relocations.length;
      if (depth > MAX_NESTING) exceeds("the nesting of constants", `${MAX_NESTING} levels`);
      if (inst.operandCount !== countParts(partType)) malformed(`${idText(partId)} has the wrong number of parts`);
      for (let index = 0; index < inst.operandCount; index++) {
        const part = partOf(partType, index);
        write(inst.at(index), part.type, offsetBytes + part.offsetBytes, depth + 1);
      }
      if (relocations.length === relocationCount) written.set(partId, offsetBytes);
      else unit.checkSize(inst.operandCount);
      return;
    }
    if (isAggregate(partType) || (isNumber(partType) && partType.lanes > 1)) {
      unsupported("a computed composite in an initialiser");
    }
    const folded = bitsOf(unit, inst) ?? foldedBits(unit.fold(partId));
    if (typeof folded === "bigint") put(offsetBytes, partType.sizeBytes, folded);
    else if (partType.sizeBytes === 8) relocations.push({ offsetBytes, ...folded });
    else unsupported("a truncated address in an initialiser");
  };
  write(id, type, 0, 0);
  return { bytes, relocations };
}

/** A number's bits, or an address. */
function foldedBits(value: Value): bigint | Omit<Relocation, "offsetBytes"> {
  let addendBytes = 0n;
  for (let step = value; ; step = step.args[0]) {
    if (step.op === "const") return typeof step.attr === "bigint" ? step.attr + addendBytes : floatBits(step);
    if (step.op === "address" && (step.attr.space === "global" || step.attr.space === "constant")) {
      return { target: step.attr, addendBytes: Number(addendBytes) };
    }
    const index = step.op === "ptradd" || step.op === "add" ? integerValue(step.args[1]) : undefined;
    if (index !== undefined) addendBytes += index * BigInt(step.op === "ptradd" ? step.attr.scaleBytes : 1);
    else if (!["spaceCast", "ptrtoint", "inttoptr"].includes(step.op)) unsupported("a computed initialiser");
  }
}

function floatBits({ type, attr }: Value): bigint {
  const view = new DataView(new ArrayBuffer(8));
  if (type.bits === 32) view.setFloat32(0, Number(attr), true);
  else view.setFloat64(0, Number(attr), true);
  return view.getBigUint64(0, true);
}
