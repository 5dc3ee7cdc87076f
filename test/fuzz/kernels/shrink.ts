// Makes a failing program smaller, by trying something simpler for each node from the top down.
// The guards against undefined behaviour are fixed text around the nodes, so they stay.

import { type Code, childrenOf, render, sizeOf } from "./generator/code.ts";
import { isType } from "./generator/types.ts";

function simplerForms(node: Code): Code["parts"][] {
  const { kind } = node;
  if (kind === "statement") {
    // Out of its loop, a `break` could skip a barrier.
    const bodies = childrenOf(node).filter((child) => child.kind === kind && !/break|continue/.test(render(child)));
    return [[], ...bodies.map((body) => [body])];
  }
  if (kind === "index" || kind === "small") return [["0"]];
  if (!isType(kind)) return [];
  const operands = childrenOf(node).flatMap((child) => [child, ...childrenOf(child)]);
  const sameType = operands.filter((operand) => operand.kind === kind).map((operand) => [`((${kind})`, operand, ")"]);
  return [[`((${kind})0)`], [`((${kind})1)`], ...sameType];
}

/** Edits `program` for as long as `stillFails` agrees. */
export async function shrink(program: Code, stillFails: () => Promise<boolean>): Promise<void> {
  for (let progress = true; progress; ) {
    progress = false;
    const work = [program];
    for (const node of work) {
      const original = node.parts;
      for (const parts of simplerForms(node).filter((form) => sizeOf(form) < sizeOf(original))) {
        node.parts = parts;
        if (await stillFails()) break;
        node.parts = original;
      }
      progress ||= node.parts !== original;
      work.push(...childrenOf(node));
    }
  }
}
