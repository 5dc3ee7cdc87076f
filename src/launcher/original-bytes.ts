// Node decodes its arguments and variables as UTF-8, which mangles a file's name in Latin-1.
// A program that Cleat starts must get the bytes that the user gave, and the system still has them.

import { undecodedStrings } from "../os/node/linux.ts";

const MANGLED = "\ufffd";

/** The last words of the command line, each with its NUL. */
export function originalBytes(words: readonly string[]): Uint8Array {
  const text = `${words.join("\0")}\0`;
  return text.includes(MANGLED) ? Buffer.from(`${originalWords(words).join("\0")}\0`, "latin1") : Buffer.from(text);
}

/** A command that runs those last words. Node can pass only text to a child, so a shell puts mangled bytes back. */
export function byteExactCommand(words: readonly string[]): readonly string[] {
  const names = Object.keys(process.env).filter((name) => /^\w+$/.test(name) && process.env[name]?.includes(MANGLED));
  if (names.length === 0 && !words.some((word) => word.includes(MANGLED))) return words;
  const variables = undecodedStrings("environ").filter((variable) => names.includes(variable.split("=")[0]));
  const script = [...variables.map((variable) => `export ${quote(variable)}`), "exec"].join("; ");
  const escaped = [script, ...originalWords(words).map(quote)]
    .join(" ")
    .replace(/[^ -[\]-~]/g, (byte) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return ["/bin/sh", "-c", 'eval "$(printf %b "$1")"', "cleat", escaped];
}

function originalWords(words: readonly string[]): string[] {
  return undecodedStrings("cmdline").slice(-words.length);
}

function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
