// Finds a home for each of a function's locals. A linear scan lets those that are never live together
// share an index.
//
// Engines limit the number of locals, and copy the state of all of them at every construct while
// compiling. So where both are many, the least used become globals. Each thread has its own, and no
// function calls itself.

import { type Operation, opWith, scalarConstant, vectorBytes } from "./expression.ts";
import type { WasmType } from "./opcodes.ts";

/** Engines take 50,000. */
const MAX_LOCALS = 10_000;
const MAX_LOCALS_TIMES_CONSTRUCTS = 2_000_000;
/** As many may stay locals in a function of any size. */
const FEW_LOCALS = 32;

/** The arrays are by a local's id, of which the parameters have the first. */
export interface Usage {
  readonly paramCount: number;
  readonly types: readonly WasmType[];
  readonly firstMention: readonly number[];
  readonly lastMention: readonly number[];
  readonly mentions: readonly number[];
  /** How many blocks, loops and ifs the function has. */
  readonly constructs: number;
}

export interface Allocation {
  /** By id: the index of a local, or the complement of the index of a global. */
  readonly homes: readonly number[];
  /** The locals besides the parameters. */
  readonly declared: readonly WasmType[];
}

/** A home that several locals take in turn. */
interface Register {
  readonly type: WasmType;
  mentions: number;
  home: number;
}

/** Adds to `globals` the initial value of each that it needs. */
export function allocateLocals(ids: readonly number[], usage: Usage, globals: Operation[]): Allocation {
  const { registers, byId } = share(ids, usage);
  const affordable = Math.max(FEW_LOCALS, Math.floor(MAX_LOCALS_TIMES_CONSTRUCTS / (usage.constructs + 1)));
  const room = Math.min(MAX_LOCALS, affordable);
  if (registers.length > room) registers.sort((a, b) => b.mentions - a.mentions);
  const declared: WasmType[] = [];
  for (const register of registers) {
    const { type } = register;
    register.home =
      declared.length < room ? usage.paramCount + declared.push(type) - 1 : ~(globals.push(zero(type)) - 1);
  }
  return { homes: usage.types.map((_, id) => byId[id]?.home ?? id), declared };
}

function share(ids: readonly number[], usage: Usage): { registers: Register[]; byId: Register[] } {
  const { types, firstMention, lastMention } = usage;
  const byStart = ids.toSorted((a, b) => firstMention[a] - firstMention[b]);
  const byEnd = ids.toSorted((a, b) => lastMention[a] - lastMention[b]);
  const free: Record<WasmType, Register[]> = { i32: [], i64: [], f32: [], f64: [], v128: [] };
  const registers: Register[] = [];
  const byId = new Array<Register>(types.length);
  let ended = 0;
  for (const id of byStart) {
    for (; lastMention[byEnd[ended]] < firstMention[id]; ended++) free[types[byEnd[ended]]].push(byId[byEnd[ended]]);
    let register = free[types[id]].pop();
    if (!register) {
      register = { type: types[id], mentions: 0, home: 0 };
      registers.push(register);
    }
    register.mentions += usage.mentions[id];
    byId[id] = register;
  }
  return { registers, byId };
}

function zero(type: WasmType): Operation {
  return type === "v128" ? opWith("v128.const", vectorBytes("i32", [0])) : scalarConstant(type, 0);
}
