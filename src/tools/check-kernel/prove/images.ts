// What a launch proves of reads and writes of images.

import { findImageFormat } from "../../../builtins/image/formats.ts";
import { integerValue, type Value } from "../../../ir/core/module.ts";
import type { ImageLayout, Launch } from "../../../runtime/device.ts";
import { defined } from "../../../support/assert.ts";
import type { Access } from "../analysis/accesses.ts";
import type { Reference } from "./dependence.ts";
import type { Evaluation } from "./evaluate.ts";
import { addScaled, constantForm, type Facts, type LinearForm } from "./linear-form.ts";

const SAMPLER = { normalised: 1, addressing: 14, repeat: 6, linear: 0x20 } as const;
/** The channel types from CL_SIGNED_INT8 and from CL_UNSIGNED_INT8 come in threes. */
const FIRST_INTEGER_TYPE = 0x10d7;
const COLOURS = ["int4", "uint4"];

type Axis = "width" | "height" | "depth" | "arraySize";

/** The extent that each coordinate must be within. A read clamps its layer. */
export function extentsOf(access: Access): Axis[] {
  const { DIMENSIONS, IS_LAYERED } = bindingsOf(access);
  if (DIMENSIONS === "3") return ["width", "height", "depth"];
  return IS_LAYERED === "1" && access.writes ? ["width", "height", "arraySize"] : ["width", "height"];
}

/** `perhaps outside` leaves the coordinates to be checked. After `unknown`, more than those may be wrong. */
export function imageProof(
  access: Access,
  launch: Launch,
  params: readonly Value[],
  evaluation: Evaluation,
  facts: Facts,
): "inside" | "perhaps outside" | "unknown" {
  const layout = layoutOf(access, launch);
  const coordinates = defined(access.coordinates);
  const colour = bindingsOf(access).COLOUR;
  if (!layout || colour !== (COLOURS[Math.floor((layout.channelDataType - FIRST_INTEGER_TYPE) / 3)] ?? "float4"))
    return "unknown";
  if (access.reads) {
    const given = launch.args[params.indexOf(access.inst.args[1])];
    const sampler = given?.kind === "sampler" ? given.bits : Number(integerValue(access.inst.args[1]));
    if (Number.isNaN(sampler) || !suits(sampler, colour, coordinates.type.isFloat)) return "unknown";
    if (sampler & SAMPLER.addressing) return "inside";
    if (coordinates.type.isFloat) return "unknown";
  }
  const isInside = extentsOf(access).every((extent, axis) => {
    const { low, high } = evaluation.range(coordinates, facts, axis);
    return low >= 0 && high < layout[extent];
  });
  return isInside ? "inside" : "perhaps outside";
}

/** Undefined for a read, whose pixels depend on its sampler. */
export function pixelReference(
  access: Access,
  launch: Launch,
  evaluation: Evaluation,
  facts: Facts,
): Reference | undefined {
  const layout = layoutOf(access, launch);
  if (!layout || access.reads) return undefined;
  const sizeBytes = pixelBytesOf(layout);
  let offset: LinearForm | undefined = constantForm(0);
  for (const [axis, pitch] of [sizeBytes, layout.rowPitch, layout.slicePitch].entries()) {
    offset &&= addScaled(offset, evaluation.signed(defined(access.coordinates), facts, axis), pitch);
  }
  return offset && { offset, sizeBytes, facts };
}

export function pixelBytesOf({ channelOrder, channelDataType }: ImageLayout): number {
  return defined(findImageFormat(channelOrder, channelDataType)).pixelBytes;
}

function suits(sampler: number, colour: string, hasFloatCoordinates: boolean): boolean {
  const [isNormalised, isLinear] = [(sampler & SAMPLER.normalised) !== 0, (sampler & SAMPLER.linear) !== 0];
  if ((sampler & SAMPLER.addressing) >= SAMPLER.repeat && !isNormalised) return false;
  return hasFloatCoordinates ? !isLinear || colour === "float4" : !isNormalised && !isLinear;
}

function layoutOf({ region: { roots } }: Access, { args }: Launch): ImageLayout | undefined {
  const arg = roots.length === 1 && typeof roots[0] === "number" ? args[roots[0]] : undefined;
  return arg?.kind === "image" ? arg.layout : undefined;
}

function bindingsOf({ inst }: Access): Readonly<Record<string, string>> {
  return defined(inst.op === "call" ? inst.attr.instanceOf : undefined).bindings;
}
