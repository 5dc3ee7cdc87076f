// Definedness and races in local memory. Each granule has a 32-bit cell, which is 0 until it is written. It holds a stamp
// that says who has accessed the granule since the last barrier. Stamps grow at each barrier, so earlier ones expire.
//
// One thread runs a group, so only the lanes of one vector can access a cell at once. Each stores its stamp and loads
// it again, and so sees if another lane has stored there too.

import type { Value } from "../../../ir/core/module.ts";
import type { Access as AccessAttributes } from "../../../ir/core/ops.ts";
import { I32 } from "../../../ir/core/types.ts";
import type { Access } from "../analysis/accesses.ts";
import { type Emitter, word } from "./emitter.ts";
import { mayRace, needsCheck } from "./plan.ts";

/** Added to the barrier interval's first stamp. An odd stamp is a write's, and each work-item has two of its own. */
const STAMPS = { readByMany: 0, atomic: 1, firstItem: 2 } as const;
/** Defined, and expired. */
const WRITTEN = 1;
const CELL: AccessAttributes = { space: "local", alignBytes: 4 };
const CONTENDED: AccessAttributes = { ...CELL, volatile: true };

export class LocalCells {
  private readonly emitter: Emitter;
  private readonly first: ReturnType<Emitter["state"]>;

  /** Emits the clearing of the cells, which a barrier must follow. */
  constructor(emitter: Emitter) {
    const { build, subject, localId, groupSize } = emitter;
    this.emitter = emitter;
    this.first = emitter.state(word(WRITTEN + 1));
    for (const region of subject.accesses.regions) {
      if (region.kind !== "local" || region.accesses.length === 0) continue;
      for (const root of region.roots) {
        const { shadow, size } = emitter.placeOfRoot(root);
        emitter.loop(localId, build.convert("trunc", size, I32), groupSize, (index) =>
          build.store(emitter.advance(shadow, index, 4), word(0), CELL),
        );
      }
    }
  }

  passBarrier(): void {
    const { build, plan, subject, groupSize } = this.emitter;
    if (!subject.accesses.regions.some((region) => region.kind === "local" && mayRace(plan, region))) return;
    const next = build.op("add", this.first.get(), build.op("add", build.op("shl", groupSize, 1), STAMPS.firstItem));
    this.emitter.assert(build.op("slt", next, 2 ** 31 - 2 ** 20));
    this.first.set(next);
  }

  visit(access: Access): void {
    const { emitter } = this;
    const { build, plan, subject } = emitter;
    const cells = emitter.mirror(access.pointer, "shadow", 4);
    const isContended = needsCheck(plan, access, "races");
    const keepsStamps = mayRace(plan, access.region);
    emitter.repeat(access.sizeBytes / access.region.granuleBytes, (index) => {
      const cell = emitter.advance(cells, index, 4);
      const old = build.load(I32, cell, isContended ? CONTENDED : CELL);
      if (access.reads && subject.checksDefinedness) emitter.assert(build.op("ne", old, 0));
      if (isContended) this.claim(access, cell, old);
      else if (!access.reads) build.store(cell, keepsStamps ? build.op("smax", old, WRITTEN) : word(WRITTEN), CELL);
    });
  }

  private claim({ isAtomic, writes }: Access, cell: Value, old: Value): void {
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
      build.store(cell, atomic, CONTENDED);
    } else if (writes) {
      emitter.assert(isFree);
      build.store(cell, written, CONTENDED);
      emitter.assert(build.op("eq", build.load(I32, cell, CONTENDED), written));
    } else {
      const readByMany = build.op("add", first, STAMPS.readByMany);
      emitter.assert(build.op("or", isFree, build.op("eq", build.op("and", old, 1), 0)));
      const stamp = build.select(isOwn, old, build.select(isExpired, read, readByMany));
      build.store(cell, stamp, CONTENDED);
      build.when(build.op("ne", build.load(I32, cell, CONTENDED), stamp), () =>
        build.store(cell, readByMany, CONTENDED),
      );
    }
  }
}
