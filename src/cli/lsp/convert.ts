// Turns the analysis's spans and answers into the protocol's.

import {
  type CompletionItem,
  CompletionItemKind,
  type DocumentSymbol,
  type MarkupContent,
  type Range,
  type SignatureInformation,
  SymbolKind,
} from "vscode-languageserver";
import { TextDocument } from "vscode-languageserver-textdocument";
import type { SourceFile, Span } from "../../support/source.ts";
import type { Completion } from "../../tools/lsp/complete.ts";
import type { OutlineItem } from "../../tools/lsp/outline.ts";
import { type Signature, signatureText } from "../../tools/lsp/signatures.ts";

const COMPLETION_KINDS: Readonly<Record<Completion["kind"], CompletionItemKind>> = {
  variable: CompletionItemKind.Variable,
  function: CompletionItemKind.Function,
  field: CompletionItemKind.Field,
  type: CompletionItemKind.Struct,
  constant: CompletionItemKind.EnumMember,
  macro: CompletionItemKind.Constant,
  keyword: CompletionItemKind.Keyword,
};

export const SYMBOL_KINDS: Readonly<Record<OutlineItem["kind"], SymbolKind>> = {
  function: SymbolKind.Function,
  variable: SymbolKind.Variable,
  type: SymbolKind.Class,
  struct: SymbolKind.Struct,
  field: SymbolKind.Field,
  enumerator: SymbolKind.EnumMember,
  macro: SymbolKind.Constant,
};

const lineIndexes = new WeakMap<SourceFile, TextDocument>();

/** In the file's own lines, whatever `#line` says. */
export function toRange({ file, start, end }: Span): Range {
  const lines = lineIndexes.get(file) ?? TextDocument.create(file.name, "opencl", 0, file.text);
  lineIndexes.set(file, lines);
  return { start: lines.positionAt(start), end: lines.positionAt(end) };
}

export function toCompletionItem({ label, kind, detail, isStandard }: Completion): CompletionItem {
  return { label, kind: COMPLETION_KINDS[kind], detail, sortText: `${isStandard ? 1 : 0}${label}` };
}

export function toDocumentSymbol({ name, kind, detail, span, extent, children }: OutlineItem): DocumentSymbol {
  return {
    name,
    kind: SYMBOL_KINDS[kind],
    detail,
    range: toRange(extent),
    selectionRange: toRange(span),
    children: children.map(toDocumentSymbol),
  };
}

/** Parameters are given by offset if the editor allows, since a built-in's have no names and often read the same. */
export function toSignatureInformation(signature: Signature, usesOffsets: boolean): SignatureInformation {
  let end = signature.head.length - 1;
  const parameters = signature.params.map((param) => {
    const start = end + ", ".length;
    end = start + param.length;
    return { label: usesOffsets ? ([start, end] satisfies [number, number]) : param };
  });
  return { label: signatureText(signature), parameters };
}

/** The notes hold users' comments, which must not be read as Markdown. */
export function toMarkup(code: string, notes: readonly string[], usesMarkdown: boolean): MarkupContent {
  if (!usesMarkdown) return { kind: "plaintext", value: [code, ...notes].join("\n\n") };
  const fence = "`".repeat(Math.max(2, ...(code.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  const escaped = notes.map((note) => note.replace(/[\\`*_[\]<>#&|~]/g, "\\$&"));
  return { kind: "markdown", value: [`${fence}opencl\n${code}\n${fence}`, ...escaped].join("\n\n") };
}
