// Lowers pointers to GPU addresses, where each kind of memory has its own address space.
//
// Local and private addresses are 32 bits wide. Global addresses are 64 bits wide, but one that is
// known to lie in a small buffer becomes `offset(buffer, i32)`, so that index arithmetic stays 32-bit
// and constants fold into the addressing mode.

import type { Builder } from "../../ir/core/builder.ts";
import { alignUp } from "../../ir/core/launch-block.ts";
import { constant, type Func, type Value, type Variable } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { type AddressSpace, I1, I32, I64, integerType, PTR, sizeBytes } from "../../ir/core/types.ts";
import { Area } from "../../ir/workgroup/scratch-layout.ts";
import { changeTypes } from "../lower/change-types.ts";
import { lowerPointer } from "../lower/lower-pointers.ts";
import { joinBits, sliceBits } from "../memory/reinterpret.ts";
import { scratchPointer } from "../workgroup/place-variables.ts";
import { intrinsic } from "./intrinsics.ts";

/** A GPU faults on a misaligned access, so an under-aligned one is split into pieces of its known alignment. */
export function splitUnaligned(fn: Func): void {
  rewriteInsts(fn, (inst, build) => {
    if (inst.op !== "load" && inst.op !== "store") return inst;
    const { type } = inst.op === "load" ? inst : inst.args[1];
    const { alignBytes } = inst.attr;
    if (alignBytes >= sizeBytes(type)) return inst;
    const piece = integerType(8 * alignBytes);
    const offsets = Array.from({ length: sizeBytes(type) / alignBytes }, (_, i) => i * alignBytes);
    const at = (offset: number): Value => build.offset(inst.args[0], offset);
    if (inst.op === "load")
      return joinBits(
        build,
        offsets.map((offset) => build.load(piece, at(offset), inst.attr)),
        type,
      );
    for (const offset of offsets) build.store(at(offset), sliceBits(build, inst.args[1], offset, piece), inst.attr);
    return undefined;
  });
}

/**
 * Address space inference: traces each address back to its base pointer, replaces a generic access by one in
 * the base's space, and rewrites addresses in small buffers as 32-bit offsets. `smallObjects` are the
 * pointers to the start of objects well under 2 GiB. Variables always count as small.
 */
export function traceAddresses(fn: Func, smallObjects: ReadonlySet<Value>): void {
  rewriteInsts(fn, (inst, build) => {
    if (inst.op !== "load" && inst.op !== "store" && inst.op !== "atomic") return inst;
    const steps: Value[] = [];
    let root = inst.args[0];
    let { space } = inst.attr;
    for (; root.op === "ptradd" || (root.op === "spaceCast" && root.attr.to === "generic"); root = root.args[0]) {
      if (root.op === "spaceCast") space = root.attr.from;
      else steps.unshift(root);
    }
    const isSmall =
      smallObjects.has(root) || root.op === "address" || (root.op === "imageInfo" && smallObjects.has(root.args[0]));
    if (isSmall && (space === "global" || space === "constant")) {
      const offset = steps.reduce(
        (sum, step) => {
          const scale = step.op === "ptradd" ? step.attr.scaleBytes : 1;
          return build.op("add", sum, build.op("mul", build.convert("trunc", step.args[1], I32), scale));
        },
        constant(I32, 0),
      );
      inst.args[0] = build.convert(
        "inttoptr",
        intrinsic(build, "offset", I64, build.convert("ptrtoint", root, I64), offset),
        PTR,
      );
    } else if (space !== inst.attr.space) {
      inst.args[0] = steps.reduce(
        (pointer, step) => build.emit(step.op, PTR, [pointer, step.args[1]], step.attr),
        root,
      );
    }
    Object.assign(inst, { attr: { ...inst.attr, space } });
    return inst;
  });
}

export interface GpuPlacement {
  /** The base address of local memory, and the allocator for it. Only the kernel has local variables. */
  readonly local?: { readonly base: Value; readonly area: Area };
  /** The start of the function's private variables. */
  privateBase(build: Builder): Value;
  addressOf(variable: Variable): bigint;
}

/** Assigns each variable its address, and lowers casts between address spaces. Returns the private frame's layout. */
export function placeGpuVariables(fn: Func, { local, privateBase, addressOf }: GpuPlacement): Area {
  const frame = new Area();
  const offsets = new Map<Variable, number>();
  rewriteInsts(fn, (inst, build) => {
    if (inst.op === "spaceCast") return castSpace(inst.args[0], inst.attr.from, inst.attr.to, build);
    if (inst.op === "inSpace") return pointsInto(inst.attr, build.convert("ptrtoint", inst.args[0], I64), build);
    if (inst.op !== "address") return inst;
    const variable = inst.attr;
    const { space } = variable;
    if (space === "global" || space === "constant") return constant(PTR, addressOf(variable));
    const area = space === "local" && local ? local.area : frame;
    // Aligning an array lets its elements be loaded four at a time.
    const alignBytes = Math.max(variable.alignBytes, variable.sizeBytes >= 16 ? 16 : 1);
    const offset = offsets.get(variable) ?? area.reserve(alignUp(variable.sizeBytes, 4), alignBytes);
    offsets.set(variable, offset);
    return scratchPointer(
      build,
      build.op("add", space === "local" && local ? local.base : privateBase(build), offset),
      space,
    );
  });
  fn.variables = [];
  return frame;
}

/** A global address is already a generic one. Null stays null in every space. */
function castSpace(pointer: Value, from: AddressSpace, to: AddressSpace, build: Builder): Value {
  const bits = build.convert("ptrtoint", pointer, I64);
  let cast: Value;
  if (from === "local" || from === "private") {
    cast = build.convert("inttoptr", intrinsic(build, `${from}ToGeneric`, I64, build.convert("trunc", bits, I32)), PTR);
  } else if (to === "local" || to === "private") {
    cast = scratchPointer(
      build,
      intrinsic(build, to === "local" ? "genericToLocal" : "genericToPrivate", I32, bits),
      to,
    );
  } else {
    return pointer;
  }
  return build.select(build.op("eq", bits, 0), pointer, cast);
}

function pointsInto(space: AddressSpace, address: Value, build: Builder): Value {
  const [isLocal, isPrivate] = [intrinsic(build, "isLocal", I1, address), intrinsic(build, "isPrivate", I1, address)];
  return space === "local" ? isLocal : space === "private" ? isPrivate : build.not(build.op("or", isLocal, isPrivate));
}

/** Like `lowerPointers`, but only local and private addresses are cut to 32 bits. */
export function lowerGpuPointers(fn: Func): void {
  changeTypes(
    fn,
    (type) => (type === PTR ? I64 : type),
    (inst, args, build) => {
      const space = inst.op === "load" || inst.op === "store" || inst.op === "atomic" ? inst.attr.space : "local";
      return space === "local" || space === "private" ? lowerPointer(inst, args, build) : undefined;
    },
  );
}
