import { expect, test } from "vitest";
import { checkExecutable, linkModules } from "../../src/compiler/program/link.ts";
import { parseModule } from "../../src/ir/text/parse.ts";
import { printModule } from "../../src/ir/text/print.ts";
import { verifyModule } from "../../src/ir/verify/verify.ts";

const CALLER = `
  variable @table constant size 0 align 4 linked
  variable @pointer constant size 8 align 8 internal = "" [0: @table 4]
  kernel @k()
  func @helper() -> i32
  func @own() -> void internal {
    return
  }
  func @k() -> void {
    %0: ptr = address [@table]
    %1: i32 = call [@helper]
    return
  }`;

const CALLEE = `
  variable @table constant size 8 align 4 linked = "01"
  func @own() -> void internal {
    return
  }
  func @helper() -> i32 {
    call [@own]
    return i32 1
  }`;

function link(...texts: string[]) {
  const errors = [];
  const report = (diagnostic) => errors.push(diagnostic.message);
  const inputs = texts.map(parseModule);
  const module = linkModules(inputs, report);
  if (errors.length === 0) checkExecutable(module, report);
  return { inputs, module, errors };
}

test.each([
  [CALLER, CALLEE],
  [CALLEE, CALLER],
])("declarations give way to definitions, in either order", (...texts) => {
  const { inputs, module, errors } = link(...texts);
  expect(errors).toEqual([]);
  verifyModule(module);
  const [address, call] = module.kernels[0].fn.blocks[0].insts;
  expect(module.functions.map((fn) => fn.name).sort()).toEqual(["helper", "k", "own", "own"]);
  expect(module.functions).toContain(call.attr);
  expect(address.attr.sizeBytes).toBe(8);
  expect(module.variables.find(({ name }) => name === "pointer").initializer.relocations[0].target).toBe(address.attr);
  expect(inputs.map((input) => printModule(input))).toEqual(texts.map((text) => printModule(parseModule(text))));
});

test("reports what is missing, doubled or mismatched", () => {
  expect(link(CALLER).errors).toEqual(["undefined variable 'table'", "undefined function 'helper'"]);
  expect(link(CALLEE, CALLEE).errors).toEqual(["multiple definitions of 'helper'", "multiple definitions of 'table'"]);
  expect(link(CALLEE, "func @helper(i32) -> i32").errors).toEqual(["conflicting types for 'helper'"]);
});

test("reports recursion between sources", () => {
  const { errors } = link(CALLER, `${CALLEE.replace("call [@own]", "call [@k]")}\nfunc @k() -> void`);
  expect(errors).toEqual([expect.stringContaining("recursive call to 'k'")]);
});
