// Plans an interleaved access, as in LLVM's loop vectoriser: when the lanes' addresses are a known distance apart, the
// memory that they touch is covered with a few contiguous vectors, which shuffles take apart or put together.

import { TUNING } from "../../../target/tuning.ts";
import type { Member } from "./access-groups.ts";

/** One lane's share of a vector: a word, a double word, or the part of a word that is accessed. */
export interface Field {
  /** From the first member. */
  readonly offsetBytes: number;
  readonly sizeBytes: number;
  readonly members: readonly Member[];
}

export interface Interleaving {
  readonly laneBytes: 4 | 8;
  readonly fields: readonly Field[];
  /** Each lane's address, relative to that of lane 0. */
  readonly laneOffsets: readonly number[];
  /** Where each contiguous vector starts, relative to the first member in lane 0. */
  readonly starts: readonly number[];
  /** Whether each field is a whole lane of a contiguous vector. If not, its bytes are shifted into place. */
  readonly isAligned: boolean;
}

export interface InterleavingOptions {
  readonly isStore: boolean;
  readonly isMasked: boolean;
  readonly hasFastMaskedStore: boolean;
}

/** `members` are sorted, and the first is at offset 0. Returns undefined if gathers or scatters would be no worse. */
export function planInterleaving(
  members: readonly Member[],
  laneOffsets: readonly number[],
  options: InterleavingOptions,
): Interleaving | undefined {
  const { isStore, isMasked } = options;
  const laneBytes = members[0].sizeBytes === 8 ? 8 : 4;
  const fields = fieldsOf(members, laneBytes);
  if (!fields || (isStore && !fields.every(isFilled))) return undefined;
  const vectorBytes = laneBytes * laneOffsets.length;
  const pieces = laneOffsets
    .flatMap((offset) => fields.map(({ offsetBytes, sizeBytes }) => ({ start: offset + offsetBytes, sizeBytes })))
    .sort((a, b) => a.start - b.start);
  const gaps = pieces.slice(1).map(({ start }, index) => start - pieces[index].start - pieces[index].sizeBytes);
  // A mask has one lane for each word, which must then belong to one work-item.
  if ((isStore || isMasked) && gaps.some((gap) => gap < 0)) return undefined;
  const isDense = gaps.every((gap) => gap <= 0);
  const isAligned = pieces.every(({ start, sizeBytes }) => start % laneBytes === 0 && sizeBytes === laneBytes);
  const [low, high] = [pieces[0].start, Math.max(...pieces.map(({ start, sizeBytes }) => start + sizeBytes))];

  if (isStore && !options.hasFastMaskedStore && (isMasked || !isDense)) return undefined;
  if (!isAligned && (isMasked || laneBytes === 8)) return undefined;
  // No mask covers part of a word. So such a load reads whole vectors, which must lie between accessed bytes.
  const movesBack = !isAligned && !isStore;
  if (movesBack && (high - low < vectorBytes || gaps.some((gap) => gap > vectorBytes))) return undefined;
  if (!isAligned && isStore && !isDense) return undefined;

  const starts: number[] = [];
  if (isDense && isStore) for (let start = low; start < high; start += vectorBytes) starts.push(start);
  for (const { start, sizeBytes } of isDense && isStore ? [] : pieces) {
    if (starts.length > 0 && start + sizeBytes <= starts[starts.length - 1] + vectorBytes) continue;
    starts.push(movesBack ? Math.min(start - ((start - low) % 4), high - vectorBytes) : start);
  }
  const perField = isStore ? TUNING.maxStoredVectorsPerField : TUNING.maxLoadedVectorsPerField;
  return starts.length <= perField * (fields.length + 1)
    ? { laneBytes, fields, laneOffsets, starts, isAligned }
    : undefined;
}

/** Undefined if a member lies in two fields, or some are double words and some are not. */
function fieldsOf(members: readonly Member[], laneBytes: number): Field[] | undefined {
  const fields: Field[] = [];
  for (const member of members) {
    const within = member.offsetBytes % laneBytes;
    const [offsetBytes, end] = [member.offsetBytes - within, within + member.sizeBytes];
    if (end > laneBytes || (laneBytes === 8 && member.sizeBytes < 8)) return undefined;
    const same = fields.at(-1)?.offsetBytes === offsetBytes ? fields.pop() : undefined;
    fields.push({
      offsetBytes,
      sizeBytes: Math.max(end, same?.sizeBytes ?? 0),
      members: [...(same?.members ?? []), member],
    });
  }
  return fields;
}

/** The stores of one group never overlap. */
function isFilled({ sizeBytes, members }: Field): boolean {
  return members.reduce((sum, member) => sum + member.sizeBytes, 0) === sizeBytes;
}
