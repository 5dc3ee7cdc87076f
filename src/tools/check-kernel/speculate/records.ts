// The records of the words of a buffer, which detect races and are the undo log.
//
// A record's upper half is a serial number, and it has expired if that is below the launch's first. The rest of the
// number is an owner and two flags. The lower half is the word's value from before the launch, once SAVED is set. A
// word is free for one work-item to read and write, or for all to read, or for all to update atomically, and anything
// else traps. Groups run on several threads, so a record changes by compare-and-swap.

import { Builder } from "../../../ir/core/builder.ts";
import { constant, createFunc, type Func, type Value } from "../../../ir/core/module.ts";
import type { Access as AccessAttributes, Attributes } from "../../../ir/core/ops.ts";
import { I8, I32, I64, PTR, VOID } from "../../../ir/core/types.ts";
import type { Access } from "../analysis/accesses.ts";
import { type Emitter, SHADOW_ACCESS, word } from "./emitter.ts";
import { mayRace, needsCheck, SHADOWS } from "./plan.ts";

export const RECORD_BYTES = 8;
const SAVED = 1;
/** The word was undefined before the launch. */
const WAS_UNDEFINED = 2;
/** Owner 0 stands for any number of work-items. The launch's first serial number is a multiple of this. */
export const SERIALS_PER_OWNER = 4;

const RECORD: AccessAttributes = { ...SHADOW_ACCESS, alignBytes: RECORD_BYTES, volatile: true };
const DATA: AccessAttributes = { space: "global", alignBytes: 4 };
const SWAP: Attributes["atomic"] = { operation: "compareExchange", space: "global", order: "relaxed", scope: "device" };

/** The addresses that belong to one word. */
interface Word {
  readonly record: Value;
  readonly data: Value;
  readonly bits: Value;
}

export class Records {
  private readonly emitter: Emitter;
  /** The work-item's serial number, with no flags. */
  private readonly own: Value;

  constructor(emitter: Emitter) {
    const { build } = emitter;
    this.emitter = emitter;
    const item = emitter.linear(
      (axis) => build.op("sub", emitter.query("globalId", axis), emitter.query("globalOffset", axis)),
      "globalSize",
    );
    this.own = build.op("add", emitter.firstSerial, build.op("mul", build.op("add", item, 1), SERIALS_PER_OWNER));
  }

  visit(access: Access): void {
    const { emitter } = this;
    const { build, plan } = emitter;
    if (!access.writes && !needsCheck(plan, access, "races")) return;
    const isOwned = mayRace(plan, access.region);
    const hasOwnWords = access.region.granuleBytes % 4 === 0 && !access.isAtomic;
    build.when(build.op("ne", emitter.startOf(access.pointer).records, 0), () =>
      this.forEachWord(access, (each) => {
        if (access.isAtomic) this.claimForWriting(access, each, emitter.firstSerial);
        else if (!access.writes) this.claimForReading(each);
        else if (isOwned) this.claimForWriting(access, each, this.own);
        else if (hasOwnWords) this.save(access, each);
        else this.claimForWriting(access, each, emitter.firstSerial);
      }),
    );
  }

  private forEachWord(
    { pointer, region, sizeBytes, alignBytes, phaseBytes }: Access,
    visit: (word: Word) => void,
  ): void {
    const { emitter } = this;
    const { build } = emitter;
    const { granuleBytes } = region;
    const data = emitter.value(pointer);
    if (granuleBytes % 4 === 0) {
      const records = emitter.mirror(pointer, "records", (granuleBytes / 4) * RECORD_BYTES);
      const bits = emitter.mirror(pointer, "shadow", granuleBytes);
      const at = (index: Value): Word => ({
        record: emitter.advance(records, index, RECORD_BYTES),
        data: emitter.advance(data, index, 4),
        bits: emitter.advance(bits, index, 4),
      });
      emitter.repeat(sizeBytes / 4, (index) => visit(at(index)), 1);
      return;
    }
    const { position, records, shadow } = emitter.placeOf(pointer);
    const offset = build.op("mul", position, granuleBytes);
    const last = build.op("lshr", build.op("add", offset, sizeBytes - 1), 2);
    const lead = alignBytes >= 4 ? phaseBytes % 4 : 4 - alignBytes + phaseBytes;
    const visitWord = (index: Value): void => {
      const number = build.op(
        "umin",
        build.op("add", build.op("lshr", offset, 2), build.convert("zext", index, I64)),
        last,
      );
      visit({
        record: emitter.advance(records, number, RECORD_BYTES),
        data: emitter.advance(data, build.op("sub", build.op("shl", number, 2), offset), 1),
        bits: emitter.advance(shadow, number, 4),
      });
    };
    emitter.repeat(Math.ceil((lead + sizeBytes) / 4), visitWord, 1);
  }

  /** For a word that no other work-item accesses. */
  private save(access: Access, each: Word): void {
    const { build, firstSerial } = this.emitter;
    const serial = serialOf(build, build.load(I64, each.record, RECORD));
    build.when(build.not(this.isSaved(serial)), () =>
      build.store(each.record, this.saved(access, each, firstSerial), RECORD),
    );
  }

  private claimForWriting(access: Access, each: Word, owner: Value): void {
    const { emitter } = this;
    const { build } = emitter;
    const isSettled = (record: Value): Value => {
      const serial = build.op("or", serialOf(build, record), WAS_UNDEFINED);
      return build.op("eq", serial, build.op("add", owner, SAVED | WAS_UNDEFINED));
    };
    const old = build.load(I64, each.record, RECORD);
    build.when(build.not(isSettled(old)), () => {
      const serial = serialOf(build, old);
      const isExpired = build.op("ult", serial, emitter.firstSerial);
      emitter.assert(owner === this.own ? build.op("or", isExpired, build.op("eq", serial, owner)) : isExpired);
      const found = build.emit("atomic", I64, [each.record, old, this.saved(access, each, owner)], SWAP);
      emitter.assert(build.op("or", build.op("eq", found, old), isSettled(found)));
    });
  }

  /** A second swap is needed if another reader comes in between, as the other lanes of a vector may. */
  private claimForReading({ record }: Word): void {
    const { emitter, own } = this;
    const { build, firstSerial: readByMany } = emitter;
    const swap = (old: Value, serial: Value): Value => {
      emitter.assert(build.not(this.isSaved(serialOf(build, old))));
      return build.emit("atomic", I64, [record, old, recordOf(build, serial, word(0))], SWAP);
    };
    const isReadByMany = (found: Value): Value => build.op("eq", serialOf(build, found), readByMany);
    const old = build.load(I64, record, RECORD);
    const isOwn = build.op("eq", build.op("and", serialOf(build, old), -SERIALS_PER_OWNER), own);
    build.when(build.not(build.op("or", isOwn, isReadByMany(old))), () => {
      const found = swap(old, build.select(build.op("ult", serialOf(build, old), readByMany), own, readByMany));
      build.when(build.not(build.op("or", build.op("eq", found, old), isReadByMany(found))), () => {
        const last = swap(found, readByMany);
        emitter.assert(build.op("or", build.op("eq", last, found), isReadByMany(last)));
      });
    });
  }

  private isSaved(serial: Value): Value {
    const { build, firstSerial } = this.emitter;
    return build.op("and", build.op("ule", firstSerial, serial), build.op("ne", build.op("and", serial, SAVED), 0));
  }

  /** The record for a word's first write. */
  private saved({ pointer, region }: Access, { data, bits }: Word, owner: Value): Value {
    const { emitter } = this;
    const { build } = emitter;
    const flags = emitter.state(word(SAVED));
    if ((emitter.plan.shadows.get(region) ?? 0) & SHADOWS.bits) {
      build.when(build.op("ne", emitter.startOf(pointer).shadow, 0), () => {
        const written = build.load(I32, bits, { ...SHADOW_ACCESS, volatile: true });
        const wasUndefined = build.op("eq", written, 0);
        emitter.assert(build.op("or", wasUndefined, build.op("eq", written, -1)));
        flags.set(build.select(wasUndefined, word(SAVED | WAS_UNDEFINED), word(SAVED)));
      });
    }
    return recordOf(build, build.op("add", owner, flags.get()), build.load(I32, data, DATA));
  }
}

function serialOf(build: Builder, record: Value): Value {
  return build.convert("trunc", build.op("lshr", record, 32), I32);
}

function recordOf(build: Builder, serial: Value, value: Value): Value {
  return build.op("or", build.op("shl", build.convert("zext", serial, I64), 32), build.convert("zext", value, I64));
}

/**
 * The kernel that undoes a launch's writes to one buffer, with a work-item for each word. It takes the buffer, and the
 * addresses of its bits and its records, its size, and the launch's first serial number and their count as `ulong`s.
 */
export function buildRollBack(): Func {
  const fn = createFunc("roll_back", "linked", [PTR, I64, I64, I64, I64, I64], VOID);
  const build = Builder.define(fn);
  const [data, bits, records, size, firstSerial, serialCount] = build.block.params;
  const at = (start: Value, offset: Value): Value =>
    build.emit("ptradd", PTR, [build.convert("inttoptr", start, PTR), offset], { scaleBytes: 1 });
  const number = build.emit("workItem", I64, [], { query: "globalId", dimension: 0 });
  const restore = (record: Value, byte: number): void => {
    const offset = build.op("add", build.op("shl", number, 2), byte);
    build.when(build.op("ult", offset, size), () => {
      build.store(at(data, offset), build.convert("trunc", build.op("lshr", record, 8 * byte), I8), {
        ...DATA,
        alignBytes: 1,
      });
      build.when(has(record, WAS_UNDEFINED), () => build.store(at(bits, offset), constant(I8, 0), SHADOW_ACCESS));
    });
  };
  const has = (record: Value, flag: number): Value => build.op("ne", build.op("and", serialOf(build, record), flag), 0);
  build.when(build.op("ult", build.op("shl", number, 2), size), () => {
    const record = build.load(I64, at(records, build.op("mul", number, RECORD_BYTES)), RECORD);
    build.when(
      build.op(
        "and",
        build.op("ult", build.op("sub", build.op("lshr", record, 32), firstSerial), serialCount),
        has(record, SAVED),
      ),
      () => {
        for (let byte = 0; byte < 4; byte++) restore(record, byte);
      },
    );
  });
  build.return();
  return fn;
}
