// What a compiler thread does: it is sent a kernel's IR and a request, and answers with code.

import type { ThreadPort } from "../../../os/environment.ts";
import { LimitError } from "../../../support/limit-error.ts";
import { type CodeRequest, type GeneratedCode, generateCode } from "../generate-code.ts";
import { decodeKernel } from "./decode-ir.ts";
import type { EncodedKernel } from "./encode-ir.ts";

export interface CompileMessage {
  /** Omits the nodes that the thread has been sent before. */
  readonly kernel: EncodedKernel;
  readonly request: CodeRequest;
  /** The thread is to forget those first. */
  readonly startsAfresh: boolean;
}

export type CompilerReply =
  | { readonly kind: "ready" }
  | { readonly kind: "code"; readonly code: GeneratedCode }
  | { readonly kind: "error"; readonly error: Error; readonly isLimit: boolean };

export function serveCompiles(port: ThreadPort): void {
  const nodes = new Map<number, object>();
  const reply = (message: CompilerReply): void => port.post(message);
  port.onMessage((message) => {
    const { kernel, request, startsAfresh } = message as CompileMessage;
    if (startsAfresh) nodes.clear();
    try {
      reply({ kind: "code", code: generateCode(decodeKernel(kernel, nodes), request) });
    } catch (error) {
      reply({ kind: "error", error: error as Error, isLimit: error instanceof LimitError });
    }
  });
  reply({ kind: "ready" });
}
