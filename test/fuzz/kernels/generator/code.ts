// Generated source as a tree, in which the shrinker can put something simpler for any node.

export interface Code {
  parts: readonly (Code | string | number)[];
  /** An expression's type, or "statement". Any node may stand for another of its kind. */
  readonly kind: string;
  /** Puts around the node's text whatever that text needs, such as the declarations of the names in it. */
  readonly frame?: (text: string) => string;
}

/** A template tag: code("int")`(${a} & ${b})`. A list of nodes is laid end to end. */
export function code(kind: string) {
  return (texts: TemplateStringsArray, ...holes): Code => ({
    kind,
    parts: texts.flatMap((text, index) => [text, holes[index] ?? ""].flat()),
  });
}

export const statement = code("statement");
/** The shrinker leaves this node's own text alone. */
export const fixed = code("fixed");

export function render(node: Code): string {
  const text = node.parts.map((part) => (typeof part === "object" ? render(part) : part)).join("");
  return node.frame?.(text) ?? text;
}

export function childrenOf(node: Code): Code[] {
  return node.parts.filter((part) => typeof part === "object");
}

/** About the length of their text, without what frames add. */
export function sizeOf(parts: Code["parts"]): number {
  return parts.reduce(
    (size, part) => size + (typeof part === "object" ? 1 + sizeOf(part.parts) : String(part).length),
    0,
  );
}

/** Without the names of members. */
export function namesIn(text: string): Set<string> {
  return new Set(text.match(/(?<![.\w]|->)[a-z_]\w*/gi));
}

/** The declarations that `text` needs. Each is listed under its name, after those that it needs itself. */
export function neededBy(text: string, declarations: Readonly<Record<string, string>>): string[] {
  const names = namesIn(text);
  const needed: string[] = [];
  for (const [name, declaration] of Object.entries(declarations).reverse()) {
    if (!names.has(name)) continue;
    needed.unshift(declaration);
    for (const other of namesIn(declaration)) names.add(other);
  }
  return needed;
}
