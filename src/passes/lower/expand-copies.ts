// Turns each `copy` and `clear` into loads and stores, or a loop of them if it is large. A copy
// is split at the same offsets and types at which other code accesses its variables, so that promoting
// them to SSA values does not have to cut up doubles and pointers.
// Needs: vectors split.
// Gives: no `copy` or `clear`.
// Keeps: reducibility.

import type { Builder } from "../../ir/core/builder.ts";
import { constant, type Func, type Value, type Variable } from "../../ir/core/module.ts";
import type { Access } from "../../ir/core/ops.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { I32, I64, integerType, PTR, sizeBytes, type Type } from "../../ir/core/types.ts";
import { accessAt } from "../memory/reinterpret.ts";
import { splitOffset } from "../scalar/fold/memory-rules.ts";

/** The most pieces that are moved without a loop. */
const MAX_PIECES = 128;
/** In a function that copies more pieces than this in all, only very small copies are expanded without a loop. */
const MAX_TOTAL_PIECES = 20_000;
const FEW_PIECES = 4;

/** The type that is accessed at each offset. */
type Layout = Map<number, Type>;
type Transfer = Extract<Value, { op: "copy" | "clear" }>;

interface Piece {
  readonly offsetBytes: number;
  readonly type: Type;
}

const isTransfer = (inst: Value): inst is Transfer => inst.op === "copy" || inst.op === "clear";

export function expandCopies(fn: Func): void {
  const transfers = fn.blocks.flatMap((block) => block.insts.filter(isTransfer));
  if (transfers.length === 0) return;
  const total = transfers.map(countPieces).reduce((sum, count) => sum + (count <= MAX_PIECES ? count : 0), 0);
  const isSmall = (transfer: Transfer): boolean =>
    countPieces(transfer) <= (total <= MAX_TOTAL_PIECES ? MAX_PIECES : FEW_PIECES);
  const layouts = new Layouts(fn);
  // A temporary between two copies takes its layout from whichever side has one.
  for (const transfer of [...transfers.toReversed(), ...transfers]) {
    if (transfer.op === "copy" && isSmall(transfer)) layouts.share(transfer);
  }

  rewriteInsts(fn, (inst, build) => {
    if (!isTransfer(inst)) return inst;
    if (!isSmall(inst)) emitLoop(inst, build);
    else for (const piece of layouts.piecesOf(inst)) emitPiece(inst, inst.args, piece, build);
    return undefined;
  });
}

/** The widest integer, up to a word, that the alignment and the size allow. */
function unitBytes({ attr }: Transfer): number {
  const alignBytes = "from" in attr ? Math.min(attr.from.alignBytes, attr.to.alignBytes) : attr.to.alignBytes;
  return Math.min(4, alignBytes, attr.sizeBytes & -attr.sizeBytes || 1);
}

function countPieces(transfer: Transfer): number {
  return transfer.attr.sizeBytes / unitBytes(transfer);
}

class Layouts {
  private readonly byVariable = new Map<Variable, Layout>();

  constructor(fn: Func) {
    for (const variable of fn.variables) this.byVariable.set(variable, new Map());
    for (const block of fn.blocks) {
      for (const inst of block.insts) {
        if (inst.op === "load") this.note(inst.args[0], { offsetBytes: 0, type: inst.type });
        if (inst.op === "store") this.note(inst.args[0], { offsetBytes: 0, type: inst.args[1].type });
      }
    }
  }

  share(copy: Transfer): void {
    for (const piece of this.piecesOf(copy)) {
      if (piece.isKnown) for (const pointer of copy.args) this.note(pointer, piece);
    }
  }

  piecesOf(transfer: Transfer): (Piece & { readonly isKnown: boolean })[] {
    const sides = transfer.args.map((pointer) => this.locate(pointer));
    const total = transfer.attr.sizeBytes;
    const pieces = [];
    for (let offsetBytes = 0; offsetBytes < total; ) {
      const known = sides
        .map((side) => side.layout?.get(side.offsetBytes + offsetBytes))
        .find((type) => type && offsetBytes + sizeBytes(type) <= total);
      const type = known ?? integerType(8 * Math.min(unitBytes(transfer), offsetBytes & -offsetBytes || 4));
      pieces.push({ offsetBytes, type, isKnown: known !== undefined });
      offsetBytes += sizeBytes(type);
    }
    return pieces;
  }

  private locate(pointer: Value): { layout: Layout | undefined; offsetBytes: number } {
    const { base, offsetBytes } = splitOffset(pointer);
    return { layout: base.op === "address" ? this.byVariable.get(base.attr) : undefined, offsetBytes };
  }

  private note(pointer: Value, piece: Piece): void {
    const { layout, offsetBytes } = this.locate(pointer);
    const at = offsetBytes + piece.offsetBytes;
    if (layout && !layout.has(at)) layout.set(at, piece.type);
  }
}

function emitPiece(transfer: Transfer, [to, from]: readonly Value[], piece: Piece, build: Builder): void {
  const { offsetBytes, type } = piece;
  const value =
    transfer.op === "copy"
      ? build.load(type, build.offset(from, offsetBytes), accessAt(transfer.attr.from, offsetBytes))
      : constant(type, 0);
  build.store(build.offset(to, offsetBytes), value, accessAt(transfer.attr.to, offsetBytes));
}

function emitLoop(transfer: Transfer, build: Builder): void {
  const scaleBytes = unitBytes(transfer);
  const header = build.newBlock([I32]);
  const body = build.newBlock();
  const after = build.newBlock();
  const [index] = header.params;
  build.jump(header, [constant(I32, 0)]);

  build.block = header;
  build.branch(build.op("slt", index, transfer.attr.sizeBytes / scaleBytes), body, after);

  build.block = body;
  const wide = build.convert("zext", index, I64);
  const [to, from] = transfer.args.map((pointer) => build.emit("ptradd", PTR, [pointer, wide], { scaleBytes }));
  const type = integerType(8 * scaleBytes);
  const each = (access: Access): Access => accessAt(access, scaleBytes);
  const value = transfer.op === "copy" ? build.load(type, from, each(transfer.attr.from)) : constant(type, 0);
  build.store(to, value, each(transfer.attr.to));
  build.jump(header, [build.op("add", index, 1)]);
  build.block = after;
}
