// Emits an access group (see access-groups.ts) for a whole gang, as wide accesses and shuffles.

import { FALSE, TRUE, type Value } from "../../../ir/core/module.ts";
import type { Access } from "../../../ir/core/ops.ts";
import { I8, I16, I32, I64, type Type } from "../../../ir/core/types.ts";
import { defined } from "../../../support/assert.ts";
import type { AccessGroup, Member } from "../analysis/access-groups.ts";
import { VARYING } from "../analysis/shape.ts";
import type { Address } from "./gang-addresses.ts";
import type { GangValues, Mask, Parts } from "./gang-values.ts";
import { joinQuads, QUAD, shuffle, transposeQuads } from "./shuffles.ts";
import { loadInterleaved, storeInterleaved } from "./widen-interleaved.ts";
import type { MemoryWidener } from "./widen-memory.ts";

export function loadGroup(group: AccessGroup, mask: Mask, values: GangValues, memory: MemoryWidener): void {
  const { build } = values;
  const { address, access } = startOf(group, memory);
  const plan = group.interleaving;
  const bind = ({ inst, offsetBytes }: Member, words: Parts): void => {
    const type = values.vectorType(inst.type);
    const parts = words.map((word) => {
      const shifted = offsetBytes % 4 === 0 ? word : build.op("lshr", word, (offsetBytes % 4) * 8);
      return build.convert(type.bits < 32 ? "trunc" : "bitcast", shifted, type);
    });
    values.bind(inst, parts);
  };
  if (plan) {
    const loaded = loadInterleaved({ plan, address: address.widened, mask, access }, values);
    for (const [index, { members }] of plan.fields.entries()) for (const member of members) bind(member, loaded[index]);
    return;
  }
  const loader = new WordLoader(values, memory, mask, access);
  const extentBytes = Math.max(...group.members.map((member) => member.offsetBytes + member.sizeBytes));
  const words = loader.load(address, memory.addresses.hasSlack(access) ? 4 * defined(group.words) : extentBytes);
  for (const member of group.members) bind(member, words[member.offsetBytes >> 2]);
}

export function storeGroup(group: AccessGroup, mask: Mask, values: GangValues, memory: MemoryWidener): void {
  const { build, gang } = values;
  const { address, access } = startOf(group, memory);
  const plan = group.interleaving;
  // The members start a new word, or double word, unless they continue the last one.
  const words: Parts[] = [];
  for (const { inst, offsetBytes, sizeBytes } of group.members) {
    const earlier = offsetBytes % 4 === 0 ? undefined : words.pop();
    const type = values.vectorType(sizeBytes === 8 ? I64 : I32);
    const parts = values.vectors(values.of(inst.args[1])).map((part, vector) => {
      const word = build.convert(sizeBytes < 4 ? "zext" : "bitcast", part, type);
      return earlier ? build.op("or", earlier[vector], build.op("shl", word, (offsetBytes % 4) * 8)) : word;
    });
    words.push(parts);
  }

  if (plan) {
    storeInterleaved({ plan, address: address.widened, mask, access }, words, values);
  } else if (group.words === 4) {
    const places = memory.addresses.writable(address, mask);
    for (let vector = 0; vector < gang.vectors; vector++) {
      const rows = transposeQuads(
        build,
        words.map((word) => word[vector]),
      );
      for (let lane = 0; lane < gang.lanes; lane++) {
        const quad = lane & -4;
        const chunk =
          gang.lanes === 4 ? rows[lane] : shuffle(build, rows[lane % 4], rows[lane % 4], 4, (i) => quad + i);
        build.store(memory.addresses.lane(places, vector, lane), chunk, access);
      }
    }
  } else if (group.words === 2 && !mask && values.shapes.stride(address.widened.shape) === 8) {
    for (let vector = 0; vector < gang.vectors; vector++) {
      for (const half of [0, gang.lanes / 2]) {
        const pick = (i: number): number => (i % 2) * gang.lanes + half + (i >> 1);
        const pairs = shuffle(build, words[0][vector], words[1][vector], gang.lanes, pick);
        build.store(values.lane(address.widened, vector, half), pairs, access);
      }
    }
  } else if (words.length === 2 && words.every(([part]) => part.type.bits === 32)) {
    // A scatter costs the same for each lane whatever its width.
    const wide = (word: Value): Value => build.convert("zext", word, values.vectorType(I64));
    const parts = words[0].map((low, vector) => build.op("or", wide(low), build.op("shl", wide(words[1][vector]), 32)));
    memory.storeVectors(address, { shape: VARYING, parts }, mask, access);
  } else {
    for (const [i, parts] of words.entries()) {
      memory.storeVectors(memory.addresses.displaced(address, 4 * i), { shape: VARYING, parts }, mask, access);
    }
  }
}

function startOf({ leader }: AccessGroup, memory: MemoryWidener): { address: Address; access: Access } {
  const address = memory.addresses.displaced(memory.addresses.of(leader.inst.args[0]), -leader.offsetBytes);
  return { address, access: { space: leader.inst.attr.space, alignBytes: 1 } };
}

/** Loads up to 16 consecutive bytes in each lane. Where memory has no slack, it touches no others. */
class WordLoader {
  private readonly values: GangValues;
  private readonly memory: MemoryWidener;
  private readonly mask: Mask;
  private readonly access: Access;

  constructor(values: GangValues, memory: MemoryWidener, mask: Mask, access: Access) {
    this.values = values;
    this.memory = memory;
    this.mask = mask;
    this.access = access;
  }

  /** Returns each word across the gang. */
  load(address: Address, sizeBytes: number): Parts[] {
    const count = sizeBytes >> 2;
    const words = this.wholeWords(address, count);
    if (sizeBytes % 4 === 0) return words;
    return [...words, this.partOfWord(this.memory.addresses.displaced(address, 4 * count), sizeBytes % 4)];
  }

  private wholeWords(address: Address, count: number): Parts[] {
    const { values, memory, mask, access } = this;
    const { build } = values;
    if (count <= 1) return count === 0 ? [] : [memory.loadVectors(I32, address, mask, access)];
    const hasSlack = memory.addresses.hasSlack(access);
    if (count === 2 && values.shapes.stride(address.widened.shape) === 8 && (hasSlack || !mask)) {
      return this.interleavedPairs(address);
    }
    if (count === 2 && memory.isInTable({ address, sizeBytes: 4, mask, access })) {
      return [0, 4].map((by) => memory.loadVectors(I32, memory.addresses.displaced(address, by), mask, access));
    }
    if (hasSlack || count > 2) return this.transposed(address, hasSlack ? QUAD.lanes : count).slice(0, count);
    const pairs = memory.loadVectors(I64, address, mask, access);
    const half = (pair: Value, shift: number): Value =>
      build.convert("trunc", build.op("lshr", pair, shift), values.vectorType(I32));
    return [0, 32].map((shift) => pairs.map((pair) => half(pair, shift)));
  }

  private partOfWord(address: Address, sizeBytes: number): Parts {
    const { values, memory, mask, access } = this;
    const { build } = values;
    const gather = (at: Address, type: Type): Parts =>
      memory.loadVectors(type, at, mask, access).map((part) => build.convert("zext", part, values.vectorType(I32)));
    if (sizeBytes < 3) return gather(address, sizeBytes === 1 ? I8 : I16);
    const inTwoParts = (): Parts => {
      const { widened, indexed } = address;
      const irregular = { widened, indexed };
      const [low, high] = [gather(irregular, I16), gather(memory.addresses.displaced(irregular, 2), I8)];
      return low.map((part, vector) => build.op("or", part, build.op("shl", high[vector], 16)));
    };
    return memory.loadWithoutGather({ address, sizeBytes, mask, access }, inTwoParts) ?? inTwoParts();
  }

  private interleavedPairs(address: Address): Parts[] {
    const { values, mask, access } = this;
    const { build, gang } = values;
    const halves = this.memory.addresses
      .readableStarts(address, mask, access)
      .map((start) =>
        [0, 4 * gang.lanes].map((by) => build.load(values.vectorType(I32), values.plus(start, by), access)),
      );
    return [0, 1].map((word) =>
      halves.map(([low, high]) => shuffle(build, low, high, gang.lanes, (i) => 2 * i + word)),
    );
  }

  /** Loads the first `count` words of a quad for each lane, and transposes them. */
  private transposed(address: Address, count: number): Parts[] {
    const { values, access } = this;
    const { build, gang } = values;
    const { addresses } = this.memory;
    const places = addresses.readable(address, this.mask, access);
    const wanted = count < QUAD.lanes && build.vector([0, 1, 2, 3].map((word) => (word < count ? TRUE : FALSE)));
    const loadQuad = (at: Value): Value =>
      wanted ? build.emit("maskedLoad", QUAD, [at, wanted], access) : build.load(QUAD, at, access);
    const byVector: Value[][] = [];
    for (const [vector, first] of values.firstEqualVectors(places.widened).entries()) {
      const row = (lane: number): Value =>
        joinQuads(build, gang.lanes, (quad) => loadQuad(addresses.lane(places, vector, 4 * quad + lane)));
      byVector.push(first === vector ? transposeQuads(build, [0, 1, 2, 3].map(row)) : byVector[first]);
    }
    return [0, 1, 2, 3].map((word) => byVector.map((words) => words[word]));
  }
}
