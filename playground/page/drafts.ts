// The user's own sketches, kept in the browser's local storage as they are typed.
//
// Each draft has a key of its own, `cleat-playground/draft/ID`, so that tabs do not overwrite each
// other's work. Its value is JSON: `{ "version": 1, "savedAt": MILLISECONDS, "sketch": SKETCH }`.
// A value of another version is left as it is.

import { isSketch, type Sketch } from "../sketch.ts";

export interface Draft {
  readonly id: string;
  readonly savedAt: number;
  readonly sketch: Sketch;
}

const PREFIX = "cleat-playground/draft/";
const VERSION = 1;

export class Drafts {
  /** Those that storage refused, because it is full or turned off. They last as long as the page. */
  private readonly unsaved = new Map<string, Draft>();

  get hasUnsaved(): boolean {
    return this.unsaved.size > 0;
  }

  /** The newest first. */
  list(): Draft[] {
    const keys = withStorage((storage) => Object.keys(storage)) ?? [];
    const stored = keys.filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
    const ids = new Set([...stored, ...this.unsaved.keys()]);
    return [...ids].flatMap((id) => this.find(id) ?? []).sort((a, b) => b.savedAt - a.savedAt);
  }

  find(id: string): Draft | undefined {
    const record = withStorage((storage) => JSON.parse(storage.getItem(PREFIX + id) ?? "null"));
    const isReadable = record?.version === VERSION && typeof record.savedAt === "number" && isSketch(record.sketch);
    return this.unsaved.get(id) ?? (isReadable ? { id, savedAt: record.savedAt, sketch: record.sketch } : undefined);
  }

  /** Replaces `previous`. If there is none, or another tab has changed it since, this starts a new draft. */
  save(sketch: Sketch, previous: Draft | undefined): Draft {
    const isOurs = previous && JSON.stringify(this.find(previous.id)) === JSON.stringify(previous);
    const id = isOurs ? previous.id : crypto.getRandomValues(new Uint32Array(2)).join("-");
    const draft = { id, savedAt: Date.now(), sketch };
    this.unsaved.set(id, draft);
    withStorage((storage) => {
      storage.setItem(PREFIX + id, JSON.stringify({ version: VERSION, savedAt: draft.savedAt, sketch }));
      this.unsaved.delete(id);
    });
    return draft;
  }

  delete(id: string): void {
    this.unsaved.delete(id);
    withStorage((storage) => storage.removeItem(PREFIX + id));
  }
}

/** Undefined if it fails. Even naming `localStorage` throws where the user has turned it off. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
