// Reads images through the texture units, which fetch a pixel and convert its four channels in one instruction. Only
// the fetch is theirs: addressing and filtering stay in the library, since the hardware's weights have just 8 bits.
//
// Which image a read is of is known only after inlining, and whether that has a texture only at the launch. So
// `markPixelReads` first wraps each channel that the library reads, and `useTextures` later keeps either that value or
// a fetch, leaving the other dead.

import type { Builder } from "../../ir/core/builder.ts";
import { isIntrinsic } from "../../ir/core/gpu-form.ts";
import { constant, type Func, integerValue, type Value } from "../../ir/core/module.ts";
import { rewriteInsts } from "../../ir/core/rewrite.ts";
import { F32, I32, I64 } from "../../ir/core/types.ts";
import { intrinsic } from "./intrinsics.ts";

/** Of an image argument. */
export interface Texture {
  /** Where its handle is in the launch block. */
  readonly offsetBytes: number;
  /** For each stored channel, the component of a colour that it holds. */
  readonly components: readonly number[];
}

const SAMPLER = { addressing: 0xe, none: 0, clamp: 4, linear: 0x20 } as const;

/** Needs the front end's IR. */
export function markPixelReads(fn: Func): void {
  rewriteInsts(fn, (inst, build) => {
    if (inst.op !== "call" || inst.attr.instanceOf?.name !== "__read_pixel") return inst;
    const { DIMENSIONS, IS_LAYERED, IS_FLOAT } = inst.attr.instanceOf.bindings;
    if (DIMENSIONS !== "2" || IS_LAYERED !== "0" || IS_FLOAT !== "1") return inst;
    const [image, sampler, at] = inst.args;
    const colour = build.call(inst.attr, inst.args);
    // Outside the image a fetch gives zeros, which is the border colour of every format with four channels.
    const hasBorder = usesBorder(sampler, build);
    const [x, y] = (["width", "height"] as const).map((size, axis) => {
      const coordinate = build.extract(at, axis);
      const last = build.op("sub", build.emit("imageInfo", I32, [image], size), 1);
      return build.select(hasBorder, coordinate, build.op("smin", build.op("smax", coordinate, 0), last));
    });
    return build.vector(
      [0, 1, 2, 3].map((i) => intrinsic(build, "pixel", F32, image, x, y, constant(I32, i), build.extract(colour, i))),
    );
  });
}

/** As `__has_border` in the library. */
function usesBorder(sampler: Value, build: Builder): Value {
  const matches = (mask: number, bits: number): Value => build.op("eq", build.op("and", sampler, mask), bits);
  return build.op(
    "or",
    matches(SAMPLER.addressing, SAMPLER.clamp),
    matches(SAMPLER.addressing | SAMPLER.linear, SAMPLER.none | SAMPLER.linear),
  );
}

/** `textures` are by the position of a kernel's parameter. */
export function useTextures(fn: Func, textures: readonly (Texture | undefined)[]): void {
  rewriteInsts(fn, (inst, build) => {
    if (!isIntrinsic(inst, "pixel")) return inst;
    const [image, x, y, component, loaded] = inst.args;
    const texture = textures[fn.blocks[0].params.indexOf(image)];
    if (!texture) return loaded;
    const handle = intrinsic(build, "launchField", I64, constant(I32, texture.offsetBytes));
    const channel = texture.components.indexOf(Number(integerValue(component)));
    return intrinsic(build, "texel", F32, handle, x, y, constant(I32, channel));
  });
}
