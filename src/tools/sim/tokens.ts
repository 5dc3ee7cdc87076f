// The words of a `.sim` file, each with its line, and the error that reading one can give.

/** Its message is worded as Oclgrind's, and has the line. */
export class SimError extends Error {
  override readonly name = "SimError";
}

export interface Token {
  readonly text: string;
  readonly line: number;
}

export type Fail = (reason: string, line?: number) => never;

/** A byte-order mark counts as white space here, as does a NUL. */
const WORD = /"[^"]+"|<[^<>]*>|<|[^\s\0<]+/g;
/** A directive's strings are JSON, so they can hold any text. */
const DIRECTIVE_WORD = /#.*|"(?:[^"\\]|\\.)*"|<[^<>]*>|[^\s\0#]+/g;

export class Tokens {
  private readonly tokens: Token[] = [];
  private position = 0;

  constructor(text: string) {
    for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
      const isDirective = /^\s*@/.test(line) && (this.tokens.at(0)?.text ?? line.trim()).startsWith("@version");
      const words = isDirective ? line.matchAll(DIRECTIVE_WORD) : line.replace(/#.*/, "").matchAll(WORD);
      for (const [word] of words) if (word[0] !== "#") this.tokens.push({ text: word, line: index + 1 });
    }
  }

  peek(): Token | undefined {
    return this.tokens[this.position];
  }

  take(what: string): Token {
    if (this.position < this.tokens.length) return this.tokens[this.position++];
    throw new SimError(`Unexpected EOF when parsing ${what}, after line ${this.tokens.at(-1)?.line ?? 1}`);
  }

  /** Oclgrind ignores what follows the last argument on its line; `strict` does not. */
  expectEnd(strict: boolean): void {
    const lastLine = this.tokens[this.position - 1].line;
    const extra = this.tokens.slice(this.position).find(({ line }) => strict || line > lastLine);
    if (extra) throw new SimError(`Unexpected token '${extra.text}' (expected EOF) on line ${extra.line}`);
  }
}
