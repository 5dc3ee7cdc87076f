// Peephole rules for vectors: sees through inserts, extracts and shuffles, and scalarises operations
// on splats.

import { constant, isLiteral, sameValue, undef, type Value } from "../../../ir/core/module.ts";
import { scalarOf } from "../../../ir/core/types.ts";
import type { Folder } from "./folder.ts";
import { isSmallInteger, negatedOperand } from "./patterns.ts";

/** Enough for two transpositions and the casts between them. */
const MAX_TRACED_STEPS = 8;

/** The scalar that every lane holds. */
export function splatValue(vector: Value): Value | undefined {
  if (vector.op === "const") return constant(scalarOf(vector.type), vector.attr);
  if (vector.op === "undef") return undef(scalarOf(vector.type));
  return vector.op === "splat" ? vector.args[0] : undefined;
}

/** op(splat a, splat b) becomes splat op(a, b). */
export function foldSplats(inst: Value, build: Folder): Value | undefined {
  const { lanes } = inst.type;
  if (lanes === 1 || isSmallInteger(inst.type)) return undefined;
  if (!inst.args.every((arg) => arg.type.lanes === lanes && (arg.op === "splat" || isLiteral(arg)))) return undefined;
  const scalars = inst.args.map(splatValue).filter((scalar) => scalar !== undefined);
  return build.splat(build.emit(inst.op, scalarOf(inst.type), scalars, inst.attr), lanes);
}

export function foldLanes(inst: Value, build: Folder): Value | undefined {
  const { type, args } = inst;
  const [first] = args;
  switch (inst.op) {
    case "splat":
      if (first.op === "undef") return undef(type);
      return first.op === "const" ? constant(type, first.attr) : undefined;
    case "vector":
      if (!isSmallInteger(type) && args.every((lane) => sameValue(lane, first))) return build.splat(first, type.lanes);
      return reassembledVector(inst);
    case "extract":
      return foldExtract(first, inst.attr, build);
    case "insert": {
      const lane = args[1];
      return lane.op === "extract" && lane.args[0] === first && lane.attr === inst.attr ? first : undefined;
    }
    case "shuffle":
      return foldShuffle(inst, inst.attr, build) ?? undoShuffles(inst, build);
    case "anyLane":
    case "allLanes": {
      const negated = negatedOperand(first);
      if (!negated) return splatValue(first);
      return build.not(build.emit(inst.op === "anyLane" ? "allLanes" : "anyLane", type, [negated], undefined));
    }
    case "laneBits": {
      const lane = splatValue(first);
      return lane && build.select(lane, constant(type, 2 ** first.type.lanes - 1), constant(type, 0));
    }
    default:
      return undefined;
  }
}

function reassembledVector({ type, args }: Value): Value | undefined {
  const [source] = args[0].args;
  const inOrder = args.every((lane, index) => lane.op === "extract" && lane.args[0] === source && lane.attr === index);
  return inOrder && source.type === type ? source : undefined;
}

function foldExtract(vector: Value, lane: number, build: Folder): Value | undefined {
  switch (vector.op) {
    case "vector":
      return vector.args[lane];
    case "insert":
      return vector.attr === lane ? vector.args[1] : build.extract(vector.args[0], lane);
    case "shuffle": {
      const { lanes } = vector.args[0].type;
      const picked = vector.attr[lane];
      return build.extract(vector.args[picked < lanes ? 0 : 1], picked % lanes);
    }
    default:
      return splatValue(vector);
  }
}

function foldShuffle({ type, args }: Value, picks: readonly number[], build: Folder): Value | undefined {
  const { lanes } = args[0].type;
  const side = picks[0] < lanes ? 0 : 1;
  if (!picks.every((pick) => (pick < lanes ? 0 : 1) === side)) return undefined;
  const source = args[side];
  if (source.type === type && picks.every((pick, index) => pick % lanes === index)) return source;
  const scalar = splatValue(source);
  return scalar && build.splat(scalar, type.lanes);
}

/** Folds a chain of shuffles that amounts to the identity, as when a gang loads and then stores `float4`s. */
function undoShuffles(shuffle: Value, build: Folder): Value | undefined {
  const { lanes } = shuffle.type;
  let sources = sourcesInPlace(shuffle, 0).filter(({ type }) => type.lanes === lanes);
  for (let lane = 1; lane < lanes && sources.length > 0; lane++) {
    const alike = sourcesInPlace(shuffle, lane);
    sources = sources.filter((source) => alike.includes(source));
  }
  const source = sources.at(-1);
  return source && (source.type === shuffle.type ? source : build.convert("bitcast", source, shuffle.type));
}

/** Traces a lane back through shuffles and bit casts. Returns the vectors that hold it at the same index. */
function sourcesInPlace(vector: Value, lane: number): Value[] {
  const sources: Value[] = [];
  let [value, place] = [vector, lane];
  for (let step = 0; step < MAX_TRACED_STEPS; step++) {
    if (value.op === "shuffle") {
      const { lanes } = value.args[0].type;
      const pick: number = value.attr[place];
      [value, place] = [value.args[pick < lanes ? 0 : 1], pick % lanes];
    } else if (value.op === "bitcast" && value.args[0].type.lanes === value.type.lanes) {
      [value] = value.args;
    } else {
      break;
    }
    if (place === lane) sources.push(value);
  }
  return sources;
}
