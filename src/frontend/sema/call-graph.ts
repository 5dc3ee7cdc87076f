// The checks that need every function: none that a kernel reaches is recursive, and a `static` one that is
// called has a body. Recursion across translation units is found when they are linked.

import type { Span } from "../../support/source.ts";
import type { FunctionSymbol } from "../symbols.ts";
import type { Sema } from "./sema.ts";

interface Visit {
  readonly symbol: FunctionSymbol;
  readonly remainingCalls: Iterator<[FunctionSymbol, Span], undefined>;
}

/** A depth-first walk with a stack of its own, since call chains may be of any length. */
export function checkCallGraph(sema: Sema): void {
  const states = new Map<FunctionSymbol, "active" | "done">();
  const path: Visit[] = [];
  const enter = (symbol: FunctionSymbol): void => {
    states.set(symbol, "active");
    path.push({ symbol, remainingCalls: symbol.calls.entries() });
  };
  // Kernels come first, so a function that is first visited from another root is one that no kernel reaches.
  for (const root of sema.functions.toSorted((a, b) => Number(b.isKernel) - Number(a.isKernel))) {
    if (!states.has(root) && root.definition) enter(root);
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const call = visit.remainingCalls.next().value;
      if (!call) {
        states.set(visit.symbol, "done");
        path.pop();
        continue;
      }
      const [callee, span] = call;
      if (states.get(callee) === "active" && root.isKernel) reportCycle(sema, path, callee, span);
      if (states.has(callee)) continue;
      if (callee.isStatic && !callee.definition) {
        const notes = [{ message: "used here", span }];
        sema.error(callee.span, `function '${callee.name}' has internal linkage but is not defined`, { notes });
      }
      enter(callee);
    }
  }
}

function reportCycle(sema: Sema, path: readonly Visit[], callee: FunctionSymbol, span: Span): void {
  const cycle = path.slice(path.findIndex((visit) => visit.symbol === callee)).map((visit) => visit.symbol.name);
  sema.error(span, `recursion is not allowed in OpenCL C: ${[...cycle, callee.name].join(" -> ")}`, {
    hint: "use a loop, with an array for the stack if it needs one",
  });
}
