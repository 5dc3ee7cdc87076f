// Runs a function lane by lane, with nothing but the folder's evaluator.

import { normaliseConstant } from "../../src/ir/core/module.ts";
import { evaluate } from "../../src/passes/scalar/fold/evaluate.ts";
import { Fault } from "./strict-memory.ts";

/**
 * Values are arrays of lanes. Gives undefined if the result depends on a NaN's bits. With a `memory`
 * (see strict-memory.ts), it runs all of machine form.
 */
export function interpret(fn, args, memory?) {
  const values = new Map();
  const read = (value) => {
    if (value.op === "const") return Array(value.type.lanes).fill(value.attr);
    return value.op === "undef" ? Array(value.type.lanes).fill(normaliseConstant(value.type, 0)) : values.get(value);
  };
  let [block] = fn.blocks;
  let passed = args;
  for (;;) {
    for (const [index, param] of block.params.entries()) values.set(param, passed[index]);
    for (const inst of block.insts) {
      const operands = inst.args.map(read);
      const result = memory ? executeInMemory(inst, operands, memory) : execute(inst, operands);
      if (result.includes(undefined)) return undefined;
      values.set(inst, result);
    }
    const { kind, args: operands, edges, cases } = block.terminator;
    if (kind === "return") return operands.flatMap(read);
    if (kind === "trap") throw new Fault("the kernel trapped");
    const tested = kind === "jump" ? undefined : read(operands[0])[0];
    const edge = kind === "switch" ? edges.at(cases.indexOf(tested)) : edges[tested === 0n ? 1 : 0];
    passed = edge.args.map(read);
    block = edge.to;
  }
}

function executeInMemory(inst, operands, memory) {
  const { op, type, attr } = inst;
  const [[base] = [], second] = operands;
  const data = type.bits > 0 ? type : inst.args[op === "scatter" ? 2 : 1]?.type;
  const addressOf = (lane) =>
    op === "gather" || op === "scatter"
      ? base + second[lane] * BigInt(attr.scaleBytes)
      : base + BigInt((lane * data.bits) / 8);
  const isActive = (lane) => op === "load" || op === "store" || operands.at(-1)[lane] === 1n;
  const lanes = (make) => Array.from({ length: data.lanes }, (_, lane) => make(lane));
  switch (op) {
    case "load":
    case "maskedLoad":
    case "gather":
      return lanes((lane) => (isActive(lane) ? memory.load(type, addressOf(lane)) : normaliseConstant(type, 0)));
    case "store":
    case "maskedStore":
    case "scatter":
      lanes((lane) => isActive(lane) && memory.store(data, addressOf(lane), operands[op === "scatter" ? 2 : 1][lane]));
      return [];
    case "atomic": {
      const old = memory.load(data, base);
      memory.store(data, base, updated(attr.operation, data, old, operands.slice(1).flat()));
      return [old];
    }
    case "fence":
    case "prefetch":
      return [];
    case "call":
      return interpret(attr, operands, memory);
    case "bitcast":
      return operands[0].map((lane) => memory.bitcast(inst.args[0].type, type, lane));
    default:
      // The evaluator declines to make a NaN.
      return execute(inst, operands).map((lane) => lane ?? Number.NaN);
  }
}

function updated(operation, type, old, [operand, desired]) {
  if (operation === "load") return old;
  if (operation === "compareExchange") return old === operand ? desired : old;
  return operation === "store" || operation === "exchange" ? operand : evaluate(operation, type, type, [old, operand]);
}

function execute(inst, operands) {
  const [first, second] = operands;
  const lanes = (make) => Array.from({ length: inst.type.lanes }, (_, lane) => make(lane));
  switch (inst.op) {
    case "ptradd":
      return [first[0] + second[0] * BigInt(inst.attr.scaleBytes)];
    case "select":
      return lanes((lane) => operands[(first[lane] ?? first[0]) ? 1 : 2][lane]);
    case "splat":
      return lanes(() => first[0]);
    case "vector":
      return operands.flat();
    case "extract":
      return [first[inst.attr]];
    case "insert":
      return first.with(inst.attr, second[0]);
    case "shuffle":
      return inst.attr.map((pick) => [...first, ...second][pick]);
    case "permute":
      return second.map((index) => first[Number(index) & (first.length - 1)]);
    case "anyLane":
      return [BigInt(first.includes(1n))];
    case "allLanes":
      return [BigInt(!first.includes(0n))];
    case "laneBits":
      return [first.reduce((bits, bit, lane) => bits | (bit << BigInt(lane)), 0n)];
    default:
      return lanes((lane) => {
        const args = operands.map((operand) => operand[lane]);
        const result = evaluate(inst.op, inst.type, inst.args[0].type, args);
        return result === undefined ? undefined : normaliseConstant(inst.type, result);
      });
  }
}
