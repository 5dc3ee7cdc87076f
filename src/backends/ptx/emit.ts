// The PTX back end: emits a kernel as text for NVIDIA's driver to assemble. PTX has virtual registers
// and unstructured control flow, so each value gets a register and each block a label. No name from
// the source appears in the text.

import { reversePostorder, someInst } from "../../ir/analysis/cfg.ts";
import { type GpuFunctions, isIntrinsic } from "../../ir/core/gpu-form.ts";
import { LAUNCH, MAX_ALIGN_BYTES } from "../../ir/core/launch-block.ts";
import type { Block, Edge, Func, Inst, Value } from "../../ir/core/module.ts";
import { type Type, VOID } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import { WARP_SIZE } from "../../target/gpu.ts";
import { emitPure } from "./arithmetic.ts";
import { classOf, FunctionText } from "./function-text.ts";
import { emitAtomic, emitFence, emitLoad, emitStore } from "./memory.ts";

export const PTX_ENTRY = "run";
/** The oldest CUDA driver and compute capability that accept the emitted PTX. */
export const MIN_DRIVER_VERSION = 12010;
export const MIN_CAPABILITY = 70;
/** From here on, a kernel may be started while the one before it is ending: a programmatic dependent launch. */
export const EARLY_START_CAPABILITY = 90;

/** With `startsEarly`, the kernel first waits until the one before it has ended and its stores are visible. */
export function emitPtx(kernel: GpuFunctions, startsEarly = false): string {
  const { entry, callees, blockSize, residentBlocks, launchBlockBytes } = kernel;
  const headOf = (fn: Func): string => {
    const result = fn.resultType === VOID ? "" : `(.reg .${passedAs(fn.resultType)} result) `;
    const params = fn.paramTypes.map((type, i) => `.reg .${passedAs(type)} argument${i}`);
    return `.func ${result}function${callees.indexOf(fn)}(${params.join(", ")})`;
  };
  const requiredSize = blockSize ? `\n.reqntid ${blockSize.join(", ")}` : "";
  const occupancy = residentBlocks ? `\n.minnctapersm ${residentBlocks}` : "";
  const entryHead = `.visible .entry ${PTX_ENTRY}(.param .align 16 .b8 launch[${launchBlockBytes}])${requiredSize}${occupancy}`;
  return [
    `.version 8.1\n.target sm_${startsEarly ? EARLY_START_CAPABILITY : MIN_CAPABILITY}\n.address_size 64`,
    `.extern .shared .align ${MAX_ALIGN_BYTES} .b8 local_memory[];`,
    ...callees.map((fn) => `${headOf(fn)};`),
    ...callees.map((fn) => `${headOf(fn)}\n${new FunctionEmitter(fn, kernel).emit()}`),
    `${entryHead}\n${new FunctionEmitter(entry, kernel).emit(startsEarly)}\n`,
  ].join("\n\n");
}

/** A call cannot pass a predicate. */
function passedAs(type: Type): string {
  return type.bits === 1 ? "b32" : classOf(type);
}

class FunctionEmitter {
  private readonly fn: Func;
  private readonly kernel: GpuFunctions;
  private readonly code = new FunctionText();
  private readonly labels = new Map<Block | Edge, string>();

  constructor(fn: Func, kernel: GpuFunctions) {
    this.fn = fn;
    this.kernel = kernel;
  }

  emit(waitsForLaunches = false): string {
    const { code, fn } = this;
    if (waitsForLaunches) this.emitWaitForLaunches();
    for (const [i, param] of fn.blocks[0].params.entries()) this.receive(param, `argument${i}`);
    for (const block of reversePostorder(fn)) {
      code.label(this.labelOf(block));
      for (const inst of block.insts) this.emitInst(inst);
      this.emitTerminator(block);
    }
    const { sizeBytes, alignBytes } = defined(this.kernel.frames.get(fn));
    // Even an unused frame gives the kernel a stack, which slows the start of each block.
    const frame = someInst(fn, (inst) => isIntrinsic(inst, "privateBase"))
      ? `  .local .align ${alignBytes} .b8 frame[${sizeBytes || 1}];\n`
      : "";
    return `{\n${frame}${code.text()}\n}`;
  }

  /**
   * The assembler takes read-only loads to depend on nothing, and may schedule them ahead of the wait. It moves none
   * above a loop that may not end, so the wait is in one. No launch has zero dimensions.
   */
  private emitWaitForLaunches(): void {
    const { code } = this;
    const workDim = code.compute("b32", "ld.param.b32", `[launch+${LAUNCH.workDim}]`);
    code.label("$wait");
    code.emit("griddepcontrol.wait");
    code.emit(`@${code.compute("pred", "setp.eq.s32", workDim, 0)} bra $wait`);
  }

  private emitInst(inst: Value): void {
    const { code } = this;
    if (inst.op === "load") emitLoad(inst, code);
    else if (inst.op === "store") emitStore(inst, code);
    else if (inst.op === "atomic") emitAtomic(inst, code);
    else if (inst.op === "fence") emitFence(inst.attr, code);
    else if (inst.op === "barrier") code.emit(inst.attr === "aligned" ? "bar.sync 0" : "barrier.sync 0");
    else if (inst.op === "call") this.emitCall(inst);
    else if (inst.op.startsWith("subGroup")) this.emitSubGroupOperation(inst);
    else emitPure(inst, code);
  }

  private emitSubGroupOperation(inst: Value): void {
    const { code } = this;
    const [first, second] = inst.args.slice(0, -1).map((arg) => code.operand(arg));
    const mask = inst.args[inst.args.length - 1];
    const members = mask.op === "const" ? mask.attr : code.operand(mask);
    if (inst.op === "subGroupBarrier") {
      code.emit(`bar.warp.sync ${members}`);
    } else if (inst.op === "subGroupBallot") {
      code.emit(`vote.sync.ballot.b32 ${code.operand(inst)}, ${first}, ${members}`);
    } else {
      code.emit(`shfl.sync.idx.b32 ${code.operand(inst)}, ${first}, ${second}, ${WARP_SIZE - 1}, ${members}`);
    }
  }

  private emitCall(inst: Inst<"call">): void {
    const { code } = this;
    const args = inst.args.map((arg) => this.asArgument(arg));
    const result = inst.type === VOID ? undefined : code.fresh(inst.type.bits === 1 ? "b32" : classOf(inst.type));
    code.emit(
      `call ${result ? `(${result}), ` : ""}function${this.kernel.callees.indexOf(inst.attr)}, (${args.join(", ")})`,
    );
    if (result) this.receive(inst, result);
  }

  private asArgument(value: Value): string {
    const register = this.code.operand(value);
    return value.type.bits === 1 ? this.code.compute("b32", "selp.b32", 1, 0, register) : register;
  }

  private receive(value: Value, register: string): void {
    const own = this.code.operand(value);
    this.code.emit(
      value.type.bits === 1 ? `setp.ne.b32 ${own}, ${register}, 0` : `mov.${classOf(value.type)} ${own}, ${register}`,
    );
  }

  private emitTerminator({ terminator: { kind, args, edges, cases } }: Block): void {
    const { code } = this;
    if (kind === "return" && args.length > 0)
      code.emit(`mov.${passedAs(args[0].type)} result, ${this.asArgument(args[0])}`);
    if (kind === "return" || kind === "trap") {
      code.emit(kind === "trap" ? "trap" : "ret");
      return;
    }
    const conditional = edges.slice(0, -1);
    const tested = args.map((arg) => code.operand(arg))[0];
    for (const [i, edge] of conditional.entries()) {
      const taken =
        kind === "branch" ? tested : code.compute("pred", `setp.eq.s${args[0].type.bits}`, tested, String(cases[i]));
      code.emit(`@${taken} bra ${this.labelOf(edge.args.length > 0 ? edge : edge.to)}`);
    }
    this.emitEdge(edges[edges.length - 1]);
    for (const edge of conditional.filter(({ args }) => args.length > 0)) {
      code.label(this.labelOf(edge));
      this.emitEdge(edge);
    }
  }

  /** Emits an edge: a parallel copy of its arguments to the target's parameters, through temporaries, then a jump. */
  private emitEdge({ to, args }: Edge): void {
    const { code } = this;
    const copies = args.map((arg) =>
      code.operands(arg).map((lane) => code.compute(classOf(arg.type), `mov.${classOf(arg.type)}`, lane)),
    );
    for (const [i, param] of to.params.entries()) {
      for (const [k, lane] of code.lanes(param).entries())
        code.emit(`mov.${classOf(param.type)} ${lane}, ${copies[i][k]}`);
    }
    code.emit(`bra ${this.labelOf(to)}`);
  }

  private labelOf(target: Block | Edge): string {
    const label = this.labels.get(target) ?? `$L${this.labels.size}`;
    this.labels.set(target, label);
    return label;
  }
}
