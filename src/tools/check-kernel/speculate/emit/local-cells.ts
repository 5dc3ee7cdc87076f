// Definedness and races in local memory. Each granule has a 32-bit cell, which is 0 until it is written, and then a stamp.

import type { Access as AccessAttributes } from "../../../../ir/core/ops.ts";
import { I32 } from "../../../../ir/core/types.ts";
import type { Access } from "../../analysis/accesses.ts";
import { mayRace, needsCheck } from "../plan.ts";
import { type Emitter, word } from "./emitter.ts";
import { EXPIRED, Stamps } from "./stamps.ts";

const CELL: AccessAttributes = { space: "local", alignBytes: 4 };
const CONTENDED: AccessAttributes = { ...CELL, volatile: true };

export class LocalCells {
  /** If any race is checked. */
  readonly stamps: Stamps | undefined;
  private readonly emitter: Emitter;

  /** Emits the clearing of the cells, which a barrier must follow. */
  constructor(emitter: Emitter) {
    const { build, plan, subject, localId, groupSize } = emitter;
    const regions = subject.accesses.regions.filter(({ kind, accesses }) => kind === "local" && accesses.length > 0);
    this.emitter = emitter;
    if (regions.some((region) => mayRace(plan, region))) this.stamps = new Stamps(emitter);
    for (const root of regions.flatMap(({ roots }) => roots)) {
      const { shadow, size } = emitter.placeOfRoot(root);
      emitter.loop(localId, build.convert("trunc", size, I32), groupSize, (index) =>
        build.store(emitter.advance(shadow, index, 4), word(0), CELL),
      );
    }
  }

  visit(access: Access): void {
    const { emitter } = this;
    const { build, plan, subject } = emitter;
    const cells = emitter.mirror(access.pointer, emitter.startOf(access.pointer).shadow, 4);
    const stamps = needsCheck(plan, access, "races") ? this.stamps : undefined;
    const hasStamps = mayRace(plan, access.region);
    emitter.repeat(access.sizeBytes / access.region.granuleBytes, (index) => {
      const cell = emitter.wordAt(emitter.advance(cells, index, 4), stamps ? CONTENDED : CELL);
      const old = cell.get();
      if (access.reads && subject.checksDefinedness) emitter.assert(build.op("ne", old, 0));
      if (stamps) stamps.claim(access, cell, old);
      else if (!access.reads) cell.set(hasStamps ? build.op("smax", old, EXPIRED) : word(EXPIRED));
    });
  }
}
