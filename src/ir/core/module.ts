// The IR: functions in SSA form, whose blocks take parameters where other IRs have phi nodes.
//
// There are no use lists and no stored predecessors, so there is nothing to keep up to date. A
// pass edits a function in place, and replaces a value by forwarding it (see rewrite.ts). What the
// front end returns is shared between launches and never edited: a pipeline works on a copy.

import type { KernelBody } from "../workgroup/kernel-body.ts";
import type { Location, SourceType } from "./debug.ts";
import type { KernelSignature } from "./kernel.ts";
import type { AttributeOf, Constant, Op } from "./ops.ts";
import { type AddressSpace, I1, type Type } from "./types.ts";

export interface Inst<O extends Op> {
  /** Unique in the process, and larger for a later value. */
  readonly id: number;
  readonly op: O;
  readonly type: Type;
  args: Value[];
  attr: AttributeOf<O>;
  location: Location | undefined;
  /** The value that replaces this one, until `applyForwarding` has run. */
  forward: Value | undefined;
  /** Scratch for a pass that would otherwise keep a set of most values. See `freshMark`. */
  mark: number;
}

/** An instruction and its result are one object. Testing `op` narrows `attr`. */
export type Value = { [O in Op]: Inst<O> }[Op];

export interface Edge {
  to: Block;
  args: Value[];
}

export interface Terminator {
  /**
   * - `jump`: one edge.
   * - `branch`: args (i1); edges for true, then false.
   * - `switch`: args (i32 or i64); an edge for each of `cases`, then the default.
   * - `return`: args (result), or none.
   * - `trap`: fails the launch.
   */
  readonly kind: "jump" | "branch" | "switch" | "return" | "trap";
  args: Value[];
  edges: Edge[];
  readonly cases: readonly bigint[];
  location: Location | undefined;
}

export interface Block {
  readonly id: number;
  params: Value[];
  insts: Value[];
  /** `trap` in a new block. */
  terminator: Terminator;
  /** On a loop's header, from `#pragma unroll`: a factor, where 1 means never. */
  unroll: number | "full" | undefined;
  /** The number of the latest `reversePostorder` to reach it. */
  lastWalk: number;
  /** Where the latest `DominatorTree` of its function found it. Only that class may rely on it. */
  position: number;
}

/** `linked` is seen by other translation units; `internal` is `static`; `library` is a built-in. */
export type Linkage = "linked" | "internal" | "library";

export interface Func {
  readonly name: string;
  readonly linkage: Linkage;
  paramTypes: Type[];
  resultType: Type;
  /** The first block is the entry: no edge leads to it, and its parameters are the function's. Empty for a declaration. */
  blocks: Block[];
  /** The private variables. Other variables belong to the module. */
  variables: Variable[];
  inline: "always" | "never" | undefined;
  location: Location | undefined;
  /** On a kernel, from when a pipeline has chosen its gang until the scheduler has made it an entry point. */
  kernelBody?: KernelBody;
  /** For a function of the built-in library: the declaration, and the macros that it was compiled with. */
  instanceOf?: { readonly name: string; readonly bindings: Readonly<Record<string, string>> };
  /** For a function of the built-in library that is more than a pure function of its arguments. */
  role?: BuiltinRole;
}

/** What a tool must know of a built-in function, whose code it does not instrument. */
export type BuiltinRole =
  /** `crossProduct` ignores the fourth lane. */
  | { readonly kind: "asyncCopy" | "waitForCopies" | "imageRead" | "imageWrite" | "crossProduct" }
  /** These do nothing, and only mark a place. */
  | { readonly kind: "failedAssertion" | "printedPointer" }
  /** With no operator, it moves values between work-items unchanged. */
  | { readonly kind: "groupCollective" | "subGroupCollective"; readonly operator?: "add" | "min" | "max" };

/** A pointer inside initial data: the 8 bytes at `offsetBytes` hold `target`'s address plus `addendBytes`. */
export interface Relocation {
  readonly offsetBytes: number;
  readonly target: Variable;
  readonly addendBytes: number;
}

/** A piece of memory that the program declares. Function parameters get one too. */
export interface Variable {
  /** Empty for a temporary or a string literal. */
  readonly name: string;
  readonly space: Exclude<AddressSpace, "generic">;
  readonly sizeBytes: number;
  readonly alignBytes: number;
  readonly linkage: Linkage;
  readonly sourceType?: SourceType;
  readonly location?: Location;
  /** For the global and constant spaces, where its absence means `extern`. Missing bytes are zero. */
  initializer?: { readonly bytes: Uint8Array; readonly relocations: readonly Relocation[] };
  /** The name by which the host program reads and writes it, if that differs from `name`. */
  readonly hostName?: string;
  /** Its scope says where it is visible, but not how long it lives, as with the variables of debug information. */
  readonly outlivesScope?: boolean;
  /** A local variable on which a compiler's own code races, harmlessly. A checker does not report that. */
  readonly hasBenignRaces?: boolean;
  /** Set on a private variable whose promotion to SSA values would cost too much, so that it is not tried again. */
  staysInMemory?: boolean;
  /** Set on a private array whose copies in a gang are interleaved: the size of the elements that alternate. */
  interleavedBytes?: number;
}

export interface Kernel {
  readonly fn: Func;
  readonly signature: KernelSignature;
  /** Its work-items must run one at a time, in order of linear local id, because a tool's instrumentation relies on that. */
  readonly isSequential?: boolean;
  /** A bound on the instructions that a work-item runs, from a tool that knows the runtime helpers that it has added. */
  readonly workPerItem?: number;
  /** From a tool: whether the kernel that this is a copy of may run in other groups than a launch asks for. */
  readonly ignoresGroups?: boolean;
  /** If it runs as on a GPU: its sub-groups are in lockstep, and have this size unless it requires another. */
  readonly warpSize?: number;
}

/** The same target, with the size of this kernel's sub-groups. */
export function targetFor<T extends { readonly subGroupSize: number }>({ signature, warpSize }: Kernel, target: T): T {
  return { ...target, subGroupSize: signature.requiredSubGroupSize ?? warpSize ?? target.subGroupSize };
}

export interface Module {
  /** Every function that is defined or called, built-ins included. */
  functions: Func[];
  /** The global, constant and local variables. */
  variables: Variable[];
  kernels: Kernel[];
  /** The linked names whose definitions here give way to another module's. */
  weakNames?: ReadonlySet<string>;
}

let nextId = 0;

let lastMark = 0;

/** A mark that no value has yet. */
export function freshMark(): number {
  return ++lastMark;
}

/** How many values and blocks the process has made. */
export function countCreated(): number {
  return nextId;
}

/** Every value is made here, so that all have one hidden class in the JavaScript engine. */
export function createValue<O extends Op>(
  op: O,
  type: Type,
  args: Value[],
  attr: AttributeOf<O>,
  location?: Location,
): Value {
  const inst: Inst<O> = { id: nextId++, op, type, args, attr, location, forward: undefined, mark: 0 };
  return inst as Value;
}

/** Shared, since a third of all values are constants. */
const NO_ARGS: Value[] = [];

/** Constants belong to no function and may be shared. Equal ones need not be the same object. */
export function constant(type: Type, value: Constant): Value {
  return createValue("const", type, NO_ARGS, normaliseConstant(type, value));
}

export function normaliseConstant(type: Type, value: Constant): Constant {
  if (type.isFloat) return type.bits === 32 ? Math.fround(Number(value)) : Number(value);
  return type.bits === 1 ? BigInt(value) & 1n : BigInt.asIntN(type.bits, BigInt(value));
}

export const TRUE = constant(I1, 1);
export const FALSE = constant(I1, 0);

export function undef(type: Type): Value {
  return createValue("undef", type, [], undefined);
}

/** Whether a value is a constant or `undef`, and so is available everywhere. */
export function isLiteral(value: Value): boolean {
  return value.op === "const" || value.op === "undef";
}

/** The value of an integer constant. */
export function integerValue(value: Value): bigint | undefined {
  return value.op === "const" && typeof value.attr === "bigint" ? value.attr : undefined;
}

export function isAllOnes(value: Value): boolean {
  return integerValue(value) === (value.type.bits === 1 ? 1n : -1n);
}

export function sameValue(a: Value, b: Value): boolean {
  return a === b || (a.op === "const" && b.op === "const" && a.type === b.type && Object.is(a.attr, b.attr));
}

const NO_CASES: readonly bigint[] = [];

export function createTerminator(
  kind: Terminator["kind"],
  args: Value[],
  edges: Edge[],
  location?: Location,
  cases = NO_CASES,
): Terminator {
  return { kind, args, edges, cases, location };
}

export function createBlock(paramTypes: readonly Type[] = []): Block {
  const params = paramTypes.map((type) => createValue("param", type, [], undefined));
  const terminator = createTerminator("trap", [], []);
  return { id: nextId++, params, insts: [], terminator, unroll: undefined, lastWalk: 0, position: 0 };
}

export function addParam(block: Block, type: Type): Value {
  const param = createValue("param", type, [], undefined);
  block.params.push(param);
  return param;
}

/** A declaration. `Builder.define` gives it a body. */
export function createFunc(name: string, linkage: Linkage, paramTypes: Type[], resultType: Type): Func {
  return { name, linkage, paramTypes, resultType, blocks: [], variables: [], inline: undefined, location: undefined };
}

export function isSubGroupOperation({ op }: Value): boolean {
  return op === "subGroupShuffle" || op === "subGroupBallot" || op === "subGroupBarrier";
}

export function isLoad(inst: Value): inst is Inst<"load"> | Inst<"maskedLoad"> | Inst<"gather"> {
  return inst.op === "load" || inst.op === "maskedLoad" || inst.op === "gather";
}

/** Whether the first operand is an address in machine form. */
export function isAccess(inst: Value): boolean {
  const { op } = inst;
  return isLoad(inst) || op === "store" || op === "maskedStore" || op === "scatter" || op === "atomic";
}

/** How many of the leading operands make up an address: a gather or scatter has its base and its indices. */
export function countAddressOperands(inst: Value): number {
  return inst.op === "gather" || inst.op === "scatter" ? 2 : Number(isAccess(inst));
}
