// The wording of problems with floating point.

import { formatFloat } from "../../instrument/format-float.ts";
import type { Site } from "../check-plan.ts";
import type { Violation } from "../launch/launch-state.ts";
import type { FindingText } from "./context.ts";

export function describeFloat({ problem, details }: Violation, site: Extract<Site, { kind: "float" }>): FindingText {
  const { operator, operandBits } = site;
  const values = new Float64Array(BigInt64Array.from(details).buffer);
  const operands = operandBits.map((bits, index) => formatFloat(values[index], bits));
  if (problem === "BAD_CONVERSION") {
    return {
      message: "Float is out of range for an integer conversion",
      description: `converts ${operands[0]} to '${operator}', which cannot hold it`,
      hint: `devices differ in the result; convert_${operator}_sat clamps it`,
    };
  }
  const result = problem === "MAKES_INFINITY" ? "an infinity" : "a NaN";
  return {
    message: `Operation makes ${result}`,
    description: `computes ${formatOperation(operator, operands)}, which gives ${result}`,
  };
}

function formatOperation(operator: string, operands: readonly string[]): string {
  // The front end contracts `a * b + c`, which is then what the user wrote.
  if (operator === "fma") return `${operands[0]} * ${operands[1]} + ${operands[2]}`;
  if (operator.startsWith("(")) return operator + operands[0];
  return operator.length === 1 ? operands.join(` ${operator} `) : `${operator}(${operands.join(", ") || "..."})`;
}
