// Lists a flattened kernel's accesses by the region of memory that they go to, for the prover and for speculative code.
// A region is one object, or several that a pointer chooses among. Regions are found by union-find, as in Steensgaard's
// points-to analysis.

import type { LoopForest } from "../../../ir/analysis/loops.ts";
import type { Location } from "../../../ir/core/debug.ts";
import type { KernelSignature } from "../../../ir/core/kernel.ts";
import { MAX_ALIGN_BYTES } from "../../../ir/core/launch-block.ts";
import { type Block, type Inst, integerValue, type Value, type Variable } from "../../../ir/core/module.ts";
import type { Access as AccessAttributes } from "../../../ir/core/ops.ts";
import { PTR, sizeBytes } from "../../../ir/core/types.ts";
import { isOutOfScope } from "../../instrument/lifetimes.ts";
import type { PointsToAnalysis } from "./points-to.ts";

/** A variable, or an argument by its position. */
export type Root = Variable | number;

export interface Region {
  readonly roots: Root[];
  /** `fixed` memory is never written, and always defined: a constant variable or a struct that is passed by value. */
  readonly kind: "private" | "local" | "buffer" | "image" | "fixed";
  readonly accesses: Access[];
  /** Every access is to whole granules. */
  granuleBytes: number;
}

export interface Access {
  readonly inst: Value;
  readonly block: Block;
  readonly region: Region;
  readonly pointer: Value;
  /** Whether its steps start from a block's parameter or a `select`, and not from a root. */
  readonly isCarried: boolean;
  readonly reads: boolean;
  readonly writes: boolean;
  readonly isAtomic: boolean;
  /** 0 for a pixel. */
  readonly sizeBytes: number;
  /** Its offset must leave the remainder `phaseBytes` when divided by `alignBytes`. */
  readonly alignBytes: number;
  readonly phaseBytes: number;
  /** For a pixel: three lanes. */
  readonly coordinates?: Value;
}

/** The kernel does something that only the scalar checker follows. */
export class NeedsScalarChecks extends Error {}

/** A pointer as steps from the nearest pointer that is not one: a root, a block's parameter or a `select`. */
export function pathOf(pointer: Value): { readonly start: Value; readonly steps: readonly Inst<"ptradd">[] } {
  const steps: Inst<"ptradd">[] = [];
  let start = pointer;
  for (; start.op === "ptradd" || start.op === "spaceCast"; start = start.args[0]) {
    if (start.op === "ptradd") steps.push(start);
  }
  return { start, steps: steps.reverse() };
}

/** What a step moves by, or else a number that it is a multiple of. */
export function strideOf({ args, attr }: Inst<"ptradd">): number {
  const bytes = Number(integerValue(args[1]) ?? 1n) * attr.scaleBytes;
  return Number.isSafeInteger(bytes) ? bytes : attr.scaleBytes;
}

export class Accesses {
  readonly all: Access[] = [];
  readonly regions: Region[] = [];
  private readonly analysis: PointsToAnalysis;
  private readonly signature: KernelSignature;
  private readonly leaders = new Map<Value | Root, Value | Root>();
  private readonly byLeader = new Map<Value | Root, Region>();
  private readonly byInst = new Map<Value, Access[]>();

  /** Throws `NeedsScalarChecks`. */
  constructor(analysis: PointsToAnalysis, signature: KernelSignature, forest: LoopForest) {
    this.analysis = analysis;
    this.signature = signature;
    const { blocks } = analysis.fn;
    this.findRegions(blocks);
    for (const block of blocks) for (const inst of block.insts) this.note(inst, block);
    this.findGranules(blocks);
    this.checkLifetimes(forest);
  }

  /** A copy has two: its source, and then its target. */
  of(inst: Value): readonly Access[] {
    return this.byInst.get(inst) ?? [];
  }

  /** Undefined for a pointer that is null, was never set, or comes from a built-in function. */
  regionOf(pointer: Value | Root): Region | undefined {
    return this.byLeader.get(this.leaderOf(pointer));
  }

  private findRegions(blocks: readonly Block[]): void {
    const roots = new Set<Root>();
    const join = (a: Value, b: Value | Root): void => {
      if (typeof b === "object" && "op" in b && (b.op === "undef" || b.op === "const")) {
        if (b.op === "const") throw new NeedsScalarChecks("a pointer may be null");
        return;
      }
      const [first, second] = [this.leaderOf(a), this.leaderOf(b)];
      if (first !== second) this.leaders.set(first, second);
    };
    for (const [position, param] of blocks[0].params.entries()) {
      if (param.type !== PTR) continue;
      roots.add(position);
      join(param, position);
    }
    for (const { insts, terminator } of blocks) {
      for (const inst of insts) {
        if (inst.type !== PTR) continue;
        if (inst.op === "address") roots.add(inst.attr);
        if (inst.op === "address") join(inst, inst.attr);
        else if (inst.op === "ptradd" || inst.op === "spaceCast") join(inst, inst.args[0]);
        else if (inst.op === "select") for (const side of inst.args.slice(1)) join(inst, side);
        else throw new NeedsScalarChecks("it finds a pointer in memory, or prints");
      }
      for (const { to, args } of terminator.edges) {
        for (const [index, arg] of args.entries()) if (arg.type === PTR) join(to.params[index], arg);
      }
    }
    for (const root of roots) {
      const kind = this.kindOf(root);
      const region = this.regionOf(root) ?? { roots: [], kind, accesses: [], granuleBytes: 0 };
      if (region.kind !== kind) throw new NeedsScalarChecks("a pointer chooses between address spaces");
      if (region.roots.push(root) === 1) this.regions.push(region);
      this.byLeader.set(this.leaderOf(root), region);
    }
  }

  private leaderOf(member: Value | Root): Value | Root {
    let leader = member;
    for (let next = this.leaders.get(leader); next !== undefined; next = this.leaders.get(leader)) leader = next;
    if (leader !== member) this.leaders.set(member, leader);
    return leader;
  }

  private kindOf(root: Root): Region["kind"] {
    if (typeof root !== "number") return root.space === "private" || root.space === "local" ? root.space : "fixed";
    const { kind } = this.signature.params[root];
    return kind === "value" || kind === "sampler" ? "fixed" : kind;
  }

  private note(inst: Value, block: Block): void {
    const add = (
      pointer: Value,
      verb: string,
      size: number,
      attr: Omit<AccessAttributes, "space">,
      coordinates?: Value,
    ) => {
      const region = this.regionOf(pointer);
      if (!region) throw new NeedsScalarChecks("it follows a pointer to no object");
      const [reads, writes] = [verb !== "write", verb !== "read"];
      if (writes && region.kind === "fixed") throw new NeedsScalarChecks("it writes a program-scope variable");
      const { alignBytes: wanted, offsetBytes } = attr.within ?? { alignBytes: attr.alignBytes, offsetBytes: 0 };
      const alignBytes = Math.min(wanted, MAX_ALIGN_BYTES);
      const isAtomic = inst.op === "atomic" || this.analysis.casSeeds.has(inst);
      const phaseBytes = offsetBytes % alignBytes;
      const { start } = pathOf(pointer);
      const isCarried = start.op !== "address" && !this.analysis.fn.blocks[0].params.includes(start);
      const access = {
        inst,
        block,
        region,
        pointer,
        isCarried,
        reads,
        writes,
        isAtomic,
        sizeBytes: size,
        alignBytes,
        phaseBytes,
        coordinates,
      };
      this.all.push(access);
      region.accesses.push(access);
      this.byInst.set(inst, [...this.of(inst), access]);
    };
    const [first, second] = inst.args;
    if (inst.op === "load") add(first, "read", sizeBytes(inst.type), inst.attr);
    else if (inst.op === "store") add(first, "write", sizeBytes(second.type), inst.attr);
    else if (inst.op === "clear") add(first, "write", inst.attr.sizeBytes, inst.attr.to);
    else if (inst.op === "copy") {
      add(second, "read", inst.attr.sizeBytes, inst.attr.from);
      add(first, "write", inst.attr.sizeBytes, inst.attr.to);
    } else if (inst.op === "atomic") {
      const { operation } = inst.attr;
      const size = sizeBytes((second ?? inst).type);
      add(first, operation === "load" ? "read" : operation === "store" ? "write" : "update", size, {
        alignBytes: size,
      });
    } else if (inst.op === "call") {
      const role = inst.attr.role?.kind;
      if (role === "imageRead") add(first, "read", 0, { alignBytes: 1 }, inst.args[2]);
      else if (role === "imageWrite") add(first, "write", 0, { alignBytes: 1 }, second);
      else {
        for (const arg of inst.args) {
          if (arg.op === "address" && arg.attr.space === "private")
            add(arg, "write", arg.attr.sizeBytes, { alignBytes: 1 });
          else if (arg.type === PTR && this.regionOf(arg)?.kind !== "image")
            throw new NeedsScalarChecks("a built-in function takes a pointer");
        }
      }
    }
  }

  /** Private regions that are copied to each other get the same granule, so that their shadows can be copied too. */
  private findGranules(blocks: readonly Block[]): void {
    const divide = (region: Region | undefined, bytes: number): boolean => {
      if (!region || (region.granuleBytes !== 0 && bytes % region.granuleBytes === 0)) return false;
      region.granuleBytes = gcd(region.granuleBytes, Math.abs(bytes));
      return true;
    };
    for (const { insts } of blocks) {
      for (const inst of insts) if (inst.op === "ptradd") divide(this.regionOf(inst), strideOf(inst));
    }
    for (const access of this.all) divide(access.region, access.sizeBytes);
    for (const region of this.regions) region.granuleBytes ||= 1;
    const copies = [...this.byInst.values()]
      .filter(([{ inst }]) => inst.op === "copy")
      .map((sides) => sides.map(({ region }) => region))
      .filter((sides) => sides.every(({ kind }) => kind === "private"));
    for (let changed = true; changed; ) {
      changed = false;
      for (const [from, to] of copies) {
        if (divide(from, to.granuleBytes)) changed = true;
        if (divide(to, from.granuleBytes)) changed = true;
      }
    }
  }

  /** A pointer can outlive its variable by leaving its scope, or by being carried into the next iteration. */
  private checkLifetimes(forest: LoopForest): void {
    const inLoops = new Set<Root>();
    const takenAt = new Map<Root, Location | undefined>();
    for (const block of forest.dominators.order) {
      for (const inst of block.insts) {
        if (inst.op === "declare" && forest.loopOf(block)) inLoops.add(inst.attr);
        if (inst.op === "address") takenAt.set(inst.attr, inst.location);
      }
    }
    for (const { region, isCarried, inst } of this.all) {
      if (region.kind !== "private") continue;
      const mayBeDead = (root: Root): boolean =>
        typeof root !== "number" &&
        (isOutOfScope(root, inst.location, takenAt.get(root)) || (isCarried && inLoops.has(root)));
      if (region.roots.some(mayBeDead)) throw new NeedsScalarChecks("a pointer may outlive its variable");
    }
  }
}

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}
