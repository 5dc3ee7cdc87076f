// Demangles the names of the Itanium C++ ABI, for messages and reports.
//
// It is a recursive-descent parser that builds the text as it goes. It covers what the names of kernels and device
// functions contain: nested and local names, lambdas, templates, operators, substitutions and simple expressions.
// A name with anything else, such as `decltype`, is left mangled.

import { fnv1a } from "./fnv.ts";

const BUILTIN_TYPES: Readonly<Record<string, string>> = {
  v: "void",
  w: "wchar_t",
  b: "bool",
  c: "char",
  a: "signed char",
  h: "unsigned char",
  s: "short",
  t: "unsigned short",
  i: "int",
  j: "unsigned int",
  l: "long",
  m: "unsigned long",
  x: "long long",
  y: "unsigned long long",
  n: "__int128",
  o: "unsigned __int128",
  f: "float",
  d: "double",
  e: "long double",
  z: "...",
  Dh: "half",
  DF16_: "_Float16",
  Dn: "decltype(nullptr)",
  Da: "auto",
  Dc: "decltype(auto)",
  Ds: "char16_t",
  Di: "char32_t",
  Du: "char8_t",
};
const BUILTIN_TYPE = new RegExp(Object.keys(BUILTIN_TYPES).join("|"), "y");

const OPERATORS = new Map(
  (
    "nw: new,na: new[],dl: delete,da: delete[],ps:+,ng:-,ad:&,de:*,co:~,pl:+,mi:-,ml:*,dv:/,rm:%,an:&,or:|,eo:^," +
    "aS:=,pL:+=,mI:-=,mL:*=,dV:/=,rM:%=,aN:&=,oR:|=,eO:^=,ls:<<,rs:>>,lS:<<=,rS:>>=,eq:==,ne:!=,lt:<,gt:>,le:<=," +
    "ge:>=,ss:<=>,nt:!,aa:&&,oo:||,pp:++,mm:--,pm:->*,pt:->,cl:(),ix:[]"
  )
    .split(",")
    .map((entry) => [entry.slice(0, 2), entry.slice(3)]),
);

const STANDARD_NAMES: Readonly<Record<string, string>> = {
  a: "std::allocator",
  b: "std::basic_string",
  s: "std::string",
  i: "std::istream",
  o: "std::ostream",
  d: "std::iostream",
};
const INTEGER_SUFFIXES: Readonly<Record<string, string>> = {
  int: "",
  "unsigned int": "u",
  long: "l",
  "unsigned long": "ul",
};

/** Substitutions can double a name's length with each few characters. */
const MAX_LENGTH = 2 ** 14;
const MAX_DEPTH = 128;
const MAX_SHOWN_LENGTH = 200;

class UnreadableName extends Error {}

/** The name as C++ would write it, or the name itself if it is not mangled or cannot be read. */
export function demangledName(name: string): string {
  if (!name.startsWith("_Z")) return name;
  try {
    return new Demangler(name).symbol();
  } catch (error) {
    if (error instanceof UnreadableName) return name;
    throw error;
  }
}

/**
 * The kernels inside SYCL's own templates have names of thousands of characters. Such a name loses what is in its
 * brackets, and gains a hash that still tells it from its siblings.
 */
export function shortDemangledName(name: string): string {
  const whole = demangledName(name);
  if (whole === name || whole.length <= MAX_SHOWN_LENGTH) return whole;
  let [short, depth] = ["", 0];
  for (const character of whole) {
    if (character === ">" || character === ")") depth = Math.max(0, depth - 1);
    if (depth === 0) short += character;
    if (character === "<" || character === "(") depth++;
  }
  return `${short}#${fnv1a(name).slice(-8)}`;
}

interface Name {
  readonly text: string;
  /** A function template's result type is part of its name, unless it is a constructor or a conversion. */
  readonly hasResultType: boolean;
  readonly qualifiers: string;
}

class Demangler {
  private readonly input: string;
  private at = "_Z".length;
  private depth = 0;
  private readonly substitutions: string[] = [];
  /** What `T_`, `T0_` and so on stand for. Inside a lambda's signature they are its `auto` parameters. */
  private templateArguments: readonly string[] = [];
  private isInLambdaSignature = false;

  constructor(input: string) {
    this.input = input;
  }

  /** SYCL names a kernel by the type-info name of its class, which is shown as just the class. */
  symbol(): string {
    const text = this.accept(/TS/y) ? this.type() : this.encoding();
    if (!this.accept(/(\..*)?$/y)) throw new UnreadableName();
    return text.replaceAll("sycl::_V1::", "sycl::");
  }

  private accept(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.input);
    if (match) this.at = pattern.lastIndex;
    return match;
  }

  private expect(pattern: RegExp): RegExpExecArray {
    return this.accept(pattern) ?? unreadable();
  }

  private remember(text: string): string {
    this.substitutions.push(bounded(text));
    return text;
  }

  private nested<T>(parse: () => T): T {
    if (++this.depth > MAX_DEPTH) unreadable();
    const result = parse();
    this.depth--;
    return result;
  }

  private listUntil(end: RegExp, item: () => string): string[] {
    const items: string[] = [];
    let length = 0;
    while (!this.accept(end)) {
      items.push(item());
      length += items[items.length - 1].length + 1;
      if (length > MAX_LENGTH) unreadable();
    }
    return items;
  }

  private parameters(end: RegExp): string {
    const types = this.listUntil(end, () => this.type())
      .filter(Boolean)
      .join(", ");
    return `(${types === "void" ? "" : types})`;
  }

  // encoding ::= name [result-type] parameter-types
  private encoding(): string {
    const { text, hasResultType, qualifiers } = this.name(true);
    const end = /(?=E|\.|$)/y;
    if (this.accept(end)) return text;
    if (hasResultType) this.type();
    return `${text}${this.parameters(end)}${qualifiers}`;
  }

  // name ::= N qualifiers prefix... E | Z encoding E name [discriminator] | [St] unqualified-name [template-args]
  private name(isFunction: boolean): Name {
    return this.nested(() => {
      if (this.accept(/N/y)) return this.nestedName(isFunction);
      if (this.accept(/Z/y)) {
        const outer = this.encoding();
        this.expect(/E/y);
        const inner = this.name(isFunction);
        this.accept(/_\d|__\d+_/y);
        return { ...inner, text: bounded(`${outer}::${inner.text}`) };
      }
      const text = (this.accept(/St/y) ? "std::" : "") + this.unqualifiedName("");
      if (!this.accept(/I/y)) return { text, hasResultType: false, qualifiers: "" };
      return { text: this.remember(text) + this.templateArgumentList(isFunction), hasResultType: true, qualifiers: "" };
    });
  }

  private nestedName(isFunction: boolean): Name {
    const qualifiers = this.expect(/(U\d+AS\d+)?r?V?K?[RO]?/y)[0].includes("K") ? " const" : "";
    let [text, hasResultType, isSpecial] = ["", false, false];
    while (!this.accept(/E/y)) {
      if (this.accept(/M/y)) continue;
      const known = text ? undefined : this.accept(/St/y) ? "std" : this.substitution();
      if (known !== undefined) {
        text = known;
        continue;
      }
      hasResultType = false;
      if (this.accept(/I/y)) {
        text += this.templateArgumentList(isFunction);
        hasResultType = !isSpecial;
      } else if (this.input[this.at] === "T") text = this.templateParameter();
      else {
        isSpecial = /^(C|D|cv)/.test(this.input.slice(this.at, this.at + 2));
        text += (text ? "::" : "") + this.unqualifiedName(text);
      }
      if (this.input[this.at] !== "E") this.remember(text);
    }
    return { text, hasResultType, qualifiers };
  }

  private unqualifiedName(owner: string): string {
    const text = this.untaggedName(owner);
    while (this.accept(/B/y)) this.sourceName();
    return text;
  }

  private untaggedName(owner: string): string {
    const ordinal = (): number => Number(this.expect(/(\d*)_/y)[1] || -1) + 2;
    if (this.accept(/L?(?=\d)/y)) return this.sourceName().replace(/^_GLOBAL__N_.*/, "(anonymous namespace)");
    if (this.accept(/Ut/y)) return `{unnamed type#${ordinal()}}`;
    if (this.accept(/Ul/y)) {
      const wasInSignature = this.isInLambdaSignature;
      this.isInLambdaSignature = true;
      const parameters = this.parameters(/E/y);
      this.isInLambdaSignature = wasInSignature;
      return `{lambda${parameters}#${ordinal()}}`;
    }
    if (this.accept(/C[1-5]/y)) return className(owner);
    if (this.accept(/D[0-5]/y)) return `~${className(owner)}`;
    if (this.accept(/cv/y)) return `operator ${this.type()}`;
    return `operator${OPERATORS.get(this.expect(/../y)[0]) ?? unreadable()}`;
  }

  private sourceName(): string {
    const length = Number(this.expect(/\d+/y)[0]);
    this.at += length;
    return this.at <= this.input.length ? this.input.slice(this.at - length, this.at) : unreadable();
  }

  private substitution(): string | undefined {
    const match = this.accept(/S(?:([absiod])|([0-9A-Z]*)_)/y);
    if (!match) return undefined;
    if (match[1]) return STANDARD_NAMES[match[1]];
    return this.substitutions.at(match[2] ? Number.parseInt(match[2], 36) + 1 : 0) ?? unreadable();
  }

  private templateParameter(): string {
    const index = Number(this.expect(/T(\d*)_/y)[1] || -1) + 1;
    return (this.isInLambdaSignature ? undefined : this.templateArguments.at(index)) ?? "auto";
  }

  /** After the `I`. */
  private templateArgumentList(isFunction: boolean): string {
    const outer = this.templateArguments;
    const items = this.listUntil(/E/y, () => this.templateArgument());
    this.templateArguments = isFunction ? items : outer;
    return `<${items.filter(Boolean).join(", ")}>`;
  }

  // template-arg ::= type | L type value E | L _Z encoding E | J template-arg... E | X expression E
  private templateArgument(): string {
    return this.nested(() => {
      if (this.accept(/J/y)) return this.listUntil(/E/y, () => this.templateArgument()).join(", ");
      if (this.accept(/X/y)) return this.listUntil(/E/y, () => this.expression()).join();
      if (!this.accept(/L/y)) return this.type();
      const type = this.accept(/_Z/y) ? this.encoding() : this.type();
      const value = this.expect(/(n?[0-9a-f]*)E/y)[1].replace("n", "-");
      if (!value) return type;
      if (type === "bool") return String(value !== "0");
      return Object.hasOwn(INTEGER_SUFFIXES, type) ? value + INTEGER_SUFFIXES[type] : `(${type})${value}`;
    });
  }

  // expression ::= template-param | literal | sp expression | operator expression...
  private expression(): string {
    return this.nested(() => {
      if (this.input[this.at] === "T") return this.templateParameter();
      if (this.input[this.at] === "L") return this.templateArgument();
      if (this.accept(/sp/y)) return this.expression();
      const [code] = this.expect(/../y);
      const [operator, first] = [OPERATORS.get(code) ?? unreadable(), this.expression()];
      return /ps|ng|ad|de|co|nt/.test(code) ? operator + first : bounded(`(${first} ${operator} ${this.expression()})`);
    });
  }

  private type(): string {
    return this.nested(() => {
      const builtin = this.accept(BUILTIN_TYPE);
      if (builtin) return BUILTIN_TYPES[builtin[0]];
      const isParameter = this.input[this.at] === "T";
      const known = isParameter ? this.remember(this.templateParameter()) : this.substitution();
      if (known === undefined) return this.remember(this.compoundType());
      return this.accept(/I/y) ? this.remember(known + this.templateArgumentList(false)) : known;
    });
  }

  private compoundType(): string {
    if (this.accept(/P/y)) return `${this.type()}*`;
    if (this.accept(/R/y)) return `${this.type()}&`;
    if (this.accept(/O/y)) return `${this.type()}&&`;
    if (this.accept(/Dp/y)) return this.type();
    if (this.accept(/(?=U\d|[rVK])/y)) {
      // A vendor's qualifiers, which are address spaces here, are left out.
      while (this.accept(/U(?=\d)/y)) this.sourceName();
      const [, isVolatile, isConst] = this.expect(/r?(V?)(K?)/y);
      return `${this.type()}${isConst && " const"}${isVolatile && " volatile"}`;
    }
    const array = this.accept(/A(\d*)_/y);
    if (array) return `${this.type()}[${array[1]}]`;
    const vector = this.accept(/Dv(\d+)_/y);
    if (vector) return `${this.type()} vector[${vector[1]}]`;
    if (this.accept(/FY?/y)) return `${this.type()} ${this.parameters(/[RO]?E/y)}`;
    return this.name(false).text;
  }
}

function unreadable(): never {
  throw new UnreadableName();
}

function bounded(text: string): string {
  return text.length <= MAX_LENGTH ? text : unreadable();
}

/** The last component of a qualified name, without its template arguments. */
function className(qualified: string): string {
  let end = qualified.length;
  for (let depth = 0; end > 0 && (depth > 0 || qualified[end - 1] === ">"); end--) {
    depth += Number(qualified[end - 1] === ">") - Number(qualified[end - 1] === "<");
  }
  return qualified.slice(qualified.lastIndexOf(":", end - 1) + 1, end);
}
