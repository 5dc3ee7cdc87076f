// The C back end: spells machine-form IR with the vector extensions of GCC and Clang.
//
// Blocks become labels and block parameters variables. The code gives the same bits as the
// WebAssembly does, provided that it is compiled with REQUIRED_FLAGS.

import { reversePostorder } from "../../ir/analysis/cfg.ts";
import type { Block, Edge, Func, Terminator } from "../../ir/core/module.ts";
import { unreachable } from "../../support/assert.ts";
import { scalarLiteral, typedefs } from "./c-types.ts";
import { FAULT, FunctionWriter } from "./function-writer.ts";
import { resultTypeOf, writeInstruction } from "./instructions.ts";
import { macrosFor } from "./macros.ts";

export const REQUIRED_FLAGS = ["-std=gnu11", "-ffp-contract=off", "-fwrapv", "-fno-strict-aliasing", "-fno-math-errno"];

/**
 * The text of a file that exports `entry` as `cleat_run`, with the base of device memory as a first
 * parameter. Whoever loads it must set `cleat_fail_hook` to a function that does not return.
 */
export function emitC(functions: readonly Func[], entry: Func, lanes: number): string {
  const names = new Map(functions.map((fn, index) => [fn, fn === entry ? "cleat_run" : `function${index}`]));
  const written = functions.map((fn) => writeFunction(new FunctionWriter(fn, lanes, names), fn, fn === entry));
  const code = written.map(({ head, body }) => `\n${head} {\n${body}\n}`).join("\n");
  return [
    `// Compile with ${REQUIRED_FLAGS.join(" ")}`,
    ...typedefs(lanes),
    ...["vi64", "vf64"].map((type) => `typedef struct { ${type} first, second; } ${type}_pair;`),
    ...macrosFor(code, lanes),
    "void (*cleat_fail_hook)(int);",
    "#define cleat_fail(fault) (cleat_fail_hook(fault), __builtin_unreachable())",
    ...written.map(({ head }) => `${head};`),
    `${code}\n`,
  ].join("\n");
}

function writeFunction(writer: FunctionWriter, fn: Func, isEntry: boolean): { head: string; body: string } {
  // In this order, every variable is declared above its uses.
  const blocks = reversePostorder(fn);
  const labels = new Map(blocks.map((block, index) => [block, `b${index}`]));
  const params = ["u8 *m", ...blocks[0].params.flatMap((param) => writer.declare(param))];
  for (const param of blocks.slice(1).flatMap((block) => block.params)) {
    for (const declaration of writer.declare(param)) writer.statement(`${declaration};`);
  }
  for (const block of blocks) {
    if (block !== blocks[0]) writer.lines.push(`${labels.get(block)}:;`);
    for (const inst of block.insts) writeInstruction(writer, inst);
    writeTerminator(writer, block.terminator, labels);
  }
  const prefix = isEntry ? "" : "static __attribute__((noinline)) ";
  const head = `${prefix}${resultTypeOf(writer, fn.resultType)} ${writer.functionNames.get(fn)}(${params.join(", ")})`;
  return { head, body: writer.lines.join("\n") };
}

function writeTerminator(writer: FunctionWriter, terminator: Terminator, labels: ReadonlyMap<Block, string>): void {
  const { kind, args, edges, cases } = terminator;
  const take = (edge: Edge): string => `{ ${assignments(writer, edge)}goto ${labels.get(edge.to)}; }`;
  switch (kind) {
    case "jump":
      writer.statement(take(edges[0]));
      break;
    case "branch":
      writer.statement(`if (${writer.whole(args[0])}) ${take(edges[0])} else ${take(edges[1])}`);
      break;
    case "switch":
      writer.statement(`switch (${writer.whole(args[0])}) {`);
      for (const [index, value] of cases.entries()) {
        writer.statement(
          `case ${scalarLiteral(args[0].type, BigInt.asIntN(args[0].type.bits, value))}: ${take(edges[index])}`,
        );
      }
      writer.statement(`default: ${take(edges[cases.length])} }`);
      break;
    case "return": {
      const parts = args.flatMap((arg) => writer.parts(arg));
      writer.statement(`return ${parts.length === 2 ? `(${resultTypeOf(writer, args[0].type)}){${parts}}` : parts};`);
      break;
    }
    case "trap":
      writer.statement(`cleat_fail(${FAULT.trap});`);
      break;
    default:
      unreachable(kind);
  }
}

/** An argument that is itself one of the parameters is saved first, since they are assigned all at once. */
function assignments(writer: FunctionWriter, { to, args }: Edge): string {
  const targets = new Set(to.params);
  const saves: string[] = [];
  const moves = to.params.flatMap((param, index) => {
    const arg = args[index];
    if (arg === param) return [];
    return writer.parts(arg).map((part, at) => {
      if (!targets.has(arg)) return `${writer.parts(param)[at]} = ${part}; `;
      const saved = `t${saves.length}`;
      saves.push(`${writer.typeOf(arg.type)} ${saved} = ${part}; `);
      return `${writer.parts(param)[at]} = ${saved}; `;
    });
  });
  return saves.join("") + moves.join("");
}
