// Calls every overload from source, so that each must be found by overload resolution, lower to
// valid IR, and compile whatever library code it uses. The math tests do the same for their table.

import { expect, test } from "vitest";
import { builtinLibrary, builtinTables } from "../../src/builtins/library.ts";
import { mathBuiltins } from "../../src/builtins/math/index.ts";
import { isPublicName } from "../../src/builtins/overload.ts";
import { expandRows } from "../../src/builtins/table.ts";
import { typeName } from "../../src/builtins/types.ts";
import { buildProgram } from "../../src/compiler/program/build.ts";
import { wholeModuleOf } from "../../src/compiler/program/program.ts";
import { verifyModule } from "../../src/ir/verify/verify.ts";
import { renderDiagnostics } from "../../src/support/render.ts";

const TARGET = { hasFma: true, subGroupSize: 8, maxWorkGroupSize: 256 };
const ANY_SPACE = ["global", "local", "private"];

function declare(type, choice) {
  switch (type.kind) {
    case "number":
      return typeName(type.scalar, type.lanes);
    case "atomic":
      return `atomic_${type.scalar}`;
    case "pointer":
      return `${type.isConst ? "const " : ""}__${type.space ?? ANY_SPACE[choice % 3]} ${declare(type.pointee, choice)} *`;
    case "image":
      return `${type.access[choice % type.access.length]} image${type.image}_t`;
    default:
      return type.kind === "void" ? "void" : `${type.kind}_t`;
  }
}

function caller(name, { params, result }, index) {
  const names = params.map((_, position) => `p${position}`);
  const list = params.map((param, position) => `${declare(param, index)} ${names[position]}`);
  const call = `${name}(${names.join(", ")})`;
  const body = result.kind === "void" ? call : `const ${declare(result, index)} result = ${call}`;
  return `void call${index}(${list.join(", ") || "void"}) { ${body}; }`;
}

/**
 * Conversions are lowered alike at every width, and there are thousands. The sized `__sync` names repeat
 * others, and the generic overflow built-ins have no signature to call.
 */
const isSampled = (name) =>
  isPublicName(name) && !/^convert_[a-z]+(2|4|8|16)|^__sync_.*\d$|^__builtin_(add|sub|mul)_overflow/.test(name);

const tables = builtinTables.filter((table) => table !== mathBuiltins);

test.each(tables.map((table) => [table.names()[0], table]))("the table with %s compiles", (_, table) => {
  const callers = table
    .names()
    .filter(isSampled)
    .flatMap((name) => expandRows(name, table.rows(name)).overloads.map((overload) => [name, overload]))
    .map(([name, overload], index) => caller(name, overload, index));
  expect(callers.length).toBeGreaterThan(0);
  const text = `#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n${callers.join("\n")}`;
  const { program, diagnostics } = buildProgram({ name: "callers.cl", text, options: "-cl-std=CL3.0" }, TARGET);
  expect(renderDiagnostics(diagnostics)).toBe("");
  verifyModule(wholeModuleOf(program));
});

test.each(["convert_float_sat", "convert_bool", "convert_int5", "vload", "vload_half_rte", "toString"])(
  "%s is not a built-in",
  (name) => expect(builtinLibrary.builtin(name)).toBeUndefined(),
);
