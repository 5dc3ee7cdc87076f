// The wording of problems with one access, and of races between two.

import type { Location } from "../../../ir/core/debug.ts";
import type { Occurrence } from "../../../support/finding.ts";
import { stackOf } from "../../instrument/coordinates.ts";
import { isOutOfScope } from "../../instrument/lifetimes.ts";
import type { Site } from "../check-plan.ts";
import type { BoundObject } from "../launch/bind-objects.ts";
import type { Violation } from "../launch/launch-state.ts";
import { tickShiftOf } from "../launch/launch-state.ts";
import { FIXED_OBJECTS, ORIGIN_SHIFT, RECORD } from "../layout.ts";
import {
  type AccessSite,
  type FindingText,
  formatAddress,
  occurrenceAt,
  type ReportContext,
  siteOf,
} from "./context.ts";
import { counted, formatPlace, formatSize, nameOf } from "./places.ts";

const VERBS = { read: "reads", write: "writes", update: "updates" } as const;

/** "writes 4 bytes to out[64]". */
function formatAccess(site: AccessSite, place: string): string {
  const { verb, sizeBytes, by } = site;
  if (by?.kind === "image") return `${VERBS[verb]} ${place}`;
  const action = `${VERBS[verb]} ${counted(sizeBytes, "byte")} ${{ read: "from", write: "to", update: "at" }[verb]} ${place}`;
  if (by?.kind === "copy") return `an asynchronous copy ${action}`;
  if (by?.kind === "printf") return `printf ${action}`;
  return by ? `atomically ${action}` : action;
}

export function describeAccess(context: ReportContext, { problem, details }: Violation, site: AccessSite): FindingText {
  const index = Number(BigInt.asUintN(32, details[0]));
  const offset = details[1];
  const object = context.objects[index];
  const name = nameOf(object);
  const access = formatAccess(site, formatPlace(object, offset, site.sizeBytes));
  const address = formatAddress(context, index, offset, site);
  const isRead = site.verb === "read";
  const invalid = `Invalid ${isRead ? "read" : "write"} of size ${site.sizeBytes} at ${address}`;

  switch (problem) {
    case "OUTSIDE_OBJECT":
      return index === FIXED_OBJECTS.WILD_OBJECT
        ? { message: invalid, description: formatAccess(site, "an address that is in no buffer or variable") }
        : { message: invalid, description: `${access}, but ${object.name ? name : "that"} ${formatSize(object)}` };
    case "THROUGH_NULL":
      return {
        message: invalid,
        description: object.name
          ? `${access}, but ${name} is null`
          : formatAccess(site, `offset ${offset} of a null pointer`),
      };
    case "AFTER_FREE":
      return { message: invalid, description: `${access}, which has been freed` };
    case "AFTER_SCOPE":
      return {
        message: invalid,
        description: `${access}, after the end of the block that declares ${name}`,
        hint: isInScope(object, site) ? `the pointer is to the ${name} of an earlier iteration or call` : undefined,
        related: [{ description: `${name} is declared here`, stack: stackOf(declarationOf(object)) }],
      };
    case "MISALIGNED":
      return {
        message:
          site.by?.kind === "atomic"
            ? `Unaligned address on ${site.by.name}`
            : `Invalid memory ${isRead ? "load" : "store"} - source pointer is not aligned to the pointed type`,
        description: `${formatAccess(site, `byte ${offset} of ${name}`)}, but ${formatAlignment(site, offset)}`,
      };
    case "READS_WRITE_ONLY":
      return {
        message: "Invalid read from write-only buffer",
        description: `${access}, but ${name} is CL_MEM_WRITE_ONLY`,
      };
    case "WRITES_READ_ONLY":
      return {
        message: "Invalid write to read-only buffer",
        description: `${access}, but ${name} is CL_MEM_READ_ONLY`,
      };
    case "READS_MAPPED":
    case "WRITES_MAPPED":
      return {
        message:
          problem === "READS_MAPPED" ? "Invalid read from buffer mapped for writing" : "Invalid write to mapped buffer",
        description: `${access}, which the host has mapped${problem === "READS_MAPPED" ? " for writing" : ""}`,
        hint: "unmap it before the kernel runs",
      };
    case "UNDEFINED_ADDRESS":
      return {
        message: `Uninitialized address used to ${isRead ? "read from" : "write to"} ${address}`,
        description: `${VERBS[site.verb]} ${object.sizeBytes ? name : "memory"} at a place that depends on bits that were never written`,
        related: describeOrigin(context, details[2]),
      };
    case "UNDEFINED_STORE": {
      const target = site.by?.kind === "image" ? `writes to ${name}` : access;
      return {
        message: `Uninitialized value written to ${address}`,
        description: `${index === FIXED_OBJECTS.UNCHECKED_OBJECT ? "outputs a value" : target}, with bits that were never written`,
        related: describeOrigin(context, details[2]),
      };
    }
    case "CONFLICTS_WITH_COPY":
      return {
        message: `Access conflicts with an async copy at ${address}`,
        description: `${access}, while a copy there is in flight`,
        related: [occurrenceAt(context, siteOf(context, details[2]), "the copy starts here")],
        hint: "call wait_group_events first; a barrier does not complete a copy",
      };
    default:
      return describeRace(context, details, site, { access, address });
  }
}

function declarationOf({ source }: BoundObject): Location | undefined {
  return source?.kind === "variable" ? source.variable.location : undefined;
}

function isInScope({ source }: BoundObject, { location }: AccessSite): boolean {
  return source?.kind === "variable" && !isOutOfScope(source.variable, location);
}

function formatAlignment({ alignBytes, within }: AccessSite, offset: bigint): string {
  if (!within) return `needs a multiple of ${alignBytes}`;
  return `that is part of a value at byte ${offset - BigInt(within.offsetBytes)}, which needs a multiple of ${within.alignBytes}`;
}

function describeRace(
  context: ReportContext,
  [first, offset, record]: Violation["details"],
  site: AccessSite,
  { access, address }: { access: string; address: string },
): FindingText {
  const object = context.objects[Number(BigInt.asUintN(32, first))];
  const detail = Number(BigInt.asUintN(32, record));
  const other = siteOf(
    context,
    2 * Math.floor((detail % 2 ** tickShiftOf(context.code)) / 2 ** RECORD.SITE_SHIFT),
  ) as AccessSite;
  const otherAccess = formatAccess(other, formatPlace(object, offset, other.sizeBytes));
  const otherItem = other.by?.kind === "copy" ? undefined : Number(BigInt.asUintN(32, first >> 32n));
  const related = [
    occurrenceAt(context, other, detail & RECORD.SPREAD_ALL ? `${otherAccess}, as do others` : otherAccess, otherItem),
  ];
  const fence = object.image
    ? "CLK_IMAGE_MEM_FENCE"
    : object.space === "local"
      ? "CLK_LOCAL_MEM_FENCE"
      : "CLK_GLOBAL_MEM_FENCE";
  const alias = object.hostAliases?.find((name) => name !== object.name);
  const hint =
    alias !== undefined
      ? `${nameOf(object)} and '${alias}' were created over the same host memory`
      : `within a work-group, barrier(${fence}) orders them${object.space === "local" ? "" : "; no barrier orders different groups"}`;
  const description = `${access}, with nothing to order that and another access`;
  if (site.by?.kind === "copy" || other.by?.kind === "copy") {
    return {
      kind: "async-copy",
      message: `Access conflicts with an async copy at ${address}`,
      description,
      related,
      hint,
    };
  }
  const sides = site.verb === "read" || other.verb === "read" ? "Read-write" : "Write-write";
  return { message: `${sides} data race at ${address}`, description, related, hint };
}

export function describeSubscript(
  context: ReportContext,
  { details }: Violation,
  site: Extract<Site, { kind: "subscript" }>,
): FindingText {
  const [index, offset, subscript] = details;
  const { length, scaleBytes, verb, explains } = site;
  const object = context.objects[Number(index)];
  const array = formatPlace(object, offset, length * scaleBytes);
  const beyond = explains === undefined ? "" : `; that is outside ${nameOf(object)} too, which ${formatSize(object)}`;
  return {
    message: `Index (${subscript}) exceeds static array size (${length})`,
    description: `${VERBS[verb]} element ${subscript} of ${array}, which has ${counted(length, "element")}${beyond}`,
  };
}

export function originOf({ objects }: ReportContext, origin: bigint): BoundObject | undefined {
  return objects.at(Number(origin) % 2 ** ORIGIN_SHIFT || Number(origin >> BigInt(ORIGIN_SHIFT)));
}

export function describeOrigin(context: ReportContext, origin: bigint): Occurrence[] {
  const object = originOf(context, origin);
  if (!object || object.source?.kind === "unchecked") return [];
  const { source } = object;
  if (source?.kind === "variable") {
    const description = `they come from ${nameOf(object)}, which is declared here`;
    return [{ description, stack: stackOf(source.variable.location) }];
  }
  const writer = object.space === "local" ? "the work-group has not" : "neither the host nor a kernel has";
  return [{ description: `they come from a part of ${nameOf(object)} that ${writer} written`, stack: [] }];
}
