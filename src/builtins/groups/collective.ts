// The work-group and sub-group functions. Halves are combined as floats, and rounded once.

import type { Builder } from "../../ir/core/builder.ts";
import type { ScalarName } from "../../ir/core/debug.ts";
import { constant, type Value } from "../../ir/core/module.ts";
import { I32, I64 } from "../../ir/core/types.ts";
import { defined } from "../../support/assert.ts";
import { built, halfAsFloat, integerBits, library, mapLanes, rangeBindings, withRole } from "../lowering.ts";
import type { Bindings } from "../overload.ts";
import { defineBuiltins, type Lowering, type Row, recent } from "../table.ts";
import { bitsOf, floats, integers, isFloat, numbers } from "../types.ts";

const WIDE_NUMBERS: readonly ScalarName[] = ["int", "uint", "long", "ulong", ...floats];

/** Calls the library function of the same name, prefixed with two underscores. */
const fromTemplate: Lowering = (call) => library(`__${call.name}`)(call);
const fromLibrary = (form: string): Row => ({
  forms: [form],
  lower: (call) => call.library(`__${call.name}`, call.args),
});

/** The library sees an operator as COMBINE, with its IDENTITY. */
function operatorBindings(operator: string, scalar: ScalarName): Bindings {
  if (operator === "min" || operator === "max") {
    const { LOWEST, HIGHEST } = rangeBindings(scalar);
    return { COMBINE: isFloat(scalar) ? `f${operator}` : operator, IDENTITY: operator === "min" ? HIGHEST : LOWEST };
  }
  return { COMBINE: `__combine_${operator}`, IDENTITY: operator === "mul" ? "1" : operator === "and" ? "(-1)" : "0" };
}

type Group = "work_group" | "sub_group";

const SCAN_KINDS = ["reduce", "scan_inclusive", "scan_exclusive"];

/** For each operator, the one that spreads an unwritten operand among the work-items in the same way. */
const ROLE_OPERATORS = { add: "add", min: "min", max: "max", mul: "min", and: "min", or: "max", xor: "add" } as const;

function reduction(
  group: Group,
  kind: string,
  operator: keyof typeof ROLE_OPERATORS,
  over: readonly ScalarName[],
): Row {
  const role = {
    kind: group === "work_group" ? "groupCollective" : "subGroupCollective",
    operator: ROLE_OPERATORS[operator],
  } as const;
  const lower = halfAsFloat((call) => {
    const scratch = `__scratch_${Math.max(32, bitsOf(call.scalar))}`;
    return withRole(
      role,
      library(`__${group}_${kind}`, { ...operatorBindings(operator, call.scalar), SCRATCH: scratch }),
    )(call);
  });
  return { over, widths: [1], forms: ["T(T)"], lower };
}

/** The nine functions GROUP_KIND_OPERATOR. */
function reductions(group: Group, over: readonly ScalarName[], since?: number): Record<string, Row> {
  const rows: Record<string, Row> = {};
  for (const kind of SCAN_KINDS) {
    for (const operator of ["add", "min", "max"] as const) {
      rows[`${group}_${kind}_${operator}`] = { ...reduction(group, kind, operator, over), since };
    }
  }
  return rows;
}

const workGroupBroadcast: Lowering = (call) => {
  const [value, x, y = constant(I64, 0), z = constant(I64, 0)] = call.args;
  return library("__work_group_broadcast")({ ...call, args: [value, x, y, z] });
};

const broadcastRow: Row = {
  over: WIDE_NUMBERS,
  widths: [1],
  forms: ["T(T, ulong)", "T(T, ulong, ulong)", "T(T, ulong, ulong, ulong)"],
  since: 200,
  lower: withRole({ kind: "groupCollective" }, workGroupBroadcast),
};

function vote(operator: "min" | "max"): Row {
  const row = fromLibrary("int(int)");
  return { ...row, since: 200, lower: withRole({ kind: "groupCollective", operator }, row.lower) };
}

export const workGroupBuiltins = defineBuiltins({
  work_group_all: vote("min"),
  work_group_any: vote("max"),
  work_group_broadcast: broadcastRow,
  ...reductions("work_group", WIDE_NUMBERS, 200),
  ...anyWorkGroupFunctions(),
});

/** For SPIR-V, whose work-group instructions take more types and operators than OpenCL C's functions do. */
function anyWorkGroupFunctions(): Record<string, Row> {
  const rows: Record<string, Row> = { __any_work_group_broadcast: { ...broadcastRow, over: numbers } };
  for (const kind of SCAN_KINDS) {
    for (const operator of ["add", "min", "max", "mul", "and", "or", "xor"] as const) {
      const over = ["and", "or", "xor"].includes(operator) ? integers : numbers;
      rows[`__any_work_group_${kind}_${operator}`] = reduction("work_group", kind, operator, over);
    }
  }
  return rows;
}

/** The IR moves 32 bits at a time between work-items. */
function shuffleScalar(build: Builder, value: Value, source: Value): Value {
  const shuffleWord = (word: Value): Value =>
    build.resize(
      build.emit("subGroupShuffle", I32, [build.resize(word, I32, false), source], undefined),
      word.type,
      false,
    );
  const bits = integerBits(build, value);
  const low = shuffleWord(bits);
  const whole =
    bits.type === I64 ? build.op("or", low, build.op("shl", shuffleWord(build.op("lshr", bits, 32)), 32)) : low;
  return build.convert("bitcast", whole, value.type);
}

const shuffle: Lowering = ({ build, args: [value, source] }) =>
  mapLanes(build, value, (lane) => shuffleScalar(build, lane, source));

const moveInSubGroup = withRole({ kind: "subGroupCollective" }, fromTemplate);
const relativeShuffle: Row = { over: numbers, widths: [1], forms: ["T(T, uint)"], lower: moveInSubGroup };
const all: Row = { forms: ["int(int)"], lower: (call) => call.library("__sub_group_all", call.args) };
const any: Row = { forms: ["int(int)"], lower: (call) => call.library("__sub_group_any", call.args) };

export const subGroupBuiltins = defineBuiltins({
  sub_group_all: all,
  sub_group_any: any,
  sub_group_broadcast: { over: numbers, forms: ["T(T, uint)"], lower: shuffle },
  ...reductions("sub_group", WIDE_NUMBERS),

  sub_group_shuffle: { over: numbers, widths: [1], forms: ["T(T, uint)"], lower: shuffle },
  sub_group_shuffle_xor: relativeShuffle,
  sub_group_shuffle_up: relativeShuffle,
  sub_group_shuffle_down: relativeShuffle,

  sub_group_elect: fromLibrary("int()"),
  sub_group_non_uniform_all: all,
  sub_group_non_uniform_any: any,
  sub_group_non_uniform_all_equal: { over: numbers, widths: [1], forms: ["int(T)"], lower: fromTemplate },

  sub_group_non_uniform_broadcast: { over: numbers, forms: ["T(T, uint)"], lower: shuffle },
  sub_group_broadcast_first: { over: numbers, widths: [1], forms: ["T(T)"], lower: moveInSubGroup },
  sub_group_ballot: fromLibrary("uint4(int)"),
  sub_group_inverse_ballot: fromLibrary("int(uint4)"),
  sub_group_ballot_bit_extract: fromLibrary("int(uint4, uint)"),
  sub_group_ballot_bit_count: fromLibrary("uint(uint4)"),
  sub_group_ballot_inclusive_scan: fromLibrary("uint(uint4)"),
  sub_group_ballot_exclusive_scan: fromLibrary("uint(uint4)"),
  sub_group_ballot_find_lsb: fromLibrary("uint(uint4)"),
  sub_group_ballot_find_msb: fromLibrary("uint(uint4)"),
  get_sub_group_eq_mask: fromLibrary("uint4()"),
  get_sub_group_ge_mask: fromLibrary("uint4()"),
  get_sub_group_gt_mask: fromLibrary("uint4()"),
  get_sub_group_le_mask: fromLibrary("uint4()"),
  get_sub_group_lt_mask: fromLibrary("uint4()"),
  __ballot: {
    forms: ["uint(bool)"],
    lower: built((build, [predicate]) => build.emit("subGroupBallot", I32, [predicate], undefined)),
  },
});

/** The reductions and scans over those work-items that take part, and over clusters of them. */
function nonUniformArithmetic(): Record<string, Row> {
  const rows: Record<string, Row> = {};
  for (const kind of [
    "non_uniform_reduce",
    "non_uniform_scan_inclusive",
    "non_uniform_scan_exclusive",
    "clustered_reduce",
  ]) {
    const row = (operator: string, over: readonly ScalarName[]): Row => ({
      over,
      widths: [1],
      forms: [kind === "clustered_reduce" ? "T(T, uint)" : "T(T)"],
      lower: halfAsFloat((call) => library(`__sub_group_${kind}`, operatorBindings(operator, call.scalar))(call)),
    });
    for (const operator of ["add", "mul", "min", "max"]) rows[`sub_group_${kind}_${operator}`] = row(operator, numbers);
    for (const operator of ["and", "or", "xor"]) {
      rows[`sub_group_${kind}_${operator}`] = row(operator, integers);
      const bitwise = row(operator, ["int"]);
      const lower: Lowering = (call) => {
        const truth = (value: Value): Value => call.build.convert("zext", call.build.op("ne", value, 0), I32);
        return truth(defined(bitwise.lower({ ...call, args: call.args.with(0, truth(call.args[0])) })));
      };
      rows[`sub_group_${kind}_logical_${operator}`] = { ...bitwise, lower };
    }
  }
  return rows;
}

/** cl_khr_subgroup_extended_types, rotate, non_uniform_arithmetic and clustered_reduce. */
export const extendedSubGroupBuiltins = recent(
  defineBuiltins({
    ...reductions("sub_group", ["char", "uchar", "short", "ushort"]),
    sub_group_rotate: { ...relativeShuffle, forms: ["T(T, int)"] },
    sub_group_clustered_rotate: { ...relativeShuffle, forms: ["T(T, int, uint)"] },
    ...nonUniformArithmetic(),
  }),
);
