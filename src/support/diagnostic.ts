// Build messages as data, rendered alike in the build log, the command line and the library.

import type { Span } from "./source.ts";

export interface Note {
  readonly message: string;
  readonly span?: Span;
}

export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly message: string;
  /** Absent for a message about the options or the whole program. */
  readonly span?: Span;
  readonly notes?: readonly Note[];
  readonly hint?: string;
  /** The hint as an edit, which an editor offers as a quick fix: `text` replaces `span`. */
  readonly fix?: { readonly span: Span; readonly text: string };
}

export type Report = (diagnostic: Diagnostic) => void;
