// Turns a launch's violations into findings. A message uses Oclgrind's wording wherever Oclgrind has one.

import { CHANNEL_TYPES } from "../../../builtins/image/formats.ts";
import type { MemoryObject } from "../../../runtime/memory/memory.ts";
import { defined } from "../../../support/assert.ts";
import type { Finding } from "../../../support/finding.ts";
import type { Site } from "../check-plan.ts";
import type { Violation } from "../launch/launch-state.ts";
import { kindOf } from "../problems.ts";
import { describeAccess, describeOrigin, describeSubscript, originOf } from "./access-wording.ts";
import { type FindingText, occurrenceAt, type ReportContext, siteOf } from "./context.ts";
import { describeFloat } from "./float-wording.ts";
import { counted, nameOf } from "./places.ts";

const SAMPLER = { normalised: 1, linear: 0x20 } as const;

export interface Described {
  readonly finding: Finding;
  /** The memory object that was freed, or that the undefined bits came from. */
  readonly memory: MemoryObject | undefined;
}

/** In the order of the source, so that a report does not depend on how threads ran. */
export function describeViolations(violations: readonly Violation[], context: ReportContext): Described[] {
  const explanations = new Map<number, Violation>();
  // If the launch made an infinity itself, that is the cause of the NaNs that follow from one.
  const madeInfinity = violations.some(({ problem }) => problem === "MAKES_INFINITY");
  const own = violations.filter((violation) => {
    if (madeInfinity && violation.problem === "MAKES_NAN_OF_INFINITY") return false;
    const site = siteOf(context, violation.site);
    if (site.kind !== "subscript" || site.explains === undefined) return true;
    explanations.set(site.explains, violation);
    return false;
  });
  const findings = own.map((violation): Described => {
    const site = siteOf(context, violation.site);
    const { kind = kindOf(violation.problem), related = [], ...wording } = describe(context, violation, site);
    const subscript = explanations.get(violation.site);
    if (violation.problem === "OUTSIDE_OBJECT" && subscript?.item === violation.item) {
      wording.description = describe(context, subscript, siteOf(context, subscript.site)).description;
    }
    const finding: Finding = {
      kind,
      severity: kind === "uninitialized" ? "warning" : "error",
      kernel: context.kernel,
      ...wording,
      ...occurrenceAt(context, site, wording.description, violation.item),
      related,
      count: violation.count,
      backEdges: context.code.plan.countsBackEdges ? violation.backEdges : undefined,
    };
    return { finding, memory: memoryOf(context, violation) };
  });
  return findings.sort(
    ({ finding: a }, { finding: b }) =>
      compareStacks(a, b) || a.kind.localeCompare(b.kind) || a.message.localeCompare(b.message),
  );
}

function memoryOf(context: ReportContext, { problem, details }: Violation): MemoryObject | undefined {
  if (problem === "AFTER_FREE") return context.objects[Number(details[0])].memory;
  return kindOf(problem) === "uninitialized" ? originOf(context, details[2])?.memory : undefined;
}

function compareStacks(a: Finding, b: Finding): number {
  for (let depth = 1; depth <= Math.min(a.stack.length, b.stack.length); depth++) {
    const [left, right] = [a.stack[a.stack.length - depth], b.stack[b.stack.length - depth]];
    const order = left.line - right.line || left.column - right.column;
    if (order !== 0) return order;
  }
  return a.stack.length - b.stack.length;
}

function describe(context: ReportContext, violation: Violation, site: Site): FindingText {
  const { problem, details } = violation;
  const kind = kindOf(problem);
  if (problem === "UNDEFINED_BRANCH") {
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
  if (problem === "FAILED_ASSERTION") return { message: "Assertion failed", description: "this assertion is false" };
  if (site.kind === "subscript") return describeSubscript(context, violation, site);
  if (site.kind === "float") return describeFloat(violation, site);
  if (site.kind === "arithmetic") return describeArithmetic(violation, site);
  if (kind === "image-access") return describeImageAccess(context, violation, site);
  const isDivergence = kind === "barrier-divergence" || (kind === "async-copy" && problem !== "CONFLICTS_WITH_COPY");
  return site.kind === "access" && !isDivergence
    ? describeAccess(context, violation, site)
    : describeDivergence(context, violation, site);
}

function describeArithmetic(
  { problem, details }: Violation,
  { operator, bits, isSigned }: Extract<Site, { kind: "arithmetic" }>,
): FindingText {
  const [a, b] = details.map((operand) => (isSigned ? operand : BigInt.asUintN(64, operand)));
  if (problem === "BAD_DIVISION" && b === 0n) {
    return { message: "Integer division by zero", description: `computes ${a} ${operator} 0` };
  }
  return {
    message: problem === "BAD_DIVISION" ? "Integer division overflows" : "Signed integer overflow",
    description: `computes ${a} ${operator} ${b}, which does not fit in ${bits} bits`,
  };
}

function describeImageAccess(context: ReportContext, { problem, details }: Violation, site: Site): FindingText {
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

function describeDivergence(
  context: ReportContext,
  { problem, details, site: number }: Violation,
  site: Site,
): FindingText {
  const [first, second, third] = details;
  const what = nameOfOperation(site);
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
        related: [occurrenceAt(context, other, `reaches this ${nameOfOperation(other)}`, Number(second))],
      };
    }
  }
}

function nameOfOperation({ kind }: Site): string {
  return kind === "access" ? "copy" : kind;
}
