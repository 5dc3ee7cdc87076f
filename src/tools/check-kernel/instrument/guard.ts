// The checks before every access: its address is defined, in bounds, aligned and alive, and the access is
// permitted. One inline comparison accepts nearly all accesses, and a helper diagnoses the rest.

import { MAX_ALIGN_BYTES } from "../../../ir/core/launch-block.ts";
import { constant, integerValue, TRUE, type Value } from "../../../ir/core/module.ts";
import { I64 } from "../../../ir/core/types.ts";
import type { Site } from "../check-plan.ts";
import { ACCESS_FLAGS, CLOCKS, RECORD } from "../layout.ts";
import { type Emitter, type Pointer, word } from "./emitter.ts";
import { checkLifetime } from "./lifetimes.ts";

export type AccessSite = Omit<Extract<Site, { kind: "access" }>, "kind" | "location">;

export interface Guarded {
  readonly pointer: Pointer;
  readonly site: number;
  readonly sizeBytes: number;
  /** Whether to perform the access. */
  readonly isAllowed: Value;
  /** The distance to the object's race shadow, or 0 if it has none. */
  readonly raceShadow: Value;
}

const FLAGS = {
  read: ACCESS_FLAGS.IS_READ,
  write: ACCESS_FLAGS.IS_WRITE,
  update: ACCESS_FLAGS.IS_READ | ACCESS_FLAGS.IS_WRITE,
};

export function guard(emitter: Emitter, original: Value, access: AccessSite): Guarded {
  const { build, plan } = emitter;
  const { verb, sizeBytes } = access;
  const pointer = emitter.pointer(original);
  const raceShadow = emitter.field(pointer, "race_shadow");
  const site = emitter.site({ kind: "access", location: build.location, ...access }, integerValue(raceShadow) !== 0n);
  checkAddressIsDefined(emitter, original, site);
  if (pointer.object?.kind === "unchecked") return { pointer, site, sizeBytes, raceShadow, isAllowed: TRUE };

  const aligned = access.within ?? { alignBytes: access.alignBytes, offsetBytes: 0 };
  const alignBytes = plan.kinds.has("misaligned") ? Math.min(aligned.alignBytes, MAX_ALIGN_BYTES) : 1;
  const phase = aligned.offsetBytes % alignBytes;
  const limitOf = (name: "read_limit" | "write_limit"): Value => emitter.field(pointer, name);
  const limit =
    verb === "update" ? build.op("umin", limitOf("read_limit"), limitOf("write_limit")) : limitOf(`${verb}_limit`);
  const starts = build.op("sub", build.op("umax", limit, sizeBytes - 1), sizeBytes - 1);
  const isInside = build.op("ult", pointer.offset, starts);
  const isAligned = build.op("eq", build.op("and", pointer.offset, alignBytes - 1), phase);
  const [isAllowed] = emitter.choose(build.not(build.op("and", isInside, isAligned)), () => {
    const alignment = (phase << 16) | alignBytes;
    const args = [
      emitter.group,
      emitter.localId,
      site,
      pointer.index,
      pointer.offset,
      sizeBytes,
      alignment,
      FLAGS[verb],
    ];
    return [build.op("ne", emitter.call("__check_access", args), 0)];
  }, [TRUE]);
  if (plan.kinds.has("out-of-bounds")) checkSubscripts(emitter, original, verb, site, isAllowed);
  if (plan.kinds.has("use-after-free")) checkLifetime(emitter, original, pointer, site);
  return { pointer, site, sizeBytes, raceShadow, isAllowed };
}

/** `part` is the value to test, if the address depends on something other than the pointer. */
export function checkAddressIsDefined(emitter: Emitter, original: Value, site: number, part = original): void {
  const { bits, origin } = emitter.shadow(part);
  emitter.when(emitter.isAnySet(bits), () => {
    const { index, offset } = emitter.pointer(original);
    emitter.report(site, "UNDEFINED_ADDRESS", index, offset, origin);
  });
}

/**
 * Checks the subscripts that lead to an access against their own arrays. It stops at pointer arithmetic, since a
 * pointer may be formed one past an array's end, or used to walk a whole array of arrays.
 */
function checkSubscripts(
  emitter: Emitter,
  original: Value,
  verb: AccessSite["verb"],
  access: number,
  isAllowed: Value,
): void {
  const { build } = emitter;
  for (let step = original; step.op === "ptradd" || step.op === "spaceCast"; step = step.args[0]) {
    if (step.op === "spaceCast") continue;
    const [array, subscript] = step.args;
    const { length, scaleBytes } = step.attr;
    if (length === undefined) {
      const known = integerValue(subscript) ?? -1n;
      if (known === 0n || (known > 0n && scaleBytes === 1)) continue;
      return;
    }
    if (array.op === "address" && array.attr.sizeBytes === length * scaleBytes) return;
    const index = emitter.value(subscript);
    const { location } = step;
    emitter.when(build.op("ule", constant(I64, length), index), () => {
      const common = { kind: "subscript", location: location ?? build.location, verb, length, scaleBytes } as const;
      const [alone, explaining] = [emitter.site(common), emitter.site({ ...common, explains: access })];
      const start = emitter.pointer(array);
      const site = build.select(isAllowed, word(alone), word(explaining));
      emitter.report(site, "OUTSIDE_ARRAY", start.index, start.offset, index);
    });
  }
}

/** Emits the race check of an access. `stored` gives the address of the bytes that a plain store writes. */
export function track(emitter: Emitter, guarded: Guarded, kind: number, stored?: () => Value): void {
  const { pointer, site, sizeBytes, raceShadow } = guarded;
  if (integerValue(raceShadow) === 0n) return;
  const what = ((site / 2) << RECORD.SITE_SHIFT) | kind;
  const { index, address, offset } = pointer;
  const { group, localId, plan } = emitter;
  const { object } = pointer;
  const isWord = sizeBytes === 4 && object && !plan.analysis.hasCopies;
  if (!isWord || (object.space === "local" && plan.analysis.isTouchedByBytes(object))) {
    emitter.call("__track", [group, localId, what, index, address, offset, sizeBytes, stored?.() ?? 0]);
    return;
  }
  const bindings = { CLOCK: String(object.space === "local" ? CLOCKS.LOCAL_CLOCK : CLOCKS.GLOBAL_CLOCK) };
  emitter.when(emitter.build.op("ne", raceShadow, 0), () =>
    emitter.call("__track_word", [group, localId, what, index, address, offset, raceShadow, stored?.() ?? 0], bindings),
  );
}
