// Files, scopes and variables, from debug information. A record that is missing or makes no sense is ignored, since
// it cannot change what a kernel computes.

import type { Location, Scope, SourceType } from "../../../ir/core/debug.ts";
import type { Variable } from "../../../ir/core/module.ts";
import { demangledName } from "../../../support/demangle.ts";
import { ExternalSourceFile } from "../../../support/source.ts";
import { MAX_NESTING } from "../../limits.ts";
import { append, type SpirvModule } from "../read/module.ts";
import { type DebugRecord, DebugRecords, stringAt } from "./records.ts";
import { SourceTypes } from "./source-types.ts";

type Declaration = Pick<Variable, "name" | "sourceType" | "location">;

export interface DeclaredParameter {
  readonly name: string;
  readonly type: SourceType;
}

const PROGRAM_SCOPE: Scope = { functionName: "" };

/** The headers of the C and C++ libraries, of the compiler, and of SYCL. */
const SYSTEM_HEADER =
  /^\/usr\/(include|lib)\/|[/\\]lib[/\\]clang[/\\]|[/\\]include[/\\](sycl|syclcompat|CL|oneapi|std|c\+\+)[/\\]|[/\\]sysroot[/\\]|[/\\]libdevice[/\\]/;

export class DebugInfo {
  readonly records: DebugRecords;
  private readonly module: SpirvModule;
  private readonly readFile: (path: string) => string | undefined;
  private readonly types: SourceTypes;
  private readonly filesById = new Map<number | undefined, ExternalSourceFile | undefined>();
  private readonly filesByPath = new Map<string, ExternalSourceFile>();
  private readonly scopes = new Map<number, Scope | undefined>();
  private readonly calls = new Map<number, Location | undefined>();
  /** By the id of the `OpFunction` or `OpVariable` that each describes. */
  private readonly described = new Map<number | undefined, DebugRecord>();
  /** By the id of their function's record, in order. */
  private readonly parameters = new Map<number | undefined, DebugRecord[]>();

  constructor(module: SpirvModule, readFile: (path: string) => string | undefined = () => undefined) {
    this.module = module;
    this.readFile = readFile;
    this.records = new DebugRecords(module);
    this.types = new SourceTypes(this.records);
    for (const inst of module.globals.values()) {
      const record = this.records.of(inst);
      if (record?.kind === "LocalVariable" && record.idAt(7) !== undefined) {
        append(this.parameters, this.withoutTemplate(record.idAt(5))?.id, record);
      }
      if (record?.kind === "GlobalVariable") this.described.set(record.idAt(7), record);
      if (record?.kind === "Function" && record.dialect === "opencl") this.described.set(record.idAt(9), record);
    }
  }

  /** Undefined for line 0, which compilers give to code that has no one line. */
  location(
    fileId: number | undefined,
    line: number,
    column: number,
    scope: Scope,
    inlinedAt?: Location,
  ): Location | undefined {
    const span = line > 0 ? this.file(fileId)?.spanAt(line, column) : undefined;
    return span && (inlinedAt ? { span, scope, inlinedAt } : { span, scope });
  }

  /** A function's `DebugFunction`. One dialect names the function there, and the others link the two in its body. */
  functionRecord(functionId: number): DebugRecord | undefined {
    const link = this.module.bodies
      .get(functionId)
      ?.find((inst) => this.records.of(inst)?.kind === "FunctionDefinition");
    return link ? this.withoutTemplate(this.records.of(link)?.idAt(0)) : this.described.get(functionId);
  }

  /** Undefined unless it declares that many. Once an optimiser has removed one, positions no longer match. */
  parametersOf(functionId: number, count: number): DeclaredParameter[] | undefined {
    const records = this.parameters.get(this.functionRecord(functionId)?.id ?? 0);
    if (records?.length !== count) return undefined;
    return records.map((record) => ({ name: record.text(0), type: this.types.describe(record.idAt(1)) }));
  }

  /** Undefined for a scope outside any function. */
  scope(id: number | undefined, depth = 0): Scope | undefined {
    const record = depth < MAX_NESTING ? this.records.find(id) : undefined;
    if (!record) return undefined;
    if (!this.scopes.has(record.id)) this.scopes.set(record.id, this.createScope(record, depth));
    return this.scopes.get(record.id);
  }

  /** The place of the call that a `DebugInlinedAt` stands for. */
  call(id: number | undefined, depth = 0): Location | undefined {
    const record = depth < MAX_NESTING ? this.records.find(id) : undefined;
    if (record?.kind !== "InlinedAt") return undefined;
    if (!this.calls.has(record.id)) {
      const hasColumn = record.dialect === "shader200";
      const [scopeId, outerId] = record.idsFrom(hasColumn ? 2 : 1);
      const [scope, outer] = [this.scope(scopeId), this.call(outerId, depth + 1)];
      const column = hasColumn ? record.number(1) : 0;
      const own = scope && this.location(this.sourceOfScope(scopeId), record.number(0), column, scope, outer);
      this.calls.set(record.id, own ?? outer);
    }
    return this.calls.get(record.id);
  }

  globalVariable(id: number, sizeBytes: number): Declaration | undefined {
    const record = this.described.get(id);
    return record?.kind === "GlobalVariable" ? this.declaration(record, sizeBytes) : undefined;
  }

  /** Of a local or global variable. Undefined if the memory is not the variable, but a part of it or a pointer to it. */
  declaration(record: DebugRecord, sizeBytes: number, inlinedAt?: Location): Declaration | undefined {
    const sourceType = this.types.describe(record.idAt(1));
    const scope = this.scope(record.idAt(5)) ?? PROGRAM_SCOPE;
    // A variable that the compiler made up, such as `this`, has no file or line.
    const location =
      this.location(record.idAt(2), record.number(3), record.number(4), scope, inlinedAt) ??
      this.location(this.sourceOfScope(record.idAt(5)), 1, 0, scope, inlinedAt);
    const name = record.text(0);
    if (sourceType.sizeBytes !== sizeBytes) return undefined;
    return location ? { name, sourceType, location } : { name };
  }

  private createScope(record: DebugRecord, depth: number): Scope | undefined {
    switch (record.kind) {
      case "Function":
        return { functionName: demangledName(record.text(0)) };
      case "TypeTemplate":
        return this.scope(record.idAt(0), depth + 1);
      case "LexicalBlockDiscriminator":
        return this.scope(record.idAt(2), depth + 1);
      case "LexicalBlock": {
        const parent = this.scope(record.idAt(3), depth + 1);
        return parent && { functionName: parent.functionName, parent };
      }
      default:
        return undefined;
    }
  }

  private sourceOfScope(id: number | undefined): number | undefined {
    const record = this.withoutTemplate(id);
    return record?.idAt(record.kind === "Function" ? 2 : 0);
  }

  private withoutTemplate(id: number | undefined): DebugRecord | undefined {
    const record = this.records.find(id);
    return record?.kind === "TypeTemplate" ? this.records.find(record.idAt(0)) : record;
  }

  /** From the id of an `OpString` or of a `DebugSource`. */
  private file(id: number | undefined): ExternalSourceFile | undefined {
    if (!this.filesById.has(id)) {
      const path = this.records.find(id)?.text(0) ?? stringAt(this.module, id);
      const file = this.filesByPath.get(path) ?? new ExternalSourceFile(path, SYSTEM_HEADER.test(path), this.readFile);
      this.filesByPath.set(path, file);
      this.filesById.set(id, path ? file : undefined);
    }
    return this.filesById.get(id);
  }
}
