// Assigns WebAssembly locals by linear-scan register allocation: virtual locals of one type whose live
// intervals do not overlap share an index.
//
// Engines limit the number of locals, and their compile time grows with the number of locals times the
// number of control constructs. When that product is too large, the least used locals are spilled to
// globals. This is safe because each thread has its own globals and OpenCL C has no recursion.

import { type Operation, opWith, scalarConstant, vectorBytes } from "./expression.ts";
import type { WasmType } from "./opcodes.ts";

/** Engines accept up to 50,000 locals in a function. */
const MAX_LOCALS = 10_000;
const MAX_LOCALS_TIMES_CONSTRUCTS = 2_000_000;
/** This many stay in locals however large the function is. */
const MIN_LOCALS = 32;

/** The arrays are indexed by the id of a virtual local. Parameters have the lowest ids. */
export interface LiveIntervals {
  readonly paramCount: number;
  readonly types: readonly WasmType[];
  readonly firstPosition: readonly number[];
  readonly lastPosition: readonly number[];
  readonly accessCounts: readonly number[];
  /** How many blocks, loops and ifs the function has. */
  readonly constructs: number;
}

export interface Allocation {
  /** For each virtual local: the index of its local, or `~index` of the global that it is spilled to. */
  readonly locations: readonly number[];
  /** The locals besides the parameters. */
  readonly declared: readonly WasmType[];
}

/** A local or global that is shared by virtual locals with disjoint live intervals. */
interface Register {
  readonly type: WasmType;
  accessCount: number;
  location: number;
}

/** Appends an initialiser to `globals` for each global that it spills to. */
export function allocateLocals(ids: readonly number[], intervals: LiveIntervals, globals: Operation[]): Allocation {
  const { registers, byId } = linearScan(ids, intervals);
  const budget = Math.max(MIN_LOCALS, Math.floor(MAX_LOCALS_TIMES_CONSTRUCTS / (intervals.constructs + 1)));
  const maxLocals = Math.min(MAX_LOCALS, budget);
  if (registers.length > maxLocals) registers.sort((a, b) => b.accessCount - a.accessCount);
  const declared: WasmType[] = [];
  for (const register of registers) {
    const { type } = register;
    register.location =
      declared.length < maxLocals ? intervals.paramCount + declared.push(type) - 1 : ~(globals.push(zero(type)) - 1);
  }
  return { locations: intervals.types.map((_, id) => byId[id]?.location ?? id), declared };
}

function linearScan(ids: readonly number[], intervals: LiveIntervals): { registers: Register[]; byId: Register[] } {
  const { types, firstPosition, lastPosition } = intervals;
  const byStart = ids.toSorted((a, b) => firstPosition[a] - firstPosition[b]);
  const byEnd = ids.toSorted((a, b) => lastPosition[a] - lastPosition[b]);
  const free: Record<WasmType, Register[]> = { i32: [], i64: [], f32: [], f64: [], v128: [] };
  const registers: Register[] = [];
  const byId = new Array<Register>(types.length);
  let ended = 0;
  for (const id of byStart) {
    for (; lastPosition[byEnd[ended]] < firstPosition[id]; ended++) free[types[byEnd[ended]]].push(byId[byEnd[ended]]);
    let register = free[types[id]].pop();
    if (!register) {
      register = { type: types[id], accessCount: 0, location: 0 };
      registers.push(register);
    }
    register.accessCount += intervals.accessCounts[id];
    byId[id] = register;
  }
  return { registers, byId };
}

function zero(type: WasmType): Operation {
  return type === "v128" ? opWith("v128.const", vectorBytes("i32", [0])) : scalarConstant(type, 0);
}
