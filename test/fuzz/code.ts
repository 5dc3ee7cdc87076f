// Generated source as a tree, in which the shrinker can put something simpler for any node.

export interface Code {
  parts: readonly (Code | string | number)[];
  /** An expression's type, or "statement". Any node may stand for another of its kind. */
  readonly kind: string;
}

/** A template tag: code("int")`(${a} & ${b})`. A list of nodes is laid end to end. */
export function code(kind: string) {
  return (texts: TemplateStringsArray, ...holes): Code => ({
    kind,
    parts: texts.flatMap((text, index) => [text, holes[index] ?? ""].flat()),
  });
}

export const statement = code("statement");

export function render(node: Code): string {
  return node.parts.map((part) => (typeof part === "object" ? render(part) : part)).join("");
}

export function childrenOf(node: Code): Code[] {
  return node.parts.filter((part) => typeof part === "object");
}
