// Checks that a whole group reaches each convergent operation together: barriers, collectives, asynchronous copies
// and waits. Each work-item reports the site, a hash of its loop iterations and a hash of the arguments.

import { constant, type Inst, TRUE, type Value } from "../../../ir/core/module.ts";
import { I32, I64, VOID } from "../../../ir/core/types.ts";
import { shapeOfCopy } from "../../instrument/builtin-calls.ts";
import { findsRaces, needsItemState } from "../check-plan.ts";
import { ACCESS_FLAGS, GROUP } from "../layout.ts";
import { PROBLEM_CODES } from "../problems.ts";
import { type Emitter, word } from "./emitter.ts";
import { checkAddressIsDefined } from "./guard.ts";
import { patternOf } from "./padding.ts";

const EVENT_BYTES = 8;
const HASH_FACTOR = 0x9e3779b97f4a7c15n;

export interface ConvergentOperation {
  readonly site: number;
  readonly isCopy: boolean;
  readonly iterations: Value;
  readonly arguments: Value;
  /** CLK_*_MEM_FENCE bits. */
  readonly flags: Value;
}

export function hashOf({ build }: Emitter, values: readonly Value[], type = I64): Value {
  return values.reduce(
    (hash, value) => build.op("add", build.op("mul", hash, HASH_FACTOR), build.resize(value, type, false)),
    constant(type, 0),
  );
}

/** Emits `wait`, and then `once` for only the first work-item to resume. Gives the number of the round. */
function converge(
  emitter: Emitter,
  operation: ConvergentOperation,
  wait: () => void,
  once?: (round: Value) => void,
): Value {
  const { build, group, localId, plan } = emitter;
  if (!findsRaces(plan) && !plan.kinds.has("barrier-divergence") && !plan.analysis.hasCopies) {
    wait();
    return word(0);
  }
  const problem = PROBLEM_CODES[operation.isCopy ? "COPY_MISSED" : "BARRIER_MISSED"];
  const round = emitter.call("__arrive", [
    group,
    localId,
    operation.site,
    problem,
    operation.iterations,
    operation.arguments,
  ]);
  wait();
  const current = build.load(I32, build.offset(group, GROUP.at.round), {
    space: "local",
    alignBytes: 4,
    aliasClass: "shadow",
  });
  emitter.when(build.op("eq", current, round), () => {
    emitter.call("__open_round", [group, operation.flags]);
    once?.(round);
  });
  return round;
}

export function emitBarrier(emitter: Emitter, inst: Inst<"barrier">, iterations: Value): void {
  const flags = emitter.value(inst.args[0]);
  const site = emitter.site({ kind: "barrier", location: inst.location });
  converge(emitter, { site, isCopy: false, iterations, arguments: flags, flags }, () => barrier(emitter, flags));
}

/** A collective orders no memory accesses, although the library implements it with barriers. */
export function aroundCollective(emitter: Emitter, iterations: Value, call: () => void): void {
  const site = emitter.site({ kind: "collective", location: emitter.build.location });
  converge(emitter, { site, isCopy: false, iterations, arguments: word(0), flags: word(0) }, call);
}

export function emitSubGroupBarrier(emitter: Emitter, inst: Inst<"subGroupBarrier">): void {
  const flags = emitter.value(inst.args[0]);
  const isWritten = inst.attr !== "lockstep";
  if (isWritten) checkWholeSubGroup(emitter, "sub-group barrier");
  emitter.build.emit("subGroupBarrier", VOID, [flags], inst.attr);
  if (isWritten && needsItemState(emitter.plan))
    emitter.call("__pass_sub_group_barrier", [emitter.group, emitter.localId, flags]);
}

export function checkWholeSubGroup(emitter: Emitter, kind: "sub-group barrier" | "sub-group collective"): void {
  const { build, localId } = emitter;
  if (!emitter.plan.kinds.has("barrier-divergence")) return;
  const fullSize = emitter.target.subGroupSize;
  const leader = build.op("sub", localId, build.op("urem", localId, fullSize));
  const size = build.op("umin", build.op("sub", emitter.groupSize, leader), fullSize);
  const present = build.op("popcount", build.emit("subGroupBallot", I32, [TRUE], undefined));
  const site = emitter.site({ kind, location: build.location });
  emitter.when(build.op("ne", present, size), () => emitter.report(site, "BARRIER_MISSED", present, size));
}

export function emitAsyncCopy(emitter: Emitter, inst: Inst<"call">, iterations: Value): Value {
  const { build } = emitter;
  const [to, from] = inst.args.slice(0, 2).map((arg) => emitter.pointer(arg));
  const [count, toStride, fromStride, given] = inst.args.slice(2).map((arg) => emitter.value(arg));
  const { toSpace, fromSpace, elementBytes: bytes, valueBytes } = shapeOfCopy(inst.attr, inst.args);
  const access = {
    kind: "access",
    location: inst.location,
    sizeBytes: bytes,
    alignBytes: bytes,
    by: { kind: "copy" },
  } as const;
  const site = emitter.site({ ...access, verb: "read", space: fromSpace }, true);
  const writeSite = emitter.site({ ...access, verb: "write", space: toSpace }, true);
  checkAddressIsDefined(emitter, inst.args[1], site);
  checkAddressIsDefined(emitter, inst.args[0], writeSite);
  // The addresses also depend on the count and the strides.
  for (const extent of inst.args.slice(2, 5)) checkAddressIsDefined(emitter, inst.args[1], site, extent);

  const eventOf = (round: Value): Value =>
    build.select(build.op("ne", given, 0), given, build.op("add", build.convert("zext", round, I64), 1));
  const hash = hashOf(emitter, [to.index, to.offset, from.index, from.offset, count, toStride, fromStride, given]);
  const operation = { site, isCopy: true, iterations, arguments: hash, flags: word(0) };
  const start = (round: Value): void => {
    const ofThree = (): Value => emitter.constantData(new Uint8Array(bytes).fill(0xff, 0, valueBytes));
    const pattern = bytes === valueBytes ? patternOf(emitter, from) : { address: ofThree(), periodBytes: 1 };
    const used = [pattern?.address ?? 0, pattern?.periodBytes ?? 1];
    const target = [to.index, to.address, to.offset, build.op("mul", toStride, bytes)];
    const source = [from.index, from.address, from.offset, build.op("mul", fromStride, bytes)];
    emitter.call("__start_copy", [emitter.group, site, eventOf(round), count, bytes, ...used, ...target, ...source]);
  };
  return eventOf(converge(emitter, operation, () => barrier(emitter, word(0)), start));
}

/** `wait_group_events` completes copies, but is not a fence for other accesses. */
export function emitWait(emitter: Emitter, inst: Inst<"call">, iterations: Value): void {
  const { build, group, localId } = emitter;
  const { location } = inst;
  const wanted = build.op("smax", emitter.value(inst.args[0]), 0);
  const { index, offset, address } = emitter.pointer(inst.args[1]);
  const listSite = emitter.site({
    kind: "access",
    location,
    verb: "read",
    sizeBytes: EVENT_BYTES,
    alignBytes: 1,
    space: "private",
  });
  const [count] = emitter.choose(build.op("ne", wanted, 0), () => {
    const size = build.op("mul", build.convert("zext", wanted, I64), EVENT_BYTES);
    const isAllowed = emitter.call("__check_access", [
      group,
      localId,
      listSite,
      index,
      offset,
      size,
      1,
      ACCESS_FLAGS.IS_READ,
    ]);
    return [build.op("mul", wanted, isAllowed)];
  }, [wanted]);
  const site = emitter.site({ kind: "wait", location });
  const operation = {
    site,
    isCopy: true,
    iterations,
    arguments: emitter.call("__hash_events", [address, count]),
    flags: word(0),
  };
  const finish = (): void => void emitter.call("__finish_copies", [group, localId, site, address, count]);
  converge(emitter, operation, () => barrier(emitter, word(0)), finish);
}

function barrier({ build }: Emitter, flags: Value): void {
  build.emit("barrier", VOID, [flags], undefined);
}
