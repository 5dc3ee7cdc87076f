// The WebAssembly back end: translates machine-form IR, with vectors of four lanes, to a binary
// module.

import type { Func } from "../../ir/core/module.ts";
import { defined } from "../../support/assert.ts";
import { LimitError } from "../../support/limit-error.ts";
import { emitBody } from "./control.ts";
import { encodeModule } from "./module-encoder.ts";
import { type ModuleContext, partTypesOf, Selection, type WasmOptions } from "./selection.ts";

export type { WasmOptions } from "./selection.ts";

/** Every engine has this limit. */
const MAX_FUNCTION_BYTES = 7_654_321;

/** The module imports `env.memory`, and exports `entry` as `run`. */
export function emitWasm(functions: readonly Func[], entry: Func, options: WasmOptions): Uint8Array<ArrayBuffer> {
  const functionIndices = new Map(functions.map((fn, index) => [fn, index]));
  const module: ModuleContext = { options, functionIndices, globals: [] };
  const encoded = functions.map((fn) => {
    const selection = new Selection(fn, module);
    emitBody(selection, fn);
    const params = fn.paramTypes.flatMap(partTypesOf);
    const body = selection.code.encode(module.globals);
    if (body.length > MAX_FUNCTION_BYTES) {
      throw new LimitError(`'${fn.name}' takes more than the limit of ${MAX_FUNCTION_BYTES} bytes of WebAssembly`);
    }
    return { name: fn.name, params, results: partTypesOf(fn.resultType), body };
  });
  return encodeModule({
    functions: encoded,
    entryIndex: defined(functionIndices.get(entry), "the entry function"),
    globals: module.globals,
    memory: options.sharedMemory ? "shared" : "unshared",
  });
}
