// Checks the invariants that every pass may assume, and must keep:
//
// 1. The entry block's parameters have the function's parameter types, and no edge leads to it.
// 2. Each block and each value is listed once. Parameters are `param` values; no instruction is a
//    `param` or a literal.
// 3. Every instruction obeys its operation's typing rule (verify-types.ts).
// 4. A terminator has the operands and edges of its kind, a switch has no case twice, and `return`
//    gives the function's result type.
// 5. An edge leads to a block of the function, with one argument of the right type per parameter.
// 6. An operand is a literal or a value of the function, and has not been forwarded.
// 7. In reachable code, a value's definition dominates its uses. Unreachable blocks are allowed.
// 8. A function lists just private variables, among them all the private ones that it names.

import { InternalError } from "../../support/assert.ts";
import { DominatorTree } from "../analysis/dominators.ts";
import { type Block, type Func, isLiteral, type Module, type Terminator, type Value } from "../core/module.ts";
import { I1, I32, I64, type Type, VOID } from "../core/types.ts";
import { printFunc, printInst } from "../text/print.ts";
import { isWellTyped, sameTypes } from "./verify-types.ts";

/** Throws an InternalError that shows the first broken invariant. */
export function verifyFunc(fn: Func): void {
  if (fn.blocks.length > 0) new Verifier(fn, (problem, culprit) => reportBrokenIr(fn, problem, culprit)).verify();
}

/** For IR that was made from a user's input, where a broken invariant is that input's fault. */
export function verifyInput(fn: Func, fail: (problem: string) => never): void {
  new Verifier(fn, fail).verify();
}

export function verifyModule(module: Module): void {
  for (const fn of module.functions) verifyFunc(fn);
}

const MAX_LINES_SHOWN = 300;

export function reportBrokenIr(fn: Func, problem: string, culprit?: Value | Terminator): never {
  const lines = printFunc(fn, { locations: false }).split("\n");
  const listing = lines.length > MAX_LINES_SHOWN ? "" : `\n\n${lines.join("\n")}`;
  const place = culprit ? `\n  ${printInst(fn, culprit)}` : "";
  throw new InternalError(`invalid IR in ${fn.name}: ${problem}${place}${listing}`);
}

interface Definition {
  readonly block: Block;
  /** The index among the block's instructions; -1 for a parameter. */
  readonly index: number;
}

type Fail = (problem: string, culprit?: Value | Terminator) => never;

class Verifier {
  private readonly fn: Func;
  private readonly fail: Fail;
  private readonly blocks: ReadonlySet<Block>;
  private readonly definitions = new Map<Value, Definition>();

  constructor(fn: Func, fail: Fail) {
    this.fn = fn;
    this.fail = fail;
    this.blocks = new Set(fn.blocks);
  }

  verify(): void {
    const { fn } = this;
    this.check(this.blocks.size === fn.blocks.length, "a block is listed twice");
    this.check(sameTypes(typesOf(fn.blocks[0].params), fn.paramTypes), "the entry's parameters are not the function's");
    for (const block of fn.blocks) {
      for (const param of block.params) this.define(param, { block, index: -1 });
      for (const [index, inst] of block.insts.entries()) this.define(inst, { block, index });
      this.terminator(block.terminator);
    }
    this.variables();
    this.uses();
  }

  private check(holds: boolean, problem: string, culprit?: Value | Terminator): void {
    if (!holds) this.fail(problem, culprit);
  }

  private define(value: Value, definition: Definition): void {
    this.check(!this.definitions.has(value), "a value is listed twice", value);
    this.check(!isLiteral(value), "a literal is listed in a block", value);
    this.check((value.op === "param") === definition.index < 0, "parameters and instructions are mixed up", value);
    this.check(value.forward === undefined, "a forwarded value is still listed", value);
    this.check(isWellTyped(value), "the types do not fit the operation", value);
    this.definitions.set(value, definition);
  }

  private terminator(terminator: Terminator): void {
    const { kind, args, edges, cases } = terminator;
    const { resultType } = this.fn;
    const shapes = {
      jump: { edges: 1, operands: [] },
      branch: { edges: 2, operands: [I1] },
      switch: { edges: cases.length + 1, operands: [args[0]?.type === I64 ? I64 : I32] },
      return: { edges: 0, operands: resultType === VOID ? [] : [resultType] },
      trap: { edges: 0, operands: [] },
    };
    this.check(edges.length === shapes[kind].edges, "wrong number of edges", terminator);
    this.check(sameTypes(typesOf(args), shapes[kind].operands), "the operands do not fit the terminator", terminator);
    if (kind === "switch") {
      const distinct = new Set(cases.map((value) => BigInt.asIntN(args[0].type.bits, value)));
      this.check(distinct.size === cases.length, "a case is listed twice", terminator);
    }
    for (const edge of edges) {
      this.check(this.blocks.has(edge.to), "an edge leaves the function", terminator);
      this.check(edge.to !== this.fn.blocks[0], "an edge leads to the entry", terminator);
      const fits = sameTypes(typesOf(edge.args), typesOf(edge.to.params));
      this.check(fits, "an edge's arguments do not fit its block's parameters", terminator);
    }
  }

  private variables(): void {
    const listed = new Set(this.fn.variables);
    this.check(listed.size === this.fn.variables.length, "a variable is listed twice");
    for (const { name, space } of listed) this.check(space === "private", `variable '${name}' is not private`);
    for (const value of this.definitions.keys()) {
      if ((value.op === "address" || value.op === "declare") && value.attr.space === "private") {
        this.check(listed.has(value.attr), "the function does not list this private variable", value);
      }
    }
  }

  private uses(): void {
    const tree = new DominatorTree(this.fn);
    for (const block of this.fn.blocks) {
      const use = (operand: Value, user: Value | Terminator, index: number): void => {
        this.check(operand.forward === undefined, "an operand has been forwarded", user);
        if (isLiteral(operand)) {
          this.check(isWellTyped(operand), "a literal is out of its type's range", user);
          return;
        }
        const definition = this.definitions.get(operand);
        if (!definition) this.fail("an operand is not defined in the function", user);
        if (!tree.isReachable(block)) return;
        const home = definition.block;
        const dominates =
          home === block ? definition.index < index : tree.isReachable(home) && tree.dominates(home, block);
        this.check(dominates, "an operand's definition does not dominate this use", user);
      };
      for (const [index, inst] of block.insts.entries()) for (const arg of inst.args) use(arg, inst, index);
      const { terminator } = block;
      for (const { args } of [terminator, ...terminator.edges]) {
        for (const arg of args) use(arg, terminator, block.insts.length);
      }
    }
  }
}

function typesOf(values: readonly Value[]): Type[] {
  return values.map((value) => value.type);
}
