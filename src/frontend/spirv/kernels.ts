// Entry points: a kernel's function, and its signature for the host.

import type { SourceType } from "../../ir/core/debug.ts";
import type { KernelParam, KernelSignature, Triple } from "../../ir/core/kernel.ts";
import type { Kernel } from "../../ir/core/module.ts";
import type { DeclaredParameter } from "./debug/debug-info.ts";
import { describeLayout, describePointer } from "./debug/layout-types.ts";
import type { Instruction } from "./read/binary.ts";
import { DECORATION, PARAMETER_ATTRIBUTE } from "./read/enumerants.ts";
import { malformed, unsupported } from "./read/errors.ts";
import { isAggregate, type SpirvType } from "./types.ts";
import type { UnitTranslator } from "./unit.ts";

const MODE = {
  LocalSize: 17,
  LocalSizeHint: 18,
  VecTypeHint: 30,
  Initializer: 33,
  Finalizer: 34,
  SubgroupSize: 35,
  LocalSizeId: 38,
  LocalSizeHintId: 39,
} as const;

const HINTED_TYPES = ["char", "short", "int", "long", "half", "float", "double"];

export function translateKernel(unit: UnitTranslator, name: string, functionId: number): Kernel {
  const { module, types } = unit;
  if (types.get(module.definition(functionId).typeId).kind !== "void") malformed(`kernel '${name}' returns a value`);
  if (module.executionMode(functionId, MODE.Initializer) || module.executionMode(functionId, MODE.Finalizer)) {
    unsupported("constructors or destructors of program-scope variables");
  }
  const id = wrappedFunction(unit, functionId) ?? functionId;
  // Any number of entry points may share a function, and each has it read again.
  unit.checkSize((module.bodies.get(functionId)?.length ?? 0) + (module.bodies.get(id)?.length ?? 0));
  if (!module.bodies.get(id)?.some(({ op }) => op === "Label")) malformed(`kernel '${name}' has no body`);
  const insts = unit.parametersOf(id);
  const declared = unit.debug.parametersOf(id, insts.length);
  const params = insts.map((inst, index) => describeParameter(unit, inst, index, declared?.[index]));
  const signature = { name, params, ...readModes(unit, functionId) };
  return { fn: unit.createFunction(id, name, "linked", true), signature };
}

/** llvm-spirv makes an entry point that only passes its parameters on to the kernel, which has their names. */
function wrappedFunction(unit: UnitTranslator, id: number): number | undefined {
  const { module } = unit;
  const ignored = ["FunctionParameter", "Label", "Line", "NoLine"];
  const code =
    module.bodies.get(id)?.filter((inst) => !ignored.includes(inst.op ?? "") && !unit.debug.records.of(inst)) ?? [];
  if (code.length !== 2 || code[0].op !== "FunctionCall" || code[1].op !== "Return") return undefined;
  const [callee, ...args] = code[0].from(0);
  const [outer, inner] = [unit.parametersOf(id), unit.parametersOf(callee)];
  const isByValue = (param: Instruction) => module.hasParameterAttribute(param.id, PARAMETER_ATTRIBUTE.ByVal);
  const isPassedOn = (param: Instruction, index: number): boolean =>
    args[index] === param.id && inner[index].typeId === param.typeId && isByValue(inner[index]) === isByValue(param);
  const isDefined = module.bodies.get(callee)?.some(({ op }) => op === "Label");
  const isVoid = isDefined && unit.types.get(module.definition(callee).typeId).kind === "void";
  return isVoid && inner.length === outer.length && outer.every(isPassedOn) ? callee : undefined;
}

function readModes(unit: UnitTranslator, id: number): Omit<KernelSignature, "name" | "params"> {
  const { module } = unit;
  const sizes = (literalMode: number, idMode: number): Triple | undefined => {
    const found =
      module.executionMode(id, literalMode) ??
      module.executionMode(id, idMode)?.map((operand) => Number(unit.integerConstant(operand)));
    if (found && (found.length !== 3 || found.includes(0))) malformed("a kernel's work-group size is not valid");
    return found && [found[0], found[1], found[2]];
  };
  const requiredWorkGroupSize = sizes(MODE.LocalSize, MODE.LocalSizeId);
  const sizeHint = sizes(MODE.LocalSizeHint, MODE.LocalSizeHintId);
  const typeHint = module.executionMode(id, MODE.VecTypeHint)?.at(0);
  const hintedLanes = typeHint !== undefined && typeHint >>> 16 > 1 ? typeHint >>> 16 : "";
  const requiredSubGroupSize = module.executionMode(id, MODE.SubgroupSize)?.at(0);
  const attributes = [
    requiredWorkGroupSize && `reqd_work_group_size(${requiredWorkGroupSize.join(",")})`,
    sizeHint && `work_group_size_hint(${sizeHint.join(",")})`,
    typeHint !== undefined && `vec_type_hint(${HINTED_TYPES.at(typeHint & 0xffff) ?? "int"}${hintedLanes})`,
    requiredSubGroupSize && `intel_reqd_sub_group_size(${requiredSubGroupSize})`,
  ];
  return { requiredWorkGroupSize, requiredSubGroupSize, attributes: attributes.filter(Boolean).join(" ") };
}

function describeParameter(
  unit: UnitTranslator,
  { id, typeId }: Instruction,
  index: number,
  declared: DeclaredParameter | undefined,
): KernelParam {
  const { module, types } = unit;
  const has = (attribute: number): boolean => module.hasParameterAttribute(id, attribute);
  // DPC++ names the parameter for a captured variable `_arg_NAME`.
  const name = (declared?.name || module.nameOf(id))?.replace(/^_arg_(?=.)/, "") || `arg${index}`;
  const qualifiers: KernelParam["qualifiers"][number][] = [];
  const described = (type: SpirvType) => {
    const sourceType = sourceTypeOf(unit, type, declared?.type);
    return { name, typeName: sourceType.name, sourceType, qualifiers };
  };
  const value = (type: SpirvType): KernelParam => {
    const alignBytes = isAggregate(type) ? unit.alignmentOf(id, type) : type.alignBytes;
    return { ...described(type), kind: "value", sizeBytes: type.sizeBytes, alignBytes };
  };

  const type = types.get(typeId);
  if (type.kind === "image") return { ...described(type), kind: "image", image: type.image, access: type.access };
  if (type.kind === "sampler") return { ...described(type), kind: "sampler" };
  if (type.kind === "int" || type.kind === "float" || isAggregate(type)) return value(type);
  if (type.kind !== "pointer") return malformed(`kernel parameter '${name}' is of type ${type.kind}`);
  if (has(PARAMETER_ATTRIBUTE.ByVal)) {
    const pointee = types.pointeeOf(type);
    return isAggregate(pointee) ? value(pointee) : unsupported(`a ${pointee.kind} as a ByVal kernel parameter`);
  }

  const { space } = type;
  if (space === "private" || space === "generic") malformed(`kernel parameter '${name}' points to ${space} memory`);
  if (space === "constant" || has(PARAMETER_ATTRIBUTE.NoWrite)) qualifiers.push("const");
  if (has(PARAMETER_ATTRIBUTE.NoAlias)) qualifiers.push("restrict");
  if (module.decoration(id, DECORATION.Volatile) !== undefined) qualifiers.push("volatile");
  return space === "local" ? { ...described(type), kind: "local" } : { ...described(type), kind: "buffer", space };
}

/** What the debug information declares, if that fits, and otherwise what the layout tells. */
function sourceTypeOf(
  { module, types }: UnitTranslator,
  type: SpirvType,
  declared: SourceType | undefined,
): SourceType {
  if (type.kind !== "pointer") {
    const layout = describeLayout(type);
    return declared?.kind === layout.kind && declared.sizeBytes === layout.sizeBytes ? declared : layout;
  }
  if (declared?.kind === "pointer") return { ...declared, space: type.space };
  const pointee = types.pointeeOf(type);
  // DPC++ gives a pointer the pointee `char` when it does not know the real one.
  const isUnknown = pointee.sizeBytes === 1 && module.openClCVersion === undefined;
  return describePointer(type, isUnknown ? undefined : pointee);
}
