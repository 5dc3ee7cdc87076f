// Describes bytes of an object as source expressions: `tile[2][3]`, `lists[1].items`.

import type { SourceType } from "../../../ir/core/debug.ts";
import type { MemoryObject } from "../../../runtime/memory/memory.ts";
import { pixelBytes } from "../../../runtime/memory/pixel.ts";
import type { BoundObject } from "../launch/bind-objects.ts";

export function counted(count: number | bigint, noun: string): string {
  return `${count} ${noun}${Number(count) === 1 ? "" : "s"}`;
}

export function describeAllocation({ storage: { usm } }: MemoryObject): string {
  return usm ? `a ${usm.type} allocation` : "an SVM allocation";
}

export function nameOf({ name, memory, space }: BoundObject): string {
  if (name) return `'${name}'`;
  if (memory) return describeAllocation(memory);
  return space === "constant" ? "a literal" : "a temporary";
}

/** The type that the object is an array of, if it is one. */
function elementOf({ type, source }: BoundObject): SourceType | undefined {
  const element = source?.kind === "argument" ? type : type?.kind === "array" ? type.element : undefined;
  return element?.sizeBytes ? element : undefined;
}

export function formatSize(object: BoundObject): string {
  const { sizeBytes, argumentOffset } = object;
  const element = elementOf(object);
  const bytes = counted(sizeBytes, "byte");
  if (object.isStray) return "points to no allocation of the device's context";
  if (object.isSystem) return "points into the host's own memory, far from there";
  if (argumentOffset) return `points ${counted(argumentOffset, "byte")} into an allocation of ${bytes}`;
  if (!element || sizeBytes % element.sizeBytes !== 0) return `has ${bytes}`;
  return `has ${counted(sizeBytes / element.sizeBytes, "element")}${element.sizeBytes > 1 ? ` (${bytes})` : ""}`;
}

/** The offset is from the start of the object, and may lie outside it. */
export function formatPlace(object: BoundObject, offsetBytes: bigint, sizeBytes: number): string {
  const { name, image, type } = object;
  if (image) return formatPixel(object, Number(offsetBytes), image);
  const offset = offsetBytes - BigInt(object.argumentOffset ?? 0);
  const element = elementOf(object);
  const isInside = offset >= 0 && offset + BigInt(sizeBytes) <= object.sizeBytes;
  let path: string | undefined;
  if (element) {
    const step = BigInt(element.sizeBytes);
    const within = ((offset % step) + step) % step;
    const rest = pathWithin(element, Number(within), sizeBytes);
    path = rest === undefined ? undefined : `[${(offset - within) / step}]${rest}`;
  } else if (type && isInside) {
    path = pathWithin(type, Number(offset), sizeBytes);
  }
  if (!name || path === undefined) return `byte ${offset} of ${nameOf(object)}`;
  return path ? name + path : nameOf(object);
}

/** The subscripts and members that lead to the outermost part that starts at the offset and fits in the size. */
function pathWithin(type: SourceType, offset: number, sizeBytes: number): string | undefined {
  const isLeaf = type.kind !== "array" && type.kind !== "struct";
  if (offset === 0 && (type.sizeBytes <= sizeBytes || isLeaf)) return "";
  if (type.kind === "array" && type.element.sizeBytes > 0) {
    const rest = pathWithin(type.element, offset % type.element.sizeBytes, sizeBytes);
    return rest === undefined ? undefined : `[${Math.floor(offset / type.element.sizeBytes)}]${rest}`;
  }
  if (type.kind === "vector") {
    const lane = (offset * (type.lanes === 3 ? 4 : type.lanes)) / type.sizeBytes;
    return Number.isInteger(lane) ? `.s${lane.toString(16)}` : undefined;
  }
  const field = type.kind === "struct" ? type.fields.findLast(({ offsetBytes }) => offsetBytes <= offset) : undefined;
  const rest = field && pathWithin(field.type, offset - field.offsetBytes, sizeBytes);
  return rest === undefined ? undefined : `${field?.name && "."}${field?.name}${rest}`;
}

function formatPixel(object: BoundObject, offset: number, image: NonNullable<BoundObject["image"]>): string {
  const { rowPitch, slicePitch, height, depth, arraySize } = image;
  const x = Math.floor(((offset % slicePitch) % rowPitch) / pixelBytes(image));
  const y = height > 1 ? [Math.floor((offset % slicePitch) / rowPitch)] : [];
  const z = depth * arraySize > 1 ? [Math.floor(offset / slicePitch)] : [];
  return `pixel (${[x, ...y, ...z].join(", ")}) of ${nameOf(object)}`;
}
