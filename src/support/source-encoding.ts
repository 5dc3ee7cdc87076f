// Converts between a source's bytes and its text without losing any, because a string literal in a
// kernel must keep its bytes whatever their encoding. As with Python's `surrogateescape`, a byte that
// is not part of valid UTF-8 is held as the lone surrogate U+DC00 plus that byte.

const ESCAPE_BASE = 0xdc00;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;

/** Over one character for each byte: a run of well-formed UTF-8 (RFC 3629), or else one other byte above ASCII. */
const NON_ASCII =
  /((?:(?:[\xc2-\xdf]|\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf])[\x80-\xbf]){1,4096})|[\x80-\xff]/g;

/** Takes the bytes as `Buffer.toString("latin1")` gives them. */
export function decodeSource(latin1: string): string {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return latin1.replace(NON_ASCII, (byte: string, run: string | undefined) =>
    run
      ? decoder.decode(Uint8Array.from(run, (character) => character.charCodeAt(0)))
      : String.fromCharCode(ESCAPE_BASE + byte.charCodeAt(0)),
  );
}

export function encodeSource(text: string): Uint8Array {
  const encoder = new TextEncoder();
  // Splitting on a captured group puts the escaped bytes at the odd indices.
  const pieces = text
    .split(ESCAPED_BYTE)
    .map((piece, index) => (index % 2 ? [piece.charCodeAt(0) - ESCAPE_BASE] : encoder.encode(piece)));
  const bytes = new Uint8Array(pieces.reduce((total, piece) => total + piece.length, 0));
  let end = 0;
  for (const piece of pieces) {
    bytes.set(piece, end);
    end += piece.length;
  }
  return bytes;
}
