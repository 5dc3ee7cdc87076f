// Keeps the editor's diagnostics up to date: after each edit, and when a file changes on disk.

import type { Connection } from "vscode-languageserver";
import { messageOf } from "../../support/message-of.ts";
import { markersOf } from "./diagnostics.ts";
import type { Unit, Workspace } from "./workspace.ts";

/** Lets a burst of edits that have already arrived be analysed once. */
const EDIT_DELAY_MILLISECONDS = 5;
/** The whole analysis of a large file waits for a pause in the typing, as do the other open files. */
const PAUSE_MILLISECONDS = 500;
/** The pause is longer for a larger unit, since its whole analysis would hold up the next key for longer. */
const CHARACTERS_PER_MILLISECOND = 1000;
/** Headers, the project file and the findings are polled, since not every editor watches files for a server. */
const POLL_MILLISECONDS = 1000;

export class Publisher {
  private readonly connection: Connection;
  private readonly workspace: Workspace;
  /** The JSON of what was last sent for each open file. */
  private readonly published = new Map<string, string>();
  private readonly edited = new Set<string>();
  private timer: NodeJS.Timeout | undefined;

  constructor(connection: Connection, workspace: Workspace) {
    this.connection = connection;
    this.workspace = workspace;
  }

  changed(name: string): void {
    this.published.delete(name);
    this.edited.add(name);
    this.after(EDIT_DELAY_MILLISECONDS, () => {
      const files = [...this.edited].flatMap((each) => [
        ...(this.publish(each, "quick")?.analysis.files.values() ?? []),
      ]);
      const characters = files.reduce((sum, { text }) => sum + text.length, 0);
      this.edited.clear();
      this.after(PAUSE_MILLISECONDS + characters / CHARACTERS_PER_MILLISECOND, () => this.poll());
    });
  }

  closed(name: string, uri: string): void {
    this.published.delete(name);
    void this.connection.sendDiagnostics({ uri, diagnostics: [] });
  }

  private poll(): void {
    for (const name of this.workspace.documents.keys()) this.publish(name, "whole");
    this.after(POLL_MILLISECONDS, () => this.poll());
  }

  private after(milliseconds: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, milliseconds).unref();
  }

  /** Gives the unit that the diagnostics came from. */
  private publish(name: string, depth: "quick" | "whole"): Unit | undefined {
    const { workspace } = this;
    const document = workspace.documents.get(name);
    if (!document) return undefined;
    try {
      const unit = depth === "quick" ? workspace.quickUnitShowing(name) : workspace.unitShowing(name);
      const diagnostics = markersOf(workspace, name, unit);
      const json = JSON.stringify(diagnostics);
      if (this.published.get(name) !== json) {
        this.published.set(name, json);
        void this.connection.sendDiagnostics({ uri: document.uri, version: document.version, diagnostics });
      }
      return unit;
    } catch (error) {
      this.connection.console.error(`no diagnostics for ${name}: ${messageOf(error)}`);
      return undefined;
    }
  }
}
