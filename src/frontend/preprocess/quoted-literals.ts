// Decodes character constants and string literals (C99 §6.4.4.4), for `#if` and for the parser.

import type { Diagnostic } from "../../support/diagnostic.ts";
import type { Span } from "../../support/source.ts";
import { encodeSource } from "../../support/source-encoding.ts";
import type { Token } from "../token.ts";

export type Diagnose = (severity: Diagnostic["severity"], span: Span, message: string) => void;

const ESCAPE_OR_TEXT = /\\(?:([0-7]{1,3})|x([\da-fA-F]*)|u([\da-fA-F]{4})|U([\da-fA-F]{8})|(.))|[^\\]+/gsu;
const CONTROL_ESCAPES: Readonly<Record<string, number>> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13, e: 27 };

export function isWideLiteral({ text }: Token): boolean {
  return text[0] === "L";
}

/** What is between the quotes: its bytes, or its code points if it is wide. */
export function decodeLiteral({ text, span }: Token, isWide: boolean, diagnose: Diagnose): number[] {
  const elements: number[] = [];
  const addText = (characters: string): void => {
    if (isWide) for (const character of characters) elements.push(character.codePointAt(0) ?? 0);
    else for (const byte of encodeSource(characters)) elements.push(byte);
  };
  const body = text.slice(text.search(/['"]/) + 1, -1);
  for (const [piece, octal, hex, shortName, longName, simple] of body.matchAll(ESCAPE_OR_TEXT)) {
    if (octal !== undefined || hex !== undefined) {
      const value = octal === undefined ? Number.parseInt(hex, 16) : Number.parseInt(octal, 8);
      if (hex === "") diagnose("error", span, "\\x used with no following hex digits");
      else if (value >= 2 ** (isWide ? 32 : 8)) {
        diagnose("error", span, `${octal === undefined ? "hex" : "octal"} escape sequence out of range`);
      }
      elements.push(value >>> 0);
    } else if (shortName ?? longName) {
      const codePoint = Number.parseInt(shortName ?? longName, 16);
      const isSurrogate = codePoint >= 0xd800 && codePoint <= 0xdfff;
      if (codePoint > 0x10ffff) diagnose("error", span, "invalid universal character");
      else addText(isSurrogate ? "\ufffd" : String.fromCodePoint(codePoint));
    } else if (simple === undefined) addText(piece);
    else if (simple in CONTROL_ESCAPES) elements.push(CONTROL_ESCAPES[simple]);
    else {
      if (!`\\'"?`.includes(simple)) diagnose("warning", span, `unknown escape sequence '${piece}'`);
      addText(simple);
    }
  }
  return elements;
}

/** A `char` is signed, and several characters make an `int`, the first in its highest byte. Undefined after an error. */
export function characterValue(token: Token, diagnose: Diagnose): bigint | undefined {
  const isWide = isWideLiteral(token);
  const elements = decodeLiteral(token, isWide, diagnose);
  if (elements.length === 1) return BigInt.asIntN(isWide ? 32 : 8, BigInt(elements[0]));
  if (elements.length === 0 || isWide) {
    diagnose(
      "error",
      token.span,
      isWide ? "a wide character constant must have one character" : "empty character constant",
    );
    return undefined;
  }
  diagnose("warning", token.span, "multi-character character constant");
  return BigInt(elements.reduce((packed, byte) => (packed << 8) | byte, 0));
}
