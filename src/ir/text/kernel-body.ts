// The text form of a kernel body's attribute, which is the first few lines of its function. docs/internals/ir.md describes them.

import type { Triple } from "../core/kernel.ts";
import type { Func } from "../core/module.ts";
import { I32, type Type } from "../core/types.ts";
import type { Input, KernelBody } from "../workgroup/kernel-body.ts";
import { type Area, ScratchLayout } from "../workgroup/scratch-layout.ts";
import type { Tiling } from "../workgroup/tiling.ts";
import type { Line } from "./parse-line.ts";

export function printKernelBody({ tiling, layout, inputs, operandOffset, states }: KernelBody): string[] {
  const form = tiling.kind === "box" ? `box ${tiling.tile.join(" ")}` : `linear ${tiling.items}`;
  const size = tiling.localSize ? ` size ${tiling.localSize.join(" ")}` : "";
  const [shared, frame] = [layout.shared, layout.frame].map((area) => `${area.sizeBytes} align ${area.alignBytes}`);
  const detailOf = (input: Input): string =>
    "offsetBytes" in input ? ` ${input.offsetBytes}` : "dimension" in input ? ` ${input.dimension}` : "";
  return [
    `tiling ${form} lanes ${tiling.lanes} groups ${tiling.groupRun}${size}`,
    `scratch ${layout.addressType.name} shared ${shared} frame ${frame} locals ${layout.localsOffset}`,
    ...inputs.map((input) => `input ${input.kind}${detailOf(input)}`),
    ...(operandOffset === undefined ? [] : [`operands ${operandOffset}`]),
    ...(states ? [`states ${states.lastNonBarrier} ${states.done}`] : []),
  ];
}

/** Takes the attribute's lines, if there are any, off the front of a function's. A `scratch` line is optional. */
export function parseKernelBody(fn: Func, lines: Line[]): void {
  const take = (keyword: string): Line | undefined => (lines[0]?.accept(keyword) ? lines.shift() : undefined);
  const first = take("tiling");
  if (!first) return;
  const tiling = parseTiling(first);
  const scratch = take("scratch");
  const layout = scratch ? parseLayout(scratch) : new ScratchLayout(I32);
  const inputLines: Line[] = [];
  for (let line = take("input"); line; line = take("input")) inputLines.push(line);
  const types = fn.paramTypes.slice(fn.paramTypes.length - inputLines.length);
  const inputs = inputLines.map((line, i) => parseInput(line, types[i] ?? line.fail("the input has no parameter")));
  const operandOffset = take("operands")?.integer();
  const last = take("states");
  const states = last && { lastNonBarrier: last.integer(), done: last.integer() };
  fn.kernelBody = { tiling, layout, inputs, operandOffset, states };
}

/** ("box" triple | "linear" integer) "lanes" integer "groups" integer ("size" triple)? */
function parseTiling(line: Line): Tiling {
  const triple = (): Triple => [line.integer(), line.integer(), line.integer()];
  const tile = line.oneOf("box", "linear") === "box" ? triple() : undefined;
  const size = {
    items: tile ? tile[0] * tile[1] * tile[2] : line.integer(),
    lanes: line.integer("lanes"),
    groupRun: line.integer("groups"),
    localSize: line.accept("size") ? triple() : undefined,
  };
  line.end();
  return tile ? { ...size, kind: "box", tile } : { ...size, kind: "linear" };
}

/** type ("shared" area "frame" area "locals" integer)?, where area is: integer "align" integer */
function parseLayout(line: Line): ScratchLayout {
  const layout = new ScratchLayout(line.type());
  if (line.peek() === "") return layout;
  const readArea = (keyword: string, area: Area): void => {
    area.sizeBytes = line.integer(keyword);
    area.alignBytes = line.integer("align");
  };
  readArea("shared", layout.shared);
  readArea("frame", layout.frame);
  layout.localsOffset = line.integer("locals");
  line.end();
  return layout;
}

function parseInput(line: Line, type: Type): Input {
  const kind = line.oneOf("launchBlock", "launchField", "scratch", "frame", "lane", "position", "groupId", "state");
  switch (kind) {
    case "launchBlock":
      return { kind, type };
    case "launchField":
      return { kind, offsetBytes: line.integer(), type };
    case "position":
      return { kind, dimension: line.integer() };
    case "groupId":
      return { kind, dimension: line.integer(), type };
    default:
      return { kind };
  }
}
