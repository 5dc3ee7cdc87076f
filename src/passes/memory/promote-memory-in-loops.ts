// Scalar promotion in loops, as in LLVM's LICM: keeps in a register a location that a loop accesses at
// an invariant address. The accesses are redirected to a new private variable, which is loaded in the
// preheader and stored back at the exits.
//
// A speculative load could fault, and a speculative store could race. So the access must dominate the
// latch and every exit except the header's, and the load and store are guarded by a copy of the
// header's test.
// Needs: scalar code, with invariant addresses hoisted.
// Gives: variables for `promoteVariables`, in the innermost eligible loops. Returns whether there are
// any.
// Keeps: reducibility.

import { type IncomingEdge, splitEdge } from "../../ir/analysis/cfg.ts";
import { canonicaliseLoops, type Loop, type LoopForest } from "../../ir/analysis/loops.ts";
import { Builder } from "../../ir/core/builder.ts";
import type { MarkMap } from "../../ir/core/mark-map.ts";
import { type Block, type Func, TRUE, type Value, type Variable } from "../../ir/core/module.ts";
import { type Access, OPS } from "../../ir/core/ops.ts";
import { sizeBytes, type Type, VOID } from "../../ir/core/types.ts";
import { TUNING } from "../../target/tuning.ts";
import { dependsOnlyOnOperands } from "../scalar/simplify/value-table.ts";
import { Aliases, type AliasFacts, type Footprint, isSameBytes, type PlainAccess } from "./aliases.ts";
import { LoopWrites } from "./loop-writes.ts";

interface LoopAccess {
  readonly access: PlainAccess;
  readonly footprint: Footprint;
  /** The access is guaranteed to run in the first iteration, if the header's test passes. */
  readonly alwaysRuns: boolean;
}

/** A location to promote, with all of the loop's accesses to it. */
interface PromotedLocation {
  readonly address: Value;
  readonly type: Type;
  readonly attr: Access;
  readonly accesses: readonly PlainAccess[];
  readonly isWritten: boolean;
}

interface LoopPromotion {
  readonly loop: Loop;
  readonly exits: readonly IncomingEdge[];
  /** The header's exit edge, if the header has no side effects and only tests whether to continue. */
  readonly headerExit: IncomingEdge | undefined;
  readonly locations: readonly PromotedLocation[];
}

export function promoteMemoryInLoops(fn: Func, facts: AliasFacts): boolean {
  const forest = canonicaliseLoops(fn);
  if (forest.loops.length === 0) return false;
  const aliases = new Aliases(fn, facts);
  const definedIn = forest.definitions();
  const deferred = new Set<Loop>();
  const promotions: LoopPromotion[] = [];
  for (const loop of forest.loops) {
    const promotion = deferred.has(loop) ? undefined : planLoop(loop, forest, aliases, definedIn);
    if (!promotion) continue;
    promotions.push(promotion);
    for (let outer = loop.parent; outer; outer = outer.parent) deferred.add(outer);
  }
  for (const promotion of promotions) promote(fn, promotion);
  return promotions.length > 0;
}

function planLoop(
  loop: Loop,
  forest: LoopForest,
  aliases: Aliases,
  definedIn: MarkMap<Block>,
): LoopPromotion | undefined {
  const { header } = loop;
  const exits = forest.exits(loop);
  const onlyTests = header.terminator.kind === "branch" && header.insts.every(({ op }) => OPS[op].effect === "pure");
  const headerExit = onlyTests ? exits.find(({ from }) => from === header) : undefined;
  const ends = [loop.backEdges[0], ...exits.filter((exit) => exit !== headerExit)];

  const sites: LoopAccess[] = [];
  for (const block of loop.blocks) {
    const alwaysRuns = ends.every(({ from }) => forest.dominators.dominates(block, from));
    for (const access of block.insts) {
      if (access.op !== "load" && access.op !== "store") continue;
      sites.push({ access, footprint: aliases.footprint(access), alwaysRuns });
    }
  }

  const candidates: LoopAccess[] = [];
  for (const site of sites) {
    const definition = definedIn.get(site.access.args[0]);
    if (!site.alwaysRuns || site.access.attr.volatile || (definition && forest.contains(loop, definition))) continue;
    if (
      candidates.length < TUNING.maxPromotedLocations &&
      !candidates.some((other) => isSameBytes(other.footprint, site.footprint))
    )
      candidates.push(site);
  }
  if (candidates.length === 0) return undefined;
  const writes = new LoopWrites(loop, aliases);
  const locations = candidates.flatMap((site) => promotableLocation(site, sites, writes, aliases) ?? []);
  return locations.length > 0 ? { loop, exits, headerExit, locations } : undefined;
}

function promotableLocation(
  site: LoopAccess,
  sites: readonly LoopAccess[],
  writes: LoopWrites,
  aliases: Aliases,
): PromotedLocation | undefined {
  const { access, footprint } = site;
  const same = sites.filter((other) => isSameBytes(other.footprint, footprint));
  const isWritten = same.some((other) => other.access.op === "store");
  if (isWritten) {
    if (writes.clobbersBytes(footprint)) return undefined;
    if (!same.some((other) => other.access.op === "store" && other.alwaysRuns)) return undefined;
    const overlapping = sites.filter((other) => aliases.mayOverlap(other.footprint, footprint));
    if (overlapping.length > same.length) return undefined;
  } else if (!dependsOnlyOnOperands(access) && writes.mayChange(footprint)) {
    return undefined;
  }
  const accesses = same.map((other) => other.access);
  return { address: access.args[0], type: footprint.type, attr: access.attr, accesses, isWritten };
}

function promote(fn: Func, { loop, exits, headerExit, locations }: LoopPromotion): void {
  const [entry] = loop.entries;
  const build = new Builder(fn, entry.from);
  const intoLoop = entry.from.terminator;
  const guard = headerExit ? emitFirstTest(loop, headerExit, build) : TRUE;
  const guarded = (onward: Block["terminator"], body: () => void): void => {
    build.when(guard, body);
    build.block.terminator = onward;
  };

  const promoted = locations.map((location) => ({ ...location, slot: redirectToVariable(location, build) }));
  guarded(intoLoop, () => {
    for (const { address, type, attr, slot, accesses } of promoted) {
      build.location = accesses[0].location;
      build.store(slot, build.load(type, address, attr), privateAccess(type));
    }
  });

  const written = promoted.filter(({ isWritten }) => isWritten);
  for (const { edge } of written.length > 0 ? exits : []) {
    build.block = splitEdge(fn, edge);
    guarded(build.block.terminator, () => {
      for (const { address, type, attr, slot, accesses } of written) {
        build.location = accesses[0].location;
        build.store(address, build.load(type, slot, privateAccess(type)), attr);
      }
    });
  }
}

/** Emits a copy of the header's test for the first iteration. It is true if the loop body runs at least once. */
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

/** Redirects a location's accesses to a new private variable, and returns that variable's address. */
function redirectToVariable({ type, accesses }: PromotedLocation, build: Builder): Value {
  const bytes = sizeBytes(type);
  const variable: Variable = { name: "", space: "private", sizeBytes: bytes, alignBytes: bytes, linkage: "internal" };
  build.fn.variables.push(variable);
  build.emit("declare", VOID, [], variable);
  const slot = build.address(variable);
  for (const access of accesses) {
    access.args[0] = slot;
    access.attr = privateAccess(type);
  }
  return slot;
}
