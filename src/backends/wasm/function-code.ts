// The code of one WebAssembly function while it is being written, and its final encoding.
//
// Selection takes a fresh local for every value. Engines limit the number of locals, and copy
// their state at every branch while compiling, so a linear scan then packs them. Structured code
// makes that easy: a local is live from its first mention to its last, and on to the end of any
// loop that mentions it but began after it did.

import { defined } from "../../diagnostics/assert.ts";
import type { Expr, Local } from "./expression.ts";
import { CONTROL, TYPE_CODES, unsignedLeb, type WasmType } from "./opcodes.ts";

/** An open `block`, `loop` or `if`, which a branch can name. */
export interface Label {
  readonly depth: number;
}

interface Loop extends Label {
  readonly start: number;
  /** Live around the back edge. */
  readonly carried: Set<number>;
}

const UNMENTIONED = -1;
/** The position of what is set before the body begins. */
const PROLOGUE = 0;

export class FunctionCode {
  readonly params: readonly Local[];
  /** Bytes, except that `~id` stands for the index of a local. */
  private readonly items: number[] = [];
  private readonly globalsRead = new Map<Local, number>();
  private readonly types: WasmType[] = [];
  private readonly firstMention: number[] = [];
  private readonly lastMention: number[] = [];
  private readonly loops: Loop[] = [];
  private depth = 0;

  constructor(paramTypes: readonly WasmType[]) {
    this.params = paramTypes.map((type) => this.newLocal(type));
  }

  get isInLoop(): boolean {
    return this.loops.length > 0;
  }

  newLocal(type: WasmType): Local {
    this.firstMention.push(UNMENTIONED);
    this.lastMention.push(UNMENTIONED);
    return { kind: "local", type, id: this.types.push(type) - 1 };
  }

  /** A local that takes a global's value on entry to the function. */
  readGlobalOnEntry(type: WasmType, index: number): Local {
    const local = this.newLocal(type);
    this.firstMention[local.id] = PROLOGUE;
    this.globalsRead.set(local, index);
    return local;
  }

  /** Evaluates `expr`, leaving its result, if it has one, on the stack. */
  emit(expr: Expr): void {
    if (expr.kind === "local") {
      this.mention(CONTROL.localGet, expr);
      return;
    }
    for (const operand of expr.operands) this.emit(operand);
    for (const byte of expr.bytes) this.items.push(byte);
  }

  /** Emits an instruction that takes its operands from the stack. */
  instruction(opcode: number, immediates: readonly number[] = []): void {
    this.items.push(opcode);
    for (const immediate of immediates) {
      if (immediate < 0x80) this.items.push(immediate);
      else this.items.push(...unsignedLeb(immediate));
    }
  }

  pop(local: Local): void {
    this.mention(CONTROL.localSet, local);
  }

  set(local: Local, expr: Expr): void {
    this.emit(expr);
    this.pop(local);
  }

  /** Evaluates `expr` here, and gives something that is cheap to use many times. */
  keep(expr: Expr): Expr {
    if (expr.kind === "local" || expr.operands.length === 0) return expr;
    const local = this.newLocal(expr.type);
    this.set(local, expr);
    return local;
  }

  openBlock(): Label {
    return this.open(CONTROL.block);
  }

  openIf(condition: Expr): Label {
    this.emit(condition);
    return this.open(CONTROL.if);
  }

  openLoop(): Label {
    const loop = { ...this.open(CONTROL.loop), start: this.items.length, carried: new Set<number>() };
    this.loops.push(loop);
    return loop;
  }

  openElse(): void {
    this.items.push(CONTROL.else);
  }

  close(): void {
    this.depth--;
    if (this.loops.at(-1)?.depth === this.depth) {
      for (const id of defined(this.loops.pop()).carried) this.lastMention[id] = this.items.length;
    }
    this.items.push(CONTROL.end);
  }

  when(condition: Expr, body: () => void): void {
    this.openIf(condition);
    body();
    this.close();
  }

  branch(label: Label): void {
    this.instruction(CONTROL.br, [this.distanceTo(label)]);
  }

  branchIf(condition: Expr, label: Label): void {
    this.emit(condition);
    this.instruction(CONTROL.brIf, [this.distanceTo(label)]);
  }

  branchTable(index: Expr, labels: readonly Label[], otherwise: Label): void {
    this.emit(index);
    const distances = [...labels, otherwise].map((label) => this.distanceTo(label));
    this.instruction(CONTROL.brTable, [labels.length, ...distances]);
  }

  /** The function's entry in the code section, without its size. */
  encode(): number[] {
    const { indices, declared } = this.packLocals();
    const bytes = unsignedLeb(declared.length);
    for (const type of declared) bytes.push(1, TYPE_CODES[type]);
    const prologue = [...this.globalsRead]
      .filter(([{ id }]) => this.lastMention[id] !== UNMENTIONED)
      .flatMap(([{ id }, index]) => [CONTROL.globalGet, ...unsignedLeb(index), CONTROL.localSet, ~id]);
    for (const item of prologue.concat(this.items)) {
      if (item >= 0) bytes.push(item);
      else if (indices[~item] < 0x80) bytes.push(indices[~item]);
      else bytes.push(...unsignedLeb(indices[~item]));
    }
    bytes.push(CONTROL.end);
    return bytes;
  }

  private open(opcode: number): Label {
    this.items.push(opcode, CONTROL.noResult);
    return { depth: this.depth++ };
  }

  private distanceTo(label: Label): number {
    return this.depth - 1 - label.depth;
  }

  private mention(opcode: number, { id }: Local): void {
    const position = this.items.push(opcode, ~id) - 1;
    if (this.firstMention[id] === UNMENTIONED) this.firstMention[id] = position;
    this.lastMention[id] = position;
    let outermost = this.loops.length;
    while (outermost > 0 && this.loops[outermost - 1].start > this.firstMention[id]) outermost--;
    this.loops[outermost]?.carried.add(id);
  }

  private packLocals(): { indices: number[]; declared: WasmType[] } {
    const indices = this.types.map((_, id) => id);
    const mentioned = indices.filter((id) => id >= this.params.length && this.lastMention[id] !== UNMENTIONED);
    const byStart = mentioned.toSorted((a, b) => this.firstMention[a] - this.firstMention[b]);
    const byEnd = mentioned.toSorted((a, b) => this.lastMention[a] - this.lastMention[b]);
    const free: Record<WasmType, number[]> = { i32: [], i64: [], f32: [], f64: [], v128: [] };
    const declared: WasmType[] = [];
    let ended = 0;
    for (const id of byStart) {
      for (; this.lastMention[byEnd[ended]] < this.firstMention[id]; ended++) {
        free[this.types[byEnd[ended]]].push(indices[byEnd[ended]]);
      }
      indices[id] = free[this.types[id]].pop() ?? this.params.length + declared.push(this.types[id]) - 1;
    }
    return { indices, declared };
  }
}
