// The functions that ask where a generic pointer points.

import { constant } from "../../ir/core/module.ts";
import { type AddressSpace, I1, I32, PTR } from "../../ir/core/types.ts";
import { built } from "../lowering.ts";
import { defineBuiltins, type Row } from "../table.ts";

const CLK_LOCAL_MEM_FENCE = 1;
const CLK_GLOBAL_MEM_FENCE = 2;

/** The front end gives the result the argument's pointee in place of `void`. */
function castTo(space: AddressSpace): Row {
  const lower = built((build, [pointer]) => {
    const cast = build.emit("spaceCast", PTR, [pointer], { from: "generic", to: space });
    return build.select(build.emit("inSpace", I1, [pointer], space), cast, constant(PTR, 0));
  });
  return { forms: [`${space} void*(const generic void*)`], since: 200, lower };
}

export const addressSpaceBuiltins = defineBuiltins({
  to_global: castTo("global"),
  to_local: castTo("local"),
  to_private: castTo("private"),
  get_fence: {
    forms: ["uint(const generic void*)"],
    since: 200,
    lower: built((build, [pointer]) =>
      build.select(
        build.emit("inSpace", I1, [pointer], "local"),
        constant(I32, CLK_LOCAL_MEM_FENCE),
        constant(I32, CLK_GLOBAL_MEM_FENCE),
      ),
    ),
  },
});
