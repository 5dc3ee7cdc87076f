// Finds the pointer arguments that a kernel may store through, by a backward walk from the address of each store.
// It is flow-insensitive and context-insensitive, and works on the front end's IR, where locals are still in memory.

import type { Func, Kernel, Value, Variable } from "../../ir/core/module.ts";
import { PTR } from "../../ir/core/types.ts";

const known = new WeakMap<Kernel, readonly boolean[]>();

/** By position. */
export function findStoredArguments(kernel: Kernel): readonly boolean[] {
  const stored = known.get(kernel) ?? walkFromStores(kernel.fn);
  known.set(kernel, stored);
  return stored;
}

function walkFromStores(kernel: Func): boolean[] {
  const { addresses, sources, escaped } = collectFlows(kernel);
  const { params } = kernel.blocks[0];
  const reached = new Set(addresses);
  for (const pointer of reached) {
    const from = sourceOf(pointer, escaped);
    if (!from) return params.map(() => true);
    for (const source of Array.isArray(from) ? from : (sources.get(from) ?? [])) reached.add(source);
  }
  return params.map((param) => reached.has(param));
}

/** What holds the values that flow into it: a block's parameter, a variable, or a function's result. */
type Merge = Value | Variable | Func;

/** Undefined if it may point anywhere. */
function sourceOf(pointer: Value, escaped: ReadonlySet<Variable>): Value[] | Merge | undefined {
  switch (pointer.op) {
    case "param":
      return pointer;
    case "call":
      return pointer.attr;
    case "load": {
      const [address] = pointer.args;
      return address.op === "address" && address.attr.space === "private" && !escaped.has(address.attr)
        ? address.attr
        : undefined;
    }
    case "inttoptr":
      return undefined;
    default:
      return pointer.args.filter(({ type }) => type === PTR);
  }
}

function collectFlows(kernel: Func): { addresses: Value[]; sources: Map<Merge, Value[]>; escaped: Set<Variable> } {
  const addresses: Value[] = [];
  const sources = new Map<Merge, Value[]>();
  /** The variables that may be written other than by storing a pointer straight to them. */
  const escaped = new Set<Variable>();
  const noteUse = (value: Value): void => void (value.op === "address" && escaped.add(value.attr));
  const flow = (value: Value, into: Merge): void => {
    noteUse(value);
    if (!sources.has(into)) sources.set(into, []);
    sources.get(into)?.push(value);
  };

  const functions = new Set([kernel]);
  for (const fn of functions) {
    for (const { insts, terminator } of fn.blocks) {
      for (const inst of insts) {
        const [first, second] = inst.args;
        if (writesGlobalMemory(inst)) addresses.push(first);
        if (inst.op === "call") {
          functions.add(inst.attr);
          for (const [index, param] of inst.attr.blocks[0]?.params.entries() ?? []) flow(inst.args[index], param);
        } else if (inst.op === "store" && first.op === "address" && second.type === PTR) {
          flow(second, first.attr);
        } else if (inst.op !== "load") {
          inst.args.forEach(noteUse);
        }
      }
      if (terminator.kind === "return") for (const result of terminator.args) flow(result, fn);
      for (const { to, args } of terminator.edges)
        for (const [index, arg] of args.entries()) flow(arg, to.params[index]);
    }
  }
  return { addresses, sources, escaped };
}

function writesGlobalMemory(inst: Value): boolean {
  let space: string | undefined;
  if (inst.op === "store" || (inst.op === "atomic" && inst.attr.operation !== "load")) space = inst.attr.space;
  else if (inst.op === "copy" || inst.op === "clear") space = inst.attr.to.space;
  return space === "global" || space === "generic";
}
