// Tracks each pointer's provenance, its object and offset, also through memory and integers.
//
// A pointer that is stored in private or local memory keeps its provenance in the two tags of its words, with a
// checksum of its value that detects a stale tag. Any other loaded pointer is looked up by its address.

import { constant, FALSE, type Value } from "../../../ir/core/module.ts";
import type { Access } from "../../../ir/core/ops.ts";
import { I1, I32, I64, PTR } from "../../../ir/core/types.ts";
import { UNCHECKED } from "../analysis/objects.ts";
import { basePointerOf } from "../analysis/points-to.ts";
import { POINTER_TAG } from "../layout.ts";
import { type Emitter, type Pointer, type Provenance, word } from "./emitter.ts";
import { currentGeneration, GENERATION_BITS } from "./lifetimes.ts";

/** At most this many escaped private and local objects are looked up by address. Others go unchecked. */
const MAX_ESCAPED = 12;

/** The provenance of any pointer that is not loaded from memory. */
export function derivePointer(emitter: Emitter, inst: Value): Provenance {
  const { build } = emitter;
  const [first, second, third] = inst.args;
  switch (inst.op) {
    case "ptradd": {
      const { index, offset, generation } = emitter.pointer(first);
      return {
        index,
        generation,
        offset: build.op("add", offset, build.op("mul", emitter.value(second), inst.attr.scaleBytes)),
      };
    }
    case "spaceCast":
      return emitter.pointer(first);
    case "select": {
      const [condition, a, b] = [emitter.value(first), emitter.pointer(second), emitter.pointer(third)];
      return {
        index: build.select(condition, a.index, b.index),
        offset: build.select(condition, a.offset, b.offset),
        generation: build.select(condition, a.generation, b.generation),
      };
    }
    case "inttoptr": {
      const base = basePointerOf(first);
      if (!base) return lookUp(emitter, emitter.value(inst));
      const { index, offset, generation, address } = emitter.pointer(base);
      const distance = build.op("sub", emitter.value(first), build.convert("ptrtoint", address, I64));
      return { index, generation, offset: build.op("add", offset, distance) };
    }
    default: {
      const object = emitter.plan.analysis.objectOf(inst) ?? UNCHECKED;
      return { index: word(UNCHECKED.index), offset: constant(I64, 0), generation: currentGeneration(emitter, object) };
    }
  }
}

export function shadowAddress({ build }: Emitter, address: Value, distance: Value): Value {
  return build.emit("ptradd", PTR, [address, distance], { scaleBytes: 1 });
}

export function storeProvenance(emitter: Emitter, place: Pointer, stored: Pointer, access: Access): void {
  const { build } = emitter;
  const tags = emitter.field(place, "tags");
  emitter.when(build.op("ne", tags, 0), () => {
    const address = shadowAddress(emitter, place.address, tags);
    const { generationBits, maxOffset } = secondTagOf(emitter);
    const offset = build.op("smax", build.op("smin", stored.offset, maxOffset), -maxOffset);
    const shifted = build.op("shl", build.convert("trunc", offset, I32), generationBits);
    build.store(address, build.op("xor", checksumOf(emitter, stored.address), stored.index), access);
    build.store(build.offset(address, 4), build.op("or", shifted, stored.generation), access);
  });
}

/** The provenance of `loaded`, which has just been read from `place`. */
export function loadProvenance(emitter: Emitter, place: Pointer, loaded: Value, access: Access): Provenance {
  const { build } = emitter;
  const tags = emitter.field(place, "tags");
  const { generationBits, maxOffset } = secondTagOf(emitter);
  const [isValidTag, taggedIndex, second] = emitter.choose(build.op("ne", tags, 0), () => {
    const address = shadowAddress(emitter, place.address, tags);
    const index = build.op("xor", build.load(I32, address, access), checksumOf(emitter, loaded));
    return [build.op("ult", index, 2 ** 16), index, build.load(I32, build.offset(address, 4), access)];
  }, [FALSE, word(0), word(0)]);
  const taggedOffset = build.convert("sext", build.op("ashr", second, generationBits), I64);
  const isClamped = build.op("ule", constant(I64, 2 * maxOffset - 1), build.op("add", taggedOffset, maxOffset - 1));
  // An offset that did not fit in its tag follows from the address, if the object is a buffer.
  const [fullOffset] = emitter.choose(build.op("and", isValidTag, isClamped), () => {
    const start = emitter.objectAddress(taggedIndex);
    const distance = build.op("sub", build.convert("ptrtoint", loaded, I64), start);
    return [build.select(build.op("ne", start, 0), distance, taggedOffset)];
  }, [taggedOffset]);
  const [index, offset, generation] = emitter.choose(build.not(isValidTag), () => {
    const found = lookUp(emitter, loaded);
    return [found.index, found.offset, found.generation];
  }, [taggedIndex, fullOffset, build.op("and", second, 2 ** generationBits - 1)]);
  return { index, offset, generation };
}

/** A pointer's second tag has its offset, above its generation if the kernel has any. */
function secondTagOf({ generations }: Emitter): { generationBits: number; maxOffset: number } {
  const generationBits = generations.size > 0 ? GENERATION_BITS : 0;
  return { generationBits, maxOffset: 2 ** (31 - generationBits) - 1 };
}

/** The upper half of a pointer's first tag. */
function checksumOf({ build }: Emitter, pointer: Value): Value {
  const low = build.convert("trunc", build.convert("ptrtoint", pointer, I64), I32);
  return build.op("or", build.op("shl", build.op("xor", low, build.op("lshr", low, 15)), 16), POINTER_TAG);
}

function lookUp(emitter: Emitter, pointer: Value): Provenance {
  const { build } = emitter;
  const integer = (value: Value): Value => build.convert("ptrtoint", value, I64);
  const isIn = (space: "local" | "private"): Value => build.emit("inSpace", I1, [pointer], space);
  let [index, offset] = emitter.choose(build.not(build.op("or", isIn("local"), isIn("private"))), () => {
    const found = emitter.call("__find_object", [emitter.group, integer(pointer)]);
    return [found, build.op("sub", integer(pointer), emitter.objectAddress(found))];
  }, [word(UNCHECKED.index), constant(I64, 0)]);
  for (const [key, object] of [...emitter.plan.analysis.escaped].slice(0, MAX_ESCAPED)) {
    const start =
      "sizeBytes" in key
        ? build.address(emitter.variable(key))
        : build.fn.blocks[0].params[object.kind === "argument" ? object.position : 0];
    const distance = build.op("sub", integer(pointer), integer(start));
    const size = emitter.field({ object, index: word(object.index) }, "read_limit");
    const isInside = build.op("ule", distance, size);
    index = build.select(isInside, word(object.index), index);
    offset = build.select(isInside, distance, offset);
  }
  if (emitter.plan.analysis.escaped.size > MAX_ESCAPED) {
    emitter.when(build.op("eq", index, UNCHECKED.index), () => emitter.call("__note_lost_pointer", [emitter.group]));
  }
  return { index, offset, generation: word(0) };
}
