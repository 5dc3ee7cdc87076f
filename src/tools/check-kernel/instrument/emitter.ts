// The state of building one instrumented kernel. The flattened kernel is only read. Each of its values maps to a
// new value, and may have metadata too: a pointer has its provenance, and a value that may be undefined has a
// shadow.

import type { Bindings } from "../../../builtins/overload.ts";
import type { Operand } from "../../../ir/core/builder.ts";
import { alignUp } from "../../../ir/core/launch-block.ts";
import {
  addParam,
  constant,
  createBlock,
  type Func,
  sameValue,
  type Value,
  type Variable,
} from "../../../ir/core/module.ts";
import { I32, I64, integerType, PTR, type Type } from "../../../ir/core/types.ts";
import { Folder } from "../../../passes/scalar/fold/folder.ts";
import { defined } from "../../../support/assert.ts";
import type { Target } from "../../../target/target.ts";
import { variableOfUndef } from "../../instrument/flatten.ts";
import { callHelper } from "../../instrument/runtime-library.ts";
import { isGroupOwned, type KernelObject, WILD } from "../analysis/objects.ts";
import { type CheckPlan, inlineShadowsOf, NEEDS, type Site } from "../check-plan.ts";
import { OBJECT, STATE } from "../layout.ts";
import { PROBLEM_CODES, type Problem } from "../problems.ts";
import { checkerRuntime } from "../runtime/library.ts";

export interface Provenance {
  /** The object's number. */
  readonly index: Value;
  /** An `i64`. */
  readonly offset: Value;
  /** See lifetimes.ts. */
  readonly generation: Value;
}

export interface Pointer extends Provenance {
  readonly address: Value;
  /** Set if the object is known statically. */
  readonly object: KernelObject | undefined;
}

export interface Shadow {
  /** A mask with the value's width and lanes, with ones for its undefined bits. */
  readonly bits: Value;
  readonly origin: Value;
}

type ObjectField = "read_limit" | "write_limit" | "bits" | "tags" | "race_shadow" | "argument_offset" | "flags";

export const word = (value: number): Value => constant(I32, value);

/** Enough for the largest vector. */
const STAGING_BYTES = 128;
const STATE_ACCESS = { space: "global", alignBytes: 4, invariant: true } as const;

export function shadowType(type: Type): Type {
  return integerType(type.bits, type.lanes);
}

export function cleanShadow(type: Type): Shadow {
  return { bits: constant(shadowType(type), 0), origin: word(0) };
}

export class Emitter {
  readonly plan: CheckPlan;
  readonly build: Folder;
  readonly state: Value;
  readonly group: Value;
  /** The work-item's linear local id. */
  readonly localId: Value;
  readonly groupSize: Value;
  readonly values = new Map<Value, Value>();
  readonly provenances = new Map<Value, Provenance>();
  readonly shadows = new Map<Value, Shadow>();
  /** The counter of each variable that has generations. */
  readonly generations = new Map<KernelObject, Variable>();
  readonly sites: Site[] = [];
  readonly data: number[] = [];
  recordedSiteCount = 0;
  private otherSiteCount = 0;
  readonly target: Target;
  private readonly variables = new Map<Variable, Variable>();
  private readonly dataOffsets = new Map<string, number>();
  private staging: Variable | undefined;

  constructor(plan: CheckPlan, fn: Func, target: Target) {
    this.plan = plan;
    this.target = target;
    fn.blocks = [createBlock(fn.paramTypes)];
    this.build = new Folder(fn, fn.blocks[0]);
    [this.state, this.group] = fn.blocks[0].params.slice(-2);
    this.localId = this.linear("localId", "localSize");
    this.groupSize = this.volume("localSize");
  }

  linear(id: "localId" | "groupId", size: "localSize" | "groupCount"): Value {
    const { build } = this;
    return [2, 1, 0].reduce(
      (outer, axis) => build.op("add", build.op("mul", outer, this.query(size, axis)), this.query(id, axis)),
      word(0),
    );
  }

  volume(size: "localSize" | "groupCount"): Value {
    return [0, 1, 2].reduce((product, axis) => this.build.op("mul", product, this.query(size, axis)), word(1));
  }

  value(original: Value): Value {
    if (original.op === "const") return original;
    return original.op === "undef" ? constant(original.type, 0) : defined(this.values.get(original), "a counterpart");
  }

  pointer(original: Value): Pointer {
    const object = this.plan.analysis.objectOf(original);
    const address = this.value(original);
    const { index, offset, generation } = this.provenances.get(original) ?? {
      index: word(WILD.index),
      offset: this.build.convert("ptrtoint", address, I64),
      generation: word(0),
    };
    return { address, object, offset, generation, index: object ? word(object.index) : index };
  }

  shadow(original: Value): Shadow {
    if (original.op !== "undef") return this.shadows.get(original) ?? cleanShadow(original.type);
    if (!this.plan.kinds.has("uninitialized")) return cleanShadow(original.type);
    const variable = variableOfUndef(original);
    const origin = variable ? this.plan.analysis.objects.ofVariable(variable).index : 0;
    return { bits: constant(shadowType(original.type), -1), origin: word(origin) };
  }

  /** A private or local variable grows to hold its shadows. */
  variable(original: Variable): Variable {
    if (!isGroupOwned(original.space)) return original;
    let variable = this.variables.get(original);
    if (!variable) {
      const { analysis } = this.plan;
      const { totalBytes } = inlineShadowsOf(this.plan, analysis.objects.ofVariable(original), original.sizeBytes);
      // Alignment is checked on offsets, so a variable whose address escapes must be fully aligned itself.
      const alignBytes = Math.max(original.alignBytes, analysis.escaped.has(original) ? 128 : 16);
      variable = { ...original, sizeBytes: totalBytes, alignBytes };
      this.variables.set(original, variable);
      if (variable.space === "private") this.build.fn.variables.push(variable);
    }
    return variable;
  }

  /** A field of an object's descriptor, as a constant where that is known. */
  field({ object, index }: Pick<Pointer, "object" | "index">, name: ObjectField): Value {
    const known = object && this.knownField(object, name);
    const type = name === "flags" ? I32 : I64;
    return known === undefined ? this.loadField({ object, index }, OBJECT.at[name], type) : constant(type, known);
  }

  objectAddress(index: Value): Value {
    return this.loadField({ object: undefined, index }, OBJECT.at.address, I64);
  }

  /** Gives a site its number. `isRecorded` says that the race shadow must be able to record it. */
  site(site: Site, isRecorded = false): number {
    const number = isRecorded ? 2 * this.recordedSiteCount++ : 2 * this.otherSiteCount++ + 1;
    this.sites[number] = site;
    return number;
  }

  call(name: string, args: readonly Operand[], bindings?: Bindings): Value {
    return callHelper(this.build, checkerRuntime.helper(name, this.target, bindings), args);
  }

  report(site: Operand, problem: Problem, first: Operand = 0, second: Operand = 0, third: Operand = 0): void {
    this.call("__report", [this.group, this.localId, site, PROBLEM_CODES[problem], first, second, third]);
  }

  when(condition: Value, body: () => void): void {
    if (condition.op !== "const") this.build.when(condition, body);
    else if (condition.attr === 1n) body();
  }

  /** `condition ? body() : otherwise`, for several values at once. */
  choose(condition: Value, body: () => Value[], otherwise: readonly Value[]): Value[] {
    if (condition.op === "const") return condition.attr === 1n ? body() : [...otherwise];
    const { build } = this;
    const taken = build.newBlock();
    const after = build.newBlock();
    const { block: from, location } = build;
    build.block = taken;
    const results = body();
    const differing = [...otherwise.keys()].filter((at) => !sameValue(results[at], otherwise[at]));
    build.jump(
      after,
      differing.map((at) => results[at]),
    );
    build.block = from;
    build.location = location;
    build.branch(condition, taken, { to: after, args: differing.map((at) => otherwise[at]) });
    build.block = after;
    return otherwise.map((value, at) => (differing.includes(at) ? addParam(after, value.type) : value));
  }

  /** Whether any bit of any lane is set, as `i1`. */
  isAnySet(bits: Value): Value {
    const { build } = this;
    let union = build.extract(bits, 0);
    for (let lane = 1; lane < bits.type.lanes; lane++) union = build.op("or", union, build.extract(bits, lane));
    return union.type.bits === 1 ? union : build.op("ne", union, 0);
  }

  /** The lane of `value` at the first lane that is set in `mask`. */
  firstLaneWhere(mask: Value, value: Value): Value {
    const { build } = this;
    let chosen = build.extract(value, value.type.lanes - 1);
    for (let lane = value.type.lanes - 2; lane >= 0; lane--) {
      chosen = build.select(build.extract(mask, lane), build.extract(value, lane), chosen);
    }
    return chosen;
  }

  /** Stores a value in a temporary, so that a helper can read its bytes. */
  stage(value: Value): Value {
    if (!this.staging) {
      this.staging = { name: "", space: "private", sizeBytes: STAGING_BYTES, alignBytes: 16, linkage: "internal" };
      this.build.fn.variables.push(this.staging);
    }
    const address = this.build.address(this.staging);
    this.build.store(address, value, { space: "private", alignBytes: 16 });
    return address;
  }

  /** The address of bytes that the host puts in the state. */
  constantData(bytes: Uint8Array): Value {
    const key = bytes.join();
    let offset = this.dataOffsets.get(key);
    if (offset === undefined) {
      offset = this.data.length;
      this.dataOffsets.set(key, offset);
      for (let at = 0; at < alignUp(bytes.length + 4, 8); at++) this.data.push(bytes[at] ?? 0);
    }
    const { build } = this;
    return build.offset(build.load(PTR, build.offset(this.state, STATE.at.data), STATE_ACCESS), offset);
  }

  private query(query: "localId" | "groupId" | "localSize" | "groupCount", dimension: number): Value {
    return this.build.convert("trunc", this.build.emit("workItem", I64, [], { query, dimension }), I32);
  }

  private loadField({ object, index }: Pick<Pointer, "object" | "index">, offsetBytes: number, type: Type): Value {
    const { build } = this;
    const stateField = (fieldType: Type, at: number): Value =>
      build.load(fieldType, build.offset(this.state, at), STATE_ACCESS);
    let [table, entry] = [build.offset(this.state, STATE.bytes), index];
    if (!object && this.plan.analysis.findsPointers) {
      const count = stateField(I32, STATE.at.object_count);
      const isSvm = build.op("ule", count, index);
      table = build.select(isSvm, stateField(PTR, STATE.at.svm_objects), table);
      entry = build.select(isSvm, build.op("sub", index, count), index);
    }
    const descriptor = build.emit("ptradd", PTR, [table, build.convert("zext", entry, I64)], {
      scaleBytes: OBJECT.bytes,
    });
    return build.load(type, build.offset(descriptor, offsetBytes), STATE_ACCESS);
  }

  private knownField(object: KernelObject, name: ObjectField): number | undefined {
    const shadow = name === "bits" || name === "tags" ? name : name === "race_shadow" ? "raceShadow" : undefined;
    if (object.kind === "variable") {
      const { sizeBytes } = object.variable;
      if (!shadow) return name.endsWith("_limit") ? sizeBytes : undefined;
      if (isGroupOwned(object.space)) return inlineShadowsOf(this.plan, object, sizeBytes)[shadow];
      return name === "race_shadow" && this.plan.analysis.mayWrite(object) ? undefined : 0;
    }
    if (object.kind !== "argument") return 0;
    const needs = this.plan.needs[object.position];
    if (name === "argument_offset") return needs & NEEDS.offset ? undefined : 0;
    if (!shadow) return undefined;
    if (object.space === "local") return inlineShadowsOf(this.plan, object, 1)[shadow] === 0 ? 0 : undefined;
    return shadow !== "tags" && needs & NEEDS[shadow] ? undefined : 0;
  }
}
