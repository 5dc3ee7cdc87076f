// Emits a function's blocks and the branches between them. Jumps are threaded through empty blocks, traps and
// the moves of edges that are not taken in line go to the end, and a small loop test is repeated at the loop's
// bottom, which saves a jump on each iteration (loop inversion).

import { isLoopHeader, isMove, type MachineBlock, type MachineEdge, type MachineInst, type Move } from "../function.ts";
import type { CodeBuffer, Label } from "./code-buffer.ts";
import type { AllocatedFunction } from "./module.ts";

const LOOP_ALIGN_BYTES = 32;
const MAX_REPEATED_TEST_INSTS = 6;

/** A target's emitter of the steps of one function. */
export interface StepEmitter<I> {
  move(move: Move): void;
  /** For all forms but `jump` and `branch`. */
  instruction(inst: I): void;
  jump(label: Label): void;
  /** Jumps if the condition of a `branch` has that outcome. */
  jumpIf(branch: I, outcome: boolean, label: Label): void;
}

export function emitBlocks<I extends MachineInst>(
  { blocks, labelPrefix }: AllocatedFunction<I>,
  code: CodeBuffer,
  emitter: StepEmitter<I>,
): void {
  new BlockEmitter(blocks, labelPrefix, code, emitter).run();
}

const isTrap = ({ insts }: MachineBlock<MachineInst>): boolean => insts[insts.length - 1].form === "trap";

/** Whether the block is only a jump. A loop header never counts, so that an empty loop keeps one block. */
function isEmpty(block: MachineBlock<unknown>): boolean {
  const { index, code, edges } = block;
  return index > 0 && code.length === 1 && edges.length === 1 && edges[0].moves.length === 0 && !isLoopHeader(block);
}

function destinationOf<I>({ to }: MachineEdge<I>): MachineBlock<I> {
  let block = to;
  while (isEmpty(block)) block = block.edges[0].to;
  return block;
}

class BlockEmitter<I extends MachineInst> {
  private readonly blocks: readonly MachineBlock<I>[];
  private readonly labelPrefix: string;
  private readonly code: CodeBuffer;
  private readonly emitter: StepEmitter<I>;
  private readonly labels: readonly Label[];
  private readonly stubs: { readonly label: Label; readonly edge: MachineEdge<I> }[] = [];
  /** The block that the code so far falls into. */
  private next: MachineBlock<I> | undefined;

  constructor(blocks: readonly MachineBlock<I>[], labelPrefix: string, code: CodeBuffer, emitter: StepEmitter<I>) {
    this.blocks = blocks;
    this.labelPrefix = labelPrefix;
    this.code = code;
    this.emitter = emitter;
    this.labels = blocks.map(({ index }) => ({ name: `${labelPrefix}${index}`, offset: -1 }));
  }

  run(): void {
    const kept = this.blocks.filter((block) => !isEmpty(block));
    const isCold = (block: MachineBlock<I>): boolean => block.index > 0 && isTrap(block);
    const order = [...kept.filter((block) => !isCold(block)), ...kept.filter(isCold)];
    const outerLoops = new Set(this.blocks.map(({ loop }) => loop?.parent));
    for (const [position, block] of order.entries()) {
      this.next = order[position + 1];
      if (isLoopHeader(block) && !outerLoops.has(block.loop)) this.code.align(LOOP_ALIGN_BYTES);
      this.code.bind(this.labels[block.index]);
      this.emitCode(block, true);
    }
    this.next = undefined;
    for (const { label, edge } of this.stubs) {
      this.code.bind(label);
      this.takeEdge(edge, false);
    }
  }

  private emitCode(block: MachineBlock<I>, mayRepeatTest: boolean): void {
    const { emitter } = this;
    for (const step of block.code) {
      if (isMove(step)) emitter.move(step);
      else if (step.form === "jump") this.takeEdge(block.edges[0], mayRepeatTest);
      else if (step.form === "branch") this.branch(block.edges, step, mayRepeatTest);
      else emitter.instruction(step);
    }
  }

  /** One edge is taken by the conditional jump, and the other in line after it. */
  private branch([ifTrue, ifFalse]: readonly MachineEdge<I>[], inst: I, mayRepeatTest: boolean): void {
    const rank = (edge: MachineEdge<I>): number => {
      const isBackward = this.labels[destinationOf(edge).index].offset >= 0;
      if (edge.moves.length > 0 && isBackward) return 3;
      return destinationOf(edge) === this.next ? 2 : Number(edge.moves.length > 0);
    };
    const [taken, inLine] = rank(ifTrue) > rank(ifFalse) ? [ifFalse, ifTrue] : [ifTrue, ifFalse];
    let label = this.labels[destinationOf(taken).index];
    if (taken.moves.length > 0) {
      label = { name: `${this.labelPrefix}edge${this.stubs.length}`, offset: -1 };
      this.stubs.push({ label, edge: taken });
    }
    this.emitter.jumpIf(inst, taken === ifTrue, label);
    this.takeEdge(inLine, mayRepeatTest);
  }

  private takeEdge(edge: MachineEdge<I>, mayRepeatTest: boolean): void {
    for (const move of edge.moves) this.emitter.move(move);
    const to = destinationOf(edge);
    if (to === this.next) return;
    const label = this.labels[to.index];
    const isSmallTest = to.edges.length === 2 && to.code.length <= MAX_REPEATED_TEST_INSTS;
    const leavesLoop = to.edges.some((each) => each.to.loop !== to.loop);
    if (mayRepeatTest && label.offset >= 0 && isSmallTest && leavesLoop) this.emitCode(to, false);
    else this.emitter.jump(label);
  }
}
