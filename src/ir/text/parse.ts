// Reads the text form that print.ts describes, so that a pass can be tested without the front end.
//
// Values and blocks may have any names, and `//` starts a comment. Anything may be used above its
// definition: a first pass creates the symbols, and a second fills in data and bodies. The result
// is not verified, so that tests can write broken IR. Bad syntax throws.

import type { Scope } from "../core/debug.ts";
import type { KernelParam } from "../core/kernel.ts";
import { IMAGE_DESCRIPTOR } from "../core/launch-block.ts";
import {
  addParam,
  type Block,
  constant,
  createBlock,
  createFunc,
  createTerminator,
  createValue,
  type Edge,
  type Func,
  type Kernel,
  type Module,
  type Relocation,
  type Terminator,
  undef,
  type Value,
  type Variable,
} from "../core/module.ts";
import { type AttributeOf, type ImageField, OPS, type Op } from "../core/ops.ts";
import { VOID } from "../core/types.ts";
import { parseKernelBody } from "./kernel-body.ts";
import { Line, unquote } from "./parse-line.ts";

export function parseModule(text: string): Module {
  const lines = text.split("\n").map((line, index) => new Line(line, index + 1));
  return new ModuleParser(lines.filter((line) => line.peek() !== "")).parse();
}

/** The first function that the text defines. */
export function parseFunc(text: string): Func {
  const fn = parseModule(text).functions.find((candidate) => candidate.blocks.length > 0);
  return fn ?? new Line(text, 1).fail("no function is defined");
}

/** Names in one scope, as they are written. */
class Names<T> {
  private readonly entries = new Map<string, T>();

  define(line: Line, name: string, entry: T): T {
    if (this.entries.has(name)) line.fail(`'${name}' is defined twice`);
    this.entries.set(name, entry);
    return entry;
  }

  find(line: Line, name = line.take()): T {
    return this.entries.get(name) ?? line.fail(`'${name}' is not defined`);
  }
}

function nameOfSymbol(symbol: string): string {
  return unquote(symbol.slice(1).replace(/#\d+$/, ""));
}

/** "variable" symbol space "size" integer "align" integer linkage? */
function parseVariableHead(line: Line, names: Names<Variable>): Variable {
  const symbol = line.take();
  return names.define(line, symbol, {
    name: nameOfSymbol(symbol),
    space: line.oneOf("private", "local", "global", "constant"),
    sizeBytes: line.integer("size"),
    alignBytes: line.integer("align"),
    linkage: line.acceptOneOf("linked", "internal", "library") ?? "internal",
  });
}

/** ("interleaved" integer)? ("=" hex-string ("[" offset ":" symbol addend "]")*)? location */
function parseVariableTail(line: Line, variable: Variable, names: Names<Variable>, scope: Scope): void {
  if (line.accept("interleaved")) variable.interleavedBytes = line.integer();
  if (line.accept("=")) {
    const bytes = Uint8Array.from(line.name().match(/../g) ?? [], (digits) => Number.parseInt(digits, 16));
    const relocations: Relocation[] = [];
    while (line.accept("[")) {
      const offsetBytes = line.integer();
      line.expect(":");
      relocations.push({ offsetBytes, target: names.find(line), addendBytes: line.integer() });
      line.expect("]");
    }
    variable.initializer = { bytes, relocations };
  }
  const location = line.location(scope);
  if (location) Object.assign(variable, { location });
  line.end();
}

/** name ":" kind, and what that kind needs */
function parseKernelParam(line: Line): KernelParam {
  const name = line.name();
  line.expect(":");
  const common = {
    name,
    typeName: "",
    sourceType: { kind: "opaque", name: "", sizeBytes: 0 },
    qualifiers: [],
  } as const;
  const kind = line.oneOf("buffer", "local", "value", "image", "sampler");
  switch (kind) {
    case "buffer":
      return { ...common, kind, space: line.oneOf("global", "constant") };
    case "value":
      return { ...common, kind, sizeBytes: line.integer("size"), alignBytes: line.integer("align") };
    case "image": {
      const image = line.oneOf("1d", "1d_array", "1d_buffer", "2d", "2d_array", "2d_depth", "2d_array_depth", "3d");
      return { ...common, kind, image, access: line.oneOf("read_only", "write_only", "read_write") };
    }
    default:
      return { ...common, kind };
  }
}

class ModuleParser {
  readonly functions = new Names<Func>();
  readonly variables = new Names<Variable>();
  private readonly module: Module = { functions: [], variables: [], kernels: [] };
  private readonly secondPass: (() => void)[] = [];
  private readonly lines: readonly Line[];
  private next = 0;

  constructor(lines: readonly Line[]) {
    this.lines = lines;
  }

  parse(): Module {
    while (this.next < this.lines.length) {
      const line = this.lines[this.next++];
      const keyword = line.oneOf("variable", "kernel", "func");
      if (keyword === "variable") {
        const variable = parseVariableHead(line, this.variables);
        this.module.variables.push(variable);
        this.secondPass.push(() => parseVariableTail(line, variable, this.variables, { functionName: "" }));
      } else if (keyword === "kernel") {
        this.secondPass.push(() => this.module.kernels.push(this.kernel(line)));
      } else {
        this.module.functions.push(this.func(line));
      }
    }
    for (const step of this.secondPass) step();
    return this.module;
  }

  /** "kernel" symbol "(" params ")" ("requires" integer integer integer)? */
  private kernel(line: Line): Kernel {
    const fn = this.functions.find(line);
    const signature = { name: fn.name, params: line.list(() => parseKernelParam(line)), attributes: "" };
    const required = line.accept("requires") && ([line.integer(), line.integer(), line.integer()] as const);
    line.end();
    return { fn, signature: required ? { ...signature, requiredWorkGroupSize: required } : signature };
  }

  /** "func" symbol "(" ((value ":")? type),* ")" "->" type linkage? ("inline" when)? location ("{" body "}")? */
  private func(line: Line): Func {
    const symbol = line.take();
    const paramNames: string[] = [];
    const paramTypes = line.list(() => {
      if (line.atType()) return line.type();
      paramNames.push(line.take());
      line.expect(":");
      return line.type();
    });
    line.expect("->");
    const resultType = line.type();
    const linkage = line.acceptOneOf("linked", "internal", "library") ?? "linked";
    const fn = this.functions.define(line, symbol, createFunc(nameOfSymbol(symbol), linkage, paramTypes, resultType));
    if (line.accept("inline")) fn.inline = line.oneOf("always", "never");
    fn.location = line.location({ functionName: fn.name });
    if (line.accept("{")) {
      const start = this.next;
      while (this.lines[this.next]?.peek() !== "}") {
        if (this.next++ >= this.lines.length) line.fail("the function has no closing '}'");
      }
      const body = this.lines.slice(start, this.next++);
      parseKernelBody(fn, body);
      this.secondPass.push(() => new BodyParser(this, fn).parse(line, paramNames, body));
    }
    line.end();
    return fn;
  }
}

class BodyParser {
  private readonly module: ModuleParser;
  private readonly fn: Func;
  private readonly scope: Scope;
  private readonly values = new Names<Value>();
  private readonly blocks = new Names<Block>();
  private readonly variables = new Names<Variable>();
  /** Fills in operands and edges, once every value and block exists. */
  private readonly uses: (() => void)[] = [];

  constructor(module: ModuleParser, fn: Func) {
    this.module = module;
    this.fn = fn;
    this.scope = { functionName: fn.name };
  }

  parse(header: Line, paramNames: readonly string[], lines: readonly Line[]): void {
    let block = createBlock(this.fn.paramTypes);
    this.fn.blocks.push(this.blocks.define(header, "b0", block));
    for (const [index, name] of paramNames.entries()) this.values.define(header, name, block.params[index]);
    for (const line of lines) {
      if (!line.peek().startsWith("%") && (line.peek(1) === ":" || line.peek(1) === "(")) {
        block = this.label(line);
      } else if (line.accept("variable")) {
        const variable = parseVariableHead(line, this.variables);
        parseVariableTail(line, variable, this.variables, this.scope);
        this.fn.variables.push(variable);
      } else {
        this.statement(line, block);
      }
    }
    for (const fill of this.uses) fill();
  }

  /** name ("(" (value ":" type),* ")")? ":" ("unroll" (integer | "full"))? */
  private label(line: Line): Block {
    const block = this.blocks.define(line, line.take(), createBlock());
    if (line.peek() === "(") {
      line.list(() => {
        const name = line.take();
        line.expect(":");
        this.values.define(line, name, addParam(block, line.type()));
      });
    }
    line.expect(":");
    if (line.accept("unroll")) block.unroll = line.acceptOneOf("full") ?? line.integer();
    line.end();
    this.fn.blocks.push(block);
    return block;
  }

  /** terminator | (value ":" type "=")? op operand,* ("[" attribute "]")? location */
  private statement(line: Line, block: Block): void {
    const kind = line.acceptOneOf("jump", "branch", "switch", "return", "trap");
    if (kind) {
      this.uses.push(() => {
        block.terminator = this.terminator(line, kind);
      });
      return;
    }
    const name = line.peek().startsWith("%") ? line.take() : undefined;
    if (name) line.expect(":");
    const type = name ? line.type() : VOID;
    if (name) line.expect("=");
    const op = line.take();
    if (!isOp(op)) line.fail(`'${op}' is not an operation`);
    const inst = createValue<Op>(op, type, [], undefined);
    if (name) this.values.define(line, name, inst);
    block.insts.push(inst);
    this.uses.push(() => {
      if (this.atOperand(line)) {
        do inst.args.push(this.operand(line));
        while (line.accept(","));
      }
      const bracketed = line.accept("[");
      inst.attr = this.attribute(line, op);
      if (bracketed) line.expect("]");
      inst.location = line.location(this.scope);
      line.end();
    });
  }

  /** kind (operand | (case ":")? edge),* location */
  private terminator(line: Line, kind: Terminator["kind"]): Terminator {
    const args = this.atOperand(line) ? [this.operand(line)] : [];
    const edges: Edge[] = [];
    const cases: bigint[] = [];
    while (kind === "jump" ? edges.length === 0 : line.accept(",")) {
      if (kind === "switch") {
        if (!line.accept("default")) cases.push(line.bigint());
        line.expect(":");
      }
      const to = this.blocks.find(line);
      edges.push({ to, args: line.peek() === "(" ? line.list(() => this.operand(line)) : [] });
    }
    const location = line.location(this.scope);
    line.end();
    return createTerminator(kind, args, edges, location, cases);
  }

  private atOperand(line: Line): boolean {
    return line.peek().startsWith("%") || line.atType();
  }

  /** value | type (number | "undef") */
  private operand(line: Line): Value {
    if (line.peek().startsWith("%")) return this.values.find(line);
    const type = line.type();
    if (line.accept("undef")) return undef(type);
    return constant(type, type.isFloat ? line.float() : line.bigint());
  }

  private attribute(line: Line, op: Op): AttributeOf<Op> {
    const accessAfter = (keyword: string) => {
      line.expect(keyword);
      return line.access();
    };
    switch (op) {
      case "add":
      case "sub":
      case "mul":
        return line.acceptOneOf("signed");
      case "fptosi":
      case "fptoui":
        return line.acceptOneOf("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong");
      case "barrier":
        return line.acceptOneOf("aligned");
      case "subGroupBarrier":
        return line.acceptOneOf("lockstep");
      case "sext":
      case "zext":
        return line.acceptOneOf("inbounds", "accessed");
      case "extract":
      case "insert":
        return line.integer();
      case "shuffle": {
        const lanes: number[] = [];
        while (line.peek() !== "]") lanes.push(line.integer());
        return lanes;
      }
      case "address":
      case "declare":
        return (line.peek().startsWith("$") ? this.variables : this.module.variables).find(line);
      case "call":
        return this.module.functions.find(line);
      case "ptradd":
        return { scaleBytes: line.integer("scale"), ...(line.accept("length") && { length: line.integer() }) };
      case "spaceCast": {
        const from = line.space();
        line.expect("to");
        return { from, to: line.space() };
      }
      case "intrinsic":
        return line.take();
      case "inSpace":
        return line.space();
      case "load":
      case "store":
      case "maskedLoad":
      case "maskedStore":
        return line.access();
      case "gather":
      case "scatter":
        return { scaleBytes: line.integer("scale"), ...line.access() };
      case "copy":
        return { sizeBytes: line.integer("size"), to: accessAfter("to"), from: accessAfter("from") };
      case "clear":
        return { sizeBytes: line.integer("size"), to: accessAfter("to") };
      case "atomic":
        return { operation: line.oneOf(...ATOMIC_OPERATIONS), space: line.space(), ...line.ordering() };
      case "fence":
        return line.ordering();
      case "workItem":
        return { query: line.oneOf(...WORK_ITEM_QUERIES), dimension: line.integer() };
      case "imageInfo":
        return line.oneOf(...IMAGE_FIELDS);
      default:
        return undefined satisfies AttributeOf<typeof op>;
    }
  }
}

function isOp(word: string): word is Op {
  return Object.hasOwn(OPS, word);
}

const IMAGE_FIELDS = Object.keys(IMAGE_DESCRIPTOR) as ImageField[];

// biome-ignore format: a list of words
const ATOMIC_OPERATIONS = [
  "load", "store", "exchange", "compareExchange", "add", "sub", "and", "or", "xor", "smin", "smax", "umin", "umax",
] as const;

// biome-ignore format: a list of words
const WORK_ITEM_QUERIES = [
  "globalId", "localId", "groupId", "globalSize", "localSize", "enqueuedLocalSize", "groupCount", "globalOffset", "workDim",
  "maxSubGroupSize",
] as const;
