// Holds a reference to a reference-counted runtime object, until `dispose` or garbage collection.

import type { Resource } from "../runtime/objects/resource.ts";
import type { LibraryDevice } from "./device.ts";

const finalizer = new FinalizationRegistry<Resource>((resource) => resource.release());

export class Handle<T extends Resource> {
  readonly device: LibraryDevice;
  private resource: T | undefined;

  /** Takes over the caller's reference. */
  constructor(device: LibraryDevice, resource: T) {
    this.device = device;
    this.resource = resource;
    finalizer.register(this, resource, this);
  }

  /** `what` names it in an error. */
  use(what: string): T {
    if (!this.resource) throw new Error(`${what} has been disposed of`);
    this.device.checkOpen();
    return this.resource;
  }

  /** Commands that are pending hold references of their own. */
  dispose(): void {
    finalizer.unregister(this);
    this.resource?.release();
    this.resource = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
