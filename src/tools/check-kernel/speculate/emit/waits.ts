// Traps in a loop that waits. The values that control a loop which polls memory are hashed, and it has made no progress
// if two iterations in a row give the same hash. A loop that probes a table or takes work from a queue never does.

import type { Block, Value } from "../../../../ir/core/module.ts";
import { I32, integerType, PTR } from "../../../../ir/core/types.ts";
import type { SpinLoop } from "../../instrument/spin-loops.ts";
import { type Emitter, mix, type Word, word } from "./emitter.ts";

export class WaitCheck {
  private readonly emitter: Emitter;
  private readonly spin: SpinLoop;
  private readonly hash: Word;
  private readonly lastHash: Word;

  constructor(emitter: Emitter, spin: SpinLoop) {
    this.emitter = emitter;
    this.spin = spin;
    this.hash = emitter.state(word(0));
    this.lastHash = emitter.state(word(0));
  }

  /** Comes after the value's copy. */
  visit(original: Value): void {
    if (!this.spin.inputs.has(original)) return;
    const { build } = this.emitter;
    const value = this.emitter.value(original);
    for (let lane = 0; lane < value.type.lanes; lane++) {
      const bits = build.convert(
        value.type === PTR ? "ptrtoint" : "bitcast",
        build.extract(value, lane),
        integerType(value.type.bits),
      );
      this.hash.set(mix(build, this.hash.get(), build.resize(bits, I32, false)));
      if (value.type.bits === 64)
        this.hash.set(mix(build, this.hash.get(), build.convert("trunc", build.op("lshr", bits, 32), I32)));
    }
  }

  /** Comes first in a block. */
  enter(block: Block): void {
    if (block !== this.spin.loop.header) return;
    const { emitter } = this;
    const hash = emitter.build.op("or", this.hash.get(), 1);
    emitter.assert(emitter.build.op("ne", hash, this.lastHash.get()));
    this.lastHash.set(hash);
    this.hash.set(word(1));
  }

  /** Comes last in a block. What an earlier run of the loop has left must not seem to be repeated. */
  leave(block: Block): void {
    if (!this.spin.loop.entries.some(({ from }) => from === block)) return;
    this.hash.set(word(2));
    this.lastHash.set(word(0));
  }
}
