// Instructions that a work-group or a sub-group executes together.

import { mapLanes } from "../../../builtins/lowering.ts";
import { constant, type Value } from "../../../ir/core/module.ts";
import { I32, I64, PTR, scalarOf } from "../../../ir/core/types.ts";
import type { FunctionTranslator, Handler, Handlers, Typed } from "../function.ts";
import type { Instruction } from "../read/binary.ts";
import { malformed, unsupported } from "../read/errors.ts";
import { asNumber, elementOf, LONG } from "../types.ts";
import { isWorkGroupScope } from "./atomics.ts";
import { asInt, callBuiltin } from "./call-builtin.ts";

/** By GroupOperation. */
const OPERATIONS = ["reduce", "scan_inclusive", "scan_exclusive", "clustered_reduce"];

function operationAt(inst: Instruction): string {
  return OPERATIONS.at(inst.at(1)) ?? unsupported(`group operation ${inst.at(1)}`);
}

function wordAt(fx: FunctionTranslator, id: number): Typed {
  return asInt(fx.build.resize(fx.value(id), I32, false));
}

/** Applies a function of OpenCL C, which takes only numbers, to each lane. A bool goes as an `int`. */
function eachLane(fx: FunctionTranslator, { value, type }: Typed, apply: (lane: Typed) => Value): Value {
  const { build } = fx;
  if (type.kind === "pointer") {
    return build.convert("inttoptr", apply({ value: build.convert("ptrtoint", value, I64), type: LONG }), PTR);
  }
  const element = elementOf(asNumber(type));
  return mapLanes(build, value, (lane) =>
    element.kind === "bool"
      ? build.op("ne", apply(asInt(build.convert("zext", lane, I32))), 0)
      : apply({ value: lane, type: element }),
  );
}

function requireSubGroup(fx: FunctionTranslator, inst: Instruction): void {
  if (isWorkGroupScope(fx, inst.at(0))) unsupported("a non-uniform instruction with work-group scope");
}

function collective(operator: string, signed = true): Handler {
  return (fx, inst) => {
    const isCore = operator === "add" || operator === "min" || operator === "max";
    const prefix = isWorkGroupScope(fx, inst.at(0))
      ? "__any_work_group"
      : isCore
        ? "sub_group"
        : "sub_group_non_uniform";
    const name = `${prefix}_${operationAt(inst)}_${operator}`;
    return eachLane(fx, fx.typed(inst.at(2)), (lane) => callBuiltin(fx, name, [lane], { signed }));
  };
}

function nonUniform(operator: string, signed = true): Handler {
  return (fx, inst) => {
    requireSubGroup(fx, inst);
    const operation = operationAt(inst);
    const cluster = operation === "clustered_reduce" ? [wordAt(fx, inst.at(3))] : [];
    const name = `sub_group_${cluster.length > 0 ? "" : "non_uniform_"}${operation}_${operator}`;
    return eachLane(fx, fx.typed(inst.at(2)), (lane) => callBuiltin(fx, name, [lane, ...cluster], { signed }));
  };
}

function vote(name: "all" | "any"): Handler {
  return (fx, inst) => {
    const group = isWorkGroupScope(fx, inst.at(0)) ? "work_group" : "sub_group";
    return eachLane(fx, fx.typed(inst.at(1)), (predicate) => callBuiltin(fx, `${group}_${name}`, [predicate]));
  };
}

function moveValue(fx: FunctionTranslator, name: string, valueId: number, ...operands: Typed[]): Value {
  return eachLane(fx, fx.typed(valueId), (lane) => callBuiltin(fx, name, [lane, ...operands]));
}

/** An instruction that takes a scope, a value, and integers that say which work-item's value to give. */
function move(name: string, nameWithCluster = name): Handler {
  return (fx, inst) => {
    requireSubGroup(fx, inst);
    const operands = inst.from(2).map((id) => wordAt(fx, id));
    return moveValue(fx, operands.length > 1 ? nameWithCluster : name, inst.at(1), ...operands);
  };
}

const broadcast: Handler = (fx, inst) => {
  const { build } = fx;
  const id = fx.value(inst.at(2));
  const axis = (index: number): Value => build.extract(id, index);
  if (!isWorkGroupScope(fx, inst.at(0))) {
    return moveValue(fx, "sub_group_broadcast", inst.at(1), asInt(build.resize(axis(0), I32, false)));
  }
  const axes = Array.from({ length: id.type.lanes }, (_, at) => ({
    value: build.resize(axis(at), I64, false),
    type: LONG,
  }));
  return moveValue(fx, "__any_work_group_broadcast", inst.at(1), ...axes);
};

/** An instruction whose operands after the scope are those of the function. */
function onBallot(name: string): Handler {
  return (fx, inst) => {
    requireSubGroup(fx, inst);
    const operands = inst.from(1).map((id) => fx.typed(id));
    const result = callBuiltin(
      fx,
      name,
      operands.map((each) => (asNumber(each.type).lanes > 1 ? each : asInt(fx.build.resize(each.value, I32, false)))),
    );
    const type = asNumber(fx.resultType(inst));
    return type.kind === "bool" ? fx.build.op("ne", result, 0) : fx.build.resize(result, type.ir, false);
  };
}

const ballotBitCount: Handler = (fx, inst) => {
  const name = ["bit_count", "inclusive_scan", "exclusive_scan"].at(inst.at(1)) ?? malformed("no such group operation");
  const count = callBuiltin(fx, `sub_group_ballot_${name}`, [fx.typed(inst.at(2))]);
  return fx.build.resize(count, fx.resultType(inst).ir, false);
};

const allEqual: Handler = (fx, inst) => {
  let result = constant(I32, 1);
  eachLane(fx, fx.typed(inst.at(1)), (lane) => {
    result = fx.build.op("and", result, callBuiltin(fx, "sub_group_non_uniform_all_equal", [lane]));
    return lane.value;
  });
  return fx.build.op("ne", result, 0);
};

/** Shuffles from two values laid end to end: the first of every work-item, and then the second. */
function shuffleAcross(direction: "down" | "up"): Handler {
  return (fx, inst) => {
    const { build } = fx;
    const size = callBuiltin(fx, "get_max_sub_group_size", []);
    const own = callBuiltin(fx, "get_sub_group_local_id", []);
    const delta = wordAt(fx, inst.at(2)).value;
    const position =
      direction === "down" ? build.op("add", own, delta) : build.op("sub", build.op("add", own, size), delta);
    const source = asInt(build.op("urem", position, size));
    const [first, second] = [0, 1].map((index) => moveValue(fx, "sub_group_shuffle", inst.at(index), source));
    return build.select(build.op("ult", position, size), first, second);
  };
}

/** In a block read or write, lane `k` of a work-item is `k` sub-groups past its own element. */
function blockElement(fx: FunctionTranslator, pointerId: number, elementBytes: number, lane: number) {
  const { build } = fx;
  const { pointer, access } = fx.place(pointerId);
  const rowStart = build.op("mul", callBuiltin(fx, "get_max_sub_group_size", []), lane);
  const index = build.convert("zext", build.op("add", rowStart, callBuiltin(fx, "get_sub_group_local_id", [])), I64);
  const address = build.emit("ptradd", PTR, [pointer, index], { scaleBytes: elementBytes });
  return { address, access: { space: access.space, alignBytes: elementBytes } };
}

const blockRead: Handler = (fx, inst) => {
  const { ir, lanes } = asNumber(fx.resultType(inst), "int");
  return fx.build.vector(
    Array.from({ length: lanes }, (_, lane) => {
      const { address, access } = blockElement(fx, inst.at(0), ir.bits / 8, lane);
      return fx.build.load(scalarOf(ir), address, access);
    }),
  );
};

const blockWrite: Handler = (fx, inst) => {
  const { value, type } = fx.typed(inst.at(1));
  const { ir, lanes } = asNumber(type, "int");
  for (let lane = 0; lane < lanes; lane++) {
    const { address, access } = blockElement(fx, inst.at(0), ir.bits / 8, lane);
    fx.build.store(address, fx.build.extract(value, lane), access);
  }
  return undefined;
};

const asyncCopy: Handler = (fx, inst) => {
  if (!isWorkGroupScope(fx, inst.at(0))) unsupported("an asynchronous copy by a sub-group");
  asNumber(fx.place(inst.at(1)).type);
  const [to, from, event] = [1, 2, 5].map((index) => fx.typed(inst.at(index)));
  const [count, stride] = [3, 4].map((index) => ({ value: fx.index(inst.at(index)), type: LONG }));
  // DPC++ does not always give the two pointers the same pointee.
  const source =
    to.type.kind === "pointer" && from.type.kind === "pointer"
      ? { ...from.type, pointeeId: to.type.pointeeId }
      : from.type;
  return callBuiltin(fx, "async_work_group_strided_copy", [to, { ...from, type: source }, count, stride, event]);
};

export const groupHandlers: Handlers = {
  GroupAsyncCopy: asyncCopy,
  GroupWaitEvents: (fx, inst) => callBuiltin(fx, "wait_group_events", [wordAt(fx, inst.at(1)), fx.typed(inst.at(2))]),
  GroupAll: vote("all"),
  GroupAny: vote("any"),
  GroupBroadcast: broadcast,
  GroupIAdd: collective("add"),
  GroupFAdd: collective("add"),
  GroupFMin: collective("min"),
  GroupUMin: collective("min", false),
  GroupSMin: collective("min"),
  GroupFMax: collective("max"),
  GroupUMax: collective("max", false),
  GroupSMax: collective("max"),
  GroupIMulKHR: collective("mul"),
  GroupFMulKHR: collective("mul"),
  GroupBitwiseAndKHR: collective("and"),
  GroupBitwiseOrKHR: collective("or"),
  GroupBitwiseXorKHR: collective("xor"),
  GroupLogicalAndKHR: collective("and"),
  GroupLogicalOrKHR: collective("or"),
  GroupLogicalXorKHR: collective("xor"),

  GroupNonUniformElect: onBallot("sub_group_elect"),
  GroupNonUniformAll: vote("all"),
  GroupNonUniformAny: vote("any"),
  GroupNonUniformAllEqual: allEqual,
  GroupNonUniformBroadcast: move("sub_group_non_uniform_broadcast"),
  GroupNonUniformBroadcastFirst: move("sub_group_broadcast_first"),
  GroupNonUniformBallot: onBallot("sub_group_ballot"),
  GroupNonUniformInverseBallot: onBallot("sub_group_inverse_ballot"),
  GroupNonUniformBallotBitExtract: onBallot("sub_group_ballot_bit_extract"),
  GroupNonUniformBallotBitCount: ballotBitCount,
  GroupNonUniformBallotFindLSB: onBallot("sub_group_ballot_find_lsb"),
  GroupNonUniformBallotFindMSB: onBallot("sub_group_ballot_find_msb"),
  GroupNonUniformShuffle: move("sub_group_shuffle"),
  GroupNonUniformShuffleXor: move("sub_group_shuffle_xor"),
  GroupNonUniformShuffleUp: move("sub_group_shuffle_up"),
  GroupNonUniformShuffleDown: move("sub_group_shuffle_down"),
  GroupNonUniformRotateKHR: move("sub_group_rotate", "sub_group_clustered_rotate"),
  GroupNonUniformIAdd: nonUniform("add"),
  GroupNonUniformFAdd: nonUniform("add"),
  GroupNonUniformIMul: nonUniform("mul"),
  GroupNonUniformFMul: nonUniform("mul"),
  GroupNonUniformSMin: nonUniform("min"),
  GroupNonUniformUMin: nonUniform("min", false),
  GroupNonUniformFMin: nonUniform("min"),
  GroupNonUniformSMax: nonUniform("max"),
  GroupNonUniformUMax: nonUniform("max", false),
  GroupNonUniformFMax: nonUniform("max"),
  GroupNonUniformBitwiseAnd: nonUniform("and"),
  GroupNonUniformBitwiseOr: nonUniform("or"),
  GroupNonUniformBitwiseXor: nonUniform("xor"),
  GroupNonUniformLogicalAnd: nonUniform("and"),
  GroupNonUniformLogicalOr: nonUniform("or"),
  GroupNonUniformLogicalXor: nonUniform("xor"),

  SubgroupShuffleINTEL: (fx, inst) => moveValue(fx, "sub_group_shuffle", inst.at(0), wordAt(fx, inst.at(1))),
  SubgroupShuffleXorINTEL: (fx, inst) => moveValue(fx, "sub_group_shuffle_xor", inst.at(0), wordAt(fx, inst.at(1))),
  SubgroupShuffleDownINTEL: shuffleAcross("down"),
  SubgroupShuffleUpINTEL: shuffleAcross("up"),
  SubgroupBlockReadINTEL: blockRead,
  SubgroupBlockWriteINTEL: blockWrite,
};
