// Structs in device memory that a tool's TypeScript, its instrumentation and its runtime library share.
// Each is declared once, which gives both its offsets and its OpenCL C.

import { alignUp } from "../../ir/core/launch-block.ts";
import { defined } from "../../support/assert.ts";

export interface Layout<Field extends string> {
  readonly at: Readonly<Record<Field, number>>;
  /** A multiple of 8. */
  readonly bytes: number;
}

export class Records {
  readonly typedefs = new Map<string, string>();
  private readonly typeBytes = new Map([
    ["uint", 4],
    ["ulong", 8],
  ]);

  /** A field's type is a pointer, `uint`, `ulong` or an earlier record, and may end in a count: `uint[3]`. */
  define<Field extends string>(name: string, fields: Record<Field, string>): Layout<Field> {
    const at = {} as Record<Field, number>;
    const members: string[] = [];
    let end = 0;
    for (const field of Object.keys(fields) as Field[]) {
      const [type, count] = fields[field].split(/[[\]]/);
      const bytes = type.endsWith("*") ? 8 : defined(this.typeBytes.get(type), `the size of ${type}`);
      at[field] = alignUp(end, Math.min(bytes, 8));
      end = at[field] + bytes * Number(count ?? 1);
      members.push(`${type} ${field}${count ? `[${count}]` : ""};`);
    }
    this.typeBytes.set(name, alignUp(end, 8));
    this.typedefs.set(name, `typedef struct __attribute__((aligned(8))) { ${members.join(" ")} } ${name};`);
    return { at, bytes: alignUp(end, 8) };
  }
}
