// What the front end tells an editor as it reads a source, like Clang's PPCallbacks and its indexer.
// A build has no observer.

import type { SourceFile, Span } from "../support/source.ts";
import type { Macro } from "./preprocess/macro.ts";
import type { Scope } from "./sema/sema.ts";
import type { Declared } from "./symbols.ts";
import type { Token } from "./token.ts";
import type { Expr, Label } from "./tree.ts";
import type { CType, RecordType } from "./types/type.ts";

/** When an observer is given, a missing header does not end preprocessing, and tokens from macros have a `spelling`. */
export interface PreprocessorObserver {
  macroDefined(macro: Macro): void;
  macroExpanded(name: Token, macro: Macro): void;
  fileIncluded(operand: Span, file: SourceFile): void;
}

export interface ParserObserver {
  tokenConsumed(token: Token, scope: Scope): void;
  nameDeclared(name: string, span: Span, declared: Declared, scope: Scope): void;
  /** `declared` is undefined for a built-in function, and for a name that is unknown. */
  nameUsed(name: Token, declared: Declared | undefined): void;
  /** Tells which overload a call resolved to. */
  callChecked(callee: Expr, call: Expr): void;
  tagNamed(tag: Token, type: CType, isDefinition: boolean): void;
  recordDefined(type: RecordType, span: Span): void;
  /** At a `.` or `->`, which may have no name after it. */
  memberExpected(base: CType, operator: Token): void;
  memberUsed(base: CType, name: Token): void;
  labelNamed(name: Token, label: Label, isDefinition: boolean): void;
}
