// Declares, in OpenCL C, the variables of a kernel that came as SPIR-V, so that expressions over them compile.
//
// Each struct is rebuilt from debug information as a packed one with explicit padding, and with the members of its
// base classes as its own. A name that is a member of `this`, such as a lambda's capture, becomes a macro.

import { typeName } from "../../../builtins/types.ts";
import type { SourceUnit } from "../../../compiler/program/program.ts";
import type { SourceField, SourceType } from "../../../ir/core/debug.ts";
import type { Variable } from "../../../ir/core/module.ts";

type RecordType = Extract<SourceType, { fields: unknown }>;

const IDENTIFIER = /^[A-Za-z_]\w*$/;
/** C++ types reach much of the SYCL library through pointers. Those that are further away stay incomplete. */
const MAX_POINTER_DEPTH = 4;

export function stubsWithoutSource(
  text: string,
  variables: readonly Variable[],
): { unit: SourceUnit; stubs: string[] } {
  const types = new TypeDeclarations();
  const stubs = variables.flatMap(({ name, space, sourceType }) =>
    sourceType ? `${space === "local" ? "local " : ""}${types.nameOf(sourceType, 0)} ${name};` : [],
  );
  const self = variables.find(({ name }) => name === "this")?.sourceType;
  const members = self?.kind === "pointer" && "fields" in self.pointee ? membersOf(self.pointee) : [];
  const unqualified = new Set(text.match(/(?<!(\.|->)\s*|\w)[A-Za-z_]\w*/g));
  for (const { name } of members) {
    const isHidden = variables.some((variable) => variable.name === name);
    if (unqualified.has(name) && !isHidden) stubs.push(`#define ${name} this->${name}`);
  }
  const unit = { name: "expression", text: types.lines.join("\n"), options: "-cl-std=CL3.0", files: new Map() };
  return { unit, stubs };
}

/** A base class is a field with the name of its type. */
function membersOf({ fields }: RecordType): SourceField[] {
  return fields.flatMap((field) => {
    const { name, type, offsetBytes } = field;
    if (!("fields" in type) || (name !== type.name && name !== "")) return IDENTIFIER.test(name) ? field : [];
    return membersOf(type).map((member) => ({ ...member, offsetBytes: offsetBytes + member.offsetBytes }));
  });
}

class TypeDeclarations {
  readonly lines: string[] = [];
  /** By their fields, which a typedef shares with the record that it names. */
  private readonly tags = new Map<RecordType["fields"], string>();
  private readonly defined = new Set<string>();

  nameOf(type: SourceType, pointerDepth: number): string {
    switch (type.kind) {
      case "scalar":
        return type.scalar;
      case "vector":
        return typeName(type.scalar, type.lanes);
      case "pointer": {
        const pointee = type.pointee.sizeBytes === 0 ? "void" : this.nameOf(type.pointee, pointerDepth + 1);
        return `__typeof__(${type.space === "generic" ? "" : type.space} ${pointee} *)`;
      }
      case "array":
        return `__typeof__(${this.nameOf(type.element, pointerDepth)}[${type.length}])`;
      case "opaque":
        return `__typeof__(uchar[${type.sizeBytes}])`;
      default:
        return this.recordName(type, pointerDepth);
    }
  }

  private recordName(type: RecordType, pointerDepth: number): string {
    let tag = this.tags.get(type.fields);
    if (!tag) {
      tag = `${type.kind} ${type.name.replace(/\W.*/s, "")}_${this.tags.size}`;
      this.tags.set(type.fields, tag);
      this.lines.push(`${tag};`);
    }
    if (this.defined.has(tag) || pointerDepth > MAX_POINTER_DEPTH) return tag;
    this.defined.add(tag);
    const members: string[] = [];
    const names = new Set<string>();
    let endBytes = 0;
    const padTo = (offsetBytes: number): void => {
      if (offsetBytes > endBytes) members.push(`uchar __padding${members.length}[${offsetBytes - endBytes}];`);
    };
    for (const { name, type: member, offsetBytes } of membersOf(type).toSorted(
      (a, b) => a.offsetBytes - b.offsetBytes,
    )) {
      if (offsetBytes < endBytes || names.has(name)) continue;
      padTo(offsetBytes);
      names.add(name);
      members.push(`${this.nameOf(member, pointerDepth)} ${name};`);
      if (type.kind === "struct") endBytes = offsetBytes + member.sizeBytes;
    }
    padTo(type.sizeBytes);
    this.lines.push(`${tag} { ${members.join(" ")} } __attribute__((packed));`);
    return tag;
  }
}
