// Reads a `.sim` file, Oclgrind's description of one launch; docs/sim.md gives the format. Its
// arguments can be read only once the kernel's parameters are known, so that is a second step.

import type { KernelParam, Triple } from "../../ir/core/kernel.ts";
import { ELEMENT_TYPES, type Elements, type ElementType, isElementType, parseElement } from "./elements.ts";

/** Its message is worded as Oclgrind's, and has the line. */
export class SimError extends Error {
  override readonly name = "SimError";
}

export interface SimArgument {
  readonly param: KernelParam;
  readonly sizeBytes: number;
  readonly type: ElementType;
  /** Absent for local memory, a null pointer and an uninitialised buffer. */
  readonly data?: Elements;
  readonly words: ReadonlySet<string>;
}

interface Token {
  readonly text: string;
  readonly line: number;
}

const SWITCHES = ["noinit", "null", "hex", "ro", "wo", "dump"];
const BUFFER_WORDS = ["noinit", "null", "ro", "wo", "dump"];
const SETTINGS = ["size", "fill", "range"];
/** The CPU device has no more. */
const MAX_BYTES = 2 ** 32;

export class SimFile {
  readonly programPath: string;
  readonly kernelName: string;
  readonly globalSize: Triple;
  readonly localSize: Triple;
  private readonly tokens: Token[] = [];
  private position = 0;

  constructor(text: string) {
    for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
      // A byte-order mark counts as white space here, as does a NUL.
      for (const [word] of line.replace(/#.*/, "").matchAll(/"[^"]+"|<[^<>]*>|<|[^\s\0<]+/g))
        this.tokens.push({ text: word, line: index + 1 });
    }
    this.programPath = this.take("program file").text.replace(/^"(.+)"$/, "$1");
    this.kernelName = this.take("kernel").text;
    this.globalSize = this.takeSizes("NDRange");
    this.localSize = this.takeSizes("work-group size");
  }

  /** Oclgrind ignores what follows the last argument on its line; `strict` does not. */
  readArguments(params: readonly KernelParam[], strict: boolean): SimArgument[] {
    const args = params.map((param, index) => this.readArgument(param, `argument ${index}: ${param.name}`));
    const lastLine = this.tokens[this.position - 1].line;
    const extra = this.tokens.slice(this.position).find(({ line }) => strict || line > lastLine);
    if (extra) throw new SimError(`Unexpected token '${extra.text}' (expected EOF) on line ${extra.line}`);
    return args;
  }

  private take(what: string): Token {
    if (this.position < this.tokens.length) return this.tokens[this.position++];
    throw new SimError(`Unexpected EOF when parsing ${what}, after line ${this.tokens.at(-1)?.line ?? 1}`);
  }

  private takeSizes(what: string): Triple {
    const takeSize = (): number => {
      const { text, line } = this.take(what);
      if (/^\d{1,15}$/.test(text) && Number(text) > 0) return Number(text);
      throw new SimError(`Line ${line}: Failed to parse ${what}: '${text}' is not a whole number above 0`);
    };
    return [takeSize(), takeSize(), takeSize()];
  }

  private readArgument(param: KernelParam, what: string): SimArgument {
    const header = this.take(what);
    const fail = (reason: string, line = header.line): never => {
      throw new SimError(`Line ${line}: ${reason} (${what})`);
    };
    if (!/^<.*>$/.test(header.text)) fail(`Expected argument header <...>, but found '${header.text}'`);
    if (param.kind === "image" || param.kind === "sampler") fail("images and samplers cannot be described");
    const { words, settings, type: named } = readHeader(header.text, fail);
    const type = named ?? typeOfParam(param) ?? fail(`'${param.typeName}' needs a type word, such as uchar`);
    checkWords(param, words, fail);
    if (words.has("null")) return { param, sizeBytes: 0, type, words };

    const sizeText = settings.get("size") ?? fail("size required");
    const sizeBytes = /^\d+$/.test(sizeText) ? Number(sizeText) : fail(`Invalid value for 'size'`);
    const Elements = ELEMENT_TYPES[type];
    if (sizeBytes >= MAX_BYTES) fail(`size must be below ${MAX_BYTES}`);
    if (sizeBytes % Elements.BYTES_PER_ELEMENT !== 0) fail("Initialiser type must exactly divide argument size");
    if (param.kind === "value" && sizeBytes !== param.sizeBytes)
      fail(`size must be ${param.sizeBytes} for '${param.typeName}'`);
    if (param.kind === "local" || words.has("noinit")) return { param, sizeBytes, type, words };

    const data = new Elements(sizeBytes / Elements.BYTES_PER_ELEMENT);
    const parse = (text: string): number | bigint | undefined => parseElement(text, type, words.has("hex"));
    const [fill, range] = [settings.get("fill"), settings.get("range")];
    let valueAt: (index: number) => number | bigint;
    if (fill !== undefined) {
      const value = parse(fill) ?? fail("Invalid fill value");
      valueAt = () => value;
    } else if (range !== undefined) {
      valueAt = readRange(range.split(":").map(parse), data.length, fail);
    } else {
      valueAt = () => {
        const { text, line } = this.take(what);
        if (text.startsWith("<")) fail(`${data.length} values are needed, but the next header comes first`, line);
        return parse(text) ?? fail(`Invalid ${type} value '${text}'`, line);
      };
    }
    for (let index = 0; index < data.length; index++) data[index] = valueAt(index);
    return { param, sizeBytes, type, data, words };
  }
}

type Fail = (reason: string) => never;

function readHeader(
  text: string,
  fail: Fail,
): { words: Set<string>; settings: Map<string, string>; type?: ElementType } {
  const words = new Set<string>();
  const settings = new Map<string, string>();
  let type: ElementType | undefined;
  for (const word of text.slice(1, -1).match(/\S+/g) ?? []) {
    const [name, value] = word.split(/=(.*)/);
    if (isElementType(word)) {
      if (type) fail("Argument type defined multiple times");
      type = word;
    } else if (SETTINGS.includes(name) && value !== undefined) {
      if (settings.has(name)) fail(`'${name}' is given twice`);
      settings.set(name, value);
      words.add(name);
    } else {
      words.add(
        word.startsWith("dump") ? "dump" : SWITCHES.includes(word) ? word : fail(`Unrecognised header token '${word}'`),
      );
    }
  }
  return { words, settings, type };
}

function checkWords(param: KernelParam, words: ReadonlySet<string>, fail: Fail): void {
  const among = (names: readonly string[]): string[] => names.filter((name) => words.has(name));
  const [misplaced] = param.kind === "buffer" ? [] : among(BUFFER_WORDS);
  if (misplaced) fail(`'${misplaced}' only valid for global or constant memory arguments`);
  const [access, otherAccess] = among(["ro", "wo"]);
  if (access && param.kind === "buffer" && param.space !== "global")
    fail(`'${access}' only valid for global memory buffers`);
  if (otherAccess) fail("'ro' and 'wo' are mutually exclusive");
  if (among(["fill", "range", "noinit"]).length > 1) fail("Multiple initializers present");
  if (words.has("null") && among([...SETTINGS, "noinit", "dump"]).length > 0)
    fail("'null' not valid with other argument descriptors");
}

function typeOfParam({ sourceType }: KernelParam): ElementType | undefined {
  const held = sourceType.kind === "pointer" ? sourceType.pointee : sourceType;
  if (held.kind === "opaque") return held.name === "void" ? "uchar" : undefined;
  const scalar = held.kind === "scalar" || held.kind === "vector" ? held.scalar : "";
  return isElementType(scalar) ? scalar : undefined;
}

function readRange(
  parts: readonly (number | bigint | undefined)[],
  count: number,
  fail: Fail,
): (index: number) => number | bigint {
  const [start, step, end] = parts;
  if (parts.length !== 3 || start === undefined || step === undefined || end === undefined)
    return fail("Invalid range format");
  const wrongSize = (): never => fail("Range doesn't produce correct buffer size");
  if (typeof start === "bigint" || typeof step === "bigint" || typeof end === "bigint") {
    const valueAt = (index: number): bigint => BigInt(start) + BigInt(index) * BigInt(step);
    return step !== 0n && valueAt(count - 1) === end ? valueAt : wrongSize();
  }
  // A step such as 0.1 is not exact, and must not be refused for that.
  return Math.abs((end - start) / step - (count - 1)) < 1e-6 ? (index) => start + index * step : wrongSize();
}
