// A varying address as a linear function of the innermost term that holds all its variation. Accesses to several rows
// of an image share that term, and so share the run-time tests of its pattern.

import { cloneInst } from "../../../ir/core/clone.ts";
import type { Value } from "../../../ir/core/module.ts";
import { constantFactor } from "../../lower/address-terms.ts";
import { isIndexExtension } from "../../scalar/fold/patterns.ts";
import type { GangValues } from "./gang-values.ts";

export interface LinearAddress {
  readonly term: Value;
  /** The instructions from the term to the address, innermost first. Their other operands are uniform in each vector. */
  readonly steps: readonly Value[];
  /** The bytes that the address moves for each 1 of the term, unless a 32-bit index wraps. */
  readonly factor: number;
}

export function linearAddress(address: Value, values: GangValues): LinearAddress {
  const steps: Value[] = [];
  let [term, factor] = [address, 1];
  for (let inner = varyingOperand(term, values); inner; inner = varyingOperand(term, values)) {
    steps.unshift(term);
    factor *= Number(constantFactor(term) ?? 1);
    term = inner;
  }
  return { term, steps, factor };
}

/** The scalar address that a lane of a vector would have if its term were `value`. */
export function addressAt({ term, steps }: LinearAddress, value: Value, vector: number, values: GangValues): Value {
  return steps.reduce((result, step, index) => {
    const inner = steps[index - 1] ?? term;
    const args = step.args.map((arg) => (arg === inner ? result : values.lane(values.of(arg), vector, 0)));
    const clone = cloneInst(step, args, step.type);
    values.build.block.insts.push(clone);
    return clone;
  }, value);
}

/** The one operand from which a varying value gets its variation, if the value is linear in it. */
function varyingOperand(value: Value, values: GangValues): Value | undefined {
  if (values.shapeOf(value).kind === "affine") return undefined;
  const { op, args } = value;
  if (isIndexExtension(value) || constantFactor(value)) return args[0];
  const isUniform = (arg: Value): boolean => values.shapes.stride(values.shapeOf(arg)) === 0;
  if ((op === "add" || op === "sub") && isUniform(args[1])) return args[0];
  return op === "add" && isUniform(args[0]) ? args[1] : undefined;
}
