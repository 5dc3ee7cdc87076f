// A map from values that keeps its index in the values themselves, in `mark`. On a large function it
// is several times faster than a `Map`.

import { assert } from "../../support/assert.ts";
import { freshMark, type Value } from "./module.ts";

/** Nothing else may mark values from its first `set` to its last `get`, so it is for use within one pass. */
export class MarkMap<T> {
  private readonly entries: T[] = [];
  private readonly firstMark = freshMark() + 1;

  get(key: Value): T | undefined {
    const index = key.mark - this.firstMark;
    return index >= 0 ? this.entries[index] : undefined;
  }

  set(key: Value, entry: T): void {
    if (key.mark < this.firstMark) key.mark = freshMark();
    const index = key.mark - this.firstMark;
    assert(index <= this.entries.length, "something else has used marks");
    this.entries[index] = entry;
  }
}
