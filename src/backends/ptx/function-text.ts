// Builds the text of one PTX function: its virtual registers and its instructions.

import { isLiteral, type Value } from "../../ir/core/module.ts";
import type { Type } from "../../ir/core/types.ts";

type RegisterClass = "pred" | "b16" | "b32" | "b64" | "f32" | "f64";

/** An `i8` or `i16` lies in the low bits of a word. */
export function classOf(type: Type): RegisterClass {
  if (type.isFloat) return type.bits === 32 ? "f32" : "f64";
  return type.bits === 1 ? "pred" : type.bits === 64 ? "b64" : "b32";
}

const scratch = new DataView(new ArrayBuffer(8));

export class FunctionText {
  private readonly lines: string[] = [];
  private readonly counts = new Map<RegisterClass, number>();
  private readonly registers = new Map<Value, string[]>();
  private readonly sharedInBlock = new Map<string, string[]>();

  emit(line: string): void {
    this.lines.push(`  ${line};`);
  }

  label(name: string): void {
    this.lines.push(`${name}:`);
    this.sharedInBlock.clear();
  }

  /** For an instruction with several results, each of which is a value in the IR: emits it once for these operands. */
  shareInBlock(operands: readonly Value[], emit: () => string[]): string[] {
    const key = operands.map(({ op, attr, id }) => (op === "const" ? `=${attr}` : id)).join();
    const results = this.sharedInBlock.get(key) ?? emit();
    this.sharedInBlock.set(key, results);
    return results;
  }

  fresh(kind: RegisterClass): string {
    const count = this.counts.get(kind) ?? 0;
    this.counts.set(kind, count + 1);
    return `%${kind}_${count}`;
  }

  /** Emits `instruction result, operands` into a new register. */
  compute(kind: RegisterClass, instruction: string, ...operands: (string | number)[]): string {
    const result = this.fresh(kind);
    this.emit(`${instruction} ${[result, ...operands].join(", ")}`);
    return result;
  }

  /** The registers of a value, one for each lane. They are allocated on first use. */
  lanes(value: Value): string[] {
    const known =
      this.registers.get(value) ?? Array.from({ length: value.type.lanes }, () => this.fresh(classOf(value.type)));
    this.registers.set(value, known);
    return known;
  }

  /** The same for a value that is read, which may be a literal. */
  operands(value: Value): string[] {
    return isLiteral(value) ? new Array<string>(value.type.lanes).fill(this.operand(value)) : this.lanes(value);
  }

  /** A literal is moved to a register, which the assembler folds wherever an immediate is allowed. */
  operand(value: Value): string {
    if (!isLiteral(value)) return this.lanes(value)[0];
    const kind = classOf(value.type);
    const constant = value.op === "const" ? value.attr : 0;
    if (!value.type.isFloat) return this.compute(kind, `mov.${kind}`, String(constant));
    scratch.setBigUint64(0, 0n);
    if (kind === "f32") scratch.setFloat32(4, Number(constant));
    else scratch.setFloat64(0, Number(constant));
    const digits = scratch
      .getBigUint64(0)
      .toString(16)
      .padStart(value.type.bits / 4, "0");
    return this.compute(kind, `mov.${kind}`, `${kind === "f32" ? "0f" : "0d"}${digits}`);
  }

  text(): string {
    const declarations = [...this.counts].map(([kind, count]) => `  .reg .${kind} %${kind}_<${count}>;`);
    return [...declarations, ...this.lines].join("\n");
  }
}
