// Splits a function's instructions into blocks, and takes the debug instructions out of them: each other instruction
// gets its location, and each variable its declaration.
//
// A line or a scope holds until the next one in the module's order, which is why this is a pass of its own.

import type { Location, Scope } from "../../../ir/core/debug.ts";
import type { Variable } from "../../../ir/core/module.ts";
import type { FunctionSource } from "../body.ts";
import type { Instruction } from "../read/binary.ts";
import { PARAMETER_ATTRIBUTE } from "../read/enumerants.ts";
import { malformed } from "../read/errors.ts";
import type { UnitTranslator } from "../unit.ts";
import type { DebugRecord } from "./records.ts";

export interface LocatedBlock {
  readonly label: number;
  readonly insts: Instruction[];
  /** One for each instruction. */
  readonly locations: (Location | undefined)[];
}

export interface LocatedBody {
  readonly blocks: readonly LocatedBlock[];
  /** Of the function itself. */
  readonly location: Location | undefined;
  /** Those that have a declaration, by the id of their `OpVariable` or `ByVal` parameter. */
  readonly variables: ReadonlyMap<number, Variable>;
}

type Line = readonly [fileId: number | undefined, line: number, column: number];

const NO_LINE: Line = [undefined, 0, 0];
const DEREF = 0;

export function locateBody(unit: UnitTranslator, { header, body, sourceName }: FunctionSource): LocatedBody {
  const { debug } = unit;
  const blocks: LocatedBlock[] = [];
  const variables = new Map<number, Variable>();
  /** The id of the value that was last stored through each pointer. */
  const lastStored = new Map<number | undefined, number>();
  const definition = debug.functionRecord(header.id);
  // With `OpLine` alone, the whole function is one scope.
  const ownScope: Scope = debug.scope(definition?.id) ?? { functionName: sourceName };
  let scope: Scope | undefined = ownScope;
  let inlinedAt: Location | undefined;
  let line = NO_LINE;
  let location: Location | undefined;

  for (const inst of body) {
    const record = debug.records.of(inst);
    if (inst.op === "Line") line = [inst.at(0), inst.at(1), inst.at(2)];
    else if (record?.kind === "Line") line = [record.idAt(0), record.number(1), record.number(3)];
    else if (inst.op === "NoLine" || record?.kind === "NoLine") line = NO_LINE;
    else if (record?.kind === "Scope") [scope, inlinedAt] = [debug.scope(record.idAt(0)), debug.call(record.idAt(1))];
    else if (record?.kind === "NoScope") [scope, inlinedAt] = [undefined, undefined];
    else {
      if (record?.kind === "Declare") declare(unit, record, inlinedAt, lastStored, variables);
      else if (inst.op === "Label") blocks.push({ label: inst.id, insts: [], locations: [] });
      else if (!record && !(inst.op === "FunctionParameter" && blocks.length === 0)) {
        const block = blocks.at(-1) ?? malformed("an instruction comes before its function's first block");
        if (definition && inst.op === "Store") lastStored.set(unit.module.castChain(inst.at(0)).at(-1)?.id, inst.at(1));
        block.insts.push(inst);
        block.locations.push(location);
      }
      continue;
    }
    location = scope && (debug.location(...line, scope, inlinedAt) ?? inlinedAt);
  }

  const own = definition && debug.location(definition.idAt(2), definition.number(3), 0, ownScope);
  return { blocks, location: own, variables };
}

function declare(
  unit: UnitTranslator,
  record: DebugRecord,
  inlinedAt: Location | undefined,
  lastStored: ReadonlyMap<number | undefined, number>,
  variables: Map<number, Variable>,
): void {
  const { module, types, debug } = unit;
  const operations = debug.records.find(record.idAt(2))?.idsFrom(0) ?? [];
  const named = module.castChain(record.idAt(1)).at(-1);
  // Clang describes a parameter that is passed in memory by a variable that holds its address.
  const isIndirect = operations.some((id) => debug.records.find(id)?.number(0) === DEREF);
  const storage = isIndirect ? module.castChain(lastStored.get(named?.id)).at(-1) : named;
  const local = debug.records.find(record.idAt(0));
  if (!storage || local?.kind !== "LocalVariable" || variables.has(storage.id)) return;
  const isByValue =
    storage.op === "FunctionParameter" && module.hasParameterAttribute(storage.id, PARAMETER_ATTRIBUTE.ByVal);
  if (!isByValue && (storage.op !== "Variable" || module.globals.has(storage.id))) return;

  const type = types.pointeeOf(types.get(storage.typeId));
  const { sizeBytes } = type;
  const declaration = debug.declaration(local, sizeBytes, inlinedAt);
  if (!declaration) return;
  const alignBytes = unit.alignmentOf(storage.id, type);
  variables.set(storage.id, {
    ...declaration,
    space: "private",
    sizeBytes,
    alignBytes,
    linkage: "internal",
    outlivesScope: true,
  });
}
