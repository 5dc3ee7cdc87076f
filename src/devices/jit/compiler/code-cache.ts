// Keeps generated code across runs. An entry's key is the kernel's IR, with all that it calls, and the request.
// So it covers the sources, the options, a tool's instrumentation and the processor, and an edit of one
// kernel leaves the entries of the others valid. An entry is a line of JSON, and then the code.

import type { BlobStore } from "../../../os/environment.ts";
import type { CodeRequest, GeneratedCode } from "../generate-code.ts";
import type { EncodedKernel } from "./encode-ir.ts";

const NEWLINE = 10;

export interface CacheEntry {
  read(): GeneratedCode | undefined;
  write(code: GeneratedCode): void;
}

/** Undefined for code that assumes the value of an argument, which may be a secret. */
export function cacheEntryFor(store: BlobStore, kernel: EncodedKernel, request: CodeRequest): CacheEntry | undefined {
  if (request.facts.args.some(({ kind }) => kind === "constant")) return undefined;
  // Baseline code and the optimised code that replaces it share an entry.
  const { waitingItems, maxProvisionalTrips, isProfiled, ...rest } = request;
  const positions = new Map(kernel.nodes.map(({ id }, position) => [id, position]));
  const links = kernel.nodes.map(({ references }) => references.map((id) => positions.get(id)));
  const entry = store([
    JSON.stringify([rest, links, kernel.offsets.map(([, offset]) => offset)]),
    ...kernel.nodes.flatMap(({ json, words }) => [json, words]),
  ]);
  return {
    read: () => {
      const blob = entry.read();
      const code = blob && decode(blob);
      if (code?.isProvisional && maxProvisionalTrips === undefined) return undefined;
      return code?.isBaseline && (waitingItems === undefined || (isProfiled && !code.isVeryLarge)) ? undefined : code;
    },
    write: ({ bytes, ...header }) => entry.write([`${JSON.stringify(header)}\n`, bytes]),
  };
}

function decode(blob: Uint8Array): GeneratedCode {
  const end = blob.indexOf(NEWLINE);
  const header: GeneratedCode = JSON.parse(new TextDecoder().decode(blob.subarray(0, end)));
  // JSON writes Infinity as null.
  return { ...header, workPerItem: header.workPerItem ?? Infinity, bytes: new Uint8Array(blob.subarray(end + 1)) };
}
