// `memmove` within a WebAssembly memory. Engines copy between typed arrays on shared memory with
// relaxed atomics, a byte at a time unless both ends are aligned; `memory.copy` has no such penalty.

import { opWith } from "../expression.ts";
import { FunctionCode } from "../function-code.ts";
import { encodeModule } from "../module-encoder.ts";

export type Move = (targetOffset: number, sourceOffset: number, sizeBytes: number) => void;

export function createMove(memory: WebAssembly.Memory): Move {
  const params = ["i32", "i32", "i32"] as const;
  const code = new FunctionCode(params);
  code.emit(opWith("memory.copy", [0, 0], ...code.params));
  const bytes = encodeModule({
    functions: [{ name: "move", params, results: [], body: code.encode() }],
    entryIndex: 0,
    globals: [],
    memory: memory.buffer instanceof ArrayBuffer ? "unshared" : "shared",
  });
  return new WebAssembly.Instance(new WebAssembly.Module(bytes), { env: { memory } }).exports.run as Move;
}
