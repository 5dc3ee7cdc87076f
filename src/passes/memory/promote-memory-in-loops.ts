// Keeps in a register a piece of memory that a loop reads or accumulates into on every trip. The
// loop works on a new private variable, which is loaded before it and stored back after it.
//
// The program must have been about to make the same access, or the load could fault and the store
// could race. So the access has to be on the way to every exit but the header's, and the copies
// are made only if the header's test passes the first time.
// Needs: scalar code, with invariant addresses hoisted.
// Gives: variables for `promoteVariables`, in one level of each nest. It tells whether there are any.
// Keeps: reducibility.

import { definingBlocks, type IncomingEdge, splitEdge } from "../../ir/analysis/cfg.ts";
import { canonicaliseLoops, type Loop, type LoopForest } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import { type Block, type Func, TRUE, type Value, type Variable } from "../../ir/core/module.ts";
import { type Access, OPS } from "../../ir/core/ops.ts";
import { sizeBytes, type Type, VOID } from "../../ir/core/types.ts";
import { dependsOnlyOnOperands } from "../scalar/simplify/value-table.ts";
import { Aliases, type AliasFacts, type Footprint, isSameBytes, type PlainAccess } from "./aliases.ts";
import { LoopWrites } from "./loop-writes.ts";

/** The most places that are tried in one loop. More would only be spilled. */
const MAX_PLACES = 32;

interface Site {
  readonly access: PlainAccess;
  readonly footprint: Footprint;
  /** The first trip makes this access, if it passes the leading test. */
  readonly isCertain: boolean;
}

/** Some bytes, with all the accesses to them in a loop. */
interface Place {
  readonly address: Value;
  readonly type: Type;
  readonly attr: Access;
  readonly accesses: readonly PlainAccess[];
  readonly isWritten: boolean;
}

interface Plan {
  readonly loop: Loop;
  readonly exits: readonly IncomingEdge[];
  /** The exit from a header that does nothing but decide whether to go on. */
  readonly leadingExit: IncomingEdge | undefined;
  readonly places: readonly Place[];
}

export function promoteMemoryInLoops(fn: Func, facts: AliasFacts): boolean {
  const forest = canonicaliseLoops(fn);
  if (forest.loops.length === 0) return false;
  const aliases = new Aliases(fn, facts);
  const homes = definingBlocks(fn);
  const waiting = new Set<Loop>();
  const plans: Plan[] = [];
  for (const loop of forest.loops) {
    const plan = waiting.has(loop) ? undefined : planLoop(loop, forest, aliases, homes);
    if (!plan) continue;
    plans.push(plan);
    for (let around = loop.parent; around; around = around.parent) waiting.add(around);
  }
  for (const plan of plans) carryOut(fn, plan);
  return plans.length > 0;
}

function planLoop(
  loop: Loop,
  forest: LoopForest,
  aliases: Aliases,
  homes: ReadonlyMap<Value, Block>,
): Plan | undefined {
  const { header } = loop;
  const exits = forest.exits(loop);
  const onlyTests = header.terminator.kind === "branch" && header.insts.every(({ op }) => OPS[op].effect === "pure");
  const leadingExit = onlyTests ? exits.find(({ from }) => from === header) : undefined;
  const ends = [loop.backEdges[0], ...exits.filter((exit) => exit !== leadingExit)];

  const sites: Site[] = [];
  for (const block of loop.blocks) {
    const isCertain = ends.every(({ from }) => forest.dominators.dominates(block, from));
    for (const access of block.insts) {
      if (access.op !== "load" && access.op !== "store") continue;
      sites.push({ access, footprint: aliases.footprint(access), isCertain });
    }
  }

  const tried: Site[] = [];
  for (const site of sites) {
    const home = homes.get(site.access.args[0]);
    if (!site.isCertain || site.access.attr.volatile || (home && forest.contains(loop, home))) continue;
    if (tried.length < MAX_PLACES && !tried.some((other) => isSameBytes(other.footprint, site.footprint)))
      tried.push(site);
  }
  if (tried.length === 0) return undefined;
  const writes = new LoopWrites(loop, aliases);
  const places = tried.flatMap((site) => placeOf(site, sites, writes, aliases) ?? []);
  return places.length > 0 ? { loop, exits, leadingExit, places } : undefined;
}

function placeOf(site: Site, sites: readonly Site[], writes: LoopWrites, aliases: Aliases): Place | undefined {
  const { access, footprint } = site;
  const same = sites.filter((other) => isSameBytes(other.footprint, footprint));
  const isWritten = same.some((other) => other.access.op === "store");
  if (isWritten) {
    if (writes.clobbersBytes(footprint)) return undefined;
    if (!same.some((other) => other.access.op === "store" && other.isCertain)) return undefined;
    const overlapping = sites.filter((other) => aliases.mayOverlap(other.footprint, footprint));
    if (overlapping.length > same.length) return undefined;
  } else if (!dependsOnlyOnOperands(access) && writes.mayChange(footprint)) {
    return undefined;
  }
  const accesses = same.map((other) => other.access);
  return { address: access.args[0], type: footprint.type, attr: access.attr, accesses, isWritten };
}

function carryOut(fn: Func, { loop, exits, leadingExit, places }: Plan): void {
  const [entry] = loop.entries;
  const build = new Builder(fn, entry.from);
  const intoLoop = entry.from.terminator;
  const guard = leadingExit ? emitFirstTest(loop, leadingExit, build) : TRUE;
  const guarded = (onward: Block["terminator"], body: () => void): void => {
    build.when(guard, body);
    build.block.terminator = onward;
  };

  const caches = places.map((place) => ({ ...place, cache: redirectToVariable(place, build) }));
  guarded(intoLoop, () => {
    for (const { address, type, attr, cache, accesses } of caches) {
      build.location = accesses[0].location;
      build.store(cache, build.load(type, address, attr), privateAccess(type));
    }
  });

  const written = caches.filter(({ isWritten }) => isWritten);
  for (const { edge } of written.length > 0 ? exits : []) {
    build.block = splitEdge(fn, edge);
    guarded(build.block.terminator, () => {
      for (const { address, type, attr, cache, accesses } of written) {
        build.location = accesses[0].location;
        build.store(address, build.load(type, cache, privateAccess(type)), attr);
      }
    });
  }
}

/** Whether the header, run with the values that the loop starts from, stays in the loop. */
function emitFirstTest({ header, entries }: Loop, exit: IncomingEdge, build: Builder): Value {
  const copies = new Map(header.params.map((param, index) => [param, entries[0].edge.args[index]]));
  const copyOf = (value: Value): Value => copies.get(value) ?? value;
  build.location = header.terminator.location;
  for (const inst of header.insts) copies.set(inst, build.emit(inst.op, inst.type, inst.args.map(copyOf), inst.attr));
  const test = copyOf(header.terminator.args[0]);
  return exit.edge === header.terminator.edges[0] ? build.not(test) : test;
}

function privateAccess(type: Type): Access {
  return { space: "private", alignBytes: sizeBytes(type) };
}

/** Gives the variable's address. */
function redirectToVariable({ type, accesses }: Place, build: Builder): Value {
  const bytes = sizeBytes(type);
  const variable: Variable = { name: "", space: "private", sizeBytes: bytes, alignBytes: bytes, linkage: "internal" };
  build.fn.variables.push(variable);
  build.emit("declare", VOID, [], variable);
  const cache = build.address(variable);
  for (const access of accesses) {
    access.args[0] = cache;
    access.attr = privateAccess(type);
  }
  return cache;
}
