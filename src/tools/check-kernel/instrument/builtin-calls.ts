// Calls of the built-in library. Its code is not instrumented: each call is one operation.

import { constant, type Inst, integerValue, type Value } from "../../../ir/core/module.ts";
import { integerType, scalarOf, VOID } from "../../../ir/core/types.ts";
import { defined, unreachable } from "../../../support/assert.ts";
import { COLOUR_KINDS, ORIGIN_SHIFT } from "../layout.ts";
import { storeShadow } from "./accesses.ts";
import { aroundCollective, checkWholeSubGroup, emitAsyncCopy, emitWait } from "./convergent-operations.ts";
import { firstOrigin, poisoned } from "./definedness.ts";
import { type Emitter, shadowType } from "./emitter.ts";
import { checkFloatingPoint } from "./floating-point.ts";
import { checkPrintedPointer } from "./printf.ts";

type Call = Inst<"call"> & Value;

const COLOURS: Readonly<Record<string, number>> = {
  float4: COLOUR_KINDS.FLOAT_COLOUR,
  int4: COLOUR_KINDS.SIGNED_COLOUR,
  uint4: COLOUR_KINDS.UNSIGNED_COLOUR,
};

/** `mayBeUndefined` says whether the result needs a shadow. */
export function emitBuiltinCall(emitter: Emitter, inst: Call, iterations: Value, mayBeUndefined: boolean): void {
  const { role } = inst.attr;
  switch (role?.kind) {
    case "asyncCopy":
      emitter.values.set(inst, emitAsyncCopy(emitter, inst, iterations));
      break;
    case "waitForCopies":
      emitWait(emitter, inst, iterations);
      break;
    case "imageRead":
      emitImageRead(emitter, inst, mayBeUndefined);
      break;
    case "imageWrite":
      emitImageWrite(emitter, inst);
      break;
    case "groupCollective":
      aroundCollective(emitter, iterations, () => emitCollective(emitter, inst, role.operator, mayBeUndefined));
      break;
    case "subGroupCollective":
      if (role.operator) checkWholeSubGroup(emitter, "sub-group collective");
      emitCollective(emitter, inst, role.operator, mayBeUndefined);
      break;
    case "failedAssertion":
      emitter.report(emitter.site({ kind: "assertion", location: inst.location }), "FAILED_ASSERTION", 0, 0, 0);
      break;
    case "printedPointer":
      checkPrintedPointer(emitter, inst);
      break;
    case "crossProduct":
    case undefined:
      emitPure(emitter, inst, mayBeUndefined);
      checkFloatingPoint(emitter, inst);
      break;
    default:
      unreachable(role);
  }
}

function emitCall(emitter: Emitter, inst: Call): void {
  const args = inst.args.map((arg) => emitter.value(arg));
  emitter.values.set(inst, emitter.build.call(inst.attr, args));
}

function emitPure(emitter: Emitter, inst: Call, mayBeUndefined: boolean): void {
  emitCall(emitter, inst);
  const { build } = emitter;
  const shadows = inst.args.map((arg) => emitter.shadow(arg));
  const origin = firstOrigin(emitter, shadows);
  // The geometric functions are the ones that take whole vectors, and each lane depends on all.
  const usedLanes = inst.attr.role?.kind === "crossProduct" ? 3 : Number.POSITIVE_INFINITY;
  const operands = shadows.flatMap(({ bits }) =>
    Array.from({ length: Math.min(bits.type.lanes, usedLanes) }, (_, lane) => build.extract(bits, lane)),
  );
  if (mayBeUndefined && inst.type !== VOID) {
    const bits = poisoned(emitter, operands, scalarOf(inst.type));
    const lanes = Array.from({ length: inst.type.lanes }, (_, lane) =>
      lane < usedLanes ? bits : constant(bits.type, 0),
    );
    emitter.shadows.set(inst, { bits: build.vector(lanes), origin });
  }
  for (const output of inst.args) {
    if (output.op !== "address" || output.attr.space !== "private") continue;
    const bits = poisoned(emitter, operands, integerType(8 * output.attr.sizeBytes));
    const place = { pointer: emitter.pointer(output), site: 0 };
    storeShadow(emitter, place, { bits, origin }, { space: "private", alignBytes: 1 });
  }
}

/** Running the same collective on the shadows shows which results the undefined bits reach. */
function emitCollective(emitter: Emitter, inst: Call, operator: string | undefined, mayBeUndefined: boolean): void {
  const { build } = emitter;
  emitCall(emitter, inst);
  if (!mayBeUndefined) return;
  const { type } = inst;
  const { bits, origin } = emitter.shadow(inst.args[0]);
  const again = (value: Value): Value =>
    build.call(inst.attr, [value, ...inst.args.slice(1).map((arg) => emitter.value(arg))]);
  if (!operator) {
    const moved = again(build.convert("bitcast", bits, type));
    emitter.shadows.set(inst, { bits: build.convert("bitcast", moved, shadowType(type)), origin });
    return;
  }
  const [zero, one] = [constant(type, 0), constant(type, 1)];
  const isPoisoned = emitter.isAnySet(bits);
  const isReached =
    operator === "min"
      ? build.op(type.isFloat ? "feq" : "eq", again(build.select(isPoisoned, zero, one)), zero)
      : build.op(type.isFloat ? "flt" : "slt", zero, again(build.select(isPoisoned, one, zero)));
  emitter.shadows.set(inst, { bits: poisoned(emitter, [isReached], type), origin });
}

/** Checks the coordinates, and gives the arguments that every image helper starts with. */
function openImageAccess(emitter: Emitter, inst: Call, verb: "read" | "write", coordinates: Value) {
  const { bindings } = defined(inst.attr.instanceOf);
  const { index, address } = emitter.pointer(inst.args[0]);
  const access = { verb, sizeBytes: 0, alignBytes: 1, space: "global", by: { kind: "image" } } as const;
  const site = emitter.site({ kind: "access", location: inst.location, ...access }, true);
  const { bits, origin } = emitter.shadow(coordinates);
  emitter.when(emitter.isAnySet(bits), () => emitter.report(site, "UNDEFINED_ADDRESS", index, 0, origin));
  const position = [0, 1, 2].map((axis) => emitter.build.extract(emitter.value(coordinates), axis));
  const args = [emitter.group, emitter.localId, site, index, address, COLOURS[bindings.COLOUR]];
  return { bindings, index, image: address, site, args, position };
}

function emitImageRead(emitter: Emitter, inst: Call, mayBeUndefined: boolean): void {
  const [, sampler, coordinates] = inst.args;
  const { bindings, index, args, position } = openImageAccess(emitter, inst, "read", coordinates);
  const name = coordinates.type.isFloat ? "__check_sampled_read" : "__check_indexed_read";
  const isUndefined = emitter.call(name, [...args, emitter.value(sampler), ...position], bindings);
  emitCall(emitter, inst);
  if (!mayBeUndefined) return;
  const origin = emitter.build.op("shl", index, ORIGIN_SHIFT);
  emitter.shadows.set(inst, { bits: poisoned(emitter, [isUndefined], inst.type), origin });
}

function emitImageWrite(emitter: Emitter, inst: Call): void {
  const [, coordinates, colour] = inst.args;
  const { bindings, index, image, site, args, position } = openImageAccess(emitter, inst, "write", coordinates);
  const { bits, origin } = emitter.shadow(colour);
  if (integerValue(bits) !== 0n) {
    const undefinedBits = emitter.call("__undefined_channels", [image, bits]);
    emitter.when(emitter.isAnySet(undefinedBits), () => emitter.report(site, "UNDEFINED_STORE", index, 0, origin));
  }
  const pixel = emitter.stage(emitter.call("__encode_pixel", [image, emitter.value(colour)], bindings));
  emitter.call("__check_write", [...args, pixel, ...position], bindings);
  emitCall(emitter, inst);
}
