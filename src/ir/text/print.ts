// Writes the IR as text that parse.ts reads back. Only source types and lexical scopes are lost.
//
//   variable @table constant size 8 align 4 internal = "0100000002"
//   kernel @sum(out: buffer global, n: value size 4 align 4)
//
//   func @sum(%0: ptr, %1: i32) -> void {
//     variable $total private size 4 align 4 internal
//     %2: ptr = address [$total]
//     jump b1(i32 0)
//   b1(%3: i32):
//     %4: i32 = add %3, i32 1 [signed] at "sum.cl":4:9
//     store %2, %4 [private align 4]
//     %5: i1 = slt %4, %1
//     branch %5, b1(%4), b2
//   b2:
//     return
//   }
//
// Values and blocks are numbered in order, so equal functions print alike. Things that share a
// name are told apart as `@name#2`. Broken IR prints too, since the verifier's messages show it.

import { unreachable } from "../../support/assert.ts";
import type { Location } from "../core/debug.ts";
import type { KernelParam } from "../core/kernel.ts";
import type { Block, Edge, Func, Kernel, Module, Terminator, Value, Variable } from "../core/module.ts";
import type { Access, Constant } from "../core/ops.ts";
import { VOID } from "../core/types.ts";
import { printKernelBody } from "./kernel-body.ts";

export interface PrintOptions {
  /** Whether to print source locations. The default is true. */
  readonly locations?: boolean;
}

export function printFunc(fn: Func, options: PrintOptions = {}): string {
  return new Printer(options).func(fn);
}

/** Whatever the module's functions refer to but it does not list is declared, so the text always parses. */
export function printModule(module: Module, options: PrintOptions = {}): string {
  const printer = new Printer(options);
  for (const symbol of [...module.variables, ...module.functions]) printer.symbol(symbol);
  const functions = module.functions.map((fn) => printer.func(fn));
  const head: string[] = [];
  const listed = new Set(module.functions);
  // Printing a variable may name further ones, which the iteration then reaches.
  for (const symbol of printer.symbols.keys()) {
    if (!("space" in symbol)) {
      if (!listed.has(symbol)) head.push(`${printer.declaration(symbol)}\n`);
    } else if (symbol.space !== "private") {
      head.push(`${printer.variable(symbol)}\n`);
    }
  }
  for (const kernel of module.kernels) head.push(`${printer.kernel(kernel)}\n`);
  return [head.join(""), ...functions].filter((part) => part !== "").join("\n");
}

/** One instruction or terminator of `fn`, as `printFunc` shows it. */
export function printInst(fn: Func, inst: Value | Terminator): string {
  const printer = new Printer({});
  printer.enter(fn);
  return "op" in inst ? printer.inst(inst) : printer.terminator(inst);
}

class Printer {
  readonly symbols = new Map<Func | Variable, string>();
  private readonly timesNamed = new Map<string, number>();
  private readonly labels = new Map<Value | Block, string>();
  private readonly showsLocations: boolean;

  constructor(options: PrintOptions) {
    this.showsLocations = options.locations ?? true;
  }

  symbol(symbol: Func | Variable): string {
    const known = this.symbols.get(symbol);
    if (known !== undefined) return known;
    const sigil = "space" in symbol && symbol.space === "private" ? "$" : "@";
    const base = sigil + (symbol.name === "" ? "" : formatName(symbol.name));
    const count = (this.timesNamed.get(base) ?? 0) + 1;
    const name = count > 1 || symbol.name === "" ? `${base}#${count}` : base;
    this.timesNamed.set(base, count);
    this.symbols.set(symbol, name);
    return name;
  }

  enter(fn: Func): void {
    for (const base of this.timesNamed.keys()) if (base.startsWith("$")) this.timesNamed.delete(base);
    for (const variable of fn.variables) this.symbol(variable);
    this.labels.clear();
    let values = 0;
    for (const [index, block] of fn.blocks.entries()) {
      this.labels.set(block, `b${index}`);
      for (const value of [...block.params, ...block.insts]) {
        if (value.type !== VOID) this.labels.set(value, `%${values++}`);
      }
    }
  }

  variable(variable: Variable): string {
    const { space, sizeBytes, alignBytes, linkage, initializer } = variable;
    const words = [`variable ${this.symbol(variable)} ${space} size ${sizeBytes} align ${alignBytes} ${linkage}`];
    if (variable.interleavedBytes) words.push(`interleaved ${variable.interleavedBytes}`);
    if (initializer) {
      const digits = Array.from(initializer.bytes, (byte) => byte.toString(16).padStart(2, "0"));
      words.push(`= "${digits.join("")}"`);
      for (const { offsetBytes, target, addendBytes } of initializer.relocations) {
        words.push(`[${offsetBytes}: ${this.symbol(target)} ${addendBytes}]`);
      }
    }
    return words.join(" ") + this.location(variable.location);
  }

  kernel({ fn, signature }: Kernel): string {
    const params = signature.params.map((param) => `${formatName(param.name)}: ${kernelParamKind(param)}`);
    const required = signature.requiredWorkGroupSize;
    return `kernel ${this.symbol(fn)}(${params.join(", ")})${required ? ` requires ${required.join(" ")}` : ""}`;
  }

  declaration(fn: Func): string {
    return this.header(fn, fn.paramTypes.map((type) => type.name).join(", "));
  }

  func(fn: Func): string {
    if (fn.blocks.length === 0) return `${this.declaration(fn)}\n`;
    this.enter(fn);
    const lines = [`${this.header(fn, this.params(fn.blocks[0]))} {`];
    if (fn.kernelBody) lines.push(...printKernelBody(fn.kernelBody).map((line) => `  ${line}`));
    for (const variable of fn.variables) lines.push(`  ${this.variable(variable)}`);
    for (const block of fn.blocks) {
      if (block !== fn.blocks[0]) {
        const params = block.params.length > 0 ? `(${this.params(block)})` : "";
        lines.push(`${this.labels.get(block)}${params}:${block.unroll === undefined ? "" : ` unroll ${block.unroll}`}`);
      }
      for (const inst of block.insts) lines.push(`  ${this.inst(inst)}`);
      lines.push(`  ${this.terminator(block.terminator)}`);
    }
    return `${lines.join("\n")}\n}\n`;
  }

  inst(inst: Value): string {
    const words = inst.type === VOID ? [] : [`${this.operand(inst)}: ${inst.type.name} =`];
    words.push(inst.op);
    if (inst.args.length > 0) words.push(this.operands(inst.args));
    const attribute = this.attribute(inst);
    if (attribute !== undefined) words.push(`[${attribute}]`);
    return words.join(" ") + this.location(inst.location);
  }

  terminator({ kind, args, edges, cases, location }: Terminator): string {
    const parts = args.map((arg) => this.operand(arg));
    for (const [index, edge] of edges.entries()) {
      parts.push(kind === "switch" ? `${cases[index] ?? "default"}: ${this.edge(edge)}` : this.edge(edge));
    }
    return (parts.length > 0 ? `${kind} ${parts.join(", ")}` : kind) + this.location(location);
  }

  private header(fn: Func, params: string): string {
    const linkage = fn.linkage === "linked" ? "" : ` ${fn.linkage}`;
    const inline = fn.inline ? ` inline ${fn.inline}` : "";
    return `func ${this.symbol(fn)}(${params}) -> ${fn.resultType.name}${linkage}${inline}${this.location(fn.location)}`;
  }

  private params(block: Block): string {
    return block.params.map((param) => `${this.operand(param)}: ${param.type.name}`).join(", ");
  }

  private edge({ to, args }: Edge): string {
    const label = this.labels.get(to) ?? `foreign${to.id}`;
    return args.length > 0 ? `${label}(${this.operands(args)})` : label;
  }

  private operands(values: readonly Value[]): string {
    return values.map((value) => this.operand(value)).join(", ");
  }

  private operand(value: Value): string {
    if (value.op === "const") return `${value.type.name} ${formatConstant(value.attr, value.type.bits)}`;
    if (value.op === "undef") return `${value.type.name} undef`;
    return this.labels.get(value) ?? `%missing.${value.op}.${value.id}`;
  }

  private attribute(inst: Value): string | undefined {
    switch (inst.op) {
      case "address":
      case "declare":
      case "call":
        return this.symbol(inst.attr);
      case "shuffle":
        return inst.attr.join(" ");
      case "ptradd":
        return `scale ${inst.attr.scaleBytes}${inst.attr.length === undefined ? "" : ` length ${inst.attr.length}`}`;
      case "spaceCast":
        return `${inst.attr.from} to ${inst.attr.to}`;
      case "load":
      case "store":
      case "maskedLoad":
      case "maskedStore":
        return formatAccess(inst.attr);
      case "gather":
      case "scatter":
        return `scale ${inst.attr.scaleBytes} ${formatAccess(inst.attr)}`;
      case "copy":
        return `size ${inst.attr.sizeBytes} to ${formatAccess(inst.attr.to)} from ${formatAccess(inst.attr.from)}`;
      case "clear":
        return `size ${inst.attr.sizeBytes} to ${formatAccess(inst.attr.to)}`;
      case "atomic":
        return `${inst.attr.operation} ${inst.attr.space} ${inst.attr.order} ${inst.attr.scope}`;
      case "fence":
        return `${inst.attr.order} ${inst.attr.scope}`;
      case "workItem":
        return `${inst.attr.query} ${inst.attr.dimension}`;
      default:
        // The rest hold one word or number. The annotation breaks the build for one that holds more.
        return (inst.attr satisfies string | Constant | undefined)?.toString();
    }
  }

  private location(location: Location | undefined): string {
    if (!location || !this.showsLocations) return "";
    const { fileName, line, column } = location.span.file.position(location.span.start);
    const inlined = location.inlinedAt ? ` inlined${this.location(location.inlinedAt)}` : "";
    return ` at ${JSON.stringify(fileName)}:${line}:${column}${inlined}`;
  }
}

function formatName(name: string): string {
  return /^[\w.]+$/.test(name) ? name : JSON.stringify(name);
}

function formatAccess({ space, alignBytes, volatile, invariant, aliasClass }: Access): string {
  const flags = [volatile && "volatile", invariant && "invariant", aliasClass].filter(Boolean);
  return [space, "align", alignBytes, ...flags].join(" ");
}

function formatConstant(value: Constant, bits: number): string {
  if (typeof value === "bigint") return value.toString();
  if (Number.isNaN(value)) return "nan";
  if (!Number.isFinite(value)) return value > 0 ? "inf" : "-inf";
  if (Object.is(value, -0)) return "-0";
  // The fewest digits that name this `f32`: 0.1, where its exact value takes 17.
  for (let digits = 1; bits === 32 && digits <= 9; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (Math.fround(shorter) === value) return shorter.toString();
  }
  return value.toString();
}

function kernelParamKind(param: KernelParam): string {
  switch (param.kind) {
    case "buffer":
      return `buffer ${param.space}`;
    case "value":
      return `value size ${param.sizeBytes} align ${param.alignBytes}`;
    case "image":
      return `image ${param.image} ${param.access}`;
    case "local":
    case "sampler":
      return param.kind;
    default:
      return unreachable(param);
  }
}
