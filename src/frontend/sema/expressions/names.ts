// Name lookup in expressions.

import { MAX_ERRORS } from "../../limits.ts";
import { keywords } from "../../parse/keywords.ts";
import { predefinedMacroNames } from "../../preprocess/predefined.ts";
import type { Declared } from "../../symbols.ts";
import type { Token } from "../../token.ts";
import type { Expr } from "../../tree.ts";
import { predeclared, predeclaredNames } from "../../types/predeclared.ts";
import { type CType, ERROR_TYPE } from "../../types/type.ts";
import type { Scope, Sema } from "../sema.ts";
import { didYouMean } from "../suggest.ts";
import { constantExpr, stringExpr } from "./literals.ts";

/** The built-ins and types of pipes and of device-side enqueue. */
const UNSUPPORTED =
  /^(?:(?:work_group_|sub_group_)?(?:reserve_|commit_)?(?:read|write)_pipe|get_pipe_\w+|is_valid_reserve_id|reserve_id_t|enqueue_(?:kernel|marker)|get_kernel_\w+|get_default_queue|ndrange_(?:[123]D|t)|queue_t|clk_event_t|kernel_enqueue_flags_t|(?:retain|release|create_user|is_valid)_event|set_user_event_status|capture_event_profiling_info)$/;

/** CUDA's names, which are often left in ported kernels. */
const CUDA_NAMES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    threadIdx: "get_local_id(dimension)",
    blockIdx: "get_group_id(dimension)",
    blockDim: "get_local_size(dimension)",
    gridDim: "get_num_groups(dimension)",
    __syncthreads: "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
    __global__: "kernel",
    __shared__: "local",
    __constant__: "constant",
  }),
);

const FUNCTION_NAMES: ReadonlySet<string> = new Set(["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"]);

export function checkName(sema: Sema, token: Token): Expr {
  const { text: name, span } = token;
  const declared = sema.lookUp(name);
  sema.observer?.nameUsed(token, declared);
  switch (declared?.kind) {
    case "variable":
      declared.mentions++;
      return { kind: "variable", type: declared.type, span, symbol: declared };
    case "enumerator":
      return constantExpr(declared.type, declared.value, span);
    case "functions":
      return { kind: "function", type: ERROR_TYPE, span, name, overloads: declared.overloads };
    case "typedef":
      return sema.fail(span, `unexpected type name '${name}': expected expression`);
    default:
      break;
  }
  if (reinterpretedType(name) || sema.builtin(name))
    return { kind: "function", type: ERROR_TYPE, span, name, overloads: [] };
  if (FUNCTION_NAMES.has(name)) return stringExpr(new TextEncoder().encode(sema.currentFunction?.name ?? ""), span);
  reportUndeclared(sema, { text: name, span }, "value");
  return { kind: "error", type: ERROR_TYPE, span };
}

export function reportUndeclared(
  sema: Sema,
  { text, span }: Pick<Token, "text" | "span">,
  role: "type" | "value",
): void {
  if (UNSUPPORTED.test(text)) {
    sema.rejectUnsupported(span, `'${text}' is`);
    return;
  }
  // The search is slow, and an editor goes on past the number of errors at which a build stops.
  const translation = CUDA_NAMES.get(text);
  const details = translation
    ? { hint: `that is CUDA; OpenCL C has ${translation}` }
    : didYouMean(text, span, sema.errorCount < MAX_ERRORS ? possibleNames(sema, role) : []);
  sema.error(span, `${role === "type" ? "unknown type name" : "use of undeclared identifier"} '${text}'`, details);
}

/** The `float4` of `as_float4`. */
export function reinterpretedType(name: string): CType | undefined {
  const declared = name.startsWith("as_") ? predeclared(name.slice(3)) : undefined;
  return declared?.kind === "typedef" && declared.type.kind === "number" ? declared.type : undefined;
}

/** The program's own names come first, and so win a tie. */
function* possibleNames(sema: Sema, role: "type" | "value"): Iterable<string> {
  const fits = (declared: Declared | undefined): boolean => (declared?.kind === "typedef") === (role === "type");
  for (let scope: Scope | undefined = sema.scope; scope; scope = scope.parent) {
    for (const [name, declared] of scope.names) if (fits(declared)) yield name;
  }
  for (const name of predeclaredNames()) if (fits(predeclared(name))) yield name;
  if (role === "value") {
    yield* sema.context.library.names();
    yield* predefinedMacroNames();
  }
  yield* keywords(sema.version);
}
