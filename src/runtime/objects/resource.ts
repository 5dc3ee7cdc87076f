// Reference counting for everything that holds device memory, or holds something that does.

import { assert } from "../../support/assert.ts";

/** Starts with one reference, which belongs to whoever created it. */
export abstract class Resource {
  /** What a host program calls it, or 0. The runtime never reads this. */
  handle = 0;
  /** How many of the references are the host program's. The runtime never reads this. */
  hostReferences = 0;
  private references = 1;
  private destructors: ((resource: Resource) => void)[] | undefined;

  get isDestroyed(): boolean {
    return this.references === 0;
  }

  retain(): this {
    assert(this.references > 0, "a destroyed object was retained");
    this.references++;
    return this;
  }

  release(): void {
    assert(this.references > 0, "a destroyed object was released");
    if (--this.references > 0) return;
    for (const destructor of this.destructors?.reverse() ?? []) destructor(this);
    this.destructors = undefined;
    this.destroy();
  }

  /** The latest is called first, and all before the object releases what it holds. */
  whenDestroyed(destructor: (resource: Resource) => void): void {
    if (this.destructors) this.destructors.push(destructor);
    else this.destructors = [destructor];
  }

  protected abstract destroy(): void;
}
