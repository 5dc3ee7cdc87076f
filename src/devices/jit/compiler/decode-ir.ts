// Rebuilds the IR that encode-ir.ts has flattened, which describes the format.

import type { CompiledProgram } from "../../../compiler/program/program.ts";
import {
  type Block,
  createBlock,
  createFunc,
  createTerminator,
  createValue,
  type Kernel,
  type Terminator,
  undef,
  type Value,
  type Variable,
} from "../../../ir/core/module.ts";
import type { AttributeOf, Op } from "../../../ir/core/ops.ts";
import { type Type, typeOf, VOID } from "../../../ir/core/types.ts";
import { defined } from "../../../support/assert.ts";
import type { KernelSource } from "../generate-code.ts";
import {
  CONSTANT,
  CONSTANT_FLOAT,
  CONSTANT_INTEGER,
  CONSTANT_WORDS,
  type EncodedKernel,
  type EncodedNode,
  type Escape,
  UNDEF,
} from "./encode-ir.ts";

/**
 * `known` holds the nodes of earlier kernels by id, and gains this one's. The encoding may leave those out. Kernels
 * thus share their callees here as they do on the main thread, and with them the work that passes have memoised.
 */
export function decodeKernel({ nodes, offsets }: EncodedKernel, known: Map<number, object>): KernelSource {
  const objectOf = (id: number): object => defined(known.get(id), "a node of the IR");
  for (const { id, kind } of nodes) known.set(id, kind === "function" ? createFunc("", "internal", [], VOID) : {});
  for (const node of nodes) {
    const table = parseTable(node, objectOf);
    Object.assign(objectOf(node.id), table[0], node.kind === "function" && { blocks: decodeBlocks(node.words, table) });
  }
  const { program, kernel } = objectOf(nodes[0].id) as { program: CompiledProgram; kernel: Kernel };
  const placed = new Map(offsets.map(([id, offset]) => [objectOf(id) as Variable, offset]));
  return {
    program: { ...program, units: [], module: { functions: [], variables: [...placed.keys()], kernels: [kernel] } },
    kernel,
    offsetOf: (variable) => defined(placed.get(variable), `the offset of '${variable.name}'`),
  };
}

function parseTable({ json, words, references }: EncodedNode, objectOf: (id: number) => object): unknown[] {
  return JSON.parse(json, (_, value: Escape | null): unknown => {
    switch (value?.$) {
      case "node":
        return objectOf(references[value.reference]);
      case "type":
        return typeOf(value.element, value.lanes);
      case "bigint":
        return BigInt(value.text);
      case "number":
        return Number(value.text);
      case "bytes":
        return new Uint8Array(words.buffer, words.byteOffset, value.length);
      default:
        return value;
    }
  });
}

function decodeBlocks(words: Int32Array, table: readonly unknown[]): Block[] {
  const values: Value[] = [];
  let at = 0;

  const readItem = <T>(): T => (words[at++] === UNDEF ? undefined : table[words[at - 1]]) as T;
  const readList = <T>(read: () => T): T[] => {
    const list: T[] = [];
    for (let count = words[at++]; count > 0; count--) list.push(read());
    return list;
  };
  const readOperand = (): Value => {
    const word = words[at++];
    if (word !== CONSTANT) return word === UNDEF ? undef(readItem()) : values[word];
    const type = readItem<Type>();
    CONSTANT_WORDS[0] = words[at++];
    CONSTANT_WORDS[1] = words[at++];
    return createValue("const", type, [], type.isFloat ? CONSTANT_FLOAT[0] : CONSTANT_INTEGER[0]);
  };
  const readInst = (): Value => {
    const op = readItem<Op>();
    const type = readItem<Type>();
    const attr = readItem<AttributeOf<Op>>();
    const inst = createValue(op, type, readList(readOperand), attr);
    values.push(inst);
    return inst;
  };

  const blocks = readList(() => {
    const fields = readItem<Partial<Block>>();
    const block = Object.assign(createBlock(readList(readItem<Type>)), fields);
    for (const param of block.params) values.push(param);
    return block;
  });
  for (const block of blocks) {
    block.insts = readList(readInst);
    const kind = readItem<Terminator["kind"]>();
    const cases = readItem<bigint[]>();
    const args = readList(readOperand);
    const edges = readList(() => ({ to: blocks[words[at++]], args: readList(readOperand) }));
    block.terminator = createTerminator(kind, args, edges, undefined, cases);
  }
  return blocks;
}
