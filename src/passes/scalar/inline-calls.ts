// Top-down inlining with pruning, like LLVM's CloneAndPruneFunctionInto. The function is rebuilt from
// its entry, folding each instruction as it is copied. A block is copied only if a live edge reaches
// it, so a library function that switches on a constant sampler or image format costs only the case
// that runs.
// Needs: the function and the bodies of its callees reducible, and those bodies in reverse postorder.
// Gives: only the calls that need not be inlined and are not worth inlining. Inlined code has the
// call's location as its `inlinedAt`, or as its own location if it had none.
// Keeps: reducibility, and the function's parameters.

import { removeUnreachable } from "../../ir/analysis/cfg.ts";
import { Builder } from "../../ir/core/builder.ts";
import type { Location } from "../../ir/core/debug.ts";
import {
  type Block,
  createBlock,
  createTerminator,
  createValue,
  type Edge,
  type Func,
  sameValue,
  type Value,
  type Variable,
} from "../../ir/core/module.ts";
import type { ImageField } from "../../ir/core/ops.ts";
import { VOID } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import { LimitError } from "../../support/limit-error.ts";
import { TUNING } from "../../target/tuning.ts";
import { summarise } from "./call-graph.ts";
import { Folder } from "./fold/folder.ts";
import { edgeTaken, isConditional } from "./fold/terminators.ts";

/** WebAssembly can pass no more than 1,000 arguments. */
const MAX_PARAMS_PASSED = 512;
const MAX_INLINED_INSTRUCTIONS = 1_000_000;

export interface InliningOptions {
  /** The instructions inlined so far, into a kernel and all that it calls. They share one budget. */
  readonly growth: { instructions: number };
  /** When false, a call is inlined only if it must be. */
  readonly optimise: boolean;
  /** The code to copy for a function. It is not edited. */
  bodyOf(callee: Func): Func;
  /** The constant that a field of an image is known to hold. */
  knownImageField(image: Value, field: ImageField): Value | undefined;
}

export function inlineCalls(fn: Func, options: InliningOptions): void {
  const bodyToInline = (callee: Func) => (shouldInline(callee, options) ? options.bodyOf(callee) : undefined);
  new Inliner(fn, { ...options, folds: true, bodyToInline }).run();
}

/**
 * For tools, which must see every instruction and branch of the source. `bodyToInline` gives undefined for
 * a call that is to stay. Control flow may be irreducible.
 */
export function inlineWithoutFolding(fn: Func, bodyToInline: Policy["bodyToInline"]): void {
  new Inliner(fn, { growth: { instructions: 0 }, folds: false, bodyToInline, knownImageField: () => undefined }).run();
}

interface Policy extends Pick<InliningOptions, "growth" | "knownImageField"> {
  readonly folds: boolean;
  bodyToInline(callee: Func): Func | undefined;
}

function shouldInline(callee: Func, { optimise, growth }: InliningOptions): boolean {
  if (callee.blocks.length === 0) throw new LimitError(`'${callee.name}' is called, but has no definition`);
  const { needsKernel, totalSize } = summarise(callee);
  if (needsKernel || callee.resultType.lanes > 1 || callee.paramTypes.some((type) => type.lanes > 1)) return true;
  if (callee.paramTypes.length > MAX_PARAMS_PASSED) return true;
  if (!optimise || callee.inline === "never") return false;
  const isFavoured = totalSize <= TUNING.tinyCalleeInsts || callee.inline === "always";
  return growth.instructions < TUNING.maxInlinedInsts * (isFavoured ? 3 : 1);
}

/** A copied edge whose target block has not been copied yet. */
interface PendingEdge {
  readonly from: Block;
  readonly edge: Edge;
}

/** One function being copied. */
class InlineFrame {
  readonly body: Func;
  readonly call: Value | undefined;
  readonly callLocation: Location | undefined;
  readonly values = new Map<Value, Value>();
  readonly variables = new Map<Variable, Variable>();
  readonly pendingEdges = new Map<Block, PendingEdge[]>();
  readonly returns: PendingEdge[] = [];
  /** The loop headers, and their copies once made. */
  readonly headers = new Map<Block, Block | undefined>();
  private readonly locations = new Map<Location, Location>();
  blockIndex = 0;
  instIndex = 0;

  constructor(body: Func, args: readonly Value[], call?: Value, callLocation?: Location) {
    this.body = body;
    this.call = call;
    this.callLocation = callLocation;
    for (const [index, param] of body.blocks[0].params.entries()) this.values.set(param, args[index]);
    for (const variable of body.variables) this.variables.set(variable, call ? { ...variable } : variable);
    const seen = new Set<Block>();
    for (const block of body.blocks) {
      seen.add(block);
      for (const { to } of block.terminator.edges) if (seen.has(to)) this.headers.set(to, undefined);
    }
  }

  readonly copyOf = (value: Value): Value => this.values.get(value) ?? value;

  /** Adds the call site to the end of a location's chain of calls. Code from SPIR-V may have one already. */
  locate(location: Location | undefined): Location | undefined {
    if (!location || !this.callLocation) return location ?? this.callLocation;
    let inlined = this.locations.get(location);
    if (!inlined) {
      inlined = { span: location.span, scope: location.scope, inlinedAt: this.locate(location.inlinedAt) };
      this.locations.set(location, inlined);
    }
    return inlined;
  }
}

class Inliner {
  private readonly fn: Func;
  private readonly options: Policy;
  private readonly build: Builder;
  private readonly frames: InlineFrame[];

  constructor(fn: Func, options: Policy) {
    this.fn = fn;
    this.options = options;
    removeUnreachable(fn);
    const entry = createBlock();
    entry.params = fn.blocks[0].params;
    this.frames = [new InlineFrame({ ...fn }, entry.params)];
    fn.blocks = [entry];
    fn.variables = [...fn.variables];
    this.build = options.folds ? new Folder(fn, entry) : new Builder(fn, entry);
  }

  run(): void {
    for (let frame = this.frames.at(-1); frame; frame = this.frames.at(-1)) {
      const block = frame.body.blocks[frame.blockIndex];
      if (frame.instIndex < block.insts.length) {
        this.copyInst(frame, block.insts[frame.instIndex++]);
      } else {
        this.copyTerminator(frame, block);
        this.advance();
      }
    }
  }

  private copyInst(frame: InlineFrame, inst: Value): void {
    if (frame.call && ++this.options.growth.instructions > MAX_INLINED_INSTRUCTIONS) {
      throw new LimitError(
        `inlining into '${this.fn.name}' exceeds the limit of ${MAX_INLINED_INSTRUCTIONS} instructions`,
      );
    }
    const args = inst.args.map(frame.copyOf);
    const location = frame.locate(inst.location);
    const body = inst.op === "call" ? this.options.bodyToInline(inst.attr) : undefined;
    if (body) {
      const callee = new InlineFrame(body, args, inst, location);
      for (const variable of callee.variables.values()) this.fn.variables.push(variable);
      this.frames.push(callee);
      return;
    }
    const isOfVariable = inst.op === "address" || inst.op === "declare";
    const attr = isOfVariable ? (frame.variables.get(inst.attr) ?? inst.attr) : inst.attr;
    const known = inst.op === "imageInfo" ? this.options.knownImageField(args[0], inst.attr) : undefined;
    this.build.location = location;
    frame.values.set(inst, known ?? this.build.emit(inst.op, inst.type, args, attr));
  }

  private copyTerminator(frame: InlineFrame, { terminator }: Block): void {
    const from = this.build.block;
    const location = frame.locate(terminator.location);
    const args = terminator.args.map(frame.copyOf);
    if (terminator.kind === "return" && frame.call) {
      const edge = { to: from, args };
      from.terminator = createTerminator("jump", [], [edge], location);
      frame.returns.push({ from, edge });
      return;
    }

    const taken = this.options.folds && isConditional(terminator) ? edgeTaken(terminator, args[0]) : undefined;
    const edges = (taken ? [taken] : terminator.edges).map((original) => {
      const header = frame.headers.get(original.to);
      const edge = { to: header ?? from, args: original.args.map(frame.copyOf) };
      const pendingEdges = frame.pendingEdges.get(original.to) ?? [];
      frame.pendingEdges.set(original.to, pendingEdges);
      pendingEdges.push({ from, edge });
      return edge;
    });
    from.terminator = taken
      ? createTerminator("jump", [], edges, location)
      : createTerminator(terminator.kind, args, edges, location, terminator.cases);
  }

  /** Moves to the next reachable block, popping the frames of callees that have been copied in full. */
  private advance(): void {
    for (let frame = this.frames.at(-1); frame; frame = this.frames.at(-1)) {
      const block = frame.body.blocks.at(++frame.blockIndex);
      if (block) {
        const pendingEdges = frame.pendingEdges.get(block);
        if (!pendingEdges) continue;
        const values = frame.headers.has(block) ? this.enterLoop(frame, block, pendingEdges) : this.join(pendingEdges);
        for (const [index, param] of block.params.entries()) frame.values.set(param, values[index]);
        frame.instIndex = 0;
        return;
      }
      this.frames.pop();
      // After a call that never returns, the rest of the caller's block is skipped.
      if (!frame.call || frame.returns.length === 0) continue;
      const [result] = this.join(frame.returns);
      if (frame.call.type !== VOID) defined(this.frames.at(-1)).values.set(frame.call, result);
      return;
    }
  }

  /** Continues in a block where the edges join, and returns the values of its parameters. */
  private join(pendingEdges: readonly PendingEdge[]): Value[] {
    const [{ from, edge: first }] = pendingEdges;
    if (pendingEdges.length === 1 && from.terminator.kind === "jump") {
      this.build.block = from;
      return first.args;
    }
    const block = this.build.newBlock();
    const varies = first.args.map((arg, index) => pendingEdges.some(({ edge }) => !sameValue(edge.args[index], arg)));
    const values = first.args.map((arg, index) =>
      varies[index] ? createValue("param", arg.type, [], undefined) : arg,
    );
    block.params = values.filter((_, index) => varies[index]);
    for (const { edge } of pendingEdges) {
      edge.to = block;
      edge.args = edge.args.filter((_, index) => varies[index]);
    }
    this.build.block = block;
    return values;
  }

  private enterLoop(frame: InlineFrame, original: Block, pendingEdges: readonly PendingEdge[]): Value[] {
    const header = this.build.newBlock(original.params.map((param) => param.type));
    header.unroll = original.unroll;
    frame.headers.set(original, header);
    for (const { edge } of pendingEdges) edge.to = header;
    this.build.block = header;
    return header.params;
  }
}
