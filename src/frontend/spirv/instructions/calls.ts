// Function calls. An imported function with the mangled name of an OpenCL C built-in is that built-in.

import { isPublicName } from "../../../builtins/overload.ts";
import { constant, type Value, type Variable } from "../../../ir/core/module.ts";
import { I32 } from "../../../ir/core/types.ts";
import { demangledName } from "../../../support/demangle.ts";
import type { FunctionTranslator, Handlers, Typed } from "../function.ts";
import { malformed } from "../read/errors.ts";
import { asPointer, isAggregate, LONG, type SpirvType } from "../types.ts";
import { asInt, callBuiltin, tryBuiltin } from "./call-builtin.ts";
import { callPrintf } from "./extended.ts";

/** What `assert` calls. Both begin with the expression, the file, the line and the function. */
const ASSERTION_HANDLERS = ["__assert_fail", "__devicelib_assert_fail"];
const ASSERTION_FORMAT = "%s:%u: %s: global id: [%lu,%lu,%lu], local id: [%lu,%lu,%lu] Assertion `%s` failed.\n";

const assertionFormat: Variable = {
  name: "",
  space: "constant",
  sizeBytes: ASSERTION_FORMAT.length + 1,
  alignBytes: 1,
  linkage: "library",
  initializer: { bytes: new TextEncoder().encode(ASSERTION_FORMAT), relocations: [] },
};

/** Prints the message that other devices print, and fails the launch. */
function failAssertion(fx: FunctionTranslator, [expression, file, line, functionName]: readonly Typed[]): undefined {
  const { build } = fx;
  const ids = ["get_global_id", "get_local_id"].flatMap((name) =>
    [0, 1, 2].map((axis) => ({ value: callBuiltin(fx, name, [asInt(constant(I32, axis))]), type: LONG })),
  );
  const format = { value: build.address(assertionFormat), type: asPointer(expression.type) };
  callPrintf(fx, [format, file, line, functionName, ...ids, expression]);
  callBuiltin(fx, "__fail_assertion", []);
  build.trap();
  build.block = build.newBlock();
}

function callImported(
  fx: FunctionTranslator,
  name: string,
  args: readonly Typed[],
  result: SpirvType,
): Value | undefined {
  if (name === "printf") return callPrintf(fx, args);
  const [, builtin, params] = /^(\w+)\((.*)\)$/.exec(demangledName(name)) ?? [];
  if (!builtin || !isPublicName(builtin)) return undefined;
  const firstInteger = /\b(unsigned )?(char|short|int|long)\b/.exec(params);
  return tryBuiltin(fx, builtin, args, { signed: !firstInteger?.[1], result });
}

export const callHandlers: Handlers = {
  FunctionCall(fx, inst) {
    const { build, unit } = fx;
    const calleeId = inst.at(0);
    const args = inst.from(1).map((id) => fx.typed(id));
    const result = fx.resultType(inst);
    const name = unit.module.nameOf(calleeId) ?? "";
    if (ASSERTION_HANDLERS.includes(name) && args.length >= 4 && result.kind === "void") return failAssertion(fx, args);
    const linkage = unit.module.linkageOf(calleeId);
    const builtin = linkage?.type === "import" ? callImported(fx, linkage.name, args, result) : undefined;
    if (builtin) return builtin;

    const callee = unit.functionFor(calleeId);
    const values = args.map(({ value }) => value);
    if (!isAggregate(result)) return build.call(callee, values);
    if (unit.types.get(unit.module.definition(calleeId).typeId) !== result) malformed("the result has the wrong type");
    const { pointer } = fx.temporary(result);
    build.call(callee, [pointer, ...values]);
    return pointer;
  },
};
