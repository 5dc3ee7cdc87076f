// Asserts that an access is inside its object and its arrays, and is aligned.

import { constant, integerValue, type Value } from "../../../../ir/core/module.ts";
import { I32, I64 } from "../../../../ir/core/types.ts";
import { defined } from "../../../../support/assert.ts";
import { type Access, pathOf, strideOf } from "../../analysis/accesses.ts";
import { extentsOf } from "../../prove/images.ts";
import { needsCheck } from "../plan.ts";
import type { Emitter } from "./emitter.ts";

export function checkAddress(emitter: Emitter, access: Access): void {
  const { build, plan } = emitter;
  const { pointer, region } = access;
  if (needsCheck(plan, access, "subscripts")) {
    for (const { args, attr } of pathOf(pointer).steps) {
      if (attr.length !== undefined) assertBelow(emitter, emitter.value(args[1]), constant(I64, attr.length));
    }
  }
  if (needsCheck(plan, access, "bounds")) (access.coordinates ? checkCoordinates : checkBounds)(emitter, access);
  if (isAlwaysAligned(access)) return;
  const offset = build.op("mul", build.convert("trunc", emitter.placeOf(pointer).position, I32), region.granuleBytes);
  emitter.assert(build.op("eq", build.op("and", offset, access.alignBytes - 1), access.phaseBytes));
}

/** Given that its object is. */
export function isAlwaysAligned({ pointer, region, alignBytes, phaseBytes, isCarried }: Access): boolean {
  const { steps } = pathOf(pointer);
  if (isCarried && region.granuleBytes % alignBytes !== 0) return false;
  let rest = -phaseBytes;
  for (const step of steps) {
    const known = integerValue(step.args[1]);
    if (known !== undefined) rest += Number((known * BigInt(step.attr.scaleBytes)) % BigInt(alignBytes));
    else if (strideOf(step) % alignBytes !== 0) return false;
  }
  return rest % alignBytes === 0;
}

/** Where there is one subscript, that is compared with the number of elements, which keeps the test in 32 bits. */
function checkBounds(emitter: Emitter, { pointer, region, sizeBytes }: Access): void {
  const { build } = emitter;
  const { position, size } = emitter.startOf(pointer);
  const steps = emitter.stepsOf(pointer);
  const subscripts = steps.filter(({ index }) => index.op !== "const");
  const offset = steps.reduce((sum, { index, granules }) => sum + Number(integerValue(index) ?? 0n) * granules, 0);
  const countFor = (start: number, step: number): Value => {
    const room = build.op("add", size, step - start - sizeBytes / region.granuleBytes);
    return build.op("udiv", build.op("smax", room, 0), step);
  };
  const isSimple = integerValue(position) === 0n && subscripts.length === 1 && offset >= 0 && offset < 2 ** 32;
  if (isSimple && subscripts[0].granules > 0)
    assertBelow(emitter, subscripts[0].index, countFor(offset, subscripts[0].granules));
  else assertBelow(emitter, emitter.placeOf(pointer).position, countFor(0, 1));
}

function checkCoordinates(emitter: Emitter, access: Access): void {
  const { build } = emitter;
  for (const [axis, extent] of extentsOf(access).entries()) {
    const coordinate = build.extract(emitter.value(defined(access.coordinates)), axis);
    emitter.assert(build.op("ult", coordinate, build.emit("imageInfo", I32, [emitter.value(access.pointer)], extent)));
  }
}

function assertBelow(emitter: Emitter, index: Value, count: Value): void {
  const { build } = emitter;
  const isNarrow = (index.op === "sext" || index.op === "zext") && index.args[0].type === I32;
  if (!isNarrow) {
    emitter.assert(build.op("ult", index, count));
    return;
  }
  const limit = build.op("umin", count, index.op === "sext" ? 2 ** 31 : 2 ** 32 - 1);
  emitter.assert(build.op("ult", index.args[0], build.convert("trunc", limit, I32)));
}
