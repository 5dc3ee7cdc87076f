// Loads, stores, copies and atomics, each with its guard, its race check and its shadows.
//
// Undefined bits propagate through private and local memory. Storing them in global memory is the defect. They then
// count as defined, so that it is reported only once.

import { constant, FALSE, type Inst, integerValue, TRUE, type Value } from "../../../ir/core/module.ts";
import type { Access, AtomicOperation } from "../../../ir/core/ops.ts";
import { type AddressSpace, I32, I64, PTR, sizeBytes, type Type, VOID } from "../../../ir/core/types.ts";
import { isGroupOwned, NULL, UNCHECKED } from "../analysis/objects.ts";
import { inlineShadowsOf } from "../check-plan.ts";
import { ORIGIN_SHIFT, planeBytes, RECORD } from "../layout.ts";
import { bitsOfAnd, firstOrigin, poisoned } from "./definedness.ts";
import { cleanShadow, type Emitter, type Pointer, type Shadow, shadowType, word } from "./emitter.ts";
import { type Guarded, guard, track } from "./guard.ts";
import { nextGeneration } from "./lifetimes.ts";
import { emitObserve, emitPublish } from "./ordering.ts";
import { usedBytes, withoutPadding } from "./padding.ts";
import { loadProvenance, shadowAddress, storeProvenance } from "./provenance.ts";

const ATOMIC_NAMES: Partial<Record<AtomicOperation, string>> = {
  exchange: "xchg",
  compareExchange: "cmpxchg",
  smin: "min",
  umin: "min",
  smax: "max",
  umax: "max",
};

export function emitLoad(emitter: Emitter, inst: Inst<"load"> & Value): void {
  const { build } = emitter;
  const { type, attr } = inst;
  const guarded = guard(emitter, inst.args[0], { ...attr, verb: "read", sizeBytes: sizeBytes(type) });
  const { pointer } = guarded;
  const clean = cleanShadow(type);
  const skipped = [constant(type, 0), clean.bits, clean.origin];
  if (type === PTR) skipped.push(word(NULL.index), constant(I64, 0), word(0));
  const [value, bits, origin, index, offset, generation] = emitter.choose(
    guarded.isAllowed,
    () => {
      track(emitter, guarded, emitter.plan.analysis.casSeeds.has(inst) ? 0 : RECORD.PLAIN);
      // An invariant load could be moved above its guard.
      const loaded = build.load(type, pointer.address, { ...attr, invariant: false });
      const shadow = loadShadow(emitter, pointer, type, attr);
      if (type !== PTR) return [loaded, shadow.bits, shadow.origin];
      const found = loadProvenance(emitter, pointer, loaded, shadowAccess(attr));
      return [loaded, shadow.bits, shadow.origin, found.index, found.offset, found.generation];
    },
    skipped,
  );
  emitter.values.set(inst, value);
  if (integerValue(emitter.field(pointer, "bits")) !== 0n) emitter.shadows.set(inst, { bits, origin });
  if (type === PTR) emitter.provenances.set(inst, { index, offset, generation });
}

export function emitStore(emitter: Emitter, { args: [address, stored], attr }: Inst<"store">): void {
  const value = emitter.value(stored);
  const guarded = guard(emitter, address, { ...attr, verb: "write", sizeBytes: sizeBytes(value.type) });
  emitter.when(guarded.isAllowed, () => {
    if (value.type === PTR) storeProvenance(emitter, guarded.pointer, emitter.pointer(stored), shadowAccess(attr));
    storeShadow(emitter, guarded, emitter.shadow(stored), attr, stored);
    track(emitter, guarded, RECORD.KIND, () => emitter.stage(value));
    emitter.build.store(guarded.pointer.address, value, attr);
  });
}

export function emitCopy(emitter: Emitter, inst: Inst<"copy"> & Value): void {
  const { args, attr } = inst;
  const { build, plan } = emitter;
  const { sizeBytes } = attr;
  const from = guard(emitter, args[1], { ...attr.from, verb: "read", sizeBytes });
  const to = guard(emitter, args[0], { ...attr.to, verb: "write", sizeBytes });
  const [target, source] = [to.pointer, from.pointer];
  emitter.when(from.isAllowed, () => track(emitter, from, plan.analysis.casSeeds.has(inst) ? 0 : RECORD.PLAIN));
  emitter.when(to.isAllowed, () => {
    if (plan.kinds.has("uninitialized") || plan.analysis.findsPointers) {
      const used = isGroupOwned(attr.to.space) ? undefined : usedBytes(attr.sourceType);
      const sourceIndex = build.select(from.isAllowed, source.index, word(UNCHECKED.index));
      const places = [target.index, target.address, sourceIndex, source.address];
      const mask = used ? emitter.constantData(used) : 0;
      emitter.call("__copy_shadows", [emitter.group, emitter.localId, to.site, ...places, sizeBytes, mask]);
    }
    emitter.when(from.isAllowed, () => {
      track(emitter, to, RECORD.KIND, () => source.address);
      build.emit("copy", VOID, [target.address, source.address], { ...attr, from: { ...attr.from, invariant: false } });
    });
  });
}

/** Only initialisers emit `clear`, so it is always inside a private variable. */
export function emitClear(emitter: Emitter, { args: [address], attr }: Inst<"clear">): void {
  const pointer = emitter.pointer(address);
  emitter.build.emit("clear", VOID, [pointer.address], attr);
  if (!emitter.plan.kinds.has("uninitialized")) return;
  const places = [pointer.index, pointer.address, UNCHECKED.index, 0];
  emitter.call("__copy_shadows", [emitter.group, emitter.localId, 0, ...places, attr.sizeBytes, 0]);
}

export function emitDeclare(emitter: Emitter, { attr: variable }: Inst<"declare">): void {
  const { build, plan } = emitter;
  const object = plan.analysis.objects.ofVariable(variable);
  nextGeneration(emitter, object);
  const { bits } = inlineShadowsOf(plan, object, variable.sizeBytes);
  if (bits === 0) return;
  const shadows = build.offset(build.address(emitter.variable(variable)), bits);
  emitter.call("__zero", [shadows, 2 * planeBytes(variable.sizeBytes)]);
}

export function emitAtomic(emitter: Emitter, inst: Inst<"atomic"> & Value): void {
  const { operation, space } = inst.attr;
  const [address, ...operands] = inst.args;
  const type = operation === "store" ? operands[0].type : inst.type;
  const access = { space, alignBytes: sizeBytes(type) };
  const verb = operation === "load" ? "read" : operation === "store" ? "write" : "update";
  const by = { kind: "atomic", name: `atomic_${ATOMIC_NAMES[operation] ?? operation}` } as const;
  const guarded = guard(emitter, address, { ...access, verb, sizeBytes: sizeBytes(type), by });
  const { pointer } = guarded;
  const clean = cleanShadow(type);

  const [value, bits, origin] = emitter.choose(guarded.isAllowed, () => {
    // An acquire orders the atomic itself, and must also see a release that comes in between, so it observes twice.
    if (verb !== "write" && inst.attr.order !== "relaxed") emitObserve(emitter, pointer, inst.attr);
    if (verb !== "read") emitPublish(emitter, pointer, inst.attr);
    track(emitter, guarded, verb === "read" ? 0 : RECORD.WRITES);
    // The shadow is stored before the value and loaded after it, so a thread that sees a new value sees it defined.
    let old = verb === "update" ? loadShadow(emitter, pointer, type, access) : clean;
    if (verb !== "read") storeShadow(emitter, guarded, updatedShadow(emitter, inst, old), access);
    const result = emitRealAtomic(emitter, inst, pointer, type);
    if (verb === "read") old = loadShadow(emitter, pointer, type, access);
    if (verb !== "write") emitObserve(emitter, pointer, inst.attr);
    return [result, old.bits, old.origin];
  }, [constant(type, 0), clean.bits, clean.origin]);
  emitter.values.set(inst, value);
  if (integerValue(emitter.field(pointer, "bits")) !== 0n) emitter.shadows.set(inst, { bits, origin });
}

/** A real atomic traps at a misaligned address, so there it is performed non-atomically. */
function emitRealAtomic(emitter: Emitter, inst: Inst<"atomic">, { address }: Pointer, type: Type): Value {
  const { build } = emitter;
  const args = [address, ...inst.args.slice(1).map((arg) => emitter.value(arg))];
  const zero = constant(type, 0);
  const inSpace = (space: AddressSpace) => (): Value[] => {
    const result = build.emit("atomic", inst.type, [...args], { ...inst.attr, space });
    return [inst.type === VOID ? zero : result];
  };
  if (isGroupOwned(inst.attr.space)) return inSpace(inst.attr.space)()[0];
  const isAligned = build.op("eq", build.op("and", build.convert("ptrtoint", address, I64), sizeBytes(type) - 1), 0);
  const misaligned = emitter.choose(build.not(isAligned), inSpace("private"), [zero]);
  return emitter.choose(isAligned, inSpace(inst.attr.space), misaligned)[0];
}

function updatedShadow(emitter: Emitter, { args, attr: { operation } }: Inst<"atomic">, old: Shadow): Shadow {
  const { build } = emitter;
  const operands = args.slice(1).map((arg) => emitter.shadow(arg));
  if (operation === "store" || operation === "exchange") return operands[0];
  const origin = firstOrigin(emitter, [old, ...operands]);
  const { type } = old.bits;
  if (operation !== "and" && operation !== "or") {
    return { bits: poisoned(emitter, [old.bits, ...operands.map(({ bits }) => bits)], type), origin };
  }
  const mask = operation === "and" ? emitter.value(args[1]) : build.not(emitter.value(args[1]));
  return { bits: bitsOfAnd(emitter, constant(type, -1), old.bits, mask, operands[0].bits), origin };
}

function shadowAccess({ space }: Access): Access {
  return { space: space === "constant" ? "global" : space, alignBytes: 1, aliasClass: "shadow" };
}

/** Whether a pointer leads to private or local memory, as `i1`. */
function isGroupOwnedAt(emitter: Emitter, pointer: Pointer, { space }: Access): Value {
  const known = pointer.object?.space ?? space;
  if (known === "generic") return emitter.build.op("ne", emitter.field(pointer, "tags"), 0);
  return isGroupOwned(known) ? TRUE : FALSE;
}

function tagAddress(emitter: Emitter, pointer: Pointer): Value {
  const { build } = emitter;
  const withinWord = build.op("and", pointer.offset, 3);
  return shadowAddress(emitter, pointer.address, build.op("sub", emitter.field(pointer, "tags"), withinWord));
}

function loadShadow(emitter: Emitter, pointer: Pointer, type: Type, original: Access): Shadow {
  const { build } = emitter;
  const access = shadowAccess(original);
  const clean = cleanShadow(type);
  const distance = emitter.field(pointer, "bits");
  const [bits, origin] = emitter.choose(build.op("ne", distance, 0), () => {
    const written = build.load(shadowType(type), shadowAddress(emitter, pointer.address, distance), access);
    const [tag] = emitter.choose(
      isGroupOwnedAt(emitter, pointer, access),
      () => [build.load(I32, tagAddress(emitter, pointer), access)],
      [word(0)],
    );
    const holder = build.op("shl", pointer.index, ORIGIN_SHIFT);
    return [build.not(written), build.op("or", build.op("and", tag, 2 ** ORIGIN_SHIFT - 1), holder)];
  }, [clean.bits, clean.origin]);
  return { bits, origin };
}

/** `stored` is the original value in the flattened kernel, if there is one. */
export function storeShadow(
  emitter: Emitter,
  { pointer, site }: Pick<Guarded, "pointer" | "site">,
  { bits, origin }: Shadow,
  original: Access,
  stored?: Value,
): void {
  if (!emitter.plan.kinds.has("uninitialized")) return;
  const { build } = emitter;
  const access = shadowAccess(original);
  const isKept = isGroupOwnedAt(emitter, pointer, access);
  emitter.when(emitter.isAnySet(bits), () => {
    emitter.when(original.mayHoldPadding ? FALSE : build.not(isKept), () =>
      emitter.when(stored ? emitter.isAnySet(withoutPadding(emitter, stored, bits)) : TRUE, () =>
        emitter.report(site, "UNDEFINED_STORE", pointer.index, pointer.offset, origin),
      ),
    );
    emitter.when(isKept, () => {
      const first = build.op("and", origin, 2 ** ORIGIN_SHIFT - 1);
      const tag = build.select(build.op("ne", first, 0), first, build.op("lshr", origin, ORIGIN_SHIFT));
      build.store(tagAddress(emitter, pointer), build.splat(tag, Math.ceil(sizeBytes(bits.type) / 4)), access);
    });
  });
  const distance = emitter.field(pointer, "bits");
  emitter.when(build.op("ne", distance, 0), () => {
    const written = build.select(isKept, build.not(bits), constant(bits.type, -1));
    build.store(shadowAddress(emitter, pointer.address, distance), written, access);
  });
}
