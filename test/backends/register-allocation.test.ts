// Register allocation on random machine functions with few registers. Each is run twice: on virtual registers, and
// on the registers and stack slots that were assigned. Every instruction must see the same operands both times.

import { expect, test } from "vitest";
import { allocateRegisters } from "../../src/backends/machine/allocate/allocate.ts";
import { IN_MEMORY, isMove, NONE } from "../../src/backends/machine/function.ts";
import { Random } from "../fuzz/random.ts";

const ALLOCATABLE = [0b11111, 0b111110 | (1 << 31)];
const MAX_BLOCKS_RUN = 300;

/** Straight code, diamonds and loops, nested at random. */
function randomFunction(below) {
  const [blocks, registers] = [[], []];
  const newValue = (registerClass = below(2), constant = undefined) =>
    registers.push({ registerClass, sizeBytes: registerClass === 0 ? 8 : 16, constant }) - 1;
  const constants = [0, 0, 1, 1].map((registerClass) => newValue(registerClass, Uint8Array.of(1)));
  const pick = (values, registerClass) => {
    const fitting = values.filter(
      (value) => registerClass === undefined || registers[value].registerClass === registerClass,
    );
    return fitting[below(2) ? below(fitting.length) : Math.max(0, fitting.length - 1 - below(3))];
  };
  const newBlock = (loop, params = []) => {
    const frequency = loop ? 8 * blocks[loop.first - 1].frequency : 1;
    blocks.push({ index: blocks.length, loop, frequency, params, insts: [], edges: [], code: [] });
    return blocks.at(-1);
  };
  const newParams = () => Array.from({ length: below(9) }, () => newValue());
  const add = (block, result, operands, constraints = {}) => {
    const defaults = { temporary: NONE, reusable: 0, isDestructive: false, foldable: 0, memoryOnly: 0, locations: [] };
    block.insts.push({ ...defaults, result, operands, ...constraints });
  };
  const connect = (block, scope, ...targets) => {
    add(block, NONE, []);
    const argsFor = ({ params }) => params.map((param) => pick(scope, registers[param].registerClass));
    block.edges = targets.map((to) => ({ to, args: argsFor(to), moves: [] }));
  };

  const fill = (start, scope, depth) => {
    let block = start;
    for (let count = 1 + below(12); count > 0; count--) {
      const kind = depth < 3 ? below(8) : 2;
      if (kind === 0) {
        const left = newBlock(block.loop);
        const leftScope = [...scope];
        const leftEnd = fill(left, leftScope, depth + 1);
        const join = newBlock(block.loop, newParams());
        connect(block, scope, left, join);
        connect(leftEnd, leftScope, join);
        scope.push(...join.params);
        block = join;
      } else if (kind === 1) {
        const loop = { parent: block.loop, first: blocks.length, last: 0 };
        const header = newBlock(loop, newParams());
        connect(block, scope, header);
        scope.push(...header.params);
        const latch = fill(header, scope, depth + 1);
        loop.last = latch.index;
        block = newBlock(loop.parent, newParams());
        connect(latch, scope, header, block);
        scope.push(...block.params);
      } else {
        const operands = Array.from({ length: below(3) }, () => pick(scope));
        const result = newValue();
        const special = [{ clobbers: [1, 2] }, { temporary: newValue() }, { memoryOnly: 1 }][below(8)];
        add(block, result, operands, { reusable: below(4), foldable: special?.memoryOnly ? 0 : below(4), ...special });
        scope.push(result);
      }
    }
    return block;
  };
  add(fill(newBlock(undefined), [...constants], 0), NONE, []);
  return { blocks, registers };
}

/** Each result is a new number. The values on virtual registers say what each location should hold. */
function run({ blocks, registers }, { slots, usedRegisters }, below) {
  const virtual = new Map(registers.flatMap(({ constant }, value) => (constant ? [[value, `constant ${value}`]] : [])));
  const storage = new Map();
  const keyOf = (value, location) => (location === IN_MEMORY ? `slot ${slots.offsets.get(value)}` : location);
  const read = (value, location) =>
    location === IN_MEMORY && registers[value].constant ? virtual.get(value) : storage.get(keyOf(value, location));
  const write = (value, location, content) => {
    if (location !== IN_MEMORY && !(usedRegisters[location >> 5] & ALLOCATABLE[location >> 5] & (1 << location))) {
      throw new Error(`register ${location} is written, but is not among those used`);
    }
    storage.set(keyOf(value, location), content);
  };
  const move = ({ source, from, target, to }) => {
    if (from === IN_MEMORY && to === IN_MEMORY) throw new Error("a move is from memory to memory");
    write(target, to, read(source, from));
  };
  let results = 0;
  const execute = (inst) => {
    // What the instruction may overwrite before it has read all its operands.
    for (const [registerClass, mask] of (inst.clobbers ?? []).entries())
      storage.delete(32 * registerClass + Math.log2(mask));
    if (inst.temporary !== NONE) write(inst.temporary, inst.temporaryLocation, "garbage");
    const mayShare = inst.locations.some(
      (location, index) => location === inst.resultLocation && inst.reusable & (1 << index),
    );
    if (inst.result !== NONE && !mayShare) storage.delete(inst.resultLocation);
    for (const [index, value] of inst.operands.entries()) {
      const location = inst.locations[index];
      if (location === IN_MEMORY && !((inst.foldable | inst.memoryOnly) & (1 << index)))
        throw new Error("an operand is in memory");
      if (read(value, location) !== virtual.get(value))
        throw new Error(`value ${value} is not in location ${location}`);
    }
    if (inst.result === NONE) return;
    virtual.set(inst.result, ++results);
    write(inst.result, inst.resultLocation, results);
  };
  for (let [block, count] = [blocks[0], 0]; count < MAX_BLOCKS_RUN; count++) {
    for (const step of block.code) (isMove(step) ? move : execute)(step);
    if (block.edges.length === 0) break;
    const { to, args, moves } = block.edges[below(block.edges.length)];
    for (const each of moves) move(each);
    const passed = args.map((arg) => virtual.get(arg));
    for (const [index, param] of to.params.entries()) virtual.set(param, passed[index]);
    block = to;
  }
}

test("allocated code computes what the virtual registers do", () => {
  const failures = [];
  for (let seed = 0; seed < 120; seed++) {
    const random = new Random(seed);
    const below = (limit) => random.below(limit);
    const fn = randomFunction(below);
    try {
      const allocation = allocateRegisters(fn, ALLOCATABLE);
      for (let path = 0; path < 4; path++) run(fn, allocation, below);
    } catch (error) {
      failures.push(`seed ${seed}: ${error.message}`);
    }
  }
  expect(failures).toEqual([]);
});
