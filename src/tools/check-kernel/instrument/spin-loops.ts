// Finds the loops that may wait for another work-item, and detects when one stops making progress.
//
// The backward slice of a loop's branches gives the values that control it: loop-carried variables and
// reads of memory. An iteration in which they all equal those of the one before has made no progress.
// runtime/deadlock.cl decides whether anything can still end the wait.

import type { Loop, LoopForest } from "../../../ir/analysis/loops.ts";
import { type Block, constant, integerValue, type Value, type Variable } from "../../../ir/core/module.ts";
import { I32, I64, integerType, PTR } from "../../../ir/core/types.ts";
import { LIMITS, OBJECT_FLAGS } from "../layout.ts";
import { hashOf } from "./convergent-operations.ts";
import { type Emitter, word } from "./emitter.ts";

export interface SpinLoop {
  readonly loop: Loop;
  /** The header's parameters and the reads of memory that control the loop. */
  readonly inputs: ReadonlySet<Value>;
  /** The read that a finding names. */
  readonly poll: Value;
}

const ACCESS = { space: "private", alignBytes: 8 } as const;
/** The state of one loop: hashes of its inputs in this iteration and the last, how often they have been equal, and the
 * flags of the objects that it has read. */
const AT = { hash: 0, lastHash: 8, repeats: 16, flags: 24, end: 32 } as const;

/** A loop that contains an instruction that `yields` lets the rest of the group run, and so is left out. */
export function findSpinLoops(forest: LoopForest, yields: (inst: Value) => boolean): SpinLoop[] {
  return forest.loops.flatMap((loop) => {
    if (loop.blocks.some(({ insts }) => insts.some(yields))) return [];
    const slice = controlSlice(loop);
    const carried = loop.header.params.filter((param) => slice.has(param));
    if (carried.some((param) => isInductionVariable(loop, param))) return [];
    const reads = [...slice].filter(({ op }) => op === "load" || op === "atomic");
    const shared = reads.filter((read) => isSharedRead(read));
    // A plain load counts only where nothing else could end the loop, which keeps ordinary loops free of this check.
    const poll = shared.find(isPoll) ?? (carried.length === 0 ? shared.at(0) : undefined);
    return poll ? { loop, inputs: new Set([...carried, ...reads]), poll } : [];
  });
}

function controlSlice({ blocks }: Loop): Set<Value> {
  const operands = new Map<Value, Value[]>();
  for (const { params, insts } of blocks) {
    for (const param of params) operands.set(param, []);
    for (const inst of insts) operands.set(inst, inst.args);
  }
  for (const { to, args } of blocks.flatMap(({ terminator }) => terminator.edges)) {
    for (const [index, arg] of args.entries()) operands.get(to.params[index])?.push(arg);
  }
  const isInLoop = (value: Value): boolean => operands.has(value);
  const slice = new Set(blocks.flatMap(({ terminator }) => terminator.args).filter(isInLoop));
  for (const value of slice) for (const operand of operands.get(value)?.filter(isInLoop) ?? []) slice.add(operand);
  return slice;
}

function isInductionVariable({ header, backEdges }: Loop, param: Value): boolean {
  return backEdges.every(({ edge }) => {
    const { op, args } = edge.args[header.params.indexOf(param)];
    return (op === "add" || op === "sub") && args[0] === param && (integerValue(args[1]) ?? 0n) !== 0n;
  });
}

function isSharedRead(read: Value): boolean {
  return (
    (read.op === "load" || read.op === "atomic") && read.attr.space !== "private" && read.attr.space !== "constant"
  );
}

function isPoll(read: Value): boolean {
  return read.op === "atomic" || (read.op === "load" && read.attr.volatile === true);
}

/** Emits the progress check of one loop. */
export class ProgressCheck {
  readonly spin: SpinLoop;
  private readonly emitter: Emitter;
  private readonly state: Variable = {
    name: "",
    space: "private",
    sizeBytes: AT.end,
    alignBytes: 8,
    linkage: "internal",
  };

  constructor(emitter: Emitter, spin: SpinLoop) {
    this.emitter = emitter;
    this.spin = spin;
    emitter.build.fn.variables.push(this.state);
  }

  onEntry(): void {
    for (const offset of [AT.hash, AT.lastHash, AT.repeats, AT.flags]) this.store(offset, constant(I64, 0));
  }

  /** Adds a value of the source to this iteration's hash, if it controls the loop. */
  onValue(original: Value): void {
    if (!this.spin.inputs.has(original)) return;
    const { emitter } = this;
    const { build } = emitter;
    const value = emitter.value(original);
    const lanes = Array.from({ length: value.type.lanes }, (_, lane) =>
      build.convert(
        value.type === PTR ? "ptrtoint" : "bitcast",
        build.extract(value, lane),
        integerType(value.type.bits),
      ),
    );
    this.store(AT.hash, hashOf(emitter, [this.load(AT.hash), ...lanes]));
    if (!isSharedRead(original)) return;
    const flags = build.convert("zext", emitter.field(emitter.pointer(original.args[0]), "flags"), I64);
    this.store(AT.flags, build.op("or", this.load(AT.flags), flags));
  }

  onBackEdge(): void {
    const { emitter } = this;
    const { build, group, localId } = emitter;
    const hash = this.load(AT.hash);
    const isRepeat = build.op("eq", hash, this.load(AT.lastHash));
    const repeats = build.select(isRepeat, build.op("add", this.load(AT.repeats), 1), constant(I64, 0));
    this.store(AT.hash, constant(I64, 0));
    this.store(AT.lastHash, hash);
    this.store(AT.repeats, repeats);
    const isDue = build.op("and", isRepeat, build.op("eq", build.op("urem", repeats, LIMITS.SPIN_PERIOD), 0));
    // The host may yet end a wait on memory that it has mapped or shares.
    const isOnDevice = build.op("eq", build.op("and", this.load(AT.flags), OBJECT_FLAGS.HOST_WRITES), 0);
    emitter.when(build.op("and", isDue, isOnDevice), () => {
      const site = emitter.site({ kind: "spin", location: this.spin.poll.location });
      const args = [group, localId, site, build.convert("trunc", repeats, I32), emitter.volume("groupCount")];
      const [deadlocked, after]: Block[] = [build.newBlock(), build.newBlock()];
      // A new block ends in a trap, which fails the launch.
      build.branch(build.op("ne", emitter.call("__is_deadlocked", args), word(0)), deadlocked, after);
      build.block = after;
    });
  }

  private load(offset: number): Value {
    const { build } = this.emitter;
    return build.load(I64, build.offset(build.address(this.state), offset), ACCESS);
  }

  private store(offset: number, value: Value): void {
    const { build } = this.emitter;
    build.store(build.offset(build.address(this.state), offset), value, ACCESS);
  }
}
