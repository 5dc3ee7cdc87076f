// Type legalisation: the traversal that a pass uses to replace some types by others, in a function and its signature.

import { removeUnreachable } from "../../ir/analysis/cfg.ts";
import { constant, createValue, type Func, undef, type Value } from "../../ir/core/module.ts";
import { applyForwarding, resolve } from "../../ir/core/rewrite.ts";
import type { Type } from "../../ir/core/types.ts";
import { Folder } from "../scalar/fold/folder.ts";

/**
 * `inst` still has its old operands, and `args` holds their new forms. The result replaces it; if
 * there is none, it becomes the same operation on `args`, which may have been edited.
 */
export type Lowering = (inst: Value, args: Value[], build: Folder) => Value | undefined;

export function changeTypes(fn: Func, represent: (type: Type) => Type, lower: Lowering): void {
  const convert = (value: Value): Value => {
    const type = represent(value.type);
    if (type !== value.type && value.op === "const") return constant(type, value.attr);
    return type !== value.type && value.op === "undef" ? undef(type) : resolve(value);
  };

  removeUnreachable(fn);
  fn.paramTypes = fn.paramTypes.map(represent);
  fn.resultType = represent(fn.resultType);
  const build = new Folder(fn, fn.blocks[0]);
  for (const block of fn.blocks) {
    block.params = block.params.map((param) => {
      const type = represent(param.type);
      if (type !== param.type) param.forward = createValue("param", type, [], undefined);
      return param.forward ?? param;
    });
    const { insts, terminator } = block;
    block.insts = [];
    build.block = block;
    for (const inst of insts) {
      const args = inst.args.map(convert);
      const type = represent(inst.type);
      build.location = inst.location;
      inst.forward = lower(inst, args, build);
      if (inst.forward) continue;
      if (type === inst.type) {
        inst.args = args;
        block.insts.push(inst);
      } else {
        inst.forward = build.emit(inst.op, type, args, inst.attr);
      }
    }
    terminator.args = terminator.args.map(convert);
    for (const edge of terminator.edges) edge.args = edge.args.map(convert);
  }
  applyForwarding(fn);
}
