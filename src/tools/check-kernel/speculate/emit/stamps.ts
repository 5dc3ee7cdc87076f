// Finds races within a work-group. A granule's stamp says who has accessed it since the last barrier. Stamps grow at each
// barrier, so earlier ones expire.
//
// One thread runs a group, so only the lanes of one vector can access a stamp at once. Each stores its own and loads it
// again, and so sees if another lane has stored there too.

import type { Value } from "../../../../ir/core/module.ts";
import type { Access } from "../../analysis/accesses.ts";
import { type Emitter, type Word, word } from "./emitter.ts";

/** Added to the barrier interval's first stamp. An odd stamp is a write's, and each work-item has two of its own. */
const STAMPS = { readByMany: 0, atomic: 1, firstItem: 2 } as const;
/** The highest stamp that has expired from the start. */
export const EXPIRED = 1;
const MAX_STAMP = 2 ** 31 - 2 ** 20;

export class Stamps {
  private readonly emitter: Emitter;
  private readonly first: Word;

  constructor(emitter: Emitter) {
    this.emitter = emitter;
    this.first = emitter.state(word(EXPIRED + 1));
  }

  passBarrier(): void {
    const { build, groupSize } = this.emitter;
    const next = build.op("add", this.first.get(), build.op("add", build.op("shl", groupSize, 1), STAMPS.firstItem));
    this.emitter.assert(build.op("slt", next, MAX_STAMP));
    this.first.set(next);
  }

  /** `cell` must be volatile, and `old` has just been loaded from it. */
  claim({ isAtomic, writes }: Access, cell: Word, old: Value): void {
    const { emitter } = this;
    const { build } = emitter;
    const first = this.first.get();
    const read = build.op("add", first, build.op("add", build.op("shl", emitter.localId, 1), STAMPS.firstItem));
    const written = build.op("add", read, 1);
    const isExpired = build.op("slt", old, first);
    const isOwn = build.op("eq", build.op("or", old, 1), written);
    const isFree = build.op("or", isExpired, isOwn);
    if (isAtomic) {
      const atomic = build.op("add", first, STAMPS.atomic);
      emitter.assert(build.op("or", isExpired, build.op("eq", old, atomic)));
      cell.set(atomic);
    } else if (writes) {
      emitter.assert(isFree);
      cell.set(written);
      emitter.assert(build.op("eq", cell.get(), written));
    } else {
      const readByMany = build.op("add", first, STAMPS.readByMany);
      emitter.assert(build.op("or", isFree, build.op("eq", build.op("and", old, 1), 0)));
      const stamp = build.select(isOwn, old, build.select(isExpired, read, readByMany));
      cell.set(stamp);
      build.when(build.op("ne", cell.get(), stamp), () => cell.set(readByMany));
    }
  }
}
