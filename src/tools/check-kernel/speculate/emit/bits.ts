// The definedness bits of buffers and images: a read asserts that they are all set, and a write sets them.

import { constant, type Value } from "../../../../ir/core/module.ts";
import { I32, I64, integerType, type Type } from "../../../../ir/core/types.ts";
import { defined } from "../../../../support/assert.ts";
import type { Access } from "../../analysis/accesses.ts";
import { type Emitter, SHADOW_ACCESS } from "./emitter.ts";

export const PIXEL_SIZES = [1, 2, 4, 8, 16];

export function visitBits(emitter: Emitter, access: Access): void {
  const { build } = emitter;
  const { pointer, region, reads, sizeBytes, coordinates } = access;
  if (coordinates && reads) return;
  build.when(build.op("ne", emitter.startOf(pointer).shadow, 0), () => {
    if (coordinates) setPixel(emitter, access);
    else {
      const start = emitter.mirror(pointer, emitter.startOf(pointer).shadow, region.granuleBytes);
      if (!reads) setBits(emitter, start, sizeBytes);
      else
        forEachPiece(emitter, start, sizeBytes, (at, type) =>
          emitter.assert(build.op("eq", build.load(type, at, SHADOW_ACCESS), -1)),
        );
    }
  });
}

function setPixel(emitter: Emitter, { pointer, region, coordinates }: Access): void {
  const { build } = emitter;
  const pitches = (["rowPitch", "slicePitch"] as const).map((field) =>
    build.emit("imageInfo", I32, [emitter.value(pointer)], field),
  );
  const [x, y, z] = [0, 1, 2].map((axis) => build.extract(emitter.value(defined(coordinates)), axis));
  const rowOffset = build.op("add", build.op("mul", y, pitches[0]), build.op("mul", z, pitches[1]));
  const row = emitter.advance(emitter.startOf(pointer).shadow, build.convert("zext", rowOffset, I64), 1);
  const pixelBytes = emitter.field(Number(region.roots[0]), "pixelBytes", I32);
  for (const size of PIXEL_SIZES) {
    build.when(build.op("eq", pixelBytes, size), () => setBits(emitter, emitter.advance(row, x, size), size));
  }
}

function setBits(emitter: Emitter, start: Value, sizeBytes: number): void {
  forEachPiece(emitter, start, sizeBytes, (at, type) => emitter.build.store(at, constant(type, -1), SHADOW_ACCESS));
}

function forEachPiece(emitter: Emitter, start: Value, sizeBytes: number, visit: (at: Value, type: Type) => void): void {
  const pieceBytes = Math.min(sizeBytes & -sizeBytes, sizeBytes === 8 ? 8 : 4);
  emitter.repeat(sizeBytes / pieceBytes, (index) =>
    visit(emitter.advance(start, index, pieceBytes), integerType(8 * pieceBytes)),
  );
}
