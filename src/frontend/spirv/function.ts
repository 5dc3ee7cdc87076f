// The state of translating one function: the insertion point, and the IR value of each id.
//
// A value that is defined outside the function is made when it is first used, in a prologue block that dominates
// the rest.

import type { Builder } from "../../ir/core/builder.ts";
import { type Block, constant, integerValue, type Value, type Variable } from "../../ir/core/module.ts";
import type { Access } from "../../ir/core/ops.ts";
import { I64, VOID } from "../../ir/core/types.ts";
import { isWellTyped } from "../../ir/verify/verify-types.ts";
import { isComposite, isZero, scalarConstant } from "./constants.ts";
import { readBuiltInVariable } from "./instructions/built-in-variables.ts";
import { HANDLERS } from "./instructions/handlers.ts";
import { type Place, privatePlace, readPlace, writePlace } from "./places.ts";
import { type Instruction, idText } from "./read/binary.ts";
import { DECORATION } from "./read/enumerants.ts";
import { malformed, unsupported } from "./read/errors.ts";
import { describeUnknownOpcode, type Opcode } from "./read/opcodes.ts";
import { asNumber, asPointer, isAggregate, isNumber, type SpirvType } from "./types.ts";
import type { UnitTranslator } from "./unit.ts";

/** Gives the result's value, if the instruction has one. */
export type Handler = (fx: FunctionTranslator, inst: Instruction) => Value | undefined;
export type Handlers = Readonly<Partial<Record<Opcode, Handler>>>;

export interface Typed {
  readonly value: Value;
  readonly type: SpirvType;
}

export class FunctionTranslator {
  readonly unit: UnitTranslator;
  readonly build: Builder;
  /** The block at whose end the prologue goes on. */
  prologue: Block;
  /** Whether it was compiled without optimisation, so that its subscripts and copies are still those of the source. */
  isAsWritten = false;
  /** Pointers into the private copies of built-in variables, whatever storage class their types name. */
  readonly builtInPointers = new Set<Value>();
  /** The private variable for each `OpVariable` of the function. */
  readonly variables = new Map<number, Variable>();
  private readonly values = new Map<number, Value>();

  constructor(unit: UnitTranslator, build: Builder) {
    this.unit = unit;
    this.build = build;
    this.prologue = build.block;
  }

  value(id: number): Value {
    return this.values.get(id) ?? this.materialise(id);
  }

  typed(id: number): Typed {
    return { value: this.value(id), type: this.unit.types.of(id) };
  }

  /** An integer, with the sign bit of an odd width copied through the rest of its IR type. */
  signed(id: number): Value {
    const value = this.value(id);
    const spareBits = value.type.bits - asNumber(this.unit.types.of(id)).bits;
    return spareBits === 0 ? value : this.build.op("ashr", this.build.op("shl", value, spareBits), spareBits);
  }

  /** A scalar integer as an `i64`. Indices are signed. */
  index(id: number): Value {
    if (asNumber(this.unit.types.of(id), "int").lanes > 1) malformed(`the index ${idText(id)} is a vector`);
    const value = this.signed(id);
    const known = integerValue(value);
    return known === undefined ? this.build.resize(value, I64, true) : constant(I64, known);
  }

  /** Of an operand that must be a constant. */
  integer(id: number): number {
    return Number(integerValue(this.value(id)) ?? this.unit.integerConstant(id));
  }

  resultType(inst: Instruction): SpirvType {
    return this.unit.types.get(inst.typeId);
  }

  /** What a pointer points to, with its type's natural alignment. */
  place(pointerId: number): Place {
    const { value: pointer, type } = this.typed(pointerId);
    const pointee = this.unit.types.pointeeOf(type);
    const space = this.builtInPointers.has(pointer) ? "private" : asPointer(type).space;
    const access: Access = { space, alignBytes: pointee.alignBytes };
    return { pointer, type: pointee, access };
  }

  /** Makes a private variable, and begins its lifetime. */
  temporary(type: SpirvType, alignBytes = type.alignBytes): Place {
    const variable: Variable = {
      name: "",
      space: "private",
      sizeBytes: type.sizeBytes,
      alignBytes,
      linkage: "internal",
    };
    return privatePlace(this.declare(variable), type);
  }

  declare(variable: Variable): Value {
    this.build.fn.variables.push(variable);
    // The debugger tells the copies of an inlined variable apart by where each is declared.
    this.build.emit("declare", VOID, [], variable).location = variable.location ?? this.build.location;
    return this.build.address(variable);
  }

  define(inst: Instruction, value: Value): void {
    const type = this.resultType(inst);
    if (value.type !== type.ir) malformed("the result type does not fit the operands");
    const hasSpareBits =
      type.kind === "int" && type.bits < type.ir.bits && value.op !== "param" && value.op !== "const";
    this.values.set(inst.id, hasSpareBits ? this.build.op("and", value, (1n << BigInt(type.bits)) - 1n) : value);
  }

  /** Translates any instruction but a terminator or a phi. The IR's typing rules stand in for SPIR-V's. */
  translate(inst: Instruction): void {
    if (!inst.op) unsupported(describeUnknownOpcode(inst.opcode));
    const handler = HANDLERS[inst.op] ?? malformed(`Op${inst.op} is out of place`);
    const { insts } = this.build.block;
    const first = insts.length;
    const value = handler(this, inst);
    for (let index = first; index < insts.length; index++) {
      if (!isWellTyped(insts[index])) malformed("the operands have the wrong types");
    }
    if (value && inst.typeId !== 0 && this.resultType(inst).kind !== "void") this.define(inst, value);
    this.unit.checkSize();
  }

  inPrologue<T>(emit: () => T): T {
    const { build } = this;
    const { block, location } = build;
    if (block === this.prologue) return emit();
    build.block = this.prologue;
    build.location = undefined;
    const result = emit();
    this.prologue = build.block;
    build.block = block;
    build.location = location;
    return result;
  }

  private materialise(id: number): Value {
    const inst = this.unit.module.globals.get(id);
    if (!inst) return malformed(`${idText(id)} is not a value that is defined before this use`);
    this.unit.nested(() =>
      this.inPrologue(() => {
        if (inst.op === "SpecConstantOp") this.translateConstantOp(inst.inner);
        else this.define(inst, this.globalValue(inst));
      }),
    );
    return this.values.get(id) ?? malformed(`${idText(id)} is not a value`);
  }

  private translateConstantOp(inst: Instruction): void {
    if (inst.op && /^(Function|Variable|Load|Store|Copy|ExtInst|Atomic|Group|Subgroup|Image|.*Barrier)/.test(inst.op)) {
      malformed(`Op${inst.op} is not a constant operation`);
    }
    // A part of a constant struct is taken directly, since one that is read from memory would not fold.
    const whole = inst.op === "CompositeExtract" ? this.unit.module.find(inst.at(0)) : undefined;
    if (whole && isComposite(whole) && inst.operandCount === 2) this.define(inst, this.value(whole.at(inst.at(1))));
    else this.translate(inst);
  }

  private globalValue(inst: Instruction): Value {
    const { build, unit } = this;
    const type = unit.types.of(inst.id);
    if (inst.op === "Variable") return this.addressOf(inst, unit.types.pointeeOf(type));
    if (isZero(inst)) return this.zero(type);
    if (!isComposite(inst)) return scalarConstant(unit, inst) ?? malformed(`${idText(inst.id)} is not a value`);
    if (isNumber(type)) return build.vector([inst.at(0), ...inst.from(1)].map((id) => this.value(id)));
    const access = { space: "constant", alignBytes: type.alignBytes, invariant: true } as const;
    return readPlace(this, { pointer: build.address(unit.constantData(inst, type)), type, access });
  }

  zero(type: SpirvType): Value {
    if (type.kind === "void") malformed("a constant has no type");
    if (!isAggregate(type)) return constant(type.ir, 0);
    const { pointer, access } = this.temporary(type);
    if (type.sizeBytes > 0) this.build.emit("clear", VOID, [pointer], { sizeBytes: type.sizeBytes, to: access });
    return pointer;
  }

  /** Each function has its own copy of a built-in variable, and of a private one at module scope, which is constant. */
  private addressOf(inst: Instruction, pointee: SpirvType): Value {
    const { unit } = this;
    const builtIn = unit.module.decoration(inst.id, DECORATION.BuiltIn);
    if (builtIn === undefined && asPointer(this.resultType(inst)).space !== "private") {
      return this.build.address(unit.variableFor(inst));
    }
    const copy = this.temporary(pointee, unit.alignmentOf(inst.id, pointee));
    if (builtIn === undefined) {
      const initialiser = inst.optional(1) ?? unsupported("a private variable at module scope");
      writePlace(this, copy, this.typed(initialiser));
    } else {
      writePlace(this, copy, { value: readBuiltInVariable(this, builtIn, asNumber(pointee, "int")), type: pointee });
      this.builtInPointers.add(copy.pointer);
    }
    return copy.pointer;
  }
}
