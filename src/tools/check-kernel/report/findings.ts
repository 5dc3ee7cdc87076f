// Makes findings of a launch's incidents. A first line is Oclgrind's wherever it has one.

import { CHANNEL_TYPES } from "../../../builtins/image/formats.ts";
import { defined } from "../../../support/assert.ts";
import type { Finding } from "../../../support/finding.ts";
import type { Site } from "../instrument/plan.ts";
import type { Incident } from "../launch/launch-state.ts";
import { kindOf } from "../problems.ts";
import { describeAccess, describeOrigin, describeSubscript } from "./access-wording.ts";
import { occurrenceAt, type ReportContext, siteOf, type Wording } from "./context.ts";
import { counted, nameOf } from "./places.ts";

const SAMPLER = { normalised: 1, linear: 0x20 } as const;

/** In the order of the source, so that a report does not depend on how threads ran. */
export function describeIncidents(incidents: readonly Incident[], context: ReportContext): Finding[] {
  const explanations = new Map<number, Incident>();
  const own = incidents.filter((incident) => {
    const site = siteOf(context, incident.site);
    if (site.kind !== "subscript" || site.explains === undefined) return true;
    explanations.set(site.explains, incident);
    return false;
  });
  const findings = own.map((incident): Finding => {
    const site = siteOf(context, incident.site);
    const { kind = kindOf(incident.problem), related = [], ...wording } = describe(context, incident, site);
    const subscript = explanations.get(incident.site);
    if (incident.problem === "OUTSIDE_OBJECT" && subscript?.item === incident.item) {
      wording.description = describe(context, subscript, siteOf(context, subscript.site)).description;
    }
    return {
      kind,
      severity: kind === "uninitialized" ? "warning" : "error",
      kernel: context.kernel,
      ...wording,
      ...occurrenceAt(context, site, wording.description, incident.item),
      related,
      count: incident.count,
      laps: context.code.plan.countsLaps ? incident.laps : undefined,
    };
  });
  return findings.sort(
    (a, b) => compareStacks(a, b) || a.kind.localeCompare(b.kind) || a.message.localeCompare(b.message),
  );
}

function compareStacks(a: Finding, b: Finding): number {
  for (let depth = 1; depth <= Math.min(a.stack.length, b.stack.length); depth++) {
    const [left, right] = [a.stack[a.stack.length - depth], b.stack[b.stack.length - depth]];
    const order = left.line - right.line || left.column - right.column;
    if (order !== 0) return order;
  }
  return a.stack.length - b.stack.length;
}

function describe(context: ReportContext, incident: Incident, site: Site): Wording {
  const { problem, details } = incident;
  const kind = kindOf(problem);
  if (problem === "UNWRITTEN_BRANCH") {
    return {
      message: "Controlflow depends on uninitialized value",
      description: "this condition depends on bits that were never written",
      related: describeOrigin(context, details[2]),
    };
  }
  if (problem === "ENDLESS_WAIT") {
    return {
      message: "Work-item waits forever",
      description: "spins on this value, which no running work-item is going to change",
      hint: "OpenCL does not promise that other work-items run meanwhile; wait at a barrier, or launch a second kernel",
    };
  }
  if (site.kind === "subscript") return describeSubscript(context, incident, site);
  if (site.kind === "arithmetic") return describeArithmetic(incident, site);
  if (kind === "image-access") return describeImageAccess(context, incident, site);
  const isOfMeeting = kind === "barrier-divergence" || (kind === "async-copy" && problem !== "MEETS_COPY");
  return site.kind === "access" && !isOfMeeting
    ? describeAccess(context, incident, site)
    : describeMeeting(context, incident, site);
}

function describeArithmetic(
  { problem, details }: Incident,
  { operator, bits, isSigned }: Extract<Site, { kind: "arithmetic" }>,
): Wording {
  const [a, b] = details.map((operand) => (isSigned ? operand : BigInt.asUintN(64, operand)));
  if (problem === "BAD_DIVISION" && b === 0n) {
    return { message: "Integer division by zero", description: `computes ${a} ${operator} 0` };
  }
  return {
    message: problem === "BAD_DIVISION" ? "Integer division overflows" : "Signed integer overflow",
    description: `computes ${a} ${operator} ${b}, which does not fit in ${bits} bits`,
  };
}

function describeImageAccess(context: ReportContext, { problem, details }: Incident, site: Site): Wording {
  const object = context.objects[Number(details[0])];
  const { width, height, depth, arraySize, channelDataType } = defined(object.image);
  const verb = site.kind === "access" && site.verb === "write" ? "write" : "read";
  const name = nameOf(object);
  if (problem === "WRONG_CHANNEL_TYPE") {
    const type = Object.entries(CHANNEL_TYPES).find(([, code]) => code === channelDataType)?.[0] ?? "";
    const suffix = type.startsWith("SIGNED") ? "i" : type.startsWith("UNSIGNED") ? "ui" : "f";
    return {
      message: `Invalid image ${verb} - wrong function for the channel type`,
      description: `${verb}s ${name}, whose channels are CL_${type}`,
      hint: `use ${verb}_image${suffix}`,
    };
  }
  if (problem === "WRONG_SAMPLER") {
    return {
      message: "Invalid image read - sampler not allowed",
      description: `reads ${name} ${samplerFault(Number(details[1]), details[2] !== 0n)}`,
    };
  }
  const sizes = [width, height, depth * arraySize];
  const at = [details[1], details[1] >> 32n, details[2]].map((coordinate) => BigInt.asIntN(32, coordinate));
  const axes = [0, 1, 2].filter((axis) => axis === 0 || sizes[axis] > 1 || at[axis] !== 0n);
  const [pixel, size] = [axes.map((axis) => at[axis]).join(", "), axes.map((axis) => sizes[axis]).join(" by ")];
  return {
    message: `Invalid image ${verb} - coordinates outside the image`,
    description: `${verb}s pixel (${pixel}) of ${name}, which is ${size}${verb === "read" ? ", with no addressing mode" : ""}`,
  };
}

function samplerFault(sampler: number, isIndexed: boolean): string {
  if (isIndexed && sampler & SAMPLER.normalised) return "at integer coordinates, with a sampler for normalised ones";
  if (isIndexed && sampler & SAMPLER.linear) return "at integer coordinates, which cannot be filtered";
  const repeats = (sampler & 0xe) >= 6;
  if (repeats && !(sampler & SAMPLER.normalised)) return "with a repeating sampler, which needs normalised coordinates";
  return "as integers, which cannot be filtered";
}

function describeMeeting(context: ReportContext, { problem, details, site: number }: Incident, site: Site): Wording {
  const [first, second, third] = details;
  const what = nameOfMeeting(site);
  const group = what.startsWith("sub-group") ? "Sub-group" : "Work-group";
  const message = `${group} divergence detected (${site.kind === "access" ? "async copy" : "barrier"})`;
  switch (problem) {
    case "NEVER_WAITED":
      return {
        message: "Work-item finished without waiting for events",
        description: "the kernel ends with this copy still in flight",
        hint: "pass its event to wait_group_events",
      };
    case "UNKNOWN_EVENT":
      return {
        message: "Invalid wait event",
        description: `event ${first} of the list belongs to no copy that is in flight`,
      };
    case "BARRIER_MISSED":
    case "COPY_MISSED":
      return {
        message,
        description: `only ${first} of ${counted(second, "work-item")} in the ${group.toLowerCase()} reach this ${what}`,
      };
    default: {
      const other = siteOf(context, first);
      const how = third ? "on another iteration of a loop" : "with other arguments";
      const isSame = Number(first) === number;
      return {
        message,
        description: `reaches this ${what} while another work-item of the group ${isSame ? `does so ${how}` : "waits elsewhere"}`,
        related: [occurrenceAt(context, other, `reaches this ${nameOfMeeting(other)}`, Number(second))],
      };
    }
  }
}

function nameOfMeeting({ kind }: Site): string {
  return kind === "access" ? "copy" : kind;
}
