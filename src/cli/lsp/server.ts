// The language server: a handler for each request of the Language Server Protocol that it answers.

import { setTimeout as sleep } from "node:timers/promises";
import {
  type ClientCapabilities,
  CodeActionKind,
  type Connection,
  type Location,
  LSPErrorCodes,
  ResponseError,
  type ServerCapabilities,
  type SymbolInformation,
  type TextDocumentPositionParams,
  TextDocumentSyncKind,
  TextDocuments,
  type TextEdit,
} from "vscode-languageserver";
import { TextDocument } from "vscode-languageserver-textdocument";
import { version } from "../../../package.json";
import type { Span } from "../../support/source.ts";
import type { Analysis, Cursor } from "../../tools/lsp/analyse.ts";
import { completionsAt } from "../../tools/lsp/complete.ts";
import { hoverAt } from "../../tools/lsp/hover.ts";
import { declarationsAt, definitionsAt, distinctSpans, referencesAt } from "../../tools/lsp/navigate.ts";
import { kernelsOf, type OutlineItem, outlineOf } from "../../tools/lsp/outline.ts";
import { prepareRename, RenameError, renameAt } from "../../tools/lsp/rename.ts";
import { signatureHelpAt } from "../../tools/lsp/signatures.ts";
import {
  SYMBOL_KINDS,
  toCompletionItem,
  toDocumentSymbol,
  toMarkup,
  toRange,
  toSignatureInformation,
} from "./convert.ts";
import { quickFixes } from "./diagnostics.ts";
import { Publisher } from "./publisher.ts";
import { RemarkCompiler } from "./remarks.ts";
import { nameOf, Workspace } from "./workspace.ts";

/** How long a hover over a kernel's name waits to learn whether it vectorises. */
const REMARK_WAIT_MILLISECONDS = 3000;
const RETRY_MILLISECONDS = 200;

function capabilitiesFor({ textDocument }: ClientCapabilities): ServerCapabilities {
  return {
    textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
    hoverProvider: true,
    definitionProvider: true,
    declarationProvider: true,
    referencesProvider: true,
    documentHighlightProvider: true,
    completionProvider: { triggerCharacters: [".", ">", "#"] },
    signatureHelpProvider: { triggerCharacters: ["(", ","] },
    documentSymbolProvider: true,
    workspaceSymbolProvider: true,
    renameProvider: textDocument?.rename?.prepareSupport ? { prepareProvider: true } : true,
    codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix] },
    codeLensProvider: { resolveProvider: false },
  };
}

export class LanguageServer {
  private readonly connection: Connection;
  private readonly workspace = new Workspace();
  private readonly remarks = new RemarkCompiler();
  private client: ClientCapabilities = {};

  constructor(connection: Connection) {
    this.connection = connection;
  }

  listen(): void {
    this.connection.onInitialize(({ capabilities, workspaceFolders, rootUri }) => {
      this.client = capabilities ?? {};
      this.workspace.roots = (workspaceFolders?.map(({ uri }) => uri) ?? (rootUri ? [rootUri] : [])).map(nameOf);
      return { capabilities: capabilitiesFor(this.client), serverInfo: { name: "cleat", version } };
    });
    this.followDocuments();
    this.answerAtCursor();
    this.answerAboutFiles();
    this.answerAcrossUnits();
    this.connection.listen();
  }

  private followDocuments(): void {
    const { connection, workspace } = this;
    const publisher = new Publisher(connection, workspace);
    const documents = new TextDocuments(TextDocument);
    documents.onDidOpen(() => workspace.forgetIncluders());
    documents.onDidSave(() => workspace.forgetIncluders());
    documents.onDidChangeContent(({ document }) => {
      workspace.documents.set(nameOf(document.uri), document);
      publisher.changed(nameOf(document.uri));
    });
    documents.onDidClose(({ document: { uri } }) => {
      workspace.close(nameOf(uri));
      publisher.closed(nameOf(uri), uri);
    });
    documents.listen(connection);
  }

  private answerAtCursor(): void {
    const { connection } = this;
    connection.onHover(async (params) => {
      const cursor = this.cursorAt(params);
      const hover = hoverAt(cursor);
      if (!hover) return null;
      const { name, meaning } = hover.entity;
      const isKernel = meaning.kind === "functions" && meaning.overloads.some((each) => each.isKernel);
      const remarks = isKernel
        ? await Promise.race([
            this.remarks.remarksOn(this.workspace.unitShowing(cursor.file.name)),
            sleep(REMARK_WAIT_MILLISECONDS),
          ])
        : undefined;
      const notes = [remarks?.get(name) ?? [], hover.notes].flat();
      const usesMarkdown = this.client.textDocument?.hover?.contentFormat?.includes("markdown") ?? false;
      return { contents: toMarkup(hover.code, notes, usesMarkdown), range: toRange(hover.span) };
    });
    connection.onDefinition((params) => this.toLocations(definitionsAt(this.cursorAt(params))));
    connection.onDeclaration((params) => this.toLocations(declarationsAt(this.cursorAt(params))));
    connection.onDocumentHighlight((params) => {
      const cursor = this.cursorAt(params);
      const spans = distinctSpans(referencesAt(cursor, []).map(({ span }) => span));
      return spans.filter(({ file }) => file === cursor.file).map((span) => ({ range: toRange(span) }));
    });
    connection.onCompletion((params) => {
      const cursor = this.cursorAt(params);
      const isComparison = params.context?.triggerCharacter === ">" && !cursor.file.text.endsWith("->", cursor.offset);
      return isComparison ? [] : completionsAt(cursor).map(toCompletionItem);
    });
    connection.onSignatureHelp((params) => {
      const help = signatureHelpAt(this.cursorAt(params));
      if (!help) return null;
      const support = this.client.textDocument?.signatureHelp?.signatureInformation?.parameterInformation;
      const usesOffsets = support?.labelOffsetSupport ?? false;
      return { ...help, signatures: help.signatures.map((each) => toSignatureInformation(each, usesOffsets)) };
    });
  }

  private answerAboutFiles(): void {
    const { connection, workspace } = this;
    connection.onCodeAction(({ textDocument, range }) => quickFixes(workspace, nameOf(textDocument.uri), range));
    connection.onDocumentSymbol(({ textDocument }) => {
      const name = nameOf(textDocument.uri);
      const { analysis } = workspace.quickUnitShowing(name);
      const outline = outlineOf(analysis, analysis.files.get(name) ?? analysis.main);
      const isTree = this.client.textDocument?.documentSymbol?.hierarchicalDocumentSymbolSupport;
      return isTree ? outline.map(toDocumentSymbol) : this.toSymbolList(outline);
    });
    connection.onCodeLens(async ({ textDocument }, request) => {
      const name = nameOf(textDocument.uri);
      // Editors ask after every edit. The whole analysis comes at a pause in the typing.
      while (workspace.isProvisional(name)) {
        if (request.isCancellationRequested) return null;
        await sleep(RETRY_MILLISECONDS);
      }
      const unit = workspace.unitShowing(name);
      const remarks = await this.remarks.remarksOn(unit);
      return kernelsOf(unit.analysis).flatMap((kernel) => {
        const title = kernel.span.file.name === name ? remarks.get(kernel.name) : undefined;
        return title ? { range: toRange(kernel.span), command: { title, command: "" } } : [];
      });
    });
  }

  private answerAcrossUnits(): void {
    const { connection, workspace } = this;
    connection.onReferences((params) => {
      const cursor = this.cursorAt(params, "whole");
      const references = referencesAt(cursor, this.unitsSharingName(cursor));
      const wanted = references.filter((each) => params.context?.includeDeclaration !== false || !each.isDeclaration);
      return this.toLocations(distinctSpans(wanted.map(({ span }) => span)));
    });
    connection.onPrepareRename((params) => {
      const span = explainingRefusal(() => prepareRename(this.cursorAt(params, "whole")));
      return span ? toRange(span) : null;
    });
    connection.onRenameRequest(({ newName, ...params }) => {
      const cursor = this.cursorAt(params, "whole");
      const changes: Record<string, TextEdit[]> = {};
      const spans = explainingRefusal(() => renameAt(cursor, this.unitsSharingName(cursor), newName));
      for (const { uri, range } of this.toLocations(spans)) {
        changes[uri] ??= [];
        changes[uri].push({ range, newText: newName });
      }
      return { changes };
    });
    connection.onWorkspaceSymbol(({ query }) => {
      const outlines = new Map<string, OutlineItem[]>();
      for (const source of workspace.sources()) {
        const { analysis } = workspace.unitOf(source);
        for (const [name, file] of analysis.files)
          if (!outlines.has(name)) outlines.set(name, outlineOf(analysis, file));
      }
      const symbols = this.toSymbolList([...outlines.values()].flat());
      return symbols.filter(({ name }) => name.toLowerCase().includes(query.toLowerCase()));
    });
  }

  /** Only references and renaming, which must find every use, need the `whole` analysis. */
  private cursorAt({ textDocument, position }: TextDocumentPositionParams, depth: "quick" | "whole" = "quick"): Cursor {
    const { workspace } = this;
    const name = nameOf(textDocument.uri);
    const document =
      workspace.documents.get(name) ?? TextDocument.create(name, "opencl", 0, workspace.read(name) ?? "");
    const offset = document.offsetAt(position);
    const { analysis } = depth === "quick" ? workspace.quickUnitShowing(name, offset) : workspace.unitShowing(name);
    return { analysis, file: analysis.files.get(name) ?? analysis.main, offset };
  }

  /** The units that use a file in which the name at the cursor occurs. */
  private unitsSharingName(cursor: Cursor): Analysis[] {
    const names = new Set(referencesAt(cursor, [], true).map(({ span }) => span.file.name));
    return names.size > 0 ? this.workspace.analysesUsing([...names]) : [];
  }

  private toLocations(spans: readonly Span[]): Location[] {
    return spans.map((span) => ({ uri: this.workspace.uriOf(span.file.name), range: toRange(span) }));
  }

  private toSymbolList(items: readonly OutlineItem[], containerName?: string): SymbolInformation[] {
    return items.flatMap(({ name, kind, span, children }) => [
      { name, kind: SYMBOL_KINDS[kind], location: this.toLocations([span])[0], containerName },
      ...this.toSymbolList(children, name),
    ]);
  }
}

/** Editors show the message of a request that failed. */
function explainingRefusal<T>(rename: () => T): T {
  try {
    return rename();
  } catch (error) {
    if (!(error instanceof RenameError)) throw error;
    throw new ResponseError(LSPErrorCodes.RequestFailed, `Cannot rename: ${error.message}.`);
  }
}
