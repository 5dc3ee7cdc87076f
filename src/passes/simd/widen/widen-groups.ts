// Emits a group of neighbouring accesses (see access-groups.ts) as whole words.

import type { Builder } from "../../../ir/core/builder.ts";
import type { Value } from "../../../ir/core/module.ts";
import type { Access } from "../../../ir/core/ops.ts";
import { I32, typeOf, withLanes } from "../../../ir/core/types.ts";
import type { AccessGroup } from "../analysis/access-groups.ts";
import { VARYING } from "../analysis/shape.ts";
import type { GangValues, Mask, Parts } from "./gang-values.ts";
import type { Address, MemoryWidener } from "./widen-memory.ts";

const CHUNK = typeOf("i32", 4);

export function loadGroup(group: AccessGroup, mask: Mask, values: GangValues, memory: MemoryWidener): void {
  const { build } = values;
  const { address, access } = startOf(group, memory);
  let words: Parts[];
  if (group.words === 1) {
    words = [memory.loadVectors(I32, address, mask, access)];
  } else {
    const byVector = loadRows(group.words, address, mask, access, values, memory);
    words = byVector[0].map((_, word) => byVector.map((row) => row[word]));
  }
  for (const { inst, offsetBytes } of group.members) {
    const type = values.vectorType(inst.type);
    const parts = words[offsetBytes >> 2].map((word) => {
      const shifted = offsetBytes % 4 === 0 ? word : build.op("lshr", word, (offsetBytes % 4) * 8);
      return build.convert(type.bits < 32 ? "trunc" : "bitcast", shifted, type);
    });
    values.bind(inst, parts);
  }
}

export function storeGroup(group: AccessGroup, mask: Mask, values: GangValues, memory: MemoryWidener): void {
  const { build, gang } = values;
  const { address, access } = startOf(group, memory);
  const words: Parts[] = [];
  for (const { inst, offsetBytes } of group.members) {
    const earlier: Parts | undefined = words[offsetBytes >> 2];
    words[offsetBytes >> 2] = values.vectors(values.of(inst.args[1])).map((part, vector) => {
      const word = build.convert(part.type.bits < 32 ? "zext" : "bitcast", part, values.vectorType(I32));
      return earlier ? build.op("or", earlier[vector], build.op("shl", word, (offsetBytes % 4) * 8)) : word;
    });
  }

  if (group.words === 4) {
    const places = memory.writable(address, mask);
    for (let vector = 0; vector < gang.vectors; vector++) {
      const rows = transposeQuads(
        build,
        words.map((word) => word[vector]),
      );
      for (let lane = 0; lane < gang.lanes; lane++) {
        const quad = lane & -4;
        const chunk =
          gang.lanes === 4 ? rows[lane] : shuffle(build, rows[lane % 4], rows[lane % 4], 4, (i) => quad + i);
        build.store(values.lane(places, vector, lane), chunk, access);
      }
    }
  } else if (group.words === 2 && !mask && values.shapes.stride(address.spread.shape) === 8) {
    for (let vector = 0; vector < gang.vectors; vector++) {
      for (const half of [0, gang.lanes / 2]) {
        const pick = (i: number): number => (i % 2) * gang.lanes + half + (i >> 1);
        const pairs = shuffle(build, words[0][vector], words[1][vector], gang.lanes, pick);
        build.store(values.lane(address.spread, vector, half), pairs, access);
      }
    }
  } else {
    for (const [i, parts] of words.entries()) {
      memory.storeVectors(memory.displaced(address, 4 * i), { shape: VARYING, parts }, mask, access);
    }
  }
}

function startOf({ anchor }: AccessGroup, memory: MemoryWidener): { address: Address; access: Access } {
  const address = memory.displaced(memory.addressOf(anchor.inst.args[0]), -anchor.offsetBytes);
  return { address, access: { space: anchor.inst.attr.space, alignBytes: 1 } };
}

/** For each vector of the gang, a vector of each word. */
function loadRows(
  words: number,
  address: Address,
  mask: Mask,
  access: Access,
  values: GangValues,
  memory: MemoryWidener,
): Value[][] {
  const { build, gang } = values;
  if (words === 2 && values.shapes.stride(address.spread.shape) === 8) {
    return memory.readableStarts(address.spread, mask).map((start) => {
      const [low, high] = [0, 4 * gang.lanes].map((by) =>
        build.load(values.vectorType(I32), values.plus(start, by), access),
      );
      return [0, 1].map((word) => shuffle(build, low, high, gang.lanes, (i) => 2 * i + word));
    });
  }
  const places = memory.readable(address, mask);
  const rows: Value[][] = [];
  const transposed = (vector: number): Value[] => {
    const row = (first: number, lanes: number): Value =>
      lanes === 4
        ? build.load(CHUNK, values.lane(places, vector, first), access)
        : shuffle(build, row(first, lanes / 2), row(first + lanes / 2, lanes / 2), lanes, (i) => i);
    return transposeQuads(
      build,
      [0, 1, 2, 3].map((first) => row(first, gang.lanes)),
    );
  };
  for (const [vector, first] of values.firstsAlike(places).entries()) {
    rows.push(first === vector ? transposed(vector) : rows[first]);
  }
  return rows;
}

/** Transposes each 4 by 4 block of four vectors, with shuffles that stay inside 128 bits. */
function transposeQuads(build: Builder, [a, b, c, d]: readonly Value[]): Value[] {
  const { lanes } = a.type;
  const mix = (x: Value, y: Value, pattern: readonly number[]): Value =>
    shuffle(build, x, y, lanes, (i) => (i & -4) + (pattern[i % 4] % 4) + (pattern[i % 4] < 4 ? 0 : lanes));
  return [
    [0, 4, 1, 5],
    [2, 6, 3, 7],
  ].flatMap((zip) => {
    const [ab, cd] = [mix(a, b, zip), mix(c, d, zip)];
    return [mix(ab, cd, [0, 1, 4, 5]), mix(ab, cd, [2, 3, 6, 7])];
  });
}

function shuffle(build: Builder, a: Value, b: Value, lanes: number, pick: (lane: number) => number): Value {
  const picks = Array.from({ length: lanes }, (_, lane) => pick(lane));
  return build.emit("shuffle", withLanes(a.type, lanes), [a, b], picks);
}
