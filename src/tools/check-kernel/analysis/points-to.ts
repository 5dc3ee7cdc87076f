// Points-to analysis of a flattened kernel, by optimistic iteration to a fixed point. Each pointer has either one
// object or an unknown one. It also finds which objects are written or escape, and which features of the kernel
// need state at run time.

import { forEachOperandList } from "../../../ir/analysis/cfg.ts";
import type { KernelSignature } from "../../../ir/core/kernel.ts";
import type { Func, Value, Variable } from "../../../ir/core/module.ts";
import type { Ordering } from "../../../ir/core/ops.ts";
import { type AddressSpace, PTR, sizeBytes } from "../../../ir/core/types.ts";
import { shapeOfCopy } from "../../instrument/builtin-calls.ts";
import { variableOfUndef } from "../../instrument/flatten.ts";
import { isGroupOwned, type KernelObject, NULL, Objects, UNCHECKED, WILD } from "./objects.ts";

/** The lattice's bottom: the object is known only at run time. */
const VARIES = "varies";
type Source = KernelObject | typeof VARIES;

const MAX_INTEGER_STEPS = 8;

export class PointsToAnalysis {
  readonly fn: Func;
  readonly objects: Objects;
  /** Loads and copies that give a compare-and-swap its first guess. They count as atomic. */
  readonly casSeeds = new Set<Value>();
  /** Private and local objects whose address is stored or cast to an integer, keyed by the variable if there is one. */
  readonly escaped = new Map<Variable | KernelObject, KernelObject>();
  /** The positions of the arguments that may be written. */
  readonly writtenArguments: readonly number[];
  /** The objects of the kernel that an unknown pointer may point to. */
  readonly merged = new Set<KernelObject>();
  readonly localVariables = new Set<Variable>();
  /** Whether any pointer is loaded from memory, or cast from an integer of unknown origin. */
  findsPointers = false;
  hasCopies = false;
  /** Of groups or of sub-groups. */
  hasBarriers = false;
  hasSubGroupBarriers = false;
  hasFences = false;
  /** Whether any release or acquire has less than device scope. */
  hasGroupScope = false;

  private readonly sources = new Map<Value, Source>();
  /** Each holds objects and, for accesses through unknown pointers, whole address spaces. */
  private readonly written = new Set<KernelObject | AddressSpace>();
  private readonly touchedByBytes = new Set<KernelObject | AddressSpace>();
  private readonly incoming = new Map<Value, Value[]>();
  private readonly swaps: Value[] = [];
  /** The stores and copies into each private variable. */
  private readonly privateWrites = new Map<KernelObject | undefined, Value[]>();
  private hasAtomics = false;
  private hasOrdering = false;

  constructor(fn: Func, signature: KernelSignature) {
    this.fn = fn;
    this.objects = new Objects(signature);
    for (const [position, { kind }] of signature.params.entries()) {
      this.sources.set(fn.blocks[0].params[position], kind === "value" ? UNCHECKED : this.objects.ofArgument(position));
    }
    for (const block of fn.blocks) {
      for (const param of block.params) this.incoming.set(param, []);
      forEachOperandList(block, (operands) => {
        for (const operand of operands) {
          const variable = operand.op === "undef" ? variableOfUndef(operand) : undefined;
          if (variable) this.objects.ofVariable(variable);
        }
      });
    }
    for (const { terminator } of fn.blocks) {
      for (const { to, args } of terminator.edges) {
        for (const [index, arg] of args.entries()) this.incoming.get(to.params[index])?.push(arg);
      }
    }
    while (this.propagate());
    for (const { insts } of fn.blocks) for (const inst of insts) this.note(inst);
    for (const pointer of this.sources.keys()) if (!this.objectOf(pointer)) this.noteMerge(pointer);
    for (const { args } of this.swaps) this.findCasSeeds(args[1], this.objectOf(args[0]));
    this.writtenArguments = [...signature.params.keys()].filter((at) => this.mayWrite(this.objects.ofArgument(at)));
  }

  /** Undefined if the object is known only at run time. */
  objectOf(pointer: Value): KernelObject | undefined {
    const source = this.sourceOf(pointer) ?? WILD;
    return source === VARIES ? undefined : source;
  }

  /** Whether the kernel can release and acquire. A fence needs an atomic to do that. */
  get releases(): boolean {
    return this.hasAtomics && this.hasOrdering;
  }

  mayWrite(object: KernelObject): boolean {
    return has(this.written, object);
  }

  /** Whether SVM other than the arguments may be written. */
  get writesAnywhere(): boolean {
    return this.written.has("global") || this.written.has("generic");
  }

  isTouchedByBytes(object: KernelObject): boolean {
    return has(this.touchedByBytes, object);
  }

  /** Undefined, the lattice's top, while only uninitialised pointers reach it. */
  private sourceOf(pointer: Value): Source | undefined {
    if (pointer.op === "const") return NULL;
    return this.sources.get(pointer);
  }

  private propagate(): boolean {
    let changed = false;
    for (const block of this.fn.blocks) {
      for (const value of block === this.fn.blocks[0] ? block.insts : [...block.params, ...block.insts]) {
        if (value.type !== PTR) continue;
        const source = this.derive(value);
        changed ||= source !== this.sources.get(value);
        if (source) this.sources.set(value, source);
      }
    }
    return changed;
  }

  private derive(pointer: Value): Source | undefined {
    switch (pointer.op) {
      case "address":
        return this.objects.ofVariable(pointer.attr);
      case "ptradd":
      case "spaceCast":
        return this.sourceOf(pointer.args[0]);
      case "param":
        return this.join(this.incoming.get(pointer) ?? []);
      case "select":
        return this.join(pointer.args.slice(1));
      case "inttoptr": {
        const from = basePointerOf(pointer.args[0]);
        return from ? this.sourceOf(from) : VARIES;
      }
      case "load":
        return VARIES;
      default:
        return UNCHECKED;
    }
  }

  private join(pointers: readonly Value[]): Source | undefined {
    let joined: Source | undefined;
    for (const pointer of pointers) {
      const source = this.sourceOf(pointer);
      if (source) joined = joined && joined !== source ? VARIES : source;
    }
    return joined;
  }

  private note(inst: Value): void {
    const [first, second] = inst.args;
    if (inst.op === "store" || inst.op === "copy") this.notePrivateWrite(inst);
    switch (inst.op) {
      case "address":
        if (inst.attr.space === "local") this.localVariables.add(inst.attr);
        break;
      case "load":
        this.noteAccess(first, inst.attr.space, sizeBytes(inst.type) | inst.attr.alignBytes, false);
        this.findsPointers ||= inst.type === PTR;
        break;
      case "store":
        this.noteAccess(first, inst.attr.space, sizeBytes(second.type) | inst.attr.alignBytes, true);
        if (second.type === PTR) this.noteEscape(second);
        break;
      case "copy":
        this.noteAccess(first, inst.attr.to.space, inst.attr.to.alignBytes, true);
        this.noteAccess(second, inst.attr.from.space, inst.attr.from.alignBytes, false);
        break;
      case "atomic":
        this.noteAccess(first, inst.attr.space, 4, inst.attr.operation !== "load");
        if (inst.attr.operation === "compareExchange") this.swaps.push(inst);
        this.hasAtomics = true;
        this.noteOrdering(inst.attr);
        break;
      case "fence":
        this.hasFences = true;
        this.noteOrdering(inst.attr);
        break;
      case "barrier":
        this.hasBarriers = true;
        break;
      case "subGroupBarrier":
        this.hasBarriers = true;
        this.hasSubGroupBarriers ||= inst.attr !== "lockstep";
        break;
      case "ptrtoint":
        this.noteEscape(first);
        break;
      case "inttoptr":
        this.findsPointers ||= !basePointerOf(first);
        break;
      case "call":
        this.noteCall(inst, inst.attr);
        break;
      default:
    }
  }

  private noteMerge(pointer: Value): void {
    for (const operand of pointer.op === "select" ? pointer.args.slice(1) : (this.incoming.get(pointer) ?? [])) {
      const object = this.objectOf(operand);
      if (object) this.merged.add(object);
    }
  }

  private noteOrdering(ordering: Ordering): void {
    if (ordering.order === "relaxed") return;
    this.hasOrdering = true;
    this.hasGroupScope ||= !isDeviceScope(ordering);
  }

  private notePrivateWrite(inst: Value): void {
    const object = this.objectOf(inst.args[0]);
    if (object?.space !== "private") return;
    if (!this.privateWrites.has(object)) this.privateWrites.set(object, []);
    this.privateWrites.get(object)?.push(inst);
  }

  private noteCall({ args }: Value, callee: Func): void {
    const role = callee.role?.kind;
    if (role === "imageWrite") this.noteAccess(args[0], "global", 4, true);
    if (role === "printedPointer") this.noteAccess(args[0], "generic", 1, false);
    if (role !== "asyncCopy") return;
    this.hasCopies = true;
    const { toSpace, fromSpace, elementBytes } = shapeOfCopy(callee, args);
    this.noteAccess(args[0], toSpace, elementBytes, true);
    this.noteAccess(args[1], fromSpace, elementBytes, false);
  }

  /** The access's size and alignment are both multiples of the lowest bit of `granule`. */
  private noteAccess(pointer: Value, space: AddressSpace, granule: number, writes: boolean): void {
    const key = this.objectOf(pointer) ?? space;
    if (writes) this.written.add(key);
    if (granule % 4 !== 0) this.touchedByBytes.add(key);
  }

  private noteEscape(pointer: Value): void {
    const object = this.objectOf(pointer);
    if (!object || !isGroupOwned(object.space)) return;
    this.merged.add(object);
    let root = pointer;
    while (root.op === "ptradd" || root.op === "spaceCast") root = root.args[0];
    if (root.op === "address") this.escaped.set(root.attr, object);
    else if (object.kind === "argument") this.escaped.set(object, object);
  }

  private findCasSeeds(expected: Value, object: KernelObject | undefined): void {
    const reached = new Set([expected]);
    for (const value of reached) {
      if (value.op === "load" || value.op === "copy") {
        const source = this.objectOf(value.args[value.op === "load" ? 0 : 1]);
        if (source === object) this.casSeeds.add(value);
        for (const write of this.privateWrites.get(source) ?? [])
          reached.add(write.op === "copy" ? write : write.args[1]);
      }
      const keepsBits = ["bitcast", "select", "trunc", "zext", "sext"].includes(value.op);
      for (const operand of keepsBits ? value.args : (this.incoming.get(value) ?? [])) reached.add(operand);
    }
  }
}

export function isDeviceScope({ scope }: Ordering): boolean {
  return scope === "device" || scope === "allDevices";
}

function has(set: ReadonlySet<KernelObject | AddressSpace>, object: KernelObject): boolean {
  return set.has(object) || set.has(object.space) || (object.space !== "constant" && set.has("generic"));
}

/** The one pointer that an integer was computed from, by adding an offset or masking. */
export function basePointerOf(integer: Value): Value | undefined {
  const found: Value[] = [];
  const visit = (value: Value, steps: number, isNegated: boolean): boolean => {
    if (value.op === "ptrtoint") return found.push(value.args[0]) === 1 && !isNegated;
    if (value.op !== "add" && value.op !== "sub" && value.op !== "and" && value.op !== "or") return true;
    const [left, right] = value.args;
    return steps > 0 && visit(left, steps - 1, isNegated) && visit(right, steps - 1, isNegated || value.op === "sub");
  };
  return visit(integer, MAX_INTEGER_STEPS, false) ? found.at(0) : undefined;
}
