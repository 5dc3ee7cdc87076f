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
  /** For a warning: the name that `-Wno-NAME` turns it off by. */
  readonly flag?: string;
  /** For a warning: whether it fails the build. If this is absent, `-Werror` decides. */
  readonly isFatal?: boolean;
  /** The hint as an edit, which an editor offers as a quick fix: `text` replaces `span`. */
  readonly fix?: { readonly span: Span; readonly text: string };
}

export type Report = (diagnostic: Diagnostic) => void;
