// Checks that a whole group passes the same barriers and collectives, in the same iterations. Each work-item hashes its
// path through those and through the loops around them, and the hashes are compared as the work-items end.

import type { Loop } from "../../../../ir/analysis/loops.ts";
import { type Block, TRUE, type Value, type Variable } from "../../../../ir/core/module.ts";
import type { Access } from "../../../../ir/core/ops.ts";
import { I32 } from "../../../../ir/core/types.ts";
import { findLoopsAround } from "../../analysis/source-loops.ts";
import { type Emitter, mix, type Word, word } from "./emitter.ts";

const ACCESS: Access = { space: "local", alignBytes: 4, volatile: true };

export function isGroupOperation(inst: Value): boolean {
  return inst.op === "barrier" || (inst.op === "call" && inst.attr.role?.kind === "groupCollective");
}

export function needsWholeSubGroup(inst: Value): boolean {
  if (inst.op === "subGroupBarrier") return true;
  return inst.op === "call" && inst.attr.role?.kind === "subGroupCollective" && inst.attr.role.operator !== undefined;
}

export function assertWholeSubGroup(emitter: Emitter): void {
  const { build, localId, groupSize, subject } = emitter;
  const leader = build.op("sub", localId, build.op("urem", localId, subject.subGroupSize));
  const size = build.op("umin", build.op("sub", groupSize, leader), subject.subGroupSize);
  emitter.assert(build.op("eq", build.op("popcount", build.emit("subGroupBallot", I32, [TRUE], undefined)), size));
}

export class PathHash {
  private readonly emitter: Emitter;
  private readonly hash: Word;
  /** The hash of the work-items that have ended, or 0. */
  private readonly agreed: Variable = { name: "", space: "local", sizeBytes: 4, alignBytes: 4, linkage: "internal" };
  private readonly headers: ReadonlySet<Block>;
  private siteCount = 0;

  /** Emits its start, which a barrier must follow. */
  constructor(emitter: Emitter) {
    const { build, subject } = emitter;
    this.emitter = emitter;
    this.hash = emitter.state(word(0));
    const loops: Loop[] = [...findLoopsAround(subject.forest, isGroupOperation).values()].flat();
    this.headers = new Set(loops.map(({ header }) => header));
    build.store(build.address(this.agreed), word(0), ACCESS);
  }

  enter(block: Block): void {
    if (this.headers.has(block)) this.mix(word(++this.siteCount));
  }

  pass(inst: Value): void {
    this.mix(word(++this.siteCount));
    if (inst.op === "barrier" && inst.args[0].op !== "const") this.mix(this.emitter.value(inst.args[0]));
  }

  /** The second load shows whether the other lanes of a vector agree. */
  end(): void {
    const { emitter } = this;
    const { build } = emitter;
    const address = build.address(this.agreed);
    const own = build.op("or", this.hash.get(), 1);
    const earlier = build.load(I32, address, ACCESS);
    emitter.assert(build.op("or", build.op("eq", earlier, 0), build.op("eq", earlier, own)));
    build.store(address, own, ACCESS);
    emitter.assert(build.op("eq", build.load(I32, address, ACCESS), own));
  }

  private mix(value: Value): void {
    this.hash.set(mix(this.emitter.build, this.hash.get(), value));
  }
}
