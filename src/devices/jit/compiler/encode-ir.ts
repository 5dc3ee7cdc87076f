// Flattens a kernel's IR, so that it can be sent to a compiler thread or hashed. decode-ir.ts reverses it.
//
// The kernel, each function and each variable is a *node*, which is encoded once, since the IR of a loaded
// program never changes. A node is a JSON array of its own fields and its attributes, and for a function a
// stream of words. Source locations are left out: no code depends on them.
//
//   function    blocks, then for each block: fields, parameters, a type for each; then for each block:
//               instructions, each instruction, and the terminator
//   instruction op, type, attribute, operands
//   terminator  kind, cases, operands, edges, then for each edge: block, operands
//   operands    count, then for each: the number of a value, UNDEF type, or CONSTANT type low high

import { reversePostorder } from "../../../ir/analysis/cfg.ts";
import type { SourceType } from "../../../ir/core/debug.ts";
import { MarkMap } from "../../../ir/core/mark-map.ts";
import type { Func, Value, Variable } from "../../../ir/core/module.ts";
import type { Type } from "../../../ir/core/types.ts";
import { defined } from "../../../support/assert.ts";
import type { KernelSource } from "../generate-code.ts";

export const UNDEF = -1;
export const CONSTANT = -2;
/** Three views of a constant's 8 bytes. */
export const CONSTANT_WORDS = new Int32Array(2);
export const CONSTANT_FLOAT = new Float64Array(CONSTANT_WORDS.buffer);
export const CONSTANT_INTEGER = new BigInt64Array(CONSTANT_WORDS.buffer);

/** How the JSON holds what it has no form for. */
export type Escape =
  | { readonly $: "node"; readonly reference: number }
  | ({ readonly $: "type" } & Pick<Type, "element" | "lanes">)
  | { readonly $: "bigint" | "number"; readonly text: string }
  | { readonly $: "bytes"; readonly length: number };

export interface EncodedNode {
  /** Unique in the process. */
  readonly id: number;
  readonly kind: "function" | "other";
  readonly json: string;
  /** For a variable, its initial bytes. */
  readonly words: Int32Array;
  /** The ids of the nodes that it refers to. */
  readonly references: readonly number[];
}

export interface EncodedKernel {
  /** First the kernel with its program's settings, and then all that it reaches. */
  readonly nodes: readonly EncodedNode[];
  /** The id and the offset of each global and constant variable. */
  readonly offsets: readonly (readonly [number, number])[];
}

interface Encoding {
  readonly node: EncodedNode;
  readonly referred: readonly object[];
}

const ids = new WeakMap<object, number>();
const encodings = new WeakMap<object, Encoding>();
let lastId = 0;

export function encodeKernel({ program, kernel, offsetOf }: KernelSource): EncodedKernel {
  const nodes: EncodedNode[] = [];
  const offsets: [number, number][] = [];
  const settings = Object.fromEntries(
    Object.entries(program).filter(([, value]) => typeof value === "string" || typeof value === "boolean"),
  );
  const reached = new Set<object>([{ program: settings, kernel }]);
  for (const object of reached) {
    const encoding = encodings.get(object) ?? encodeNode(object);
    encodings.set(object, encoding);
    nodes.push(encoding.node);
    for (const other of encoding.referred) reached.add(other);
    if (isVariable(object) && (object.space === "global" || object.space === "constant")) {
      offsets.push([encoding.node.id, offsetOf(object)]);
    }
  }
  return { nodes, offsets };
}

function idOf(object: object): number {
  const id = ids.get(object) ?? ++lastId;
  ids.set(object, id);
  return id;
}

function isFunc(object: object): object is Func {
  return "blocks" in object && "paramTypes" in object;
}

function isVariable(object: object): object is Variable {
  return "space" in object && "linkage" in object;
}

function encodeNode(object: object): Encoding {
  const fields = { ...object, blocks: undefined };
  const table = new Map<unknown, number>([[fields, 0]]);
  let words = isFunc(object) ? encodeBlocks(object, table) : new Int32Array();
  const referred: object[] = [];
  const json = JSON.stringify([...table.keys()], (key, value: unknown): unknown => {
    if (typeof value === "bigint") return { $: "bigint", text: String(value) } satisfies Escape;
    if (typeof value === "number" && !Number.isFinite(value))
      return { $: "number", text: String(value) } satisfies Escape;
    if (typeof value === "function") throw new TypeError(`the IR's '${key}' is not plain data`);
    if (typeof value !== "object" || value === null || Array.isArray(value) || value === fields) return value;
    if (key === "location") return undefined;
    if (key === "sourceType") return withoutMembers(value as SourceType);
    if (isFunc(value) || isVariable(value)) return { $: "node", reference: referred.push(value) - 1 } satisfies Escape;
    if ("isFloat" in value) return { $: "type", element: (value as Type).element, lanes: (value as Type).lanes };
    if (value instanceof Uint8Array && words.length === 0) {
      words = new Int32Array(Math.ceil(value.length / 4));
      new Uint8Array(words.buffer).set(value);
      return { $: "bytes", length: value.length } satisfies Escape;
    }
    if (value.constructor !== Object) throw new TypeError(`the IR's '${key}' is not plain data`);
    return value;
  });
  const kind = isFunc(object) ? "function" : "other";
  return { node: { id: idOf(object), kind, json, words, references: referred.map(idOf) }, referred };
}

/** Records may be cyclic, and only tools look inside them. */
function withoutMembers(type: SourceType): SourceType {
  const { kind, name, sizeBytes } = type;
  return kind === "scalar" || kind === "vector" ? type : { kind: "opaque", name, sizeBytes };
}

/** Whatever is not a number goes into `table`, and its index into the words. */
function encodeBlocks(fn: Func, table: Map<unknown, number>): Int32Array {
  const blocks = fn.blocks.length === 0 ? [] : reversePostorder(fn);
  const blockNumbers = new Map(blocks.map((block, number) => [block, number]));
  const valueNumbers = new MarkMap<number>();
  const words = [blocks.length];
  let values = 0;

  const indexOf = (item: unknown): number => {
    if (item === undefined) return UNDEF;
    const index = table.get(item) ?? table.size;
    if (index === table.size) table.set(item, index);
    return index;
  };
  const writeOperands = (operands: readonly Value[]): void => {
    words.push(operands.length);
    for (const operand of operands) {
      if (operand.op === "const") {
        if (typeof operand.attr === "bigint") CONSTANT_INTEGER[0] = operand.attr;
        else CONSTANT_FLOAT[0] = operand.attr;
        words.push(CONSTANT, indexOf(operand.type), CONSTANT_WORDS[0], CONSTANT_WORDS[1]);
      } else if (operand.op === "undef") {
        words.push(UNDEF, indexOf(operand.type));
      } else {
        words.push(defined(valueNumbers.get(operand), "an operand's definition"));
      }
    }
  };

  for (const { id, params, insts, terminator, lastWalk, position, ...fields } of blocks) {
    words.push(indexOf(fields), params.length);
    for (const param of params) {
      words.push(indexOf(param.type));
      valueNumbers.set(param, values++);
    }
  }
  for (const { insts, terminator } of blocks) {
    words.push(insts.length);
    for (const inst of insts) {
      words.push(indexOf(inst.op), indexOf(inst.type), indexOf(inst.attr));
      writeOperands(inst.args);
      valueNumbers.set(inst, values++);
    }
    words.push(indexOf(terminator.kind), indexOf(terminator.cases));
    writeOperands(terminator.args);
    words.push(terminator.edges.length);
    for (const { to, args } of terminator.edges) {
      words.push(defined(blockNumbers.get(to)));
      writeOperands(args);
    }
  }
  return Int32Array.from(words);
}
