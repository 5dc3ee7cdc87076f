// Random statements in which work-items meet, with no race and a result that no schedule changes.
// Memory is shared only between barriers, and contended atomics commute or hand out tickets.

import type { Random } from "../../random.ts";
import type { Choices } from "./choices.ts";
import { type Code, fixed, statement } from "./code.ts";
import type { Expressions, Scope } from "./expressions.ts";

const COMMUTING = ["add", "xor", "min", "max", "or", "and"];
const COLLECTIVES = ["reduce", "scan_inclusive", "scan_exclusive"];
const WAIT_LOCAL = "barrier(CLK_LOCAL_MEM_FENCE);\n";
const WAIT_GLOBAL = "barrier(CLK_GLOBAL_MEM_FENCE);\n";
const WAIT_SUB_GROUP = "sub_group_barrier(CLK_LOCAL_MEM_FENCE);\n";

export class Sharing {
  private readonly choices: Choices;
  private readonly random: Random;
  private readonly expressions: Expressions;

  constructor(choices: Choices, expressions: Expressions) {
    this.choices = choices;
    this.random = choices.random;
    this.expressions = expressions;
  }

  /** `totals` has four words for each operation that commutes, then the tickets, their digest and a long sum. */
  atomic(scope: Scope): Code {
    const { random, expressions } = this;
    const value = (type = "uint") => expressions.value(type, scope, random.below(2));
    const operation = random.pick(COMMUTING);
    const total = (name: string) => [`totals + ${COMMUTING.indexOf(name) * 4} + `, expressions.index(4, scope)];
    const own = random.pick(["q", "own + id * 4", ...(scope.seesGroups ? ["(local uint *)slots + lid"] : [])]);
    const relaxed = "memory_order_relaxed, memory_scope_device";
    const retry = (): Code => {
      const swap = "do { old = seen; seen = atomic_cmpxchg(word, old, old + step); } while (seen != old);";
      return statement`{ global uint *word = ${total("add")}; uint step = ${value()}, old, seen = 0; ${swap} }\n`;
    };
    const typed = () => ["(global atomic_uint *)(", ...total(operation), ")"];
    return this.choices.choose("atomic", [
      [4, () => statement`atomic_${operation}(${total(operation)}, ${value()});\n`],
      [1, () => statement`atomic_fetch_${operation}_explicit(${typed()}, ${value()}, ${relaxed});\n`],
      [1, () => statement`atomic_${random.pick(["inc", "dec"])}(${total("add")});\n`],
      [1, () => statement`atomic_xor(totals + 25, atomic_inc(totals + 24) * 0x9e3779b1);\n`],
      [1, () => statement`atom_add((global ulong *)totals + 13, ${value("ulong")});\n`],
      [1, retry],
      [3, () => statement`v2 += atomic_${random.pick([operation, "sub", "xchg"])}(${own}, ${value()});\n`],
      [1, () => statement`v2 += atomic_cmpxchg(${own}, ${expressions.small(scope)} % 8, ${value()});\n`],
    ]);
  }

  /** For where the whole group arrives together. Each leaves `tile` and `scratch` free for the next. */
  inGroup(scope: Scope): Code {
    const { random, expressions } = this;
    const value = () => expressions.value("uint", scope, random.below(2));
    const tile = scope.isKernel ? random.pick(["tile", "scratch"]) : "tile";
    const other = () => ["(", expressions.index(1024, scope), ") % size"];
    const fill = () => [`${tile}[lid] = `, value(), `;\n${WAIT_LOCAL}`];
    const read = (index) => [`v2 = v2 * 5 + ${tile}[`, ...index, `];\n${WAIT_LOCAL}`];
    const halve = `for (int span = 1; span < size; span *= 2) {
if (lid % (2 * span) == 0 && lid + span < size) ${tile}[lid] += ${tile}[lid + span];\n${WAIT_LOCAL}}\n`;
    const fetch = `{ event_t copy = async_work_group_copy(${tile}, in + group, size, 0); wait_group_events(1, &copy); }\n`;
    const count = () => [`atomic_${random.pick(COMMUTING)}(${tile}, `, value(), `);\n${WAIT_LOCAL}`];
    return this.choices.choose("group", [
      [6, () => statement`${fill()}${read(random.pick([other(), ["size - 1 - lid"], ["(lid + 1) % size"]]))}`],
      [2, () => statement`if (lid == 0) ${tile}[0] = 77;\n${WAIT_LOCAL}${count()}${read([0])}`],
      [1, () => statement`${fill()}${halve}${read([0])}`],
      [scope.isKernel && 2, () => statement`${WAIT_GLOBAL}v2 ^= own[(id - lid + ${other()}) * 4];\n${WAIT_GLOBAL}`],
      [scope.isKernel && 2, () => statement`${WAIT_LOCAL}v2 ^= slots[${other()}];\n${WAIT_LOCAL}`],
      [scope.isKernel, () => statement`${fetch}${read(other())}`],
      [2, () => statement`${WAIT_LOCAL}`],
      [2, () => this.collective("work_group", "0, 0, 0", scope)],
    ]);
  }

  /** For where a whole sub-group arrives together. Its size is the implementation's choice. */
  inSubGroup(scope: Scope): Code {
    const { random, expressions } = this;
    this.choices.isPortable = false;
    const lane = `${random.pick(scope.uniforms)} % get_sub_group_size()`;
    const next = "lid - get_sub_group_local_id() + (get_sub_group_local_id() + 1) % get_sub_group_size()";
    const rotate = `${WAIT_SUB_GROUP}v2 ^= lanes[${next}];\n${WAIT_SUB_GROUP}`;
    if (!scope.isKernel || random.chance(0.75)) return this.collective("sub_group", lane, scope);
    return statement`lanes[lid] = ${expressions.value("uint", scope, 1)};\n${rotate}`;
  }

  private collective(prefix: string, source: string, scope: Scope): Code {
    const { random, expressions } = this;
    const type = random.pick(["uint", "uint", "int", "ulong"]);
    const value = expressions.value(type, scope, random.below(2));
    const operation = random.pick(type === "int" ? ["min", "max"] : ["add", "add", "min", "max"]);
    const result = random.weighted([
      [4, () => fixed`${prefix}_${random.pick(COLLECTIVES)}_${operation}(${value})`],
      [1, () => fixed`${prefix}_broadcast(${value}, ${source})`],
      [1, () => fixed`!${prefix}_${random.pick(["any", "all"])}(${expressions.condition(scope)})`],
    ]);
    return statement`v2 = v2 * 7 + ${result};\n`;
  }
}
