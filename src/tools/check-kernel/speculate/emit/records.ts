// The records of a buffer, which detect races and are the undo log. Each is for a word, or for less if the kernel's
// accesses are to less.
//
// A record's upper half is a serial number, and it has expired if that is below the launch's first. The rest of the
// number is an owner and two flags. The lower half is the value from before the launch, once SAVED is set. A granule is
// free for one owner to read and write, or for all to read, or for all to update atomically, and anything else traps.
// Groups run on several threads, so its first record is claimed by compare-and-swap.
//
// An owner is a work-item. In a kernel whose barriers order global memory it is a group, and each record is followed by
// another whose lower half is a stamp, for the races within that group.

import { Builder } from "../../../../ir/core/builder.ts";
import { constant, createFunc, type Func, type Value } from "../../../../ir/core/module.ts";
import type { Access as AccessAttributes, Attributes } from "../../../../ir/core/ops.ts";
import { I32, I64, integerType, PTR, VOID } from "../../../../ir/core/types.ts";
import type { Access, Region } from "../../analysis/accesses.ts";
import { mayRace, needsCheck, SHADOWS } from "../plan.ts";
import type { Subject } from "../subject.ts";
import { type Emitter, SHADOW_ACCESS, type Word, word } from "./emitter.ts";
import { EXPIRED, Stamps } from "./stamps.ts";

export const RECORD_BYTES = 8;
const SAVED = 1;
/** The value was undefined before the launch. */
const WAS_UNDEFINED = 2;
/** Owner 0 stands for any number of work-items. The launch's first serial number is a multiple of this. */
export const SERIALS_PER_OWNER = 4;

const RECORD: AccessAttributes = { ...SHADOW_ACCESS, alignBytes: RECORD_BYTES, volatile: true };
const DATA: AccessAttributes = { space: "global", alignBytes: 1 };
const SWAP: Attributes["atomic"] = { operation: "compareExchange", space: "global", order: "relaxed", scope: "device" };

export interface RecordLayout {
  /** The bytes of the buffer that one record is for. */
  readonly unitBytes: number;
  /** From one record to the next. */
  readonly strideBytes: number;
}

export function recordLayoutOf({ hasGlobalBarriers }: Subject, { granuleBytes }: Region): RecordLayout {
  return {
    unitBytes: Math.min(granuleBytes & -granuleBytes, 4),
    strideBytes: RECORD_BYTES * (hasGlobalBarriers ? 2 : 1),
  };
}

/** The addresses that belong to one record. */
interface Unit {
  readonly record: Value;
  readonly data: Value;
  readonly bits: Value;
}

export class Records {
  /** If groups are the owners. */
  readonly stamps: Stamps | undefined;
  private readonly emitter: Emitter;
  /** The owner's serial number, with no flags. */
  private readonly own: Value;

  constructor(emitter: Emitter) {
    const { build, subject, plan } = emitter;
    this.emitter = emitter;
    const mayAnyRace = subject.accesses.regions.some((region) => region.kind === "buffer" && mayRace(plan, region));
    if (subject.hasGlobalBarriers && mayAnyRace) this.stamps = new Stamps(emitter);
    const owner = this.stamps
      ? emitter.linear((axis) => emitter.query("groupId", axis), "groupCount")
      : emitter.linear(
          (axis) => build.op("sub", emitter.query("globalId", axis), emitter.query("globalOffset", axis)),
          "globalSize",
        );
    this.own = build.op("add", emitter.firstSerial, build.op("mul", build.op("add", owner, 1), SERIALS_PER_OWNER));
  }

  visit(access: Access): void {
    const { emitter } = this;
    const { build, plan, subject } = emitter;
    const { pointer, region, sizeBytes } = access;
    if (!access.writes && !needsCheck(plan, access, "races")) return;
    const { unitBytes, strideBytes } = recordLayoutOf(subject, region);
    const unitsPerGranule = region.granuleBytes / unitBytes;
    build.when(build.op("ne", emitter.startOf(pointer).records, 0), () => {
      const records = emitter.mirror(pointer, emitter.startOf(pointer).records, unitsPerGranule * strideBytes);
      const bits = emitter.mirror(pointer, emitter.startOf(pointer).shadow, region.granuleBytes);
      const unitAt = (index: Value): Unit => ({
        record: emitter.advance(records, index, strideBytes),
        data: emitter.advance(emitter.value(pointer), index, unitBytes),
        bits: emitter.advance(bits, index, unitBytes),
      });
      const forEach = (step: number, visit: (unit: Unit) => void): void =>
        emitter.repeat(sizeBytes / unitBytes / step, (index) => visit(unitAt(build.op("mul", index, step))), 1);
      if (access.isAtomic) {
        forEach(1, (unit) => this.claimForWriting(access, unit, emitter.firstSerial));
        return;
      }
      const isOwned = mayRace(plan, region);
      if (isOwned) forEach(unitsPerGranule, (unit) => this.claim(access, unit));
      if (access.writes && (!isOwned || unitsPerGranule > 1)) forEach(1, (unit) => this.save(access, unit));
    });
  }

  private claim(access: Access, unit: Unit): void {
    if (access.writes) this.claimForWriting(access, unit, this.own);
    else this.claimForReading(unit);
    if (!this.stamps) return;
    const { build, firstSerial } = this.emitter;
    const address = build.offset(unit.record, RECORD_BYTES);
    const cell: Word = {
      get() {
        const found = build.load(I64, address, RECORD);
        return build.select(
          build.op("eq", serialOf(build, found), firstSerial),
          build.convert("trunc", found, I32),
          word(EXPIRED),
        );
      },
      set: (stamp) => build.store(address, recordOf(build, firstSerial, stamp), RECORD),
    };
    this.stamps.claim(access, cell, cell.get());
  }

  /** For a unit that no other work-item accesses. */
  private save(access: Access, unit: Unit): void {
    const { build, firstSerial } = this.emitter;
    const serial = serialOf(build, build.load(I64, unit.record, RECORD));
    build.when(build.not(this.isSaved(serial)), () =>
      build.store(unit.record, this.saved(access, unit, firstSerial), RECORD),
    );
  }

  private claimForWriting(access: Access, unit: Unit, owner: Value): void {
    const { emitter } = this;
    const { build } = emitter;
    const isSettled = (record: Value): Value => {
      const serial = build.op("or", serialOf(build, record), WAS_UNDEFINED);
      return build.op("eq", serial, build.op("add", owner, SAVED | WAS_UNDEFINED));
    };
    const old = build.load(I64, unit.record, RECORD);
    build.when(build.not(isSettled(old)), () => {
      const serial = serialOf(build, old);
      const isExpired = build.op("ult", serial, emitter.firstSerial);
      emitter.assert(owner === this.own ? build.op("or", isExpired, build.op("eq", serial, owner)) : isExpired);
      const found = build.emit("atomic", I64, [unit.record, old, this.saved(access, unit, owner)], SWAP);
      emitter.assert(build.op("or", build.op("eq", found, old), isSettled(found)));
    });
  }

  /** A second swap is needed if another reader comes in between, as the other lanes of a vector may. */
  private claimForReading({ record }: Unit): void {
    const { emitter, own } = this;
    const { build, firstSerial: readByMany } = emitter;
    const swap = (old: Value, serial: Value): Value => {
      emitter.assert(build.not(this.isSaved(serialOf(build, old))));
      return build.emit("atomic", I64, [record, old, recordOf(build, serial, word(0))], SWAP);
    };
    const isSettled = (found: Value): Value => {
      const serial = serialOf(build, found);
      return build.op(
        "or",
        build.op("eq", serial, readByMany),
        build.op("eq", build.op("and", serial, -SERIALS_PER_OWNER), own),
      );
    };
    const old = build.load(I64, record, RECORD);
    build.when(build.not(isSettled(old)), () => {
      const found = swap(old, build.select(build.op("ult", serialOf(build, old), readByMany), own, readByMany));
      build.when(build.not(build.op("or", build.op("eq", found, old), isSettled(found))), () => {
        const last = swap(found, readByMany);
        emitter.assert(build.op("or", build.op("eq", last, found), isSettled(last)));
      });
    });
  }

  private isSaved(serial: Value): Value {
    const { build, firstSerial } = this.emitter;
    return build.op("and", build.op("ule", firstSerial, serial), build.op("ne", build.op("and", serial, SAVED), 0));
  }

  /** The record for a unit's first write. */
  private saved({ pointer, region }: Access, { data, bits }: Unit, owner: Value): Value {
    const { emitter } = this;
    const { build } = emitter;
    const type = integerType(8 * recordLayoutOf(emitter.subject, region).unitBytes);
    const flags = emitter.state(word(SAVED));
    if ((emitter.plan.shadows.get(region) ?? 0) & SHADOWS.bits) {
      build.when(build.op("ne", emitter.startOf(pointer).shadow, 0), () => {
        const written = build.load(type, bits, { ...SHADOW_ACCESS, volatile: true });
        const wasUndefined = build.op("eq", written, 0);
        emitter.assert(build.op("or", wasUndefined, build.op("eq", written, -1)));
        flags.set(build.select(wasUndefined, word(SAVED | WAS_UNDEFINED), word(SAVED)));
      });
    }
    return recordOf(build, build.op("add", owner, flags.get()), build.load(type, data, DATA));
  }
}

function serialOf(build: Builder, record: Value): Value {
  return build.convert("trunc", build.op("lshr", record, 32), I32);
}

function recordOf(build: Builder, serial: Value, value: Value): Value {
  return build.op("or", build.op("shl", build.convert("zext", serial, I64), 32), build.convert("zext", value, I64));
}

/**
 * The kernel that undoes a launch's writes to one buffer, with a work-item for each record. It takes the buffer, and then
 * `ulong`s: the addresses of its bits and its records, their number, and the launch's first serial number and their count.
 */
export function buildRollBack({ unitBytes, strideBytes }: RecordLayout): Func {
  const fn = createFunc("roll_back", "linked", [PTR, I64, I64, I64, I64, I64], VOID);
  const build = Builder.define(fn);
  const [data, bits, records, count, firstSerial, serialCount] = build.block.params;
  const type = integerType(8 * unitBytes);
  const index = build.emit("workItem", I64, [], { query: "globalId", dimension: 0 });
  const at = (start: Value, scaleBytes: number): Value =>
    build.emit("ptradd", PTR, [build.convert("inttoptr", start, PTR), index], { scaleBytes });
  build.when(build.op("ult", index, count), () => {
    const record = build.load(I64, at(records, strideBytes), RECORD);
    const serial = build.op("sub", build.op("lshr", record, 32), firstSerial);
    const has = (flag: number): Value => build.op("ne", build.op("and", serial, flag), 0);
    build.when(build.op("and", build.op("ult", serial, serialCount), has(SAVED)), () => {
      build.store(at(data, unitBytes), build.convert("trunc", record, type), DATA);
      build.when(has(WAS_UNDEFINED), () => build.store(at(bits, unitBytes), constant(type, 0), SHADOW_ACCESS));
    });
  });
  build.return();
  return fn;
}
