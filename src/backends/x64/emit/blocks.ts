// Emits a function's blocks and the branches between them. Jumps are threaded through empty blocks, traps and
// the moves of edges that are not taken in line go to the end, and a small loop test is repeated at the loop's
// bottom, which saves a jump on each iteration (loop inversion).

import type { Func } from "../../../ir/core/module.ts";
import { defined } from "../../../support/assert.ts";
import { isLoopHeader, isMove, type MachineBlock, type MachineEdge } from "../../machine/function.ts";
import type { Assembler } from "../encode/assembler.ts";
import { type Condition, encodingOf, negate } from "../encode/encodings.ts";
import type { Label } from "../encode/operands.ts";
import type { Instruction } from "../instruction.ts";
import type { Frame } from "./frame.ts";
import type { InstructionEmitter } from "./instructions.ts";

type Block = MachineBlock<Instruction>;
type Edge = MachineEdge<Instruction>;

const LOOP_ALIGN_BYTES = 32;
const MAX_REPEATED_TEST_INSTS = 6;

export interface Emission {
  readonly assembler: Assembler;
  readonly emitter: InstructionEmitter;
  readonly frame: Frame;
  /** Starts the names of the function's labels. */
  readonly labelPrefix: string;
  readonly labelOf: (callee: Func) => Label;
}

export function emitBlocks(blocks: readonly Block[], emission: Emission): void {
  new BlockEmitter(blocks, emission).run();
}

const isTrap = ({ insts }: Block): boolean => insts[insts.length - 1].form === "trap";

/** Whether the block is only a jump. A loop header never counts, so that an empty loop keeps one block. */
function isEmpty(block: Block): boolean {
  const { index, code, edges } = block;
  return index > 0 && code.length === 1 && edges.length === 1 && edges[0].moves.length === 0 && !isLoopHeader(block);
}

function destinationOf({ to }: Edge): Block {
  let block = to;
  while (isEmpty(block)) block = block.edges[0].to;
  return block;
}

class BlockEmitter {
  private readonly blocks: readonly Block[];
  private readonly emission: Emission;
  private readonly labels: readonly Label[];
  private readonly stubs: { readonly label: Label; readonly edge: Edge }[] = [];
  /** The block that the code so far falls into. */
  private next: Block | undefined;

  constructor(blocks: readonly Block[], emission: Emission) {
    this.blocks = blocks;
    this.emission = emission;
    this.labels = blocks.map(({ index }) => ({ name: `${emission.labelPrefix}${index}`, offset: -1 }));
  }

  run(): void {
    const { assembler, frame } = this.emission;
    const kept = this.blocks.filter((block) => !isEmpty(block));
    const isCold = (block: Block): boolean => block.index > 0 && isTrap(block);
    const order = [...kept.filter((block) => !isCold(block)), ...kept.filter(isCold)];
    const outerLoops = new Set(this.blocks.map(({ loop }) => loop?.parent));
    frame.emitPrologue(assembler);
    for (const [position, block] of order.entries()) {
      this.next = order[position + 1];
      if (isLoopHeader(block) && !outerLoops.has(block.loop)) assembler.align(LOOP_ALIGN_BYTES);
      assembler.bind(this.labels[block.index]);
      this.emitCode(block, true);
    }
    this.next = undefined;
    for (const { label, edge } of this.stubs) {
      assembler.bind(label);
      this.takeEdge(edge, false);
    }
  }

  private emitCode(block: Block, mayRepeatTest: boolean): void {
    const { assembler, emitter, frame, labelOf } = this.emission;
    for (const step of block.code) {
      if (isMove(step)) emitter.move(step);
      else if (step.form === "call") assembler.call(labelOf(defined(step.modifiers.callee)));
      else if (step.form === "jump") this.takeEdge(block.edges[0], mayRepeatTest);
      else if (step.form === "branch") this.branch(block.edges, defined(step.modifiers.condition), mayRepeatTest);
      else if (step.form === "return") frame.emitEpilogue(assembler);
      else if (step.form === "trap") assembler.emit(encodingOf("ud2"), 4, []);
      else emitter.instruction(step);
    }
  }

  /** One edge is taken by the conditional jump, and the other in line after it. */
  private branch([ifTrue, ifFalse]: readonly Edge[], condition: Condition, mayRepeatTest: boolean): void {
    const rank = (edge: Edge): number => {
      const isBackward = this.labels[destinationOf(edge).index].offset >= 0;
      if (edge.moves.length > 0 && isBackward) return 3;
      return destinationOf(edge) === this.next ? 2 : Number(edge.moves.length > 0);
    };
    const [taken, inLine] = rank(ifTrue) > rank(ifFalse) ? [ifFalse, ifTrue] : [ifTrue, ifFalse];
    let label = this.labels[destinationOf(taken).index];
    if (taken.moves.length > 0) {
      label = { name: `${this.emission.labelPrefix}edge${this.stubs.length}`, offset: -1 };
      this.stubs.push({ label, edge: taken });
    }
    this.emission.assembler.jump(label, taken === ifTrue ? condition : negate(condition));
    this.takeEdge(inLine, mayRepeatTest);
  }

  private takeEdge(edge: Edge, mayRepeatTest: boolean): void {
    for (const move of edge.moves) this.emission.emitter.move(move);
    const to = destinationOf(edge);
    if (to === this.next) return;
    const label = this.labels[to.index];
    const isSmallTest = to.edges.length === 2 && to.code.length <= MAX_REPEATED_TEST_INSTS;
    const leavesLoop = to.edges.some((each) => each.to.loop !== to.loop);
    if (mayRepeatTest && label.offset >= 0 && isSmallTest && leavesLoop) this.emitCode(to, false);
    else this.emission.assembler.jump(label);
  }
}
