// What is marked in a file: the compiler's messages, their quick fixes, and the last check's findings.

import { resolve } from "node:path";
import {
  type CodeAction,
  CodeActionKind,
  type DiagnosticRelatedInformation,
  DiagnosticSeverity,
  type Diagnostic as Marker,
  type Position,
  type Range,
} from "vscode-languageserver";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { SourceFile, type Span } from "../../support/source.ts";
import type { Analysis } from "../../tools/lsp/analyse.ts";
import { findingText, locate, parseFindings, type RecordedPlace } from "../../tools/lsp/findings.ts";
import { isRealFile } from "../../tools/lsp/source-index.ts";
import { toRange } from "./convert.ts";
import type { Project } from "./project.ts";
import type { Unit, Workspace } from "./workspace.ts";

const SEVERITIES = { error: DiagnosticSeverity.Error, warning: DiagnosticSeverity.Warning };

export function markersOf(workspace: Workspace, name: string, { analysis, project }: Unit): Marker[] {
  const file = analysis.files.get(name) ?? analysis.main;
  const problems: Diagnostic[] = project.problem ? [{ severity: "error", message: project.problem }] : [];
  return [
    ...[...problems, ...analysis.diagnostics].flatMap((each) => toMarker(workspace, analysis, file, each) ?? []),
    ...findingMarkers(workspace, project, name),
  ];
}

export function quickFixes(workspace: Workspace, name: string, range: Range): CodeAction[] {
  const offset = workspace.documents.get(name)?.offsetAt(range.start);
  const { analysis } = workspace.quickUnitShowing(name, offset);
  return analysis.diagnostics.flatMap((diagnostic) => {
    const { fix, span } = diagnostic;
    // An edit to what a macro produced would replace the macro's whole call.
    if (!fix || fix.span.spelling || span?.file.name !== name || !isRealFile(fix.span.file)) return [];
    const marker = toMarker(workspace, analysis, span.file, diagnostic);
    if (!marker || isBefore(marker.range.end, range.start) || isBefore(range.end, marker.range.start)) return [];
    const edits = [{ range: toRange(fix.span), newText: fix.text }];
    return {
      title: titleOf(fix.span, fix.text),
      kind: CodeActionKind.QuickFix,
      diagnostics: [marker],
      isPreferred: true,
      edit: { changes: { [workspace.uriOf(fix.span.file.name)]: edits } },
    };
  });
}

function titleOf({ file, start, end }: Span, text: string): string {
  const old = file.text.slice(start, end);
  if (old === "") return `Insert '${text.trim()}'`;
  return text === "" ? `Remove '${old.trim()}'` : `Change '${old.trim()}' to '${text.trim()}'`;
}

function isBefore(a: Position, b: Position): boolean {
  return a.line < b.line || (a.line === b.line && a.character < b.character);
}

/** A header's error is marked on the `#include` that led to it. Undefined if `file` has no part in it. */
function toMarker(
  workspace: Workspace,
  analysis: Analysis,
  file: SourceFile,
  diagnostic: Diagnostic,
): Marker | undefined {
  const { severity, message, span, flag, hint, notes = [] } = diagnostic;
  const isInHeader = span !== undefined && span.file !== file && isRealFile(span.file);
  const place = isInHeader ? includeLeadingTo(analysis, file, span.file) : span?.file === file ? span : undefined;
  if (isInHeader && (!place || severity !== "error")) return undefined;

  const lines = [isInHeader ? `in an included file: ${message}` : message];
  const related = isInHeader ? [relatedAt(workspace, span, message)] : [];
  if (span?.spelling && isRealFile(span.spelling.file)) {
    related.push(relatedAt(workspace, span.spelling, "expanded from this macro"));
  }
  for (const note of notes) {
    if (note.span && isRealFile(note.span.file)) related.push(relatedAt(workspace, note.span, note.message));
    else lines.push(`note: ${note.message}`);
  }
  if (hint) lines.push(`hint: ${hint}`);
  return {
    range: toRange(place ?? { file, start: 0, end: 0 }),
    severity: SEVERITIES[severity],
    source: "cleat",
    code: flag && `-W${flag}`,
    message: lines.join("\n"),
    relatedInformation: related.length > 0 ? related : undefined,
  };
}

/** Follows each file's first inclusion, which comes before any in a cycle. */
function includeLeadingTo({ index, main }: Analysis, file: SourceFile, header: SourceFile): Span | undefined {
  for (let inner = header; inner !== main; ) {
    const operand = index.includes.find((each) => each.file === inner)?.operand;
    if (!operand || operand.file === file) return operand;
    inner = operand.file;
  }
  return undefined;
}

function findingMarkers(workspace: Workspace, { folder, findingsPath }: Project, name: string): Marker[] {
  const files = new Map<string, SourceFile>();
  const spanOf = (place: RecordedPlace): Span | undefined => {
    const path = resolve(folder, place.file);
    const file = files.get(path) ?? new SourceFile(path, workspace.read(path) ?? "");
    files.set(path, file);
    return locate(place, file);
  };
  const relatedTo = (place: RecordedPlace): DiagnosticRelatedInformation[] => {
    const span = spanOf(place);
    return span ? [relatedAt(workspace, span, place.description)] : [];
  };
  return parseFindings(workspace.read(findingsPath) ?? "").flatMap((finding) => {
    const span = resolve(folder, finding.file) === name ? spanOf(finding) : undefined;
    if (!span) return [];
    return {
      range: toRange(span),
      severity: SEVERITIES[finding.severity],
      source: "cleat check",
      code: finding.kind,
      message: findingText(finding),
      relatedInformation: finding.related.flatMap(relatedTo),
    };
  });
}

function relatedAt(workspace: Workspace, span: Span, message: string): DiagnosticRelatedInformation {
  return { location: { uri: workspace.uriOf(span.file.name), range: toRange(span) }, message };
}
