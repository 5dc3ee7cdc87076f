// The code of one WebAssembly function while it is being written, and its final encoding.
//
// Selection takes a fresh local for every value, and allocate-locals.ts then packs them. Structured
// code makes that easy: a local is live from its first mention to its last, and on to the end of any
// loop that mentions it but began after it did.

import { defined } from "../../support/assert.ts";
import { allocateLocals } from "./allocate-locals.ts";
import type { Expr, Local, Operation } from "./expression.ts";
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
  private readonly mentions: number[] = [];
  private readonly loops: Loop[] = [];
  private depth = 0;
  private constructs = 0;

  constructor(paramTypes: readonly WasmType[]) {
    this.params = paramTypes.map((type) => this.newLocal(type));
  }

  get isInLoop(): boolean {
    return this.loops.length > 0;
  }

  newLocal(type: WasmType): Local {
    this.firstMention.push(UNMENTIONED);
    this.lastMention.push(UNMENTIONED);
    this.mentions.push(0);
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
    const { operands, bytes } = expr;
    for (let i = 0; i < operands.length; i++) this.emit(operands[i]);
    for (let i = 0; i < bytes.length; i++) this.items.push(bytes[i]);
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

  /** The function's entry in the code section, without its size. It may add to the module's `globals`. */
  encode(globals: Operation[] = []): Uint8Array {
    const { items, types, firstMention, lastMention, mentions, constructs } = this;
    const ids = types
      .map((_, id) => id)
      .filter((id) => id >= this.params.length && mentions[id] > 0 && !this.staysOnStack(id));
    const usage = { types, firstMention, lastMention, mentions, constructs, paramCount: this.params.length };
    const { homes, declared } = allocateLocals(ids, usage, globals);

    const bytes = unsignedLeb(declared.length);
    for (const type of declared) bytes.push(1, TYPE_CODES[type]);
    const access = (opcode: number, id: number): void => {
      const home = homes[id];
      const index = home >= 0 ? home : ~home;
      bytes.push(home >= 0 ? opcode : opcode === CONTROL.localGet ? CONTROL.globalGet : CONTROL.globalSet);
      if (index < 0x80) bytes.push(index);
      else bytes.push(...unsignedLeb(index));
    };
    for (const [{ id }, index] of this.globalsRead) {
      if (mentions[id] === 0) continue;
      bytes.push(CONTROL.globalGet, ...unsignedLeb(index));
      access(CONTROL.localSet, id);
    }
    for (let at = 0; at < items.length; at++) {
      const next = at + 1 < items.length ? items[at + 1] : 0;
      if (next >= 0) {
        bytes.push(items[at]);
        continue;
      }
      if (!this.staysOnStack(~next)) access(items[at], ~next);
      at++;
    }
    bytes.push(CONTROL.end);
    return new Uint8Array(bytes);
  }

  /** Whether a local is only set and then read at once. */
  private staysOnStack(id: number): boolean {
    const first = this.firstMention[id];
    if (this.mentions[id] !== 2 || this.lastMention[id] !== first + 2 || id < this.params.length) return false;
    return this.items[first - 1] === CONTROL.localSet && this.items[first + 1] === CONTROL.localGet;
  }

  private open(opcode: number): Label {
    this.constructs++;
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
    this.mentions[id]++;
    let outermost = this.loops.length;
    while (outermost > 0 && this.loops[outermost - 1].start > this.firstMention[id]) outermost--;
    if (outermost < this.loops.length) this.loops[outermost].carried.add(id);
  }
}
