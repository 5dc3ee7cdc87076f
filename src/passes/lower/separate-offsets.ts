// Moves constants out of the 32-bit indices of 64-bit addresses, like LLVM's SeparateConstOffsetFromGEP: `a[i + 1]`
// becomes `a[i]` plus 4 bytes. Neighbouring accesses then share one extension and one base, and can be grouped. A small
// index that is shifted, as in a table look-up, leaves the shift to the addressing mode.
//
// That is exact unless `i + 1` wraps, which `inbounds` or the index's range may rule out. Failing those, two accesses in
// one block to a small buffer cannot lie on opposite sides of a wrap. So the lowest of their indices is extended, and the
// others are reached from it. An index that is far out of range stays far out of range.
// Needs: scalar code with flat addresses, reassociated and simplified.
// Gives: each such address rebuilt in its access's block, with its constant last. With small buffers, an extension that
//   is not `inbounds` is marked `accessed`, so nothing may move it out of its block before the vectoriser has run.
// Keeps: the control-flow graph, and machine form.

import { Builder } from "../../ir/core/builder.ts";
import { type Block, constant, type Func, type Inst, isAccess, type Value } from "../../ir/core/module.ts";
import { I64 } from "../../ir/core/types.ts";
import { constantOperand, isIndexExtension } from "../scalar/fold/patterns.ts";
import { fitsSigned, fitsUnsigned, Ranges } from "../scalar/fold/ranges.ts";
import { removeDeadCode } from "../scalar/remove-dead-code.ts";
import { constantFactor, expandAddress, MAX_INDEX_DISPLACEMENT } from "./address-terms.ts";

const MAX_SCALE = 8n;

type Extension = Inst<"sext"> | Inst<"zext">;

/** `coefficient * value`, or `coefficient * extension(value + addend)`. */
interface Term {
  readonly value: Value;
  readonly coefficient: bigint;
  readonly extension?: Extension;
  readonly addend: bigint;
}

/** The accesses of a block whose addresses differ only by constants. */
interface AccessSet {
  /** The shared terms, each with the lowest addend that any member has for it. */
  terms: readonly Term[];
  base?: Value;
}

interface Member {
  readonly set: AccessSet;
  /** The access's constant offset, once every addend has been moved into it. */
  readonly offsetBytes: bigint;
}

export function separateOffsets(fn: Func, smallBuffers: boolean): void {
  const ranges = new Ranges();
  for (const block of fn.blocks) {
    const members = findMembers(block, ranges, smallBuffers);
    if (members.size > 0) rebuildAddresses(new Builder(fn, block), members, smallBuffers);
  }
  removeDeadCode(fn);
}

function findMembers(block: Block, ranges: Ranges, smallBuffers: boolean): Map<Value, Member> {
  const sets = new Map<string, AccessSet>();
  const members = new Map<Value, Member>();
  for (const access of block.insts) {
    // The accesses after an assertion may never happen, so they say nothing about those before it.
    if (access.op === "assert") sets.clear();
    if (!isAccess(access)) continue;
    const expanded = expandAddress(access.args[0]);
    let { offsetBytes } = expanded;
    const terms = [...expanded.terms].map(([value, coefficient]): Term => {
      if (!isIndexExtension(value)) return { value, coefficient, addend: 0n };
      const [index] = value.args;
      const scale = scaleOf(index, coefficient, ranges);
      if (scale) return { value: index.args[0], coefficient: coefficient * scale, extension: value, addend: 0n };
      const addend = constantOperand(index, "add") ?? 0n;
      const isExact = addend !== 0n && cannotWrap(value, Number(addend), ranges);
      const isNear = smallBuffers && addend !== 0n && Math.abs(Number(addend)) <= MAX_INDEX_DISPLACEMENT;
      if (!isExact && !isNear) return { value: index, coefficient, extension: value, addend: 0n };
      offsetBytes += coefficient * addend;
      return { value: index.args[0], coefficient, extension: value, addend: isExact ? 0n : addend };
    });
    if (!terms.some(({ extension }) => extension)) continue;
    const key = terms.map((term) => `${term.coefficient} ${describe(term)}`).join();
    const set = sets.get(key) ?? { terms };
    set.terms = terms.map((term, i) => (term.addend < set.terms[i].addend ? term : set.terms[i]));
    sets.set(key, set);
    members.set(access, { set, offsetBytes });
  }
  return members;
}

/** The factor of an index that is a shift which cannot overflow, if an addressing mode can apply it. */
function scaleOf(index: Value, coefficient: bigint, ranges: Ranges): bigint | undefined {
  const scale = index.op === "shl" && coefficient === 1n ? constantFactor(index) : undefined;
  if (scale === undefined || scale > MAX_SCALE) return undefined;
  const { min, max } = ranges.of(index.args[0]);
  return min >= 0 && max * Number(scale) <= MAX_INDEX_DISPLACEMENT ? scale : undefined;
}

/** Whether `extension(x + addend)` equals `extension(x) + addend`. */
function cannotWrap({ op, attr, args }: Extension, addend: number, ranges: Ranges): boolean {
  if (attr === "inbounds") return Math.abs(addend) <= MAX_INDEX_DISPLACEMENT;
  const range = ranges.of(args[0].args[0]);
  const fits = op === "sext" ? fitsSigned : fitsUnsigned;
  const staysInRange = fits(range, 32) && fits({ ...range, min: range.min + addend, max: range.max + addend }, 32);
  return staysInRange || (addend > 0 && addend < 2 ** range.lowZeros);
}

function describe({ value, extension }: Term): string {
  return `${extension?.op} ${extension?.attr} ${value.id}`;
}

function rebuildAddresses(build: Builder, members: ReadonlyMap<Value, Member>, smallBuffers: boolean): void {
  const extensions = new Map<string, Value>();
  const extend = (term: Term): Value => {
    const { value, extension, addend } = term;
    if (!extension) return value;
    const key = `${describe(term)} ${addend}`;
    const mark = extension.attr ?? (smallBuffers ? "accessed" : undefined);
    const extended =
      extensions.get(key) ?? build.emit(extension.op, I64, [addend ? build.op("add", value, addend) : value], mark);
    extensions.set(key, extended);
    return extended;
  };
  const scale = (term: Term): Value =>
    term.coefficient === 1n ? extend(term) : build.op("mul", extend(term), term.coefficient);

  const { insts } = build.block;
  build.block.insts = [];
  for (const inst of insts) {
    const member = members.get(inst);
    if (member) {
      const { set } = member;
      build.location = inst.location;
      set.base ??= set.terms.map(scale).reduce((a, b) => build.op("add", a, b));
      const offset = set.terms.reduce((rest, term) => rest - term.coefficient * term.addend, member.offsetBytes);
      inst.args[0] = offset === 0n ? set.base : build.op("add", set.base, constant(I64, offset));
    }
    build.block.insts.push(inst);
  }
}
