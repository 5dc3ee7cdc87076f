// Turns the numbers in a violation back into sites, objects and work-items.

import type { Launch } from "../../../runtime/device.ts";
import { defined } from "../../../support/assert.ts";
import type { Finding, Occurrence, WorkItem } from "../../../support/finding.ts";
import { byAxis, delinearise, stackOf } from "../../instrument/coordinates.ts";
import type { Instrumented, Site } from "../check-plan.ts";
import type { BoundObject } from "../launch/bind-objects.ts";

export interface ReportContext {
  readonly kernel: string;
  readonly code: Instrumented;
  readonly objects: readonly BoundObject[];
  readonly launch: Launch;
}

/** The parts of a finding that depend on the problem. */
export type FindingText = Pick<Finding, "message" | "description" | "hint"> &
  Partial<Pick<Finding, "kind" | "related">>;

export type AccessSite = Extract<Site, { kind: "access" }>;

export function siteOf({ code }: ReportContext, number: number | bigint): Site {
  return defined(code.sites[Number(number)], `site ${number}`);
}

export function occurrenceAt(context: ReportContext, site: Site, description: string, item?: number): Occurrence {
  const stack = stackOf(site.location);
  return item === undefined ? { description, stack } : { description, stack, workItem: workItemOf(context, item) };
}

export function workItemOf({ launch }: ReportContext, item: number): WorkItem {
  const { globalSize, localSize, globalOffset } = launch;
  const stride = localSize[0] * localSize[1] * localSize[2];
  const group = delinearise(
    Math.floor(item / stride),
    byAxis((axis) => Math.ceil(globalSize[axis] / localSize[axis])),
  );
  const start = byAxis((axis) => group[axis] * localSize[axis]);
  const local = delinearise(
    item % stride,
    byAxis((axis) => Math.min(localSize[axis], globalSize[axis] - start[axis])),
  );
  return { global: byAxis((axis) => Number(globalOffset[axis]) + start[axis] + local[axis]), local, group };
}

/** Formats an address as Oclgrind does: the space, then the offset with the object's number in its upper bits. */
export function formatAddress(context: ReportContext, index: number, offset: bigint, site: AccessSite): string {
  const { space, sizeBytes, source } = context.objects[index];
  const isKnown = sizeBytes > 0 || source?.kind === "variable";
  const shown = isKnown ? space : site.space;
  const number = isKnown
    ? context.objects.slice(0, index + 1).filter((each) => each.sizeBytes > 0 && sharesNumbers(each, space)).length
    : 0;
  const address = BigInt.asUintN(64, (BigInt(number) << (shown === "private" ? 32n : 48n)) + offset);
  return `${shown === "local" || shown === "private" ? shown : "global"} memory address 0x${address.toString(16)}`;
}

function sharesNumbers(object: BoundObject, space: BoundObject["space"]): boolean {
  return object.space === space || (object.address !== undefined && (space === "global" || space === "constant"));
}
