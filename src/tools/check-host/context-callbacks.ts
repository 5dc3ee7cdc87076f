// Oclgrind tells a context's callback of each call that fails, and some programs have no other error
// messages. A failed call may name no valid object, so the callback of every live context is called.

import { Context } from "../../runtime/objects/context.ts";
import type { Observer } from "../../runtime/observer.ts";
import { renderLikeOclgrind } from "../report/oclgrind.ts";
import { watchCalls } from "./calls.ts";

export function tellContextsOfFailedCalls(): Observer {
  const contexts = new Set<Context>();
  return {
    ...watchCalls((finding) => {
      for (const { options } of contexts) options.onError?.(renderLikeOclgrind(finding).slice(0, -1));
    }, true),
    created(resource) {
      if (resource instanceof Context) contexts.add(resource);
    },
    released(resource) {
      if (resource instanceof Context) contexts.delete(resource);
    },
  };
}
