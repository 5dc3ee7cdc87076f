// Lowers the kernel's calling convention: its arguments and its work-item functions are computed from the kernel body's
// inputs, which are fields of the launch block and the gang's position.
// Needs: a kernel body with its variables placed.
// Gives: only inputs as parameters, and no `workItem`, `imageInfo` or `printfBuffer`. A lane that lies outside the
//   work-group returns at once.

import { Builder } from "../../ir/core/builder.ts";
import type { KernelParam, KernelSignature } from "../../ir/core/kernel.ts";
import { IMAGE_DESCRIPTOR, LAUNCH, layOutArguments } from "../../ir/core/launch-block.ts";
import { constant, createValue, type Func, type Value } from "../../ir/core/module.ts";
import type { Attributes, ImageField } from "../../ir/core/ops.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { I32, I64, PTR, scalarOf, sizeBytes, type Type } from "../../ir/core/types.ts";
import { type Input, inputParam, kernelBodyOf } from "../../ir/workgroup/kernel-body.ts";
import { runExtent, type Tiling } from "../../ir/workgroup/tiling.ts";
import { InternalError, unreachable } from "../../support/assert.ts";
import type { LaunchKnowledge } from "../scalar/specialise-launch.ts";
import { scratchPointer } from "./place-variables.ts";

export interface Binding {
  readonly signature: KernelSignature;
  readonly facts: LaunchKnowledge;
  /** The type of the launch block's address. */
  readonly addressType: Type;
}

export function bindLaunch(fn: Func, binding: Binding): void {
  const { signature } = binding;
  const entry = fn.blocks[0];
  const kernelParams = entry.params.splice(0, signature.params.length);
  fn.paramTypes.splice(0, signature.params.length);
  const build = new Builder(fn, entry);
  const start = build.newBlock();
  [start.insts, start.terminator, entry.insts] = [entry.insts, entry.terminator, []];

  const launch = new LaunchReader(binding, build);
  const { offsets } = layOutArguments(signature);
  const descriptors = new Map<Value, number>();
  for (const [i, param] of signature.params.entries()) {
    const argument = launch.argument(param, kernelParams[i].type, offsets[i]);
    kernelParams[i].forward = argument;
    if (param.kind === "image") descriptors.set(argument, offsets[i]);
  }
  const inside = launch.isInsideGroup();
  if (inside) {
    const outside = build.newBlock();
    build.branch(inside, start, outside);
    new Builder(fn, outside).return();
  } else {
    build.jump(start);
  }

  rewriteInsts(fn, (inst, at) => {
    if (inst.op === "extract" && inst.args[0].op === "vector") return inst.args[0].args[inst.attr];
    const reader = new LaunchReader(binding, at);
    if (inst.op === "workItem") return at.resize(reader.query(inst.attr), I64, false);
    if (inst.op === "printfBuffer") return reader.pointerField(LAUNCH.printfBuffer);
    if (inst.op !== "imageInfo") return inst;
    const offset = descriptors.get(inst.args[0]);
    if (offset === undefined) return loadImageField(inst.args[0], inst.attr, at);
    const field = offset + IMAGE_DESCRIPTOR[inst.attr];
    return inst.attr === "data" ? reader.pointerField(field) : reader.field(field, I32);
  });
}

/** For a called function, which knows an image only as a pointer to its descriptor. */
export function loadImageFields(fn: Func): void {
  rewriteInsts(fn, (inst, build) => (inst.op === "imageInfo" ? loadImageField(inst.args[0], inst.attr, build) : inst));
}

function loadImageField(image: Value, field: ImageField, build: Builder): Value {
  const access = { space: "constant", alignBytes: 4, invariant: true } as const;
  return build.load(field === "data" ? PTR : I32, build.offset(image, IMAGE_DESCRIPTOR[field]), access);
}

class LaunchReader {
  private readonly binding: Binding;
  private readonly build: Builder;
  private readonly idType: Type;
  private readonly tiling: Tiling;

  constructor(binding: Binding, build: Builder) {
    this.binding = binding;
    this.build = build;
    this.tiling = kernelBodyOf(build.fn).tiling;
    this.idType = binding.facts.smallIds ? I32 : I64;
  }

  field(offsetBytes: number, type: Type): Value {
    if (type.bits >= 32) return this.input({ kind: "launchField", offsetBytes, type });
    // An input is at least a word wide, so a smaller field is cut out of the word around it.
    const word = this.input({ kind: "launchField", offsetBytes: offsetBytes & -4, type: I32 });
    return this.build.convert("trunc", this.build.op("lshr", word, (offsetBytes & 3) * 8), type);
  }

  pointerField(offsetBytes: number): Value {
    return this.build.convert("inttoptr", this.field(offsetBytes, I64), PTR);
  }

  argument(param: KernelParam, type: Type, offsetBytes: number): Value {
    const { build } = this;
    const { layout } = kernelBodyOf(build.fn);
    if (param.kind === "buffer") return this.pointerField(offsetBytes);
    if (param.kind === "local") {
      const start = build.op("add", this.input({ kind: "scratch" }), layout.localArgumentsOffset);
      return scratchPointer(build, build.advance(start, this.field(offsetBytes, I32)), "local");
    }
    if (type === PTR) {
      const address = build.op("add", this.input({ kind: "launchBlock", type: this.binding.addressType }), offsetBytes);
      return build.convert("inttoptr", build.convert("zext", address, I64), PTR);
    }
    const lane = scalarOf(type);
    const lanes = Array.from({ length: type.lanes }, (_, i) => this.field(offsetBytes + i * sizeBytes(lane), lane));
    // A vector is never emitted: its only users extract lanes, and get them directly.
    return type.lanes === 1 ? lanes[0] : createValue("vector", type, lanes, undefined);
  }

  /** Whether a lane lies inside the work-group. Undefined if every lane always does. */
  isInsideGroup(): Value | undefined {
    const { build } = this;
    const { tiling } = this;
    const extent = tiling.localSize && runExtent(tiling.localSize, tiling.groupRun);
    const size = (dimension: number): Value => (extent ? constant(I32, extent[dimension]) : this.localSize(dimension));
    const position = (dimension: number): Value => this.input({ kind: "position", dimension });
    if (tiling.kind === "linear") {
      return build.op("slt", position(0), build.op("mul", size(0), build.op("mul", size(1), size(2))));
    }
    const ragged = [0, 1, 2].filter((d) => tiling.tile[d] > 1 && (!extent || extent[d] % tiling.tile[d] !== 0));
    const tests = ragged.map((d) => build.op("slt", position(d), size(d)));
    return tests.length === 0 ? undefined : tests.reduce((a, b) => build.op("and", a, b));
  }

  query({ query, dimension }: Attributes["workItem"]): Value {
    const { build, idType } = this;
    const { tiling } = this;
    const { facts } = this.binding;
    const asId = (value: Value): Value => build.resize(value, idType, false);
    const firstGroup = (): Value => this.input({ kind: "groupId", dimension, type: idType });
    const merged = dimension === 0 && tiling.groupRun > 1;
    switch (query) {
      case "localId":
        return merged ? build.op("urem", this.position(0), this.localSize(0)) : this.position(dimension);
      case "groupId":
        return merged
          ? build.op("add", firstGroup(), asId(build.op("udiv", this.position(0), this.localSize(0))))
          : firstGroup();
      case "globalId": {
        const start = build.op("mul", firstGroup(), asId(this.query({ query: "enqueuedLocalSize", dimension })));
        const shifted = facts.noOffset
          ? start
          : build.op("add", start, this.query({ query: "globalOffset", dimension }));
        return build.op("add", shifted, asId(this.position(dimension)));
      }
      case "localSize":
        return this.localSize(dimension);
      case "enqueuedLocalSize":
        return facts.uniformGroups
          ? this.localSize(dimension)
          : this.field(LAUNCH.enqueuedLocalSize + 4 * dimension, I32);
      case "globalSize":
      case "groupCount":
      case "globalOffset":
        return this.field(LAUNCH[query] + 8 * dimension, idType);
      case "workDim":
        return this.field(LAUNCH.workDim, I32);
      case "maxSubGroupSize":
        throw new InternalError("a kernel was bound to its launch before it was specialised");
      default:
        return unreachable(query);
    }
  }

  private input(input: Input): Value {
    return inputParam(this.build.fn, input);
  }

  private localSize(dimension: number): Value {
    const known = this.tiling.localSize?.[dimension];
    return known === undefined ? this.field(LAUNCH.localSize + 4 * dimension, I32) : constant(I32, known);
  }

  private position(dimension: number): Value {
    const { build } = this;
    const { tiling } = this;
    const extent = tiling.localSize && runExtent(tiling.localSize, tiling.groupRun);
    if (extent?.[dimension] === 1) return constant(I32, 0);
    const bounded = (value: Value): Value => (extent ? build.op("bounded", value, extent[dimension] - 1) : value);
    if (tiling.kind === "box") return bounded(this.input({ kind: "position", dimension }));
    let rest = this.input({ kind: "position", dimension: 0 });
    for (let lower = 0; lower < dimension; lower++) rest = build.op("udiv", rest, this.localSize(lower));
    return build.op("urem", rest, this.localSize(dimension));
  }
}
