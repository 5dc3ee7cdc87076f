// Translates a function's body: its parameters, blocks, phis and terminators.
//
// Blocks are translated in reverse postorder, so that a definition comes before its uses even where a producer has
// not sorted them as the specification asks. A phi becomes a block parameter. One of a struct or an array becomes a
// variable that each predecessor writes and the block copies, so that phis which exchange their values are right.

import { Builder } from "../../ir/core/builder.ts";
import type { Location } from "../../ir/core/debug.ts";
import { addParam, type Block, type Edge, type Func, type Value } from "../../ir/core/module.ts";
import { I32, I64 } from "../../ir/core/types.ts";
import { verifyInput } from "../../ir/verify/verify.ts";
import { demangledName } from "../../support/demangle.ts";
import { FatalError } from "../limits.ts";
import { type LocatedBlock, locateBody } from "./debug/locate-body.ts";
import { FunctionTranslator } from "./function.ts";
import { copyPlace, type Place, privatePlace, readPlace, writePlace } from "./places.ts";
import { type Instruction, idText } from "./read/binary.ts";
import { FUNCTION_CONTROL, PARAMETER_ATTRIBUTE } from "./read/enumerants.ts";
import { malformed, SpirvError } from "./read/errors.ts";
import { asNumber, isAggregate } from "./types.ts";
import type { UnitTranslator } from "./unit.ts";

export interface FunctionSource {
  readonly header: Instruction;
  readonly body: readonly Instruction[];
  /** For locations, where the debug information gives no name. */
  readonly sourceName: string;
  /** Whether it is a kernel's entry point, which a launch calls. */
  readonly isEntry: boolean;
}

interface Phi {
  readonly inst: Instruction;
  /** The id of the value from each predecessor's label. */
  readonly incoming: ReadonlyMap<number, number>;
  readonly target: Value | Place;
}

interface Target {
  readonly block: Block;
  readonly phis: readonly Phi[];
}

const LOOP_CONTROL = { Unroll: 1, DontUnroll: 2, PartialCount: 0x100 } as const;
/** The loop controls before PartialCount that take an operand. */
const CONTROLS_WITH_OPERAND = [0x8, 0x10, 0x20, 0x40, 0x80];

export function translateBody(unit: UnitTranslator, fn: Func, source: FunctionSource): void {
  const translator = new BodyTranslator(unit, fn, source);
  try {
    translator.run();
  } catch (error) {
    if (!(error instanceof SpirvError)) throw error;
    const { current, location } = translator;
    const inst = current?.op ? `Op${current.op}${current.id ? ` ${idText(current.id)}` : ""} in ` : "";
    throw new FatalError(`${error.message} (${inst}function '${demangledName(fn.name)}')`, location?.span);
  }
}

class BodyTranslator {
  /** The instruction being translated, and its place in the source, for an error. */
  current: Instruction | undefined;
  location: Location | undefined;
  private readonly fx: FunctionTranslator;
  private readonly source: FunctionSource;
  private readonly targets = new Map<number, Target>();
  /** Where a struct or array result goes. */
  private result: Place | undefined;

  constructor(unit: UnitTranslator, fn: Func, source: FunctionSource) {
    this.fx = new FunctionTranslator(unit, Builder.define(fn));
    this.fx.isAsWritten = (source.header.at(0) & FUNCTION_CONTROL.OptNone) !== 0;
    this.source = source;
  }

  run(): void {
    const { fx } = this;
    const { build, unit } = fx;
    const { blocks, location, variables } = locateBody(unit, this.source);
    build.fn.location = location;
    for (const [id, variable] of variables) fx.variables.set(id, variable);
    this.defineParameters();
    const order = this.reversePostorder(blocks);
    for (const block of order) this.targets.set(block.label, this.createTarget(block));
    for (const block of order) this.translateBlock(block);
    build.block = fx.prologue;
    build.location = undefined;
    build.jump(this.edgeTo(order[0].label, 0).to);
    this.current = undefined;
    verifyInput(build.fn, malformed);
  }

  private defineParameters(): void {
    const { fx, source } = this;
    const { module, types } = fx.unit;
    const incoming = [...fx.build.block.params];
    const result = types.get(source.header.typeId);
    if (isAggregate(result)) this.result = privatePlace(incoming.splice(0, 1)[0], result);
    for (const [index, param] of fx.unit.parametersOf(source.header.id).entries()) {
      this.current = param;
      const type = types.get(param.typeId);
      const isByValue = module.hasParameterAttribute(param.id, PARAMETER_ATTRIBUTE.ByVal);
      if (!isByValue && !(source.isEntry && isAggregate(type))) {
        fx.define(param, incoming[index]);
        continue;
      }
      const copied = isAggregate(type) ? type : types.pointeeOf(type);
      const alignBytes = fx.unit.alignmentOf(param.id, copied);
      const declared = fx.variables.get(param.id);
      const copy = declared ? privatePlace(fx.declare(declared), copied) : fx.temporary(copied, alignBytes);
      const access = source.isEntry ? ({ space: "constant", alignBytes, invariant: true } as const) : copy.access;
      copyPlace(fx, copy, { pointer: incoming[index], type: copied, access });
      fx.define(param, copy.pointer);
    }
  }

  private reversePostorder(blocks: readonly LocatedBlock[]): LocatedBlock[] {
    const byLabel = new Map(blocks.map((block) => [block.label, block]));
    const postorder: LocatedBlock[] = [];
    const seen = new Set([blocks[0]]);
    const path = [{ block: blocks[0], pending: this.successorsOf(blocks[0]) }];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const label = top.pending.pop();
      if (label === undefined) {
        postorder.push(top.block);
        path.pop();
        continue;
      }
      const block = byLabel.get(label) ?? malformed(`${idText(label)} is not a block of the function`);
      if (!seen.has(block)) path.push({ block, pending: this.successorsOf(block) });
      seen.add(block);
    }
    return postorder.reverse();
  }

  /** In the order of the IR's edges: a switch's default comes last. */
  private successorsOf({ insts }: LocatedBlock): number[] {
    const inst = insts.at(-1);
    this.current = inst;
    if (inst?.op === "Branch") return [inst.at(0)];
    if (inst?.op === "BranchConditional") return [inst.at(1), inst.at(2)];
    return inst?.op === "Switch" ? [...this.casesOf(inst).map(({ label }) => label), inst.at(1)] : [];
  }

  private casesOf(inst: Instruction): { value: bigint; label: number }[] {
    const { bits } = asNumber(this.fx.unit.types.of(inst.at(0)), "int");
    const literalWords = bits > 32 ? 2 : 1;
    const cases = [];
    for (let at = 2; at < inst.operandCount; at += literalWords + 1) {
      const literal = BigInt(inst.at(at)) | (bits > 32 ? BigInt(inst.at(at + 1)) << 32n : 0n);
      const value = BigInt.asIntN(32 * literalWords, BigInt.asUintN(bits, literal));
      cases.push({ value, label: inst.at(at + literalWords) });
    }
    return cases;
  }

  private createTarget({ insts }: LocatedBlock): Target {
    const { fx } = this;
    const block = fx.build.newBlock();
    const phis = insts
      .filter(({ op }) => op === "Phi")
      .map((inst) => {
        this.current = inst;
        const incoming = new Map<number, number>();
        for (let at = 0; at < inst.operandCount; at += 2) incoming.set(inst.at(at + 1), inst.at(at));
        const type = fx.unit.valueType(inst.typeId);
        return { inst, incoming, target: isAggregate(type) ? fx.temporary(type) : addParam(block, type.ir) };
      });
    return { block, phis };
  }

  private targetAt(label: number): Target {
    return this.targets.get(label) ?? malformed(`${idText(label)} is not a block of the function`);
  }

  private translateBlock(located: LocatedBlock): void {
    const { fx } = this;
    const { label, insts, locations } = located;
    const { block, phis } = this.targetAt(label);
    fx.build.block = block;
    fx.build.location = locations.at(0);
    for (const { inst, target } of phis) fx.define(inst, "op" in target ? target : readPlace(fx, target));
    if (insts.length === 0) malformed(`block ${idText(label)} has no terminator`);
    for (const [index, inst] of insts.entries()) {
      this.current = inst;
      this.location = fx.build.location = locations[index];
      if (index === insts.length - 1) this.terminate(located, inst);
      else if (inst.op === "LoopMerge") block.unroll = unrollingOf(inst);
      else if (inst.op !== "Phi") fx.translate(inst);
    }
  }

  private terminate(block: LocatedBlock, inst: Instruction): void {
    const { fx } = this;
    const { build } = fx;
    const edges = this.successorsOf(block).map((label) => this.edgeTo(label, block.label));
    switch (inst.op) {
      case "Branch":
        build.jump(edges[0].to, edges[0].args);
        break;
      case "BranchConditional":
        build.branch(fx.value(inst.at(0)), edges[0], edges[1]);
        break;
      case "Switch": {
        const selector = fx.value(inst.at(0));
        const cases = this.casesOf(inst).map(({ value }) => value);
        build.switch(build.resize(selector, selector.type === I64 ? I64 : I32, false), cases, edges);
        break;
      }
      case "Return":
        build.return();
        break;
      case "ReturnValue":
        if (this.result) writePlace(fx, this.result, fx.typed(inst.at(0)));
        build.return(this.result ? undefined : fx.value(inst.at(0)));
        break;
      case "Unreachable":
        build.trap();
        break;
      default:
        malformed(`block ${idText(block.label)} has no terminator`);
    }
  }

  private edgeTo(label: number, fromLabel: number): Edge {
    const { fx } = this;
    const { block, phis } = this.targetAt(label);
    const args: Value[] = [];
    for (const { inst, incoming, target } of phis) {
      const id = incoming.get(fromLabel) ?? malformed(`phi ${idText(inst.id)} has no value for a predecessor`);
      if ("op" in target) {
        args.push(fx.value(id));
        if (fx.builtInPointers.has(fx.value(id))) fx.builtInPointers.add(target);
      } else writePlace(fx, target, fx.typed(id));
    }
    fx.unit.checkSize(args.length);
    return { to: block, args };
  }
}

function unrollingOf(merge: Instruction): Block["unroll"] {
  const control = merge.at(2);
  if (control & LOOP_CONTROL.DontUnroll) return 1;
  if (control & LOOP_CONTROL.PartialCount) {
    return merge.at(3 + CONTROLS_WITH_OPERAND.filter((bit) => control & bit).length) || undefined;
  }
  return control & LOOP_CONTROL.Unroll ? "full" : undefined;
}
