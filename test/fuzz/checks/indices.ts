// Random launches, and index expressions whose values are known, so that a buffer can be made just large enough.

import type { Random } from "../random.ts";

export interface Shape {
  readonly global: readonly number[];
  readonly local: readonly number[];
  readonly offset: readonly number[];
}

/** The values of the variables that every kernel starts with, and of the counter `k` of a loop. */
export type Item = Readonly<Record<string, number>>;

export interface Index {
  readonly text: string;
  at(item: Item): number;
}

const LOCAL_SIZES = "1 2 3 4 4 5 8 8 8 16 16 17 32 64 4x4 4x2 2x3 8x2 1x4 2x2x2".split(" ");

export const product = (sizes: readonly number[]): number => sizes.reduce((a, b) => a * b, 1);

export function generateShape(random: Random): Shape {
  const local = random.pick(LOCAL_SIZES).split("x").map(Number);
  const [isRagged, hasOffset] = [random.chance(0.08), random.chance(0.15)];
  return {
    local,
    global: local.map((size, axis) => size * (1 + random.below(axis ? 2 : 4)) + (isRagged ? random.below(size) : 0)),
    offset: local.map(() => (hasOffset ? random.pick([1, 5, 32]) : 0)),
  };
}

/** Declares the variables. `id` and `lid` are linear, and the group has `size` work-items. */
export function preamble(random: Random, { global, local, offset }: Shape): string {
  const type = random.pick(["int", "int", "uint", "size_t", "long"]);
  const id = (axis: number): string => {
    if (axis >= global.length) return "0";
    if (random.chance(0.3)) return `get_group_id(${axis}) * get_enqueued_local_size(${axis}) + get_local_id(${axis})`;
    return `get_global_id(${axis})${offset[axis] ? ` - get_global_offset(${axis})` : ""}`;
  };
  const linear = (query: string, sizes: string): string =>
    local
      .map((_, axis) => `${query}(${axis})`)
      .reduceRight((outer, inner, axis) => `(${outer}) * ${sizes}(${axis}) + ${inner}`);
  const lid = random.chance(0.2) ? "get_local_linear_id()" : linear("get_local_id", "get_local_size");
  return `${type} x = ${id(0)}, y = ${id(1)}, z = ${id(2)}, id = (z * ${global[1] ?? 1} + y) * width + x;
  ${type} lid = ${lid}, size = get_local_size(0) * get_local_size(1) * get_local_size(2);
  ${type} group = ${linear("get_group_id", "get_num_groups")};`;
}

export function itemsOf({ global, local }: Shape): Item[] {
  const linear = (ids: number[], sizes: readonly number[]) =>
    ids.reduceRight((outer, id, axis) => outer * sizes[axis] + id, 0);
  return Array.from({ length: product(global) }, (_, id) => {
    const ids = global.map((size, axis) => Math.floor(id / product(global.slice(0, axis))) % size);
    const groups = ids.map((each, axis) => Math.floor(each / local[axis]));
    const sizes = local.map((size, axis) => Math.min(size, global[axis] - groups[axis] * size));
    const lid = linear(
      ids.map((each, axis) => each % local[axis]),
      sizes,
    );
    const group = linear(
      groups,
      global.map((size, axis) => Math.ceil(size / local[axis])),
    );
    return { id, x: ids[0], y: ids[1] ?? 0, z: ids[2] ?? 0, lid, group, size: product(sizes), width: global[0] };
  });
}

/** The text is JavaScript too, apart from division. */
function indexOf(text: string): Index {
  const script = text
    .replace(/\((\w+) \/ (\w+)\)/g, "Math.floor($1 / $2)")
    .replace(/\b(min|max)\(\(long\)/g, "Math.$1(")
    .replace(/(\d)L\b/g, "$1");
  return {
    text,
    at: new Function("{ id, x, y, z, lid, group, size, width, k, count }", `return ${script}`) as Index["at"],
  };
}

/** An index that differs between any two of `count` values of `name`, and for each of those between `steps` values of `k`. */
export function distinctIndex(random: Random, name: string, count: number, steps: number, isFaulty: boolean): Index {
  // A fault is a stride that is too short by one.
  let faults = Number(isFaulty);
  const stride = (least: number): number => (faults > 0 && faults-- ? least - 1 : least + random.pick([0, 0, 0, 1, 3]));
  const radix = random.pick([2, 3, 4, 8]);
  const rows = Math.ceil(count / radix);
  const high = radix & (radix - 1) || random.chance(0.5) ? `(${name} / ${radix})` : `(${name} >> ${Math.log2(radix)})`;
  const low = radix & (radix - 1) || random.chance(0.5) ? `(${name} % ${radix})` : `(${name} & ${radix - 1})`;
  const digits: [string, number][] = random.weighted([
    [5, () => [[name, count]]],
    [1, () => [[`(${count - 1} - ${name})`, count]]],
    [1, () => [[`(${name} ^ ${radix - 1})`, (count | 7) + 1]]],
    [1, () => [[`((${name} + ${radix}) % ${count})`, count]]],
    [
      3,
      () => [
        [high, rows],
        [low, radix],
      ],
    ],
    [
      name === "id" ? 2 : 0,
      () => [
        ["group", count],
        ["lid", 64],
      ],
    ],
  ]);
  if (steps > 1) digits.push(["k", steps]);
  let unit = 1;
  const terms = random.shuffled(digits).map(([digit, values], place) => {
    unit = place > 0 || digits.length === 1 ? stride(unit) : unit;
    const term = unit === 1 ? digit : `${digit} * ${unit}`;
    unit = Math.max(unit, 1) * values;
    return term;
  });
  return indexOf([...terms, ...(random.chance(0.3) ? [random.below(5)] : [])].join(" + "));
}

/** Any index that is not negative. */
export function anyIndex(random: Random, names: readonly string[], depth = 2): Index {
  const [name, small] = [random.pick(names), 1 + random.below(8)];
  const part = (): string => anyIndex(random, names, depth - 1).text;
  const text = random.weighted([
    [3, () => name],
    [1, () => String(small)],
    [1, () => `(${name} / ${small})`],
    [depth && 4, () => `(${part()} + ${part()})`],
    [depth && 2, () => `(${part()} * ${random.chance(0.3) ? name : small})`],
    [depth && 3, () => `(${part()} ${random.pick(["%", "&", "|", "^", ">>"])} ${small})`],
    [depth && 1, () => `(${part()} << ${small % 3})`],
    [depth && 1, () => `(${part()} & ~${2 ** (small % 4) - 1})`],
    [depth && 2, () => `${random.pick(["min", "max"])}((long)${part()}, ${small}L)`],
    [depth && 1, () => `(${name} > ${small} ? ${name} - ${small + 1} : ${part()})`],
  ]);
  return indexOf(text);
}

export function anyCondition(random: Random, names: readonly string[]): Index {
  const compare = (): string => {
    const bound = random.chance(0.4) ? "count" : String(random.below(6));
    return `${anyIndex(random, names, random.below(2)).text} ${random.pick(["<", "<", "<=", ">", ">=", "!=", "=="])} ${bound}`;
  };
  return indexOf(
    random.chance(0.7)
      ? compare()
      : `${random.pick(["", "!"])}(${compare()} ${random.pick(["&&", "||"])} ${compare()})`,
  );
}

export const fixedIndex = indexOf;
