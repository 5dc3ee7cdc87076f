// Every IR operation, in one table. docs/internals/ir.md is made from its comments, each of which describes the operations
// from there to the next comment.
//
// An operation is defined for all inputs, so that every tier and the constant folder give the
// same bits. Arithmetic, comparisons, conversions and `select` apply lane by lane to vectors.
// Floating point is IEEE 754 with round-to-nearest-even and subnormals; NaN payloads are unspecified.

import type { ScalarName, SourceType } from "./debug.ts";
import type { Func, Variable } from "./module.ts";
import type { AddressSpace } from "./types.ts";

/** `pure` may be moved, merged or dropped; `reads` depends on memory; `writes` must stay put. */
export type Effect = "pure" | "reads" | "writes";

/** How the result's type follows from the operands. */
export type Form =
  /** T(T...) over integers. */
  | "integer"
  /** T(T...) over floats. */
  | "float"
  /** i1(T, T), with T's lanes. */
  | "compare"
  /** U(T), with equal lanes. */
  | "convert"
  /** As the operation's comment says. */
  | "special";

export interface OpInfo {
  readonly form: Form;
  /** -1 when it varies. */
  readonly arity: number;
  readonly effect: Effect;
  readonly commutes: boolean;
}

const pure = (form: Form, arity: number): OpInfo => ({ form, arity, effect: "pure", commutes: false });
const commuting = (form: Form): OpInfo => ({ form, arity: 2, effect: "pure", commutes: true });
const effectful = (effect: Effect, arity: number): OpInfo => ({ form: "special", arity, effect, commutes: false });

export const OPS = {
  // Values that are not instructions
  /** A constant. With a vector type, it is the same in every lane. */
  const: pure("special", 0),
  /** Bits that were never written. A pass may choose any; a back end uses zero. */
  undef: pure("special", 0),
  /** A block's parameter. */
  param: pure("special", 0),

  // Integers
  /** The result wraps. */
  add: commuting("integer"),
  sub: pure("integer", 2),
  mul: commuting("integer"),
  /** The upper half of the double-width product. */
  smulhi: commuting("integer"),
  umulhi: commuting("integer"),
  /** A divisor of 0, or of -1 under the most negative value, counts as 1. */
  sdiv: pure("integer", 2),
  udiv: pure("integer", 2),
  srem: pure("integer", 2),
  urem: pure("integer", 2),
  /** These alone of the integer operations also take `i1`. */
  and: commuting("integer"),
  or: commuting("integer"),
  xor: commuting("integer"),
  /** The count is taken modulo the width. */
  shl: pure("integer", 2),
  lshr: pure("integer", 2),
  ashr: pure("integer", 2),
  rotl: pure("integer", 2),
  /** Signed and unsigned minimum and maximum. */
  smin: commuting("integer"),
  smax: commuting("integer"),
  umin: commuting("integer"),
  umax: commuting("integer"),
  /** (x, constant): x itself, which is known to lie from 0 to the constant. `dropBounds` removes it. */
  bounded: pure("integer", 2),
  /** Counts leading zeros, trailing zeros, or ones. `clz` and `ctz` of 0 give the width. */
  clz: pure("integer", 1),
  ctz: pure("integer", 1),
  popcount: pure("integer", 1),

  // Floating point
  /** Correctly rounded. */
  fadd: commuting("float"),
  fsub: pure("float", 2),
  fmul: commuting("float"),
  fdiv: pure("float", 2),
  /** a * b + c, rounded once. Emitted only for a target that fuses. */
  fma: pure("float", 3),
  /** Only the sign bit changes. */
  fneg: pure("float", 1),
  fabs: pure("float", 1),
  /** Correctly rounded. */
  sqrt: pure("float", 1),
  /** Rounds to an integer: down, up, or towards zero. */
  floor: pure("float", 1),
  ceil: pure("float", 1),
  ftrunc: pure("float", 1),
  /** Rounds to the nearest integer, ties to even. */
  rint: pure("float", 1),

  // Comparisons
  /** Of integers; `eq`, `ne`, `ult` and `ule` also compare pointers. For "greater", swap the operands. */
  eq: commuting("compare"),
  ne: commuting("compare"),
  slt: pure("compare", 2),
  sle: pure("compare", 2),
  ult: pure("compare", 2),
  ule: pure("compare", 2),
  /** As in C: with a NaN, `fne` is true and the others are false. */
  feq: commuting("compare"),
  fne: commuting("compare"),
  flt: pure("compare", 2),
  fle: pure("compare", 2),

  // Conversions and selection
  /** Between integer widths. `sext` and `zext` take `i1`; `trunc` does not give it. */
  sext: pure("convert", 1),
  zext: pure("convert", 1),
  trunc: pure("convert", 1),
  /** From `i32` or `i64`. */
  sitofp: pure("convert", 1),
  uitofp: pure("convert", 1),
  /** To `i32` or `i64`, towards zero, saturating; NaN gives 0. */
  fptosi: pure("convert", 1),
  fptoui: pure("convert", 1),
  /** Between `f32` and `f64`. */
  fconvert: pure("convert", 1),
  /** Between `ptr` and `i64`. */
  ptrtoint: pure("convert", 1),
  inttoptr: pure("convert", 1),
  /** The same little-endian bytes as another integer or float type of the same size. */
  bitcast: pure("special", 1),
  /** (condition, ifTrue, ifFalse). The condition is a scalar `i1`, or has the result's lanes. */
  select: pure("special", 3),
  /** (i1): itself. A branch on it is seldom taken, and so is not turned into selects. `dropHints` removes it. */
  unlikely: pure("special", 1),

  // Vectors
  /** One scalar in every lane. */
  splat: pure("special", 1),
  /** A vector of its scalar operands. */
  vector: pure("special", -1),
  /** (vector): the lane that the attribute names. */
  extract: pure("special", 1),
  /** (vector, scalar): the vector with that lane replaced. */
  insert: pure("special", 2),
  /** (a, b) of one type: picks lanes from the two laid end to end. */
  shuffle: pure("special", 2),
  /** (vector, indices): each lane takes the one that its `i32` index names, modulo the number of lanes. */
  permute: pure("special", 2),
  /** (vector of i1): whether any lane is true, or all are. */
  anyLane: pure("special", 1),
  allLanes: pure("special", 1),
  /** (vector of i1): an `i32` with lane 0 in bit 0. */
  laneBits: pure("special", 1),

  // Memory
  /** The `ptr` to a variable. */
  address: pure("special", 0),
  /** (ptr, i64 index): moves by index * scaleBytes, within the object that `ptr` came from. */
  ptradd: pure("special", 2),
  /** (ptr): the same place, in or out of the generic space. Null stays null. */
  spaceCast: pure("special", 1),
  /** (generic ptr): whether it points into a space, as `i1`. */
  inSpace: pure("special", 1),
  /** A private variable's lifetime begins: its bytes are unwritten again. */
  declare: effectful("writes", 0),
  /** (address). An address is a `ptr` or, once lowered, an `i32` or `i64`. Memory holds no `i1`. */
  load: effectful("reads", 1),
  /** (address, value). */
  store: effectful("writes", 2),
  /** (to, from): a whole struct, union or array. The two are the same or do not overlap. */
  copy: effectful("writes", 2),
  /** (to): fills with zero bytes. */
  clear: effectful("writes", 1),
  /** (address, ...operands) on `i32` or `i64`. Gives the old value; `store` gives nothing. */
  atomic: effectful("writes", -1),
  /** Orders memory accesses, with the order and scope in the attribute. */
  fence: effectful("writes", 0),
  /** (base, indices, mask): each active lane loads from `base + sext(index) * scaleBytes`. The others give zero. */
  gather: effectful("reads", 3),
  /** (base, indices, values, mask): stores the active lanes, lowest first, addressed as in `gather`. */
  scatter: effectful("writes", 4),
  /** (address, mask): touches only the bytes of the active lanes. The others give zero. */
  maskedLoad: effectful("reads", 2),
  /** (address, values, mask): touches only the bytes of the active lanes. */
  maskedStore: effectful("writes", 3),

  // Work-items and their groups
  /** An `i64` about the work-item or its launch. */
  workItem: pure("special", 0),
  /** (image): one field of its descriptor; `data` is a global `ptr` and the rest are `i32`. */
  imageInfo: pure("special", 1),
  /** The global `ptr` to the launch's printf buffer. */
  printfBuffer: pure("special", 0),
  /** (i32 fence flags): waits for the work-group. */
  barrier: effectful("writes", 1),
  /** (i32 fence flags). On a GPU, each sub-group operation gains an `i32` with a bit for each lane that takes part. */
  subGroupBarrier: effectful("writes", -1),
  /** (i32 value, i32 lane modulo the size): that lane's value, or 0 if it takes no part. */
  subGroupShuffle: effectful("writes", -1),
  /** (i1): an `i32` with a bit for each lane that takes part and passed true. */
  subGroupBallot: effectful("writes", -1),
  /** Lets the other work-items of the group run, without waiting for any. */
  yield: effectful("writes", 0),

  // Hints
  /** (address): asks for that line to be cached. It never faults. Only in machine form, for a target that has it. */
  prefetch: effectful("writes", 1),

  // Checks
  /** (i1): traps unless it is true. It guards no load, which may be moved above it. Only a CPU has it. */
  assert: effectful("writes", 1),

  // Calls
  /** A pure operation of one target, by name; see gpu-form.ts. */
  intrinsic: pure("special", -1),
  /** Calls the function in the attribute. Structs are passed and returned through pointers. */
  call: effectful("writes", -1),
} satisfies Record<string, OpInfo>;

export type Op = keyof typeof OPS;

/** Integers are `bigint` in the type's signed range (an `i1` is 0 or 1), as are pointers. */
export type Constant = bigint | number;

export interface Access {
  readonly space: AddressSpace;
  /** The alignment that the source type has. A CPU back end must also handle an address that lacks it. */
  readonly alignBytes: number;
  /** For a checker: the vector or record that this is a part of, if its alignment is larger, and how far into it this is. */
  readonly within?: { readonly alignBytes: number; readonly offsetBytes: number };
  /** For a checker: a store that another compiler may have made from a struct copy, so any bits may be padding. */
  readonly mayHoldPadding?: boolean;
  readonly volatile?: boolean;
  /** Nothing writes these bytes while the kernel runs. */
  readonly invariant?: boolean;
  /** A tool's own memory. It is disjoint from the program's, whatever space or object the address came from. */
  readonly aliasClass?: "shadow";
}

/**
 * What is known of a 32-bit index that is extended to make an address. A pass may always drop it.
 * - `inbounds`: it steps within an object of under 2 GiB, so it is not near the limits of an `i32`.
 * - `accessed`: the same block accesses a buffer of under 2 GiB with it, so it does not wrap between active lanes.
 */
export type IndexMark = "inbounds" | "accessed";

export interface IndexedAccess extends Access {
  /** 1, 2, 4 or 8. */
  readonly scaleBytes: number;
}

export interface PointerStep {
  readonly scaleBytes: number;
  /** The number of elements, when an array (not a pointer) is being subscripted. */
  readonly length?: number;
}

export type AtomicOperation =
  | "load"
  | "store"
  | "exchange"
  /** Operands: expected, desired. */
  | "compareExchange"
  | "add"
  | "sub"
  | "and"
  | "or"
  | "xor"
  | "smin"
  | "smax"
  | "umin"
  | "umax";

export interface Ordering {
  readonly order: "relaxed" | "acquire" | "release" | "acqRel" | "seqCst";
  readonly scope: "workItem" | "subGroup" | "workGroup" | "device" | "allDevices";
}

export type WorkItemQuery =
  | "globalId"
  | "localId"
  | "groupId"
  | "globalSize"
  | "localSize"
  | "enqueuedLocalSize"
  | "groupCount"
  | "globalOffset"
  /** These two have only dimension 0. */
  | "workDim"
  | "maxSubGroupSize";

/** Sizes are in pixels and pitches in bytes. The order and data type are OpenCL's own codes. */
export type ImageField =
  "data" | "width" | "height" | "depth" | "arraySize" | "rowPitch" | "slicePitch" | "channelOrder" | "channelDataType";

/** What an instruction holds besides its operands. */
export interface Attributes {
  const: Constant;
  /** `signed` marks arithmetic on a signed source type, whose overflow a checker can report. */
  add: "signed" | undefined;
  sub: "signed" | undefined;
  mul: "signed" | undefined;
  sext: IndexMark | undefined;
  zext: IndexMark | undefined;
  /** The source type that the value must fit in, for a checker. A saturating conversion has none. */
  fptosi: ScalarName | undefined;
  fptoui: ScalarName | undefined;
  extract: number;
  insert: number;
  shuffle: readonly number[];
  address: Variable;
  ptradd: PointerStep;
  spaceCast: { readonly from: AddressSpace; readonly to: AddressSpace };
  inSpace: AddressSpace;
  declare: Variable;
  load: Access;
  store: Access;
  /** The type tells a checker which bytes are padding. */
  copy: { readonly sizeBytes: number; readonly to: Access; readonly from: Access; readonly sourceType?: SourceType };
  clear: { readonly sizeBytes: number; readonly to: Access };
  atomic: Ordering & { readonly operation: AtomicOperation; readonly space: AddressSpace };
  fence: Ordering;
  gather: IndexedAccess;
  scatter: IndexedAccess;
  maskedLoad: Access;
  maskedStore: Access;
  workItem: { readonly query: WorkItemQuery; readonly dimension: number };
  imageInfo: ImageField;
  /** On a GPU, `aligned` says that the threads of a warp reach the barrier without having diverged. */
  barrier: "aligned" | undefined;
  /** `lockstep` is not the program's own, so a checker takes it to order nothing. */
  subGroupBarrier: "lockstep" | undefined;
  intrinsic: string;
  call: Func;
}

export type AttributeOf<O extends Op> = O extends keyof Attributes ? Attributes[O] : undefined;

/** The operations that need no attribute. */
export type PlainOp = { [O in Op]: undefined extends AttributeOf<O> ? O : never }[Op];
