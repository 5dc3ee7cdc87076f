// The type names and enumerators that every program starts with. They live outside the file's
// scope, so a program that brings its own `uint` or `memory_order` simply hides them.

import type { ScalarName } from "../../ir/core/debug.ts";
import type { ImageKind } from "../../ir/core/kernel.ts";
import type { Declared } from "../symbols.ts";
import { BOOL, type CType, INT, isVectorElement, numberType, SCALARS, VECTOR_WIDTHS } from "./type.ts";

const SCALAR_ALIASES: Readonly<Record<string, ScalarName>> = {
  size_t: "ulong",
  ptrdiff_t: "long",
  intptr_t: "long",
  uintptr_t: "ulong",
  cl_mem_fence_flags: "uint",
  memory_order: "int",
  memory_scope: "int",
  __int128_t: "long long",
  __uint128_t: "unsigned long long",
  _Float16: "half",
  __fp16: "half",
};

const ATOMICS: Readonly<Record<string, ScalarName>> = {
  atomic_int: "int",
  atomic_uint: "uint",
  atomic_long: "long",
  atomic_ulong: "ulong",
  atomic_float: "float",
  atomic_double: "double",
  atomic_flag: "int",
  atomic_size_t: "ulong",
  atomic_ptrdiff_t: "long",
  atomic_intptr_t: "long",
  atomic_uintptr_t: "ulong",
};

const IMAGES: readonly ImageKind[] = [
  "1d",
  "1d_array",
  "1d_buffer",
  "2d",
  "2d_array",
  "2d_depth",
  "2d_array_depth",
  "3d",
];

/** The specification leaves the values open. These are Clang's. */
const ENUMERATORS: Readonly<Record<string, number>> = {
  memory_order_relaxed: 0,
  memory_order_acquire: 2,
  memory_order_release: 3,
  memory_order_acq_rel: 4,
  memory_order_seq_cst: 5,
  memory_scope_work_item: 0,
  memory_scope_work_group: 1,
  memory_scope_device: 2,
  memory_scope_all_svm_devices: 3,
  memory_scope_all_devices: 3,
  memory_scope_sub_group: 4,
};

let table: Map<string, Declared> | undefined;

export function predeclared(name: string): Declared | undefined {
  table ??= buildTable();
  return table.get(name);
}

export function predeclaredNames(): Iterable<string> {
  table ??= buildTable();
  return table.keys();
}

function buildTable(): Map<string, Declared> {
  const names = new Map<string, Declared>();
  const addType = (name: string, type: CType): void => {
    names.set(name, { kind: "typedef", type });
  };
  for (const scalar of Object.keys(SCALARS) as ScalarName[]) {
    if (!isVectorElement(scalar)) continue;
    addType(scalar, numberType(scalar));
    for (const lanes of VECTOR_WIDTHS) addType(`${scalar}${lanes}`, numberType(scalar, lanes));
  }
  for (const [alias, scalar] of Object.entries(SCALAR_ALIASES)) addType(alias, { ...numberType(scalar), alias });
  for (const [alias, scalar] of Object.entries(ATOMICS)) addType(alias, { kind: "atomic", scalar, alias });
  for (const image of IMAGES) addType(`image${image}_t`, { kind: "image", image, access: ["read_only"] });
  addType("sampler_t", { kind: "sampler" });
  addType("event_t", { kind: "event" });
  for (const [name, value] of Object.entries(ENUMERATORS)) {
    names.set(name, { kind: "enumerator", type: INT, value: BigInt(value) });
  }
  names.set("false", { kind: "enumerator", type: BOOL, value: 0n });
  names.set("true", { kind: "enumerator", type: BOOL, value: 1n });
  return names;
}
