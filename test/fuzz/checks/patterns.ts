// The statements of the checker's random kernels. Each is a common idiom, and when faulty, a common mistake in it.

import type { Draft } from "./generate.ts";
import { anyCondition, anyIndex, distinctIndex, fixedIndex, type Index, type Item } from "./indices.ts";

type Pattern = (draft: Draft, isFaulty: boolean) => string;

const ELEMENTS = Object.entries({ uint: 4, int: 4, uchar: 1, ushort: 2, ulong: 8, uint2: 8, uint4: 16, uchar4: 4 });
const IDS = ["id", "id", "x", "y", "lid", "group"];
const BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);";

function elementOf({ random }: Draft) {
  const [type, bytes] = random.chance(0.5) ? ELEMENTS[0] : random.pick(ELEMENTS);
  return { type, bytes, part: /\d$/.test(type) ? ".y" : "" };
}

/** Which of several faults to plant, or -1. */
const faultOf = ({ random }: Draft, isFaulty: boolean, kinds: number): number => (isFaulty ? random.below(kinds) : -1);

/** A statement in which `k` takes the values below `steps`, perhaps under a condition. */
function nest({ random, items }: Draft, steps: number, isGuarded: boolean) {
  const type = random.pick(["int", "uint", "size_t"]);
  const loops = [
    (body) => `for (${type} k = 0; k < ${steps}; k++) { ${body} }`,
    (body) => `for (${type} k = 0; k <= ${steps - 1}; k++) { ${body} }`,
    (body) => `for (${type} k = 0; k != ${steps}; k++) { ${body} }`,
    (body) => `for (int k = ${steps - 1}; k >= 0; k--) { ${body} }`,
    (body) => `for (${type} k = ${steps}; k-- > 0;) { ${body} }`,
    (body) => `${type} k = 0; do { ${body} } while (++k < ${steps});`,
    (body) => `for (${type} j = 3, k = 0; j < ${3 + 2 * steps}; j += 2, k++) { ${body} }`,
    (body) => `for (${type} k = 0;; k++) { ${body} if (k + 1 >= ${steps}) break; }`,
  ];
  const loop = steps > 1 ? random.pick(loops) : (body) => body;
  const guard = isGuarded ? anyCondition(random, steps > 1 ? [...IDS, "k"] : IDS) : undefined;
  const all = items.flatMap((item) => Array.from({ length: steps }, (_, k): Item => ({ ...item, k })));
  const reached = all.filter((item) => guard?.at(item) ?? true);
  return {
    wrap: (body: string): string => `{ ${loop(guard ? `if (${guard.text}) { ${body} }` : body)} }`,
    lengthFor: (index: Index): number => reached.reduce((most, item) => Math.max(most, index.at(item) + 1), 1),
  };
}

const read: Pattern = (draft, isFaulty) => {
  const { random } = draft;
  const { type, bytes, part } = elementOf(draft);
  const steps = random.pick([1, 1, 2, 5]);
  const { wrap, lengthFor } = nest(draft, steps, random.chance(0.6));
  const index = anyIndex(random, steps > 1 ? [...IDS, "k", "k"] : IDS);
  const fault = faultOf(draft, isFaulty, 4);
  const sizeBytes = bytes * lengthFor(index);
  const rest = fault === 0 ? { writtenBytes: sizeBytes - bytes } : {};
  const name = draft.add(`${random.pick(["global const", "constant"])} ${type} *`, sizeBytes - Number(fault > 1), rest);
  const shift = fault === 1 ? " - 1" : "";
  const element = random.pick([
    `${name}[${index.text}${shift}]`,
    `(${name} + 2)[${index.text} - 2L${shift}]`,
    `(${name}${shift} + ${index.text})[0]`,
  ]);
  return wrap(`sum += ${element}${part};`);
};

const write: Pattern = (draft, isFaulty) => {
  const { random } = draft;
  const { type, bytes, part } = elementOf(draft);
  const steps = random.pick([1, 1, 2, 3]);
  const fault = faultOf(draft, isFaulty, 6);
  const { wrap, lengthFor } = nest(draft, steps, random.chance(0.3));
  const index =
    fault === 0
      ? anyIndex(random, IDS)
      : distinctIndex(random, "id", draft.itemCount, steps, fault === 1 || fault === 2);
  const sizeBytes = bytes * (lengthFor(index) + Number(fault === 5));
  const updates = fault === 3 || random.chance(0.5);
  const writtenBytes = fault === 3 ? sizeBytes - bytes : updates || random.chance(0.5) ? sizeBytes : 0;
  const name = draft.add(`global ${type} *`, sizeBytes - Number(fault === 4), { writtenBytes });
  const store = `${name}[${index.text}] ${updates ? "+=" : "="} (${type})(id + count);`;
  if (fault !== 5) return wrap(random.chance(0.3) ? `${store} sum += ${name}[${index.text}]${part};` : store);
  return wrap(random.shuffled([store, `sum += ${name}[${index.text} + 1]${part};`]).join(" "));
};

const gridStride: Pattern = (draft, isFaulty) => {
  const { itemCount, random } = draft;
  const fault = faultOf(draft, isFaulty, 3);
  const name = draft.add("global uint *", 12 * Math.max(...draft.counts));
  const test = `${fault === 0 ? "<=" : "<"} 3 * count`;
  const step = Math.max(1, itemCount - Number(fault === 1));
  if (random.chance(0.5)) return `for (int i = id; i ${test}; i += ${step}) ${name}[i + ${Number(fault === 2)}] += i;`;
  return `global uint *p = ${name} + id + ${Number(fault === 2)}; for (uint i = id; i ${test}; i += ${step}, p += ${step}) *p ^= i;`;
};

const indirect: Pattern = (draft, isFaulty) => {
  const { itemCount, random } = draft;
  const { type, bytes, part } = elementOf(draft);
  const words = random.shuffled(Array.from({ length: itemCount }, (_, index) => index));
  const fault = faultOf(draft, isFaulty, 4);
  if (isFaulty) words[random.below(itemCount)] = [itemCount, -1, random.pick(words), random.pick(words)][fault];
  const order = draft.add(`global const ${random.pick(["int", "uint"])} *`, 4 * itemCount, { words });
  const isFresh = random.chance(0.3);
  const name = draft.add(`global ${type} *`, bytes * itemCount, isFresh ? { writtenBytes: 0 } : {});
  const element = `${name}[${order}[id]]`;
  return random.pick([
    `${element} = (${type})id;`,
    `${element} = (${type})1;`,
    `${element} ${isFresh ? "=" : "+="} (${type})id; sum += ${element}${part};`,
  ]);
};

/** All read the first half of a buffer, and each writes in the second. */
const halves: Pattern = (draft, isFaulty) => {
  const { itemCount, random } = draft;
  const words = Array.from({ length: itemCount }, () => random.below(random.pick([2, itemCount])) % itemCount);
  if (isFaulty) words[random.below(itemCount)] = itemCount + random.below(itemCount);
  const order = draft.add("global const int *", 4 * itemCount, { words });
  const name = draft.add("global uint *", 8 * itemCount, random.chance(0.3) ? { writtenBytes: 4 * itemCount } : {});
  return random.shuffled([`sum += ${name}[${order}[id]];`, `${name}[${itemCount} + id] = id;`]).join(" ");
};

/** One step of a sorting network. */
const butterfly: Pattern = (draft, isFaulty) => {
  const { itemCount, random } = draft;
  const fault = faultOf(draft, isFaulty, 3);
  const mask = random.pick([1, 2, 3, 4, 5, 6, 8, 12]);
  const length = Math.max(itemCount, ...draft.items.map(({ id }) => (id ^ mask) + 1));
  const name = draft.add("global uint *", 4 * length - Number(fault === 0));
  return `uint other = id ${fault === 1 ? "|" : "^"} ${mask};
    if (other ${fault === 2 ? "!=" : ">"} id && ${name}[id] > ${name}[other] == ((id & 6) == 0)) { uint a = ${name}[id]; ${name}[id] = ${name}[other]; ${name}[other] = a; }`;
};

/** Fills some of a new buffer, whose definedness is then compared. */
const fill: Pattern = (draft) => {
  const { random, itemCount } = draft;
  const { type, bytes } = elementOf(draft);
  const stride = random.pick([1, 1, 2, 3]);
  const name = draft.add(`global ${type} *`, bytes * stride * (2 * itemCount + 1), {
    writtenBytes: random.pick([0, 0, bytes]),
  });
  const base = random.pick([
    "id",
    "id",
    `(${itemCount} - id)`,
    "(id + y)",
    `(x * ${itemCount / draft.shape.global[0]} + y)`,
  ]);
  const store = (at: number): string => `${name}[${base} * ${stride} + ${at}] = (${type})sum;`;
  const stores = Array.from({ length: stride }, (_, at) => (random.chance(0.9) ? store(at) : "")).join(" ");
  const guard = random.pick(["id < count", "x < count", "x > 0 && y > 0", "sum % 3", anyCondition(random, IDS).text]);
  return random.pick([
    stores,
    `if (${guard}) { ${stores} }`,
    `if (${guard}) { ${stores} } else { sum++; ${store(0)} }`,
  ]);
};

const aliased: Pattern = (draft, isFaulty) => {
  const { itemCount, random } = draft;
  const shift = isFaulty ? random.pick([1, Math.max(1, itemCount - 1)]) : random.pick([0, itemCount]);
  const first = draft.add("global uint *", 4 * (itemCount + shift));
  const second = draft.add("global uint *", 4 * itemCount, {
    alias: { of: draft.args.at(-1), offsetBytes: 4 * shift },
  });
  const [from, to] = random.shuffled([first, second]);
  const index = random.pick(["id", `(id + 1) % ${itemCount}`]);
  return `${to}[${index}] = ${from}[${index}] + 1;`;
};

const exchange: Pattern = (draft, isFaulty) => {
  const { groupSize, random } = draft;
  const { type, bytes, part } = elementOf(draft);
  const fault = faultOf(draft, isFaulty, 7);
  const index = distinctIndex(random, "lid", groupSize, 1, fault === 0);
  const length = Math.max(...Array.from({ length: groupSize }, (_, lid) => index.at({ lid }) + 1));
  const name = draft.localArray(type, bytes, length - Number(fault === 1));
  const between = fault === 2 ? "" : fault === 3 ? "barrier(CLK_GLOBAL_MEM_FENCE);" : BARRIER;
  const round = `${fault === 4 ? `if (lid != ${random.below(groupSize)}) ` : ""}${name}[${index.text}] = (${type})sum;
    ${between}
    size_t other = (lid + ${1 + random.below(3)}) % size;
    sum += ${name}[${index.text.replaceAll("lid", "other")}]${part};`;
  if (fault < 5 && random.chance(0.5)) return round;
  return `for (int round = 0; round < ${fault === 5 ? "2 + (lid == 1)" : 2}; round++) { ${round} ${fault === 6 ? "" : BARRIER} }`;
};

/** The work-items of a group pass values through global memory. */
const throughGlobal: Pattern = (draft, isFaulty) => {
  const { groupSize, itemCount, random } = draft;
  const { type, bytes, part } = elementOf(draft);
  const fault = faultOf(draft, isFaulty, 5);
  const name = draft.add(
    `global ${type} *`,
    bytes * groupSize * (itemCount + 1),
    random.chance(0.3) ? { writtenBytes: 0 } : {},
  );
  const at = (lid: string): string => `${name}[group * ${groupSize - Number(fault === 0)} + ${lid}]`;
  const barrier = "barrier(CLK_GLOBAL_MEM_FENCE);";
  const other = fault === 1 ? "lid + 1" : random.pick(["(lid + 1) % size", "lid / 2", "0"]);
  return `for (int round = 0; round < 2; round++) {
      ${at(fault === 2 ? "lid / 2" : "lid")} = (${type})sum; ${fault === 3 ? BARRIER : barrier}
      sum += ${at(other)}${part}; ${fault === 4 ? "" : barrier}
    }`;
};

/** A loop that polls memory, and either moves on or waits for ever. */
const polling: Pattern = (draft, isFaulty) => {
  const words = Array.from({ length: 8 }, (_, at) => (isFaulty && at === 5 ? at : (at + 1) % 8));
  const name = draft.add("global uint *", 32, { words });
  return `for (uint at = 1 + id % 7; at != 0; sum++) at = atomic_or(&${name}[at], 0);`;
};

const asyncCopy: Pattern = (draft, isFaulty) => {
  const { groupSize, itemCount, random } = draft;
  const { type, bytes, part } = elementOf(draft);
  const fault = faultOf(draft, isFaulty, 12);
  const groups = 1 + Math.max(...draft.items.map(({ group }) => group));
  const [length, stride] = [groupSize + random.below(3), random.pick([1, 2])];
  const tile = draft.localArray(type, bytes, length - Number(fault === 0));
  const from = draft.add(
    `global ${type} *`,
    bytes * stride * (itemCount + length),
    fault === 1 ? { writtenBytes: bytes } : {},
  );
  const to = draft.add(`global ${type} *`, bytes * groups * length - Number(fault === 2), { writtenBytes: 0 });
  const copyIn = (event: string): string =>
    `async_work_group_strided_copy(${tile}, ${from} + ${fault === 3 ? "lid" : "group"}, ${length}, ${stride}, ${event})`;
  const change = `${tile}[lid] += (${type})sum;`;
  const before = { 4: `${tile}[lid] = 0;`, 5: `${from}[id] = 1;` }[fault] ?? "";
  const during = { 6: `sum += ${tile}[lid]${part};`, 7: `event = ${copyIn("event")};` }[fault] ?? "";
  return `${before} event_t event = ${copyIn("0")}; ${during} ${fault === 8 ? "" : "wait_group_events(1, &event);"}
    ${change} ${fault === 9 ? "" : BARRIER}
    event_t last = async_work_group_copy(${to} + group * ${length - Number(fault === 10)}, ${tile}, ${length}, 0);
    wait_group_events(1, &${fault === 11 ? "event" : "last"});`;
};

const reduction: Pattern = (draft, isFaulty) => {
  const fault = faultOf(draft, isFaulty, 5);
  const name = draft.localArray("uint", 4, draft.groupSize);
  const add = `if (lid % (2 * step) == 0 && lid + step ${fault === 0 ? "<=" : "<"} size) { ${name}[lid] += ${name}[lid + step]; ${fault === 1 ? BARRIER : ""} }`;
  return `${name}[lid] = sum; ${fault === 2 ? "" : BARRIER}
    for (int step = 1; step < size; step *= 2) { ${add} ${fault === 1 || fault === 3 ? "" : BARRIER} }
    ${fault === 4 ? `if (lid == size - 1) ${name}[0] = 0;` : ""} sum = ${name}[0];`;
};

const pingPong: Pattern = (draft, isFaulty) => {
  const fault = faultOf(draft, isFaulty, 4);
  const [first, second] = [0, 1].map((which) => draft.localArray("uint", 4, draft.groupSize - Number(fault === which)));
  return `local uint *from = ${first}, *to = ${second}; from[lid] = sum; ${BARRIER}
    for (int step = 1; step < size; step *= 2) {
      if (lid >= step) to[lid] = from[lid] + from[lid - step]; ${fault === 2 ? "" : "else to[lid] = from[lid];"}
      ${BARRIER} local uint *swap = from; from = to; ${fault === 3 ? "" : "to = swap;"}
    }
    sum = from[lid];`;
};

const histogram: Pattern = (draft, isFaulty) => {
  const { random } = draft;
  const fault = faultOf(draft, isFaulty, 6);
  const bins = draft.localArray("uint", 4, 4);
  const totals = draft.add("global uint *", 16, fault === 0 ? { writtenBytes: 12 } : {});
  const keys = draft.add("global const uchar *", draft.itemCount);
  const retry = `uint seen = ${totals}[b], old; do { old = seen; seen = atomic_cmpxchg(&${totals}[b], old, old + ${bins}[b]); } while (seen != old);`;
  return `for (int b = lid; b < ${fault === 1 ? 3 : 4}; b += size) ${bins}[b] = 0; ${fault === 2 ? "" : BARRIER}
    ${fault === 3 ? `${bins}[${keys}[id] & 3]++;` : `atomic_inc(&${bins}[${keys}[id] % ${fault === 4 ? 5 : 4}]);`} ${BARRIER}
    for (int b = lid; b < 4; b += size) { ${random.chance(0.3) ? retry : `atomic_add(&${totals}[b], ${bins}[b]);`} }
    ${fault === 5 ? `sum += ${totals}[1];` : ""}`;
};

const flag: Pattern = (draft, isFaulty) => {
  const { random } = draft;
  const isLocal = random.chance(0.5);
  const name = isLocal ? draft.localArray("uint", 4, 1) : draft.add("global uint *", 4);
  const fault = faultOf(draft, isFaulty, 3);
  const raise = `if (id % 3 != 1) ${name}[0] = ${fault === 0 ? "id" : random.pick(["1", "count", "count * 2 + 1"])};
    ${fault === 1 ? `if (lid == size - 1) ${name}[0] = 77777;` : fault === 2 ? `if (lid == 1) sum += ${name}[0];` : ""}`;
  return isLocal ? `if (lid == 0) ${name}[0] = 0; ${BARRIER} ${raise} ${BARRIER} sum += ${name}[0];` : raise;
};

const convergent: Pattern = (draft, isFaulty) => {
  const { random } = draft;
  const operation = random.pick([
    BARRIER,
    BARRIER,
    "sum += work_group_reduce_add(sum);",
    "sum += sub_group_reduce_add(sum);",
  ]);
  const name = isFaulty ? "lid" : "group";
  return random.pick([
    `if (${name} != ${random.below(2)}) { ${operation} }`,
    `if (${name} & 1) { ${operation} } else { sum++; ${operation} }`,
    `for (int k = 0; k < 3; k++) if (k == ${name} % 2) { ${operation} ${random.pick(["", "break;"])} }`,
    `if (${name} == 1) return; ${operation}`,
  ]);
};

const privateArray: Pattern = (draft, isFaulty) => {
  const { random } = draft;
  const { type, part } = elementOf(draft);
  const fault = faultOf(draft, isFaulty, 4);
  const length = random.pick([3, 4, 20]);
  const index = `${anyIndex(random, IDS, 1).text} % ${length + Number(fault === 0)}`;
  const fill = `for (int k = ${Number(fault === 1)}; k < ${length}; k++) own[k][1] = (${type})(sum + k);`;
  const use = `sum += own[${index}][${fault === 2 ? "1 + (id == count - 1)" : 1}]${part};`;
  return `for (int round = 0; round < 2; round++) { ${type} own[${length}][2]; ${fault === 3 ? "if (round == 0) " : ""}${fill} ${use} }`;
};

const record: Pattern = (draft, isFaulty) => {
  const fault = faultOf(draft, isFaulty, 4);
  const name = draft.add("global Record *", 20 * draft.itemCount - Number(fault === 0), { writtenBytes: 0 });
  return `Record a, b; a.tag = id; ${fault === 1 ? "if (id != count - 1) " : ""}a.item = sum;
    for (int k = 0; k < ${fault === 2 ? 2 : 3}; k++) a.list[k] = k;
    b = a; ${name}[id] = b; sum += ${draft.random.pick(["b", `${name}[id]`])}.list[id % ${fault === 3 ? 4 : 3}];`;
};

const scalars: Pattern = (draft, isFaulty) => {
  const { random } = draft;
  const { text } = anyCondition(random, IDS);
  const use = isFaulty ? `${text} || id == count - 1` : text;
  return random.pick([
    `uint value; if (${text}) value = id; if (${use}) sum += value;`,
    `uint4 value; value.x = id; value.z = 1; value *= 2; sum += ${isFaulty ? "id == count - 1 ? value.y : " : ""}value.z;`,
    `sum += 1000 ${random.pick(["/", "%"])} (int)(id - count ${isFaulty ? "+ 1" : `- ${draft.itemCount}`});`,
    `sum += 1000 / (${anyIndex(random, IDS).text} + ${Number(!isFaulty)});`,
  ]);
};

const wrapping: Pattern = (draft, isFaulty) => {
  const name = draft.add("global uint *", 4 * (2 * draft.itemCount + 256));
  const guard = isFaulty ? "" : "if (id > 0) ";
  return draft.random.pick([
    `${guard}sum += (${name} + count)[(uint)id - 1];`,
    `${name}[(uint)id] = 1; ${guard}${name}[(uint)id - 1] = 1;`,
    `${guard}sum += ${name}[(char)(id - 1) ${isFaulty ? "" : "& 127"}];`,
    `sum += ${name}[(int)(id * ${isFaulty ? "0x40000000u" : "0x80000000u * 2"}) + 1];`,
    `sum += *(global uint *)((global char *)${name} + id * ${isFaulty ? 2 : 4});`,
  ]);
};

const image: Pattern = (draft, isFaulty) => {
  const { random, itemCount } = draft;
  const [width] = draft.shape.global;
  const fault = faultOf(draft, isFaulty, 5);
  const from = draft.add("read_only image2d_t ", 4 * itemCount, { width, writtenBytes: fault === 0 ? 0 : undefined });
  const to = draft.add("write_only image2d_t ", 4 * itemCount, { width, writtenBytes: random.pick([0, undefined]) });
  const { text } = fixedIndex(draft.shape.global.length < 3 ? "y" : "(id / width)");
  const source =
    fault === 1 || random.chance(0.5)
      ? `at + (int2)(${Number(fault === 1)}, 0)`
      : "(sampler_t)CLK_ADDRESS_CLAMP, at - 1";
  return `int2 at = (int2)(x, ${text});
    write_imageui(${to}, at${["", "", " / 2", " + 1"][fault] ?? ""}, ${fault === 4 ? "as_uint4(read_imagei" : "(read_imageui"}(${from}, ${source})) + (uint)id);`;
};

export const PATTERNS: readonly (readonly [number, Pattern])[] = [
  [8, read],
  [10, write],
  [2, gridStride],
  [3, indirect],
  [2, halves],
  [2, butterfly],
  [4, fill],
  [2, aliased],
  [5, exchange],
  [3, throughGlobal],
  [1, polling],
  [2, asyncCopy],
  [2, reduction],
  [1, pingPong],
  [2, histogram],
  [2, flag],
  [2, convergent],
  [2, privateArray],
  [1, record],
  [2, scalars],
  [2, wrapping],
  [1, image],
];
