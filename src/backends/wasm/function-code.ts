// Buffers the code of one WebAssembly function, and encodes it once its locals are allocated.
//
// Instruction selection takes a new virtual local for every value. Live intervals are computed as the
// code is emitted, which structured control flow makes simple: a local is live from its first access
// to its last, extended to the end of any loop that accesses it but was opened after its first access.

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
  /** The locals that are live around the back edge. */
  readonly liveThroughout: Set<number>;
}

const UNUSED = -1;
/** The position at which locals that are initialised on entry become live. */
const PROLOGUE = 0;

export class FunctionCode {
  readonly params: readonly Local[];
  /** Bytes, except that `~id` stands for the index of a local. */
  private readonly items: number[] = [];
  private readonly globalsRead = new Map<Local, number>();
  private readonly types: WasmType[] = [];
  private readonly firstPosition: number[] = [];
  private readonly lastPosition: number[] = [];
  private readonly accessCounts: number[] = [];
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
    this.firstPosition.push(UNUSED);
    this.lastPosition.push(UNUSED);
    this.accessCounts.push(0);
    return { kind: "local", type, id: this.types.push(type) - 1 };
  }

  /** A local that takes a global's value on entry to the function. */
  readGlobalOnEntry(type: WasmType, index: number): Local {
    const local = this.newLocal(type);
    this.firstPosition[local.id] = PROLOGUE;
    this.globalsRead.set(local, index);
    return local;
  }

  /** Evaluates `expr`, leaving its result, if it has one, on the stack. */
  emit(expr: Expr): void {
    if (expr.kind === "local") {
      this.emitLocalAccess(CONTROL.localGet, expr);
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
    this.emitLocalAccess(CONTROL.localSet, local);
  }

  set(local: Local, expr: Expr): void {
    this.emit(expr);
    this.pop(local);
  }

  /** Evaluates `expr` once, into a local, so that the result can be used many times. A leaf is returned as it is. */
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
    const loop = { ...this.open(CONTROL.loop), start: this.items.length, liveThroughout: new Set<number>() };
    this.loops.push(loop);
    return loop;
  }

  openElse(): void {
    this.items.push(CONTROL.else);
  }

  close(): void {
    this.depth--;
    if (this.loops.at(-1)?.depth === this.depth) {
      for (const id of defined(this.loops.pop()).liveThroughout) this.lastPosition[id] = this.items.length;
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
    const { items, types, firstPosition, lastPosition, accessCounts, constructs } = this;
    const ids = types
      .map((_, id) => id)
      .filter((id) => id >= this.params.length && accessCounts[id] > 0 && !this.staysOnStack(id));
    const intervals = { types, firstPosition, lastPosition, accessCounts, constructs, paramCount: this.params.length };
    const { locations, declared } = allocateLocals(ids, intervals, globals);

    const bytes = unsignedLeb(declared.length);
    for (const type of declared) bytes.push(1, TYPE_CODES[type]);
    const access = (opcode: number, id: number): void => {
      const location = locations[id];
      const index = location >= 0 ? location : ~location;
      bytes.push(location >= 0 ? opcode : opcode === CONTROL.localGet ? CONTROL.globalGet : CONTROL.globalSet);
      if (index < 0x80) bytes.push(index);
      else bytes.push(...unsignedLeb(index));
    };
    for (const [{ id }, index] of this.globalsRead) {
      if (accessCounts[id] === 0) continue;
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

  /** Whether a local's only use directly follows its only definition, so the value can stay on the operand stack. */
  private staysOnStack(id: number): boolean {
    const first = this.firstPosition[id];
    if (this.accessCounts[id] !== 2 || this.lastPosition[id] !== first + 2 || id < this.params.length) return false;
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

  private emitLocalAccess(opcode: number, { id }: Local): void {
    const position = this.items.push(opcode, ~id) - 1;
    if (this.firstPosition[id] === UNUSED) this.firstPosition[id] = position;
    this.lastPosition[id] = position;
    this.accessCounts[id]++;
    let outermost = this.loops.length;
    while (outermost > 0 && this.loops[outermost - 1].start > this.firstPosition[id]) outermost--;
    if (outermost < this.loops.length) this.loops[outermost].liveThroughout.add(id);
  }
}
