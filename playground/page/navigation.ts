// Which sketch the page shows: an example, a link's, or one of the user's drafts.
//
// Examples and links are never changed: the first edit to one starts a draft. The tab's history
// entry names what is shown, so a reload comes back to it, and the browser's Back undoes a choice.

import { BLANK, EXAMPLES, type Example } from "../gallery/examples.ts";
import { fromFragment, type Sketch, toFragment } from "../sketch.ts";
import { byId, html } from "./dom.ts";
import { type Draft, Drafts } from "./drafts.ts";

export interface NavigationListener {
  opened(sketch: Sketch, runsAtOnce: boolean): void;
  linkFailed(error: unknown): void;
}

const DRAFT = "draft:";
const ALL_EXAMPLES = [BLANK, ...EXAMPLES];

export class SketchNavigator {
  private readonly listener: NavigationListener;
  private readonly drafts = new Drafts();
  /** The value of each option is an example's title, or `draft:` and an id. So is a history entry's state. */
  private readonly menu = byId("gallery", HTMLSelectElement);
  private readonly draftGroup = html("optgroup", { label: "Your work" });
  private readonly backButton = byId("back", HTMLButtonElement);
  private readonly deleteButton = byId("delete", HTMLButtonElement);
  private draft: Draft | undefined;
  /** The draft that this tab last showed. */
  private lastDraftId: string | undefined;

  constructor(listener: NavigationListener) {
    this.listener = listener;
    const option = ({ title }: Example): HTMLElement => html("option", {}, title);
    const group = (label: string, isFaulty: boolean): HTMLElement =>
      html("optgroup", { label }, ...EXAMPLES.filter((each) => each.isFaulty === isFaulty).map(option));
    const placeholder = html("option", { value: "", hidden: true }, "Examples");
    this.menu.append(
      placeholder,
      this.draftGroup,
      option(BLANK),
      group("Working", false),
      group("Find the defect", true),
    );
    this.menu.onchange = () => this.goTo(this.menu.value);
    this.backButton.onclick = () => this.goTo(this.latestWork() ?? BLANK.title);
    this.deleteButton.onclick = () => this.deleteDraft();
    addEventListener("popstate", () => this.openHistoryEntry());
    addEventListener("storage", () => this.showMenu());
    addEventListener("beforeunload", (event) => this.drafts.hasUnsaved && event.preventDefault());
  }

  get isOnDraft(): boolean {
    return this.draft !== undefined;
  }

  openHistoryEntry(): void {
    if (typeof history.state === "string" && this.open(history.state)) return;
    try {
      if (location.hash) this.show(fromFragment(location.hash), undefined, false);
      else this.openDefault();
    } catch (error) {
      this.openDefault(false);
      this.listener.linkFailed(error);
    }
  }

  edited(sketch: Sketch): void {
    this.draft = this.drafts.save(sketch, this.draft);
    const key = DRAFT + this.draft.id;
    // A link in the address bar no longer matches the page.
    if (history.state !== key || location.hash) history.replaceState(key, "", plainAddress());
    this.lastDraftId = this.draft.id;
    this.showMenu();
  }

  /** Puts a link to the sketch in the address bar, and gives it. */
  share(sketch: Sketch): string {
    history.replaceState(history.state, "", toFragment(sketch));
    return location.href;
  }

  private goTo(key: string): void {
    history.pushState(key, "", plainAddress());
    this.openHistoryEntry();
  }

  private openDefault(mayRun = true): void {
    const key = this.latestWork() ?? EXAMPLES[0].title;
    if (!location.hash) history.replaceState(key, "");
    this.open(key, mayRun);
  }

  /** Only examples run unasked: a draft or someone else's kernel may never end. */
  private open(key: string, mayRun = true): boolean {
    const example = ALL_EXAMPLES.find(({ title }) => title === key);
    const draft = key.startsWith(DRAFT) ? this.drafts.find(key.slice(DRAFT.length)) : undefined;
    const sketch = (example ?? draft)?.sketch;
    if (sketch) this.show(sketch, draft, mayRun && example !== undefined && !example.neverEnds);
    return sketch !== undefined;
  }

  private show(sketch: Sketch, draft: Draft | undefined, runsAtOnce: boolean): void {
    this.draft = draft;
    this.lastDraftId = draft?.id ?? this.lastDraftId;
    this.showMenu();
    this.listener.opened(sketch, runsAtOnce);
  }

  private latestWork(): string | undefined {
    const drafts = this.drafts.list();
    const latest = drafts.find(({ id }) => id === this.lastDraftId) ?? drafts.at(0);
    return latest && DRAFT + latest.id;
  }

  private deleteDraft(): void {
    if (!this.draft || !confirm("Delete this sketch from the browser? This cannot be undone.")) return;
    this.drafts.delete(this.draft.id);
    history.replaceState(null, "", plainAddress());
    this.openDefault();
  }

  private showMenu(): void {
    const drafts = this.drafts.list();
    this.draftGroup.replaceChildren(
      ...drafts.map((draft) => html("option", { value: DRAFT + draft.id }, nameOf(draft))),
    );
    this.draftGroup.hidden = drafts.length === 0;
    this.menu.value = this.draft ? DRAFT + this.draft.id : (history.state ?? "");
    this.backButton.hidden = this.isOnDraft || drafts.length === 0;
    this.deleteButton.hidden = !this.isOnDraft;
    byId("unsaved", HTMLElement).hidden = !this.drafts.hasUnsaved;
  }
}

function plainAddress(): string {
  return location.pathname + location.search;
}

function nameOf({ sketch, savedAt }: Draft): string {
  const kernel = sketch.kernel || /kernel\s+void\s+(\w+)/.exec(sketch.source)?.[1] || "untitled";
  return `${kernel.slice(0, 24)}, ${new Date(savedAt).toLocaleString([], { dateStyle: "short", timeStyle: "short" })}`;
}
