// Outlining, which keeps a large kernel small. The code that is emitted for one instruction is cut out and replaced
// by a call, and all regions of the same shape share one function. Their live-in values become its parameters, and
// so do the constants in which they differ, such as the site. So each check has one implementation, whether it runs
// inline or not.

import { forEachOperandList } from "../../../ir/analysis/cfg.ts";
import { Builder } from "../../../ir/core/builder.ts";
import {
  addParam,
  type Block,
  createFunc,
  type Func,
  isLiteral,
  sameValue,
  type Value,
  type Variable,
} from "../../../ir/core/module.ts";
import { scalarOf, sizeBytes, storedType, VOID } from "../../../ir/core/types.ts";
import { defined } from "../../../support/assert.ts";

/** Straight-line code this short is no larger than a call. */
const MAX_KEPT_INSTS = 8;
/** Enough for the largest vector, with its shadow, origin and provenance. */
const RESULT_BYTES = 512;
const RESULT_ACCESS = { space: "private", alignBytes: 4 } as const;

/** A single-entry, single-exit region. It is entered at its first block, and left at the end of `exit`. */
interface Region {
  readonly blocks: readonly Block[];
  readonly exit: Block;
  readonly inputs: readonly Value[];
  /** One for each use of a constant, in the order of `forEachUse`. */
  readonly constants: readonly Value[];
  readonly outputs: readonly Value[];
  /** Equal for regions that differ only in their inputs and constants. */
  readonly shape: string;
}

interface Outlined {
  readonly fn: Func;
  /** The region that becomes the function's body. */
  readonly first: Region;
  readonly calls: { readonly call: Value; readonly constants: readonly Value[] }[];
}

export class Outliner {
  private readonly build: Builder;
  private readonly byShape = new Map<string, Outlined>();
  private readonly numbers = new Map<unknown, number>();
  /** A function returns its first output, and leaves the others here. */
  private results: Variable | undefined;

  constructor(build: Builder) {
    this.build = build;
  }

  /**
   * `emit` must not wait for other work-items. Of the values that it defines, only those it returns may be used
   * later.
   */
  outline(emit: () => readonly Value[]): readonly Value[] {
    const { build } = this;
    const before = build.block;
    const start = build.fn.blocks.length;
    build.block = build.newBlock();
    const wanted = emit();
    const exit = build.block;
    const blocks = build.fn.blocks.splice(start);
    build.block = before;
    if (blocks.length === 1 && exit.insts.length <= MAX_KEPT_INSTS) {
      before.insts.push(...exit.insts);
      return wanted;
    }
    // Variables belong to the kernel, so their addresses are taken outside the region.
    for (const block of blocks) {
      before.insts.push(...block.insts.filter(({ op }) => op === "address"));
      block.insts = block.insts.filter(({ op }) => op !== "address");
    }
    const region = this.describe(blocks, exit, wanted);
    const outputs = this.call(region);
    return wanted.map((value) => outputs[region.outputs.indexOf(value)] ?? value);
  }

  /** Defines the functions, now that it is known which constants differ between calls. */
  finish(): void {
    for (const outlined of this.byShape.values()) defineOutlined(outlined);
  }

  private describe(blocks: readonly Block[], exit: Block, wanted: readonly Value[]): Region {
    const names = new Map<Value, string>();
    const tokens: string[] = [];
    for (const { params, insts, terminator } of blocks) {
      for (const value of [...params, ...insts]) {
        names.set(value, `v${names.size}`);
        tokens.push(value.op, value.type.name, this.formatAttribute(value));
      }
      tokens.push(terminator.kind, ...terminator.edges.map(({ to }) => `b${blocks.indexOf(to)}`));
    }
    const outputs = [...new Set(wanted.filter((value) => names.has(value)))];
    tokens.push(...outputs.map((value) => defined(names.get(value))));

    const inputs: Value[] = [];
    const constants: Value[] = [];
    forEachUse(blocks, (operand) => {
      if (mayVary(operand)) {
        constants.push(operand);
        tokens.push(operand.type.name);
      } else if (isLiteral(operand)) {
        tokens.push(`${operand.type.name}=${formatConstant(operand)}`);
      } else {
        if (!names.has(operand)) names.set(operand, `${operand.type.name}#${inputs.push(operand)}`);
        tokens.push(defined(names.get(operand)));
      }
      return operand;
    });
    return { blocks, exit, inputs, constants, outputs, shape: tokens.join(" ") };
  }

  /** Functions and types are compared by identity. */
  private formatAttribute({ op, attr }: Value): string {
    const numberOf = (thing: unknown): number => {
      if (!this.numbers.has(thing)) this.numbers.set(thing, this.numbers.size);
      return defined(this.numbers.get(thing));
    };
    if (typeof attr !== "object") return String(attr);
    if (op === "call") return String(numberOf(attr));
    return JSON.stringify(attr, (key, value: unknown) => (key === "sourceType" ? numberOf(value) : value));
  }

  private call(region: Region): Value[] {
    const { build } = this;
    const { shape, inputs, constants, outputs } = region;
    let outlined = this.byShape.get(shape);
    if (!outlined) {
      const resultType = isReturned(outputs, 0) ? outputs[0].type : VOID;
      const fn = createFunc(`check.${this.byShape.size}`, "internal", [], resultType);
      fn.inline = "never";
      outlined = { fn, first: region, calls: [] };
      this.byShape.set(shape, outlined);
    }
    // A function that takes vectors would be inlined again.
    const args = inputs.flatMap((input) =>
      Array.from({ length: input.type.lanes }, (_, lane) => build.extract(input, lane)),
    );
    const offsets = resultOffsets(outputs);
    const results = offsets.some((offset) => offset !== undefined) ? [this.resultsAddress()] : [];
    const call = build.call(outlined.fn, [...args, ...results]);
    outlined.calls.push({ call, constants });
    return outputs.map(({ type }, index) => {
      const offset = offsets[index];
      if (offset === undefined) return call;
      const stored = build.load(storedType(type), build.offset(results[0], offset), RESULT_ACCESS);
      return stored.type === type ? stored : build.op("ne", stored, 0);
    });
  }

  private resultsAddress(): Value {
    if (!this.results) {
      this.results = { name: "", space: "private", sizeBytes: RESULT_BYTES, alignBytes: 16, linkage: "internal" };
      this.build.fn.variables.push(this.results);
    }
    return this.build.address(this.results);
  }
}

function defineOutlined({ fn, first, calls }: Outlined): void {
  const build = Builder.define(fn);
  const entry = build.block;
  const inputs = new Map<Value, Value>();
  for (const input of first.inputs) {
    const lanes = Array.from({ length: input.type.lanes }, () => addParam(entry, scalarOf(input.type)));
    inputs.set(input, build.vector(lanes));
  }
  const offsets = resultOffsets(first.outputs);
  const results = calls[0].call.args.slice(entry.params.length).map(({ type }) => addParam(entry, type));

  // Uses whose constants are equal in every call share a parameter.
  const params = new Map<string, Value>();
  const constants = first.constants.map((value, use) => {
    if (calls.every((each) => sameValue(each.constants[use], value))) return value;
    const column = `${value.type.name} ${calls.map((each) => formatConstant(each.constants[use]))}`;
    if (!params.has(column)) {
      params.set(column, addParam(entry, value.type));
      for (const each of calls) each.call.args.push(each.constants[use]);
    }
    return defined(params.get(column));
  });
  let use = 0;
  forEachUse(first.blocks, (operand) => (mayVary(operand) ? constants[use++] : (inputs.get(operand) ?? operand)));
  fn.paramTypes = entry.params.map(({ type }) => type);
  fn.blocks.push(...first.blocks);
  build.jump(first.blocks[0]);

  build.block = first.exit;
  for (const [index, output] of first.outputs.entries()) {
    const offset = offsets[index];
    if (offset === undefined) continue;
    build.store(
      build.offset(results[0], offset),
      build.convert("sext", output, storedType(output.type)),
      RESULT_ACCESS,
    );
  }
  build.return(isReturned(first.outputs, 0) ? first.outputs[0] : undefined);
}

/** Replaces each operand by what `visit` gives. */
function forEachUse(blocks: readonly Block[], visit: (operand: Value) => Value): void {
  for (const block of blocks) {
    forEachOperandList(block, (operands) => {
      for (let index = 0; index < operands.length; index++) operands[index] = visit(operands[index]);
    });
  }
}

function mayVary({ op, type }: Value): boolean {
  return op === "const" && type.lanes === 1 && type.bits > 1;
}

function formatConstant({ attr }: Value): string {
  return Object.is(attr, -0) ? "-0" : String(attr);
}

function isReturned(outputs: readonly Value[], index: number): boolean {
  return index === 0 && outputs.at(0)?.type.lanes === 1;
}

/** Undefined for the output that is returned. */
function resultOffsets(outputs: readonly Value[]): (number | undefined)[] {
  let end = 0;
  return outputs.map(({ type }, index) => {
    if (isReturned(outputs, index)) return undefined;
    const start = end;
    end += Math.max(sizeBytes(storedType(type)), 8);
    return start;
  });
}
