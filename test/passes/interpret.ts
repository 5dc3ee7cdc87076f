// Runs a function that touches no memory, lane by lane, with nothing but the folder's evaluator.

import { normaliseConstant } from "../../src/ir/core/module.ts";
import { evaluate } from "../../src/passes/scalar/fold/evaluate.ts";

/** Values are arrays of lanes. Gives undefined if the result depends on a NaN's bits. */
export function interpret(fn, args) {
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
      const result = execute(inst, inst.args.map(read));
      if (result.includes(undefined)) return undefined;
      values.set(inst, result);
    }
    const { kind, args: operands, edges, cases } = block.terminator;
    if (kind === "return") return read(operands[0]);
    const tested = kind === "jump" ? undefined : read(operands[0])[0];
    const edge = kind === "switch" ? edges.at(cases.indexOf(tested)) : edges[tested === 0n ? 1 : 0];
    passed = edge.args.map(read);
    block = edge.to;
  }
}

function execute(inst, operands) {
  const [first, second] = operands;
  const lanes = (make) => Array.from({ length: inst.type.lanes }, (_, lane) => make(lane));
  switch (inst.op) {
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
