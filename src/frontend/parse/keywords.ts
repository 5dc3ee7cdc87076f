// The reserved words, with their alternative forms. Type names such as `uint` and `half` are predeclared typedefs
// instead, so a program may reuse them.

import type { ImageAccess } from "../../ir/core/kernel.ts";
import type { StorageClass } from "../sema/declaration.ts";
import type { Qualifiers } from "../types/type.ts";

export type BasicWord =
  "void" | "bool" | "char" | "short" | "int" | "long" | "__int128" | "float" | "double" | "signed" | "unsigned";

/** A word that may appear among declaration specifiers. */
export type SpecifierWord =
  | { readonly role: "basic"; readonly word: BasicWord }
  | { readonly role: "qualifier"; readonly qualifiers: Qualifiers }
  | { readonly role: "access"; readonly access: ImageAccess }
  | { readonly role: "storage"; readonly storage: StorageClass }
  | {
      readonly role:
        | "kernel"
        | "inline"
        | "record"
        | "enum"
        | "typeof"
        | "deduced"
        | "atomic"
        | "attribute"
        | "alignas";
    }
  | { readonly role: "noreturn" | "ignored" | "forbidden" | "pipe" };

const SPECIFIERS = new Map<string, SpecifierWord>();

function add(spellings: string, word: SpecifierWord): void {
  for (const spelling of spellings.split(" ")) SPECIFIERS.set(spelling, word);
}

for (const word of ["void", "char", "short", "int", "long", "__int128", "float", "double", "unsigned"] as const) {
  add(word, { role: "basic", word });
}
add("bool _Bool", { role: "basic", word: "bool" });
add("signed __signed __signed__", { role: "basic", word: "signed" });
add("const __const __const__", { role: "qualifier", qualifiers: { isConst: true } });
add("volatile __volatile __volatile__", { role: "qualifier", qualifiers: { isVolatile: true } });
add("restrict __restrict __restrict__", { role: "qualifier", qualifiers: { isRestrict: true } });
for (const space of ["private", "local", "global", "constant", "generic"] as const) {
  add(`${space} __${space}`, { role: "qualifier", qualifiers: { space } });
}
for (const access of ["read_only", "write_only", "read_write"] as const) {
  add(`${access} __${access}`, { role: "access", access });
}
for (const storage of ["typedef", "extern", "static"] as const) add(storage, { role: "storage", storage });
add("kernel __kernel", { role: "kernel" });
add("inline __inline __inline__", { role: "inline" });
add("struct union", { role: "record" });
add("enum", { role: "enum" });
add("__typeof __typeof__", { role: "typeof" });
add("__auto_type", { role: "deduced" });
add("_Atomic", { role: "atomic" });
add("__attribute__ __attribute", { role: "attribute" });
add("_Alignas", { role: "alignas" });
add("_Noreturn", { role: "noreturn" });
add("__extension__ register", { role: "ignored" });
add("auto", { role: "forbidden" });
add("pipe", { role: "pipe" });

const OTHER_KEYWORDS: ReadonlySet<string> = new Set(
  "break case continue default do else for goto if return sizeof switch while _Static_assert __label__".split(" "),
);

export function specifierWord(text: string, version: number): SpecifierWord | undefined {
  const word = SPECIFIERS.get(text);
  return word && version < 200 && (text === "generic" || text === "pipe") ? undefined : word;
}

export function keywords(version: number): string[] {
  return [...OTHER_KEYWORDS, ...SPECIFIERS.keys()].filter((word) => isKeyword(word, version));
}

export function isKeyword(text: string, version: number): boolean {
  return OTHER_KEYWORDS.has(text) || specifierWord(text, version) !== undefined;
}
