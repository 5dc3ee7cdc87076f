// Variables, address arithmetic, loads, stores and copies.

import type { SourceType } from "../../../ir/core/debug.ts";
import { constant, integerValue, type Value, type Variable } from "../../../ir/core/module.ts";
import type { Op } from "../../../ir/core/ops.ts";
import { I64, PTR, VOID } from "../../../ir/core/types.ts";
import { MAX_OBJECT_BYTES } from "../../limits.ts";
import { describeLayout, describeUnknown } from "../debug/layout-types.ts";
import type { FunctionTranslator, Handler, Handlers } from "../function.ts";
import { copyPlace, type Place, privatePlace, readPlace, writePlace } from "../places.ts";
import type { Instruction } from "../read/binary.ts";
import { exceeds, malformed } from "../read/errors.ts";
import { asNumber, asPointer, countParts, elementOf, isAggregate, LONG, partOf, type SpirvType } from "../types.ts";
import { checkAlignment } from "../unit.ts";
import { callBuiltin } from "./call-builtin.ts";

const MEMORY_OPERAND = { Volatile: 1, Aligned: 2 } as const;
/** Aligned, MakePointerAvailable, MakePointerVisible, AliasScopeINTEL and NoAliasINTEL. */
const MASKS_WITH_OPERAND = [0x2, 0x8, 0x10, 0x10000, 0x20000];

/** LLVM's optimiser cuts a struct copy into smaller copies and integers, padding included, and joins them by these. */
const MOVES_BITS: ReadonlySet<Op> = new Set<Op>([
  "load",
  "param",
  "select",
  "vector",
  "extract",
  "insert",
  "bitcast",
  "trunc",
  "zext",
  "and",
  "or",
  "lshr",
]);

/** The place that a pointer names, as the memory operands that begin at `at` describe its access. */
function accessed(fx: FunctionTranslator, pointerId: number, inst: Instruction, at: number): Place {
  const place = fx.place(pointerId);
  const { space } = place.access;
  const mask = inst.optional(at) ?? 0;
  const alignBytes = mask & MEMORY_OPERAND.Aligned ? checkAlignment(inst.at(at + 1) || 1) : place.access.alignBytes;
  if (mask & MEMORY_OPERAND.Volatile) return { ...place, access: { space, alignBytes, volatile: true } };
  return { ...place, access: space === "constant" ? { space, alignBytes, invariant: true } : { space, alignBytes } };
}

/** The target and the source. A second set of memory operands, if there is one, is the source's. */
function copied(fx: FunctionTranslator, inst: Instruction, at: number): [Place, Place] {
  const mask = inst.optional(at) ?? 0;
  const second = at + 1 + MASKS_WITH_OPERAND.filter((bit) => mask & bit).length;
  return [accessed(fx, inst.at(0), inst, at), accessed(fx, inst.at(1), inst, second < inst.operandCount ? second : at)];
}

const variable: Handler = (fx, inst) => {
  const { module, types } = fx.unit;
  if (asPointer(fx.resultType(inst)).space !== "private") malformed("a function's variable is not in Function storage");
  const type = types.pointeeOf(fx.resultType(inst));
  const declared: Variable = fx.variables.get(inst.id) ?? {
    name: module.nameOf(inst.id)?.replace(/\.addr$/, "") ?? "",
    space: "private",
    sizeBytes: type.sizeBytes,
    alignBytes: fx.unit.alignmentOf(inst.id, type),
    linkage: "internal",
  };
  const pointer = fx.declare(declared);
  const initialiser = inst.optional(1);
  if (initialiser !== undefined) writePlace(fx, privatePlace(pointer, type), fx.typed(initialiser));
  return pointer;
};

function accessChain(hasElement: boolean): Handler {
  return (fx, inst) => {
    const { build } = fx;
    const base = fx.place(inst.at(0));
    let { pointer, type } = base;
    const step = (indexId: number, scaleBytes: number, length?: number): void => {
      const index = fx.index(indexId);
      if (integerValue(index) !== 0n) pointer = build.emit("ptradd", PTR, [pointer, index], { scaleBytes, length });
    };
    if (hasElement) step(inst.at(1), type.sizeBytes);
    for (const indexId of inst.from(hasElement ? 2 : 1)) {
      if (type.kind === "struct") {
        const member = partOf(type, fx.integer(indexId));
        pointer = build.offset(pointer, member.offsetBytes);
        type = member.type;
      } else {
        const element = type.kind === "array" ? type.element : elementOf(asNumber(type));
        // LLVM's optimiser may index past an inner array to reach its neighbour, so only unoptimised bounds hold.
        step(indexId, element.sizeBytes, (fx.isAsWritten && countParts(type)) || undefined);
        type = element;
      }
    }
    if (fx.builtInPointers.has(base.pointer)) fx.builtInPointers.add(pointer);
    return pointer;
  };
}

const copySized: Handler = (fx, inst) => {
  const [to, from] = copied(fx, inst, 3);
  asNumber(fx.unit.types.of(inst.at(2)), "int");
  const size = fx.value(inst.at(2));
  const known = integerValue(size);
  if (known === undefined) {
    const count = { value: fx.build.resize(size, I64, false), type: LONG };
    callBuiltin(fx, "__builtin_memcpy", [fx.typed(inst.at(0)), fx.typed(inst.at(1)), count]);
    return undefined;
  }
  const sizeBytes = Number(BigInt.asUintN(size.type.bits, known));
  if (sizeBytes > MAX_OBJECT_BYTES) exceeds("the size of a copy", `${MAX_OBJECT_BYTES} bytes`);
  const type = fx.isAsWritten
    ? (typeCopiedAt(fx, inst.at(1), sizeBytes) ?? typeCopiedAt(fx, inst.at(0), sizeBytes))
    : undefined;
  copyPlace(fx, to, from, type ?? describeUnknown(sizeBytes));
  return undefined;
};

/** A checker needs the type of a copy in order to know its padding. Its pointers have usually been cast to bytes. */
function typeCopiedAt(fx: FunctionTranslator, pointerId: number, sizeBytes: number): SourceType | undefined {
  const { module, types } = fx.unit;
  for (const { id } of module.castChain(pointerId)) {
    const declared = fx.variables.get(id)?.sourceType;
    if (declared?.sizeBytes === sizeBytes) return declared;
    const pointer = types.of(id);
    let type: SpirvType | undefined = pointer.kind === "pointer" ? types.pointeeOf(pointer) : undefined;
    while (type && type.sizeBytes > sizeBytes && isAggregate(type)) type = partOf(type, 0).type;
    if (type?.sizeBytes === sizeBytes && sizeBytes > 1) return describeLayout(type);
  }
  return undefined;
}

const lifetimeStart: Handler = (fx, inst) => {
  const pointer = fx.value(inst.at(0));
  if (pointer.op === "address" && pointer.attr.space === "private") fx.build.emit("declare", VOID, [], pointer.attr);
  return undefined;
};

const pointerDifference: Handler = (fx, inst) => {
  const { build } = fx;
  const [a, b] = [fx.place(inst.at(0)), fx.place(inst.at(1))];
  const address = ({ pointer }: Place): Value => build.convert("ptrtoint", pointer, I64);
  const elements = build.op("sdiv", build.op("sub", address(a), address(b)), a.type.sizeBytes || 1);
  return build.resize(elements, fx.resultType(inst).ir, true);
};

export const memoryHandlers: Handlers = {
  Variable: variable,
  LifetimeStart: lifetimeStart,
  AccessChain: accessChain(false),
  InBoundsAccessChain: accessChain(false),
  PtrAccessChain: accessChain(true),
  InBoundsPtrAccessChain: accessChain(true),
  PtrDiff: pointerDifference,
  SizeOf: (fx, inst) =>
    constant(asNumber(fx.resultType(inst), "int").ir, fx.unit.types.pointeeOf(fx.unit.types.of(inst.at(0))).sizeBytes),
  // A value's own type decides what is accessed, whatever its pointer is said to point to.
  Load: (fx, inst) => readPlace(fx, { ...accessed(fx, inst.at(0), inst, 1), type: fx.unit.valueType(inst.typeId) }),
  Store(fx, inst) {
    const stored = fx.typed(inst.at(1));
    const { pointer, access } = accessed(fx, inst.at(0), inst, 2);
    const mayHoldPadding = !fx.isAsWritten && stored.type.kind === "int" && MOVES_BITS.has(stored.value.op);
    writePlace(
      fx,
      { pointer, type: stored.type, access: mayHoldPadding ? { ...access, mayHoldPadding } : access },
      stored,
    );
    return undefined;
  },
  CopyMemory(fx, inst) {
    copyPlace(fx, ...copied(fx, inst, 2));
    return undefined;
  },
  CopyMemorySized: copySized,
};
