// Loop-aware SLP analysis: finds trees of isomorphic operations on all the components of an OpenCL vector, from contiguous
// loads to a contiguous store, as in `out[i] = a * x[i] + y[i]` on `float4`. The gang's components then form one flat
// array, and it does not matter which lane computes which. So each hardware vector takes a slice of that array as it lies
// in memory, and nothing is transposed. This needs every lane to be active.

import { type Block, type Func, type Inst, sameValue, type Value } from "../../../ir/core/module.ts";
import { OPS } from "../../../ir/core/ops.ts";
import { sizeBytes } from "../../../ir/core/types.ts";
import { splitOffset } from "../../scalar/fold/memory-rules.ts";
import { isSmallInteger } from "../../scalar/fold/patterns.ts";
import { isInvariantLoad } from "./access-groups.ts";
import type { Divergence } from "./divergence.ts";

/** A node of the SLP tree, with one value for each component. */
export type Components = { readonly values: readonly Value[] } & ComponentsKind;

type ComponentsKind =
  /** The components are all the same value, as a scalar factor is. */
  | { readonly kind: "same" }
  /** Each is uniform within a vector. */
  | { readonly kind: "uniform" }
  /** They are loaded in order, and the next work-item's follow them. */
  | { readonly kind: "loaded" }
  /** They are the same operation on operands that are nodes too. */
  | { readonly kind: "computed"; readonly operands: readonly Components[] };

export interface WholeStore {
  /** In order of address. */
  readonly stores: readonly Inst<"store">[];
  /** The one that comes last in the block, where the whole tree is emitted. */
  readonly last: Inst<"store">;
  readonly stored: Components;
}

const MAX_COMPONENTS = 16;
const MAX_DEPTH = 200;

export class WholeVectors {
  private readonly fn: Func;
  private readonly divergence: Divergence;
  private uses: Map<Value, number> | undefined;

  constructor(fn: Func, divergence: Divergence) {
    this.fn = fn;
    this.divergence = divergence;
  }

  /** The trees in a block, by each of their stores. */
  storesIn(block: Block): Map<Value, WholeStore> {
    const found = new Map<Value, WholeStore>();
    const computed = new Set<Value>();
    /** The values that can be recomputed here. An ordinary load is among them only until the next write. */
    const pure = new Set<Value>();
    const loads = new Set<Value>();
    let run: Inst<"store">[] = [];

    const closeRun = (): void => {
      const whole = run.length > 1 && this.match(run, (value) => pure.has(value) || loads.has(value));
      if (whole) {
        for (const store of run) found.set(store, whole);
        collectComputed(whole.stored, computed);
      }
      if (run.length > 0) loads.clear();
      run = [];
    };
    for (const inst of block.insts) {
      if (OPS[inst.op].effect === "pure" || isInvariantLoad(inst)) {
        pure.add(inst);
      } else if (inst.op === "store" && !inst.attr.volatile) {
        if (run.length > 0 && splitOffset(run[0].args[0]).base !== splitOffset(inst.args[0]).base) closeRun();
        run.push(inst);
      } else {
        closeRun();
        if (inst.op === "load" && !inst.attr.volatile) loads.add(inst);
        else loads.clear();
      }
    }
    closeRun();
    return found.size > 0 && this.isUsedElsewhere(computed, found) ? new Map() : found;
  }

  private match(run: readonly Inst<"store">[], isAvailable: (value: Value) => boolean): WholeStore | undefined {
    if (run.length > MAX_COMPONENTS) return undefined;
    const stores = run.toSorted((a, b) => splitOffset(a.args[0]).offsetBytes - splitOffset(b.args[0]).offsetBytes);
    const values = stores.map(({ args }) => args[1]);
    if (!this.areContiguous(stores, values)) return undefined;
    const stored = this.classify(values, isAvailable, new Map(), 0);
    if (!stored) return undefined;
    // Narrowing a vector for a store is costly, and an access group stores small integers as whole words.
    const isCheaperInWords = stored.kind !== "computed" || values.length * sizeBytes(values[0].type) <= 4;
    if (isSmallInteger(values[0].type) && isCheaperInWords) return undefined;
    return { stores, last: run[run.length - 1], stored };
  }

  /** Whether the accesses, which load or store `values`, leave no gap within a work-item or between two. */
  private areContiguous(accesses: readonly Value[], values: readonly Value[]): boolean {
    const { shapes } = this.divergence;
    const { type } = values[0];
    const [start] = accesses[0].args;
    const first = splitOffset(start);
    if (shapes.stride(this.divergence.shapeOf(start)) !== values.length * sizeBytes(type)) return false;
    return accesses.every(({ args }, index) => {
      const { base, offsetBytes } = splitOffset(args[0]);
      const isNext = base === first.base && offsetBytes === first.offsetBytes + index * sizeBytes(type);
      return isNext && values[index].type === type;
    });
  }

  private classify(
    values: readonly Value[],
    isAvailable: (value: Value) => boolean,
    known: Map<string, Components>,
    depth: number,
  ): Components | undefined {
    const { divergence } = this;
    const [first] = values;
    if (values.some(({ type }) => type !== first.type) || depth > MAX_DEPTH) return undefined;
    // Machine form has no shuffle or splat of small integers.
    if (!isSmallInteger(first.type)) {
      if (values.every((value) => sameValue(value, first))) return { kind: "same", values };
      const isUniform = (value: Value): boolean => divergence.shapes.stride(divergence.shapeOf(value)) === 0;
      if (values.every(isUniform)) return { kind: "uniform", values };
    }
    if (!values.every((value) => value.op === first.op && isAvailable(value))) return undefined;
    const key = values.map(({ id }) => id).join();
    const earlier = known.get(key);
    if (earlier) return earlier;
    if (first.op === "load" && !this.areContiguous(values, values)) return undefined;

    const operands: Components[] = [];
    for (const position of first.op === "load" ? [] : first.args.keys()) {
      const operand = this.classify(
        values.map(({ args }) => args[position]),
        isAvailable,
        known,
        depth + 1,
      );
      if (!operand) return undefined;
      operands.push(operand);
    }
    const components: Components =
      first.op === "load" ? { kind: "loaded", values } : { kind: "computed", values, operands };
    known.set(key, components);
    return components;
  }

  /** A value with a user outside the tree would be computed twice: once by component, and once by slice. */
  private isUsedElsewhere(computed: ReadonlySet<Value>, stores: ReadonlyMap<Value, WholeStore>): boolean {
    this.uses ??= countUses(this.fn);
    let outside = 0;
    for (const value of computed) outside += this.uses.get(value) ?? 0;
    for (const user of [...computed, ...stores.keys()]) outside -= user.args.filter((arg) => computed.has(arg)).length;
    return outside > 0;
  }
}

function collectComputed(root: Components, computed: Set<Value>): void {
  const reached = new Set([root]);
  for (const components of reached) {
    if (components.kind !== "computed") continue;
    for (const value of components.values) computed.add(value);
    for (const operand of components.operands) reached.add(operand);
  }
}

function countUses(fn: Func): Map<Value, number> {
  const uses = new Map<Value, number>();
  for (const { insts, terminator } of fn.blocks) {
    for (const { args } of [...insts, terminator, ...terminator.edges]) {
      for (const arg of args) uses.set(arg, (uses.get(arg) ?? 0) + 1);
    }
  }
  return uses;
}
