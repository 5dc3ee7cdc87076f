// The definedness of private memory. A granule's cell is 0 until it is written, and a copy between private objects takes
// the cells along. Where the optimiser unrolls the loops over an array, these checks fold away.

import { constant, type Inst, type Value, type Variable } from "../../../../ir/core/module.ts";
import type { Access as AccessAttributes } from "../../../../ir/core/ops.ts";
import { integerType, VOID } from "../../../../ir/core/types.ts";
import { defined } from "../../../../support/assert.ts";
import type { Access, Region } from "../../analysis/accesses.ts";
import { usedBytes } from "../../instrument/padding.ts";
import { cellBytesOf, shadowBytesOf } from "../plan.ts";
import { type Emitter, word } from "./emitter.ts";

/** In a larger struct, padding is not told from data. */
const MAX_PADDED_CELLS = 256;

export function declareCells(emitter: Emitter, variable: Variable): void {
  const region = emitter.subject.accesses.regionOf(variable);
  if (!region) return;
  const attributes = { sizeBytes: shadowBytesOf(region, variable.sizeBytes), to: cellAccess(region) };
  emitter.build.emit("clear", VOID, [emitter.placeOfRoot(variable).shadow], attributes);
}

export function visitPrivate(emitter: Emitter, access: Access): void {
  const { build } = emitter;
  const { inst, region } = access;
  const [source, target] = emitter.subject.accesses.of(inst);
  if (inst.op === "copy" && source.region.kind === target.region.kind) {
    if (access === source) return;
    const sides = { to: cellAccess(region), from: cellAccess(region) };
    const sizeBytes = (access.sizeBytes / region.granuleBytes) * cellBytesOf(region);
    build.emit("copy", VOID, [cellsOf(emitter, target), cellsOf(emitter, source)], { sizeBytes, ...sides });
    return;
  }
  const cells = cellsOf(emitter, access);
  const type = integerType(8 * cellBytesOf(region));
  const visit = (index: Value): void => {
    const cell = emitter.advance(cells, index, cellBytesOf(region));
    if (access.reads) emitter.assert(build.op("ne", build.load(type, cell, cellAccess(region)), 0));
    else build.store(cell, constant(type, 1), cellAccess(region));
  };
  const used =
    inst.op === "copy" && access.reads && target.region.kind === "buffer" ? usedCells(inst, region) : undefined;
  if (used) for (const index of used) visit(word(index));
  else emitter.repeat(access.sizeBytes / region.granuleBytes, visit);
}

/** Padding may be copied to a buffer. */
function usedCells({ attr }: Inst<"copy">, { granuleBytes }: Region): number[] | undefined {
  const count = attr.sizeBytes / granuleBytes;
  const used = count <= MAX_PADDED_CELLS ? usedBytes(attr.sourceType) : undefined;
  if (used?.length !== attr.sizeBytes) return undefined;
  const isUsed = (index: number): boolean =>
    defined(used)
      .subarray(index * granuleBytes, (index + 1) * granuleBytes)
      .some(Boolean);
  return Array.from({ length: count }, (_, index) => index).filter(isUsed);
}

function cellsOf(emitter: Emitter, { pointer, region }: Access): Value {
  return emitter.mirror(pointer, emitter.startOf(pointer).shadow, cellBytesOf(region));
}

function cellAccess(region: Region): AccessAttributes {
  return { space: "private", alignBytes: cellBytesOf(region) };
}
