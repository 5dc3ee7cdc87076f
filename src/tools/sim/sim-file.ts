// Reads a `.sim` file, Oclgrind's description of one launch, with the directives of version 2; docs/tools/sim.md gives
// the format. Its arguments can be read only once the kernel's parameters are known, so that is a second step.

import type { KernelParam, Triple } from "../../ir/core/kernel.ts";
import { type DataFiles, readArgument, readMemoryBlock, type SimArgument, type SimMemory } from "./arguments.ts";
import { SimError, type Token, Tokens } from "./tokens.ts";

export const SIM_VERSION = 2;

const JSON_STRING = /^"([ !#-[\]-\uffff]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"$/;

const NO_FILES: DataFiles = {
  read(name) {
    throw new SimError(`Unable to open ${name}`);
  },
};

export class SimFile {
  readonly programPath: string;
  readonly kernelName: string;
  readonly globalSize: Triple;
  readonly localSize: Triple;

  // What the directives say.
  sourceName: string | undefined;
  buildOptions = "";
  /** The files that stand for included ones, by the path that the compiler asks for. */
  readonly includes = new Map<string, string>();
  workDim = 3;
  globalOffset: readonly [bigint, bigint, bigint] = [0n, 0n, 0n];
  readonly enabledKinds: string[] = [];
  /** Memory that several arguments share, or that is SVM. */
  readonly blocks = new Map<string, SimMemory>();

  private readonly tokens: Tokens;
  private readonly files: DataFiles;

  constructor(text: string, files = NO_FILES) {
    this.tokens = new Tokens(text);
    this.files = files;
    if (this.tokens.peek()?.text === "@version") {
      while (this.tokens.peek()?.text.startsWith("@")) this.readDirective(this.tokens.take("a directive"));
    }
    this.programPath = this.tokens.take("program file").text.replace(/^"(.+)"$/, "$1");
    this.kernelName = this.tokens.take("kernel").text;
    this.globalSize = this.takeSizes("NDRange");
    this.localSize = this.takeSizes("work-group size");
  }

  /** See `Tokens.expectEnd`. */
  readArguments(params: readonly KernelParam[], strict: boolean): SimArgument[] {
    const args = params.map((param, index) =>
      readArgument(this.tokens, param, `argument ${index}: ${param.name}`, this.blocks, this.files),
    );
    this.tokens.expectEnd(strict);
    return args;
  }

  private readDirective({ text: name, line }: Token): void {
    const take = (pattern: RegExp, expected: string): string => {
      const { text } = this.tokens.take(name);
      if (pattern.test(text)) return text;
      throw new SimError(`Line ${line}: ${name} needs ${expected}, but has '${text}'`);
    };
    const takeString = (): string => JSON.parse(take(JSON_STRING, "a JSON string"));
    const takeOffset = (): bigint => BigInt.asUintN(64, BigInt(take(/^\d{1,20}$/, "three whole numbers")));
    switch (name) {
      case "@version":
        take(/^[12]$/, `a version that this Cleat reads, up to ${SIM_VERSION}`);
        break;
      case "@name":
        this.sourceName = takeString();
        break;
      case "@options":
        this.buildOptions = takeString();
        break;
      case "@include":
        this.includes.set(takeString(), takeString());
        break;
      case "@dimensions":
        this.workDim = Number(take(/^[123]$/, "1, 2 or 3"));
        break;
      case "@offset":
        this.globalOffset = [takeOffset(), takeOffset(), takeOffset()];
        break;
      case "@enable":
        this.enabledKinds.push(take(/^[a-z-]+$/, "a kind of finding"));
        break;
      case "@memory": {
        const block = take(/^\w+$/, "a name");
        this.blocks.set(block, readMemoryBlock(this.tokens, `memory ${block}`, this.files));
        break;
      }
      default:
        throw new SimError(`Line ${line}: Unrecognised directive '${name}'`);
    }
  }

  private takeSizes(what: string): Triple {
    const takeSize = (): number => {
      const { text, line } = this.tokens.take(what);
      if (/^\d{1,15}$/.test(text) && Number(text) > 0) return Number(text);
      throw new SimError(`Line ${line}: Failed to parse ${what}: '${text}' is not a whole number above 0`);
    };
    return [takeSize(), takeSize(), takeSize()];
  }
}
