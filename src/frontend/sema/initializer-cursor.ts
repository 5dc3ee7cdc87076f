// Tracks the current subobject within one pair of braces of an initialiser (C99 §6.7.8).
//
// The cursor is a path from the braced object down to the part that the next item initialises. It
// goes deeper where inner braces were left out or a designator points, and climbs back as parts fill up.

import { defined } from "../../support/assert.ts";
import type { Span } from "../../support/source.ts";
import { MAX_NESTING, MAX_OBJECT_BYTES, nestedTooDeeply } from "../limits.ts";
import type { Token } from "../token.ts";
import type { Expr, InitializerEntry } from "../tree.ts";
import { sameType } from "../types/compare.ts";
import { sizeOf } from "../types/layout.ts";
import { quote } from "../types/print.ts";
import {
  type ArrayType,
  type CType,
  isAggregate,
  isInteger,
  LONG,
  numberType,
  type RecordType,
  unqualified,
} from "../types/type.ts";
import { convert, convertImplicitly } from "./expressions/conversions.ts";
import { constantExpr } from "./expressions/literals.ts";
import { hasFailed, type Sema } from "./sema.ts";
import { didYouMean } from "./suggest.ts";

export interface Part {
  readonly type: CType;
  readonly offsetBytes: number;
}

interface Level {
  readonly type: RecordType | ArrayType;
  readonly offsetBytes: number;
  index: number;
}

export class InitializerCursor {
  /** How many of the braced object's elements have been reached, for an array with no length. */
  length = 0;
  private readonly sema: Sema;
  private readonly path: Level[];

  constructor(sema: Sema, type: RecordType | ArrayType, offsetBytes: number) {
    this.sema = sema;
    this.path = [{ type, offsetBytes, index: 0 }];
  }

  /** The part to initialise next, unless the object is full. */
  current(): Part | undefined {
    let part = partAt(this.level);
    while (!part && this.path.length > 1) {
      this.path.pop();
      this.step();
      part = partAt(this.level);
    }
    return part;
  }

  /**
   * The part that `value` initialises: the current one, or its first subobject that `value` can initialise (brace
   * elision).
   */
  currentFor(value: Expr): Part | undefined {
    let part = this.current();
    while (part && isAggregate(part.type) && !initialisesWhole(value, part.type)) {
      this.enter(part, value.span);
      part = partAt(this.level);
    }
    return part;
  }

  advance(): void {
    this.length = Math.max(this.length, this.path[0].index + 1);
    this.step();
  }

  /** Call this before an item's first designator. */
  restart(): void {
    this.path.length = 1;
  }

  /** Call this between two designators. Returns false after an error. */
  enterDesignated(span: Span): boolean {
    const part = partAt(this.level);
    if (part && !isAggregate(part.type) && part.type.kind !== "error") {
      this.sema.error(span, `designator in initializer for scalar type ${quote(unqualified(part.type))}`);
    }
    return part !== undefined && this.enter(part, span);
  }

  designateIndex(index: bigint, span: Span): boolean {
    const { type } = this.level;
    if (type.kind !== "array") {
      this.sema.error(span, `array designator cannot initialize non-array type ${quote(unqualified(type))}`);
      return false;
    }
    const length = type.length ?? Math.floor(MAX_OBJECT_BYTES / (sizeOf(type.element) || 1));
    if (index < 0 || index >= length) {
      this.sema.error(span, `array designator index (${index}) exceeds array bounds (${length})`);
      return false;
    }
    this.level.index = Number(index);
    return true;
  }

  designateField(name: Token): boolean {
    const { text, span } = name;
    const { type } = this.level;
    this.sema.observer?.memberUsed(type, name);
    const layout = type.kind === "record" ? type.record.layout : undefined;
    const index = layout?.members.get(text)?.position;
    if (!layout || index === undefined) {
      this.sema.error(
        span,
        `field designator '${text}' does not refer to any field in type ${quote(unqualified(type))}`,
        didYouMean(text, span, layout?.members.keys() ?? []),
      );
      return false;
    }
    this.level.index = index;
    return layout.fields[index].name === text || (this.enterDesignated(span) && this.designateField(name));
  }

  private get level(): Level {
    return this.path[this.path.length - 1];
  }

  private enter({ type, offsetBytes }: Part, span: Span): boolean {
    if (this.path.length > MAX_NESTING) throw nestedTooDeeply(span);
    if (isAggregate(type)) this.path.push({ type, offsetBytes, index: 0 });
    return isAggregate(type);
  }

  /** A union is full after one member. */
  private step(): void {
    const { level } = this;
    level.index = level.type.kind === "record" && level.type.record.keyword === "union" ? Infinity : level.index + 1;
  }
}

function partAt({ type, offsetBytes, index }: Level): Part | undefined {
  if (type.kind === "array") {
    if (index >= (type.length ?? Infinity)) return undefined;
    return { type: type.element, offsetBytes: offsetBytes + index * sizeOf(type.element) };
  }
  const field = type.record.layout?.fields[index];
  return field && { type: withinRecord(field.type), offsetBytes: offsetBytes + field.offsetBytes };
}

/** A flexible array member has no room for anything. */
function withinRecord(type: CType): CType {
  return type.kind === "array" && type.length === undefined ? { ...type, length: 0 } : type;
}

/** Whether a string literal, wide or not, can initialise an array of this type. */
export function takesString(type: CType, isWide: boolean): type is ArrayType {
  return type.kind === "array" && isInteger(type.element) && sizeOf(type.element) === (isWide ? 4 : 1);
}

function isStringFor(value: Expr, type: CType): boolean {
  return value.kind === "string" && takesString(type, takesString(value.type, true));
}

function initialisesWhole(value: Expr, type: CType): boolean {
  return type.kind === "array" ? isStringFor(value, type) : sameType(value.type, type);
}

/** Appends the entries that initialise one subobject from one expression. */
export function initialisePart(
  sema: Sema,
  { type, offsetBytes }: Part,
  value: Expr,
  entries: InitializerEntry[],
): void {
  if (value.kind === "string" && type.kind === "array" && isStringFor(value, type)) {
    const { bytes } = defined(value.symbol.data);
    const element = unqualified(type.element);
    const stepBytes = sizeOf(element);
    const characters = stepBytes === 1 ? bytes : new Uint32Array(bytes.buffer);
    const length = type.length ?? characters.length;
    if (characters.length - 1 > length)
      sema.warn("excess-initializers", value.span, "initializer-string for char array is too long");
    for (let index = 0; index < Math.min(length, characters.length); index++) {
      const character = convert(constantExpr(LONG, BigInt(characters[index]), value.span), element);
      entries.push({ offsetBytes: offsetBytes + index * stepBytes, type: element, value: character });
    }
  } else if (type.kind === "array") {
    if (!hasFailed(value) || value.kind === "function")
      sema.error(value.span, "array initializer must be an initializer list");
  } else {
    // ATOMIC_VAR_INIT gives a plain number.
    const stored = type.kind === "atomic" ? numberType(type.scalar) : type;
    entries.push({ offsetBytes, type: stored, value: convertImplicitly(sema, value, stored, "initialize") });
  }
}
