// The state of instruction selection for one function: the WebAssembly values that hold each IR value.
//
// An IR value has one such *part*, or two if it is a vector of 64-bit lanes. An `i1` is 0 or 1 as a
// scalar, and 0 or -1 in a 32-bit lane. An `i8` or `i16` occupies the low bits of an `i32`.

import { MarkMap } from "../../ir/core/mark-map.ts";
import { type Func, isLiteral, type Value } from "../../ir/core/module.ts";
import type { Constant } from "../../ir/core/ops.ts";
import type { Type } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import { LoadUsers } from "../load-users.ts";
import { type Expr, type Operation, op, opWith, scalarConstant, vectorBytes } from "./expression.ts";
import { FunctionCode } from "./function-code.ts";
import type { WasmType } from "./opcodes.ts";

export const LANES = 4;

export interface WasmOptions {
  /** Whether the memory is shared between threads. */
  readonly sharedMemory: boolean;
  /** Whether the engine has relaxed SIMD, with a fused `madd`. The IR holds no `fma` otherwise. */
  readonly relaxedSimd: boolean;
}

/** What the functions of a module share. */
export interface ModuleContext {
  readonly options: WasmOptions;
  readonly functionIndices: ReadonlyMap<Func, number>;
  /** The initial value of each global. */
  readonly globals: Operation[];
}

/** Each pinned constant costs a stack slot and a load on entry. */
const MAX_PINNED_CONSTANTS = 256;

export function laneTypeOf(type: Type): WasmType {
  return type.bits < 32 ? "i32" : (type.element as WasmType);
}

/** The prefix of the SIMD instructions for a type's lanes. */
export function shapeOf(type: Type): string {
  return `${laneTypeOf(type)}x${type.bits === 64 ? 2 : 4}`;
}

export function partTypesOf(type: Type): WasmType[] {
  if (type.element === "void") return [];
  if (type.lanes === 1) return [laneTypeOf(type)];
  return type.bits === 64 ? ["v128", "v128"] : ["v128"];
}

export class Selection {
  readonly code: FunctionCode;
  readonly module: ModuleContext;
  readonly loads: LoadUsers;
  /** For a comparison of 64-bit lanes, its result before it was packed into 32-bit lanes. */
  readonly wideMasks = new Map<Value, readonly Expr[]>();
  /** For a scalar that was computed in lane 0 of a vector, that vector. Its other lanes are unspecified. */
  readonly inLaneZero = new Map<Value, Expr>();
  private readonly values = new MarkMap<readonly Expr[]>();
  private readonly pinned = new Map<string, Expr>();

  constructor(fn: Func, module: ModuleContext) {
    this.module = module;
    this.loads = new LoadUsers(fn);
    this.code = new FunctionCode(fn.paramTypes.flatMap(partTypesOf));
    const params = [...this.code.params];
    for (const param of fn.blocks[0].params) this.values.set(param, params.splice(0, partTypesOf(param.type).length));
  }

  define(value: Value, parts: readonly Expr[]): void {
    this.values.set(
      value,
      parts.map((part) => this.code.keep(part)),
    );
  }

  parts(value: Value): readonly Expr[] {
    let parts = this.values.get(value);
    if (parts) return parts;
    if (isLiteral(value)) return this.literal(value.type, value.op === "const" ? value.attr : 0);
    // A block parameter gets its locals when it is first referenced.
    parts = partTypesOf(value.type).map((type) => this.code.newLocal(type));
    this.values.set(value, parts);
    return parts;
  }

  /** The only part of a value. */
  whole(value: Value): Expr {
    return this.parts(value)[0];
  }

  /**
   * V8 rematerialises a vector constant from immediates at each use, even in a loop. Reading it from a
   * mutable global on entry hides its value, so that it stays in a register or a stack slot.
   */
  vectorConstant(laneType: WasmType, ...lanes: Constant[]): Expr {
    const bytes = vectorBytes(laneType, lanes);
    const isTrivial = bytes.every((byte) => byte === 0) || bytes.every((byte) => byte === 0xff);
    if (isTrivial || !this.code.isInLoop) return opWith("v128.const", bytes);
    const key = bytes.join();
    if (!this.pinned.has(key) && this.pinned.size < MAX_PINNED_CONSTANTS) {
      this.pinned.set(
        key,
        this.code.readGlobalOnEntry("v128", this.module.globals.push(opWith("v128.const", bytes)) - 1),
      );
    }
    return this.pinned.get(key) ?? opWith("v128.const", bytes);
  }

  /** The scalar in every lane of `vector`, if it is known to be one. */
  uniformOf(vector: Value): Expr | undefined {
    if (vector.op === "const") return scalarConstant(laneTypeOf(vector.type), vector.attr);
    if (vector.op !== "splat" || this.loads.isOnlyFor(vector.args[0], "splat")) return undefined;
    return this.whole(vector.args[0]);
  }

  /** One lane, as a scalar of its type. */
  lane(vector: Value, lane: number): Expr {
    const uniform = this.uniformOf(vector);
    if (uniform) return uniform;
    if (vector.op === "vector") return this.whole(vector.args[lane]);
    const perPart = vector.type.bits === 64 ? 2 : 4;
    const part = defined(this.parts(vector)[Math.floor(lane / perPart)]);
    const scalar = opWith(`${shapeOf(vector.type)}.extract_lane`, [lane % perPart], part);
    return vector.type.bits === 1 ? op("i32.and", scalar, scalarConstant("i32", 1)) : scalar;
  }

  private literal(type: Type, value: Constant): Expr[] {
    if (type.lanes === 1) return [scalarConstant(laneTypeOf(type), value)];
    const part = this.vectorConstant(laneTypeOf(type), type.bits === 1 ? -value : value);
    return partTypesOf(type).map(() => part);
  }
}
