// Mistakes that show in single calls: errors, maps over a live write mapping, and missing releases.

import { displayName } from "../../ir/core/kernel.ts";
import { constantName } from "../../runtime/constant-names.ts";
import * as CL from "../../runtime/constants.ts";
import { overlap } from "../../runtime/memory/box.ts";
import { BufferObject, type Mapping, type Storage } from "../../runtime/memory/memory.ts";
import { CommandBuffer } from "../../runtime/objects/command-buffer.ts";
import { Context } from "../../runtime/objects/context.ts";
import { Event } from "../../runtime/objects/event.ts";
import { ImageObject } from "../../runtime/objects/image.ts";
import { Kernel } from "../../runtime/objects/kernel.ts";
import { PlatformDevice } from "../../runtime/objects/platform.ts";
import { Program } from "../../runtime/objects/program.ts";
import { Queue } from "../../runtime/objects/queue.ts";
import type { Resource } from "../../runtime/objects/resource.ts";
import type { Observer } from "../../runtime/observer.ts";
import { hostFinding, type ReportFinding } from "./host-finding.ts";
import { isPlatformFailure } from "./incomplete.ts";

/** Correct programs get these when they try what the device can do, or pass on a failure on purpose. */
const NOT_MISUSE: ReadonlySet<number> = new Set([
  CL.DEVICE_NOT_FOUND,
  CL.DEVICE_PARTITION_FAILED,
  CL.IMAGE_FORMAT_NOT_SUPPORTED,
  CL.KERNEL_ARG_INFO_NOT_AVAILABLE,
  CL.BUILD_PROGRAM_FAILURE,
  CL.COMPILE_PROGRAM_FAILURE,
  CL.LINK_PROGRAM_FAILURE,
  CL.INVALID_BUILD_OPTIONS,
  CL.INVALID_BINARY,
  CL.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
]);

export function watchCalls(report: ReportFinding, countsProbing = false): Observer {
  let hasCommandFailed = false;
  return {
    ended(task) {
      hasCommandFailed ||= task.outcome === CL.OUT_OF_RESOURCES;
    },
    callFailed(call) {
      const { name, code, reason, isUnknownQuery } = call;
      // A launch that timed out has no times to ask for.
      const isOurs = isPlatformFailure(call) || (hasCommandFailed && code === CL.PROFILING_INFO_NOT_AVAILABLE);
      if (!countsProbing && (isUnknownQuery || NOT_MISUSE.has(code) || isOurs)) return;
      const error = constantName(code) ?? String(code);
      const message = "OpenCL runtime error detected";
      const description = `${name} returned ${error}: ${reason}`;
      report(hostFinding({ kind: "api-misuse", message, description, call: { name, error, reason } }));
    },
  };
}

export function watchMaps(report: ReportFinding): Observer {
  const live = new WeakMap<Storage, Set<Mapping>>();
  const writes = ({ flags }: Mapping): boolean => flags !== CL.MAP_READ;
  return {
    enqueued(_task, command) {
      if (command.kind !== "map" && command.kind !== "unmap") return;
      const { mapping } = command;
      const { storage, sizeBytes } = mapping.box.memory;
      const others = live.get(storage) ?? new Set();
      live.set(storage, others);
      if (command.kind === "unmap") {
        others.delete(mapping);
        return;
      }
      if ([...others].some((other) => writes(other) && overlap(other.box, mapping.box))) {
        const description = `the map at byte ${mapping.box.offsetBytes} of an object of ${sizeBytes} bytes overlaps a mapping for writing that has not been unmapped`;
        const hint = "unmap the region first; the specification lets an implementation refuse this map";
        const message = "Region mapped while it is mapped for writing";
        report(hostFinding({ kind: "overlapping-map", severity: "warning", message, description, hint }), command);
      }
      others.add(mapping);
    },
  };
}

/** The host may end at any moment, so each object counts as a leak until it is released. */
export function watchLeaks(report: ReportFinding): Observer {
  const live = new WeakSet<Resource>();
  const count = (resource: Resource, change: number): void => {
    const description = `${describeObject(resource)} was not released before the program ended`;
    report(
      hostFinding({ kind: "leak", severity: "warning", message: "Object never released", description, count: change }),
      undefined,
      resource,
    );
  };
  return {
    created(resource) {
      if (resource instanceof PlatformDevice && !resource.partition) return;
      live.add(resource);
      count(resource, 1);
    },
    released(resource) {
      if (live.delete(resource)) count(resource, -1);
    },
  };
}

function describeObject(resource: Resource): string {
  if (resource instanceof Kernel) return `kernel '${displayName(resource.signature)}'`;
  if (resource instanceof BufferObject) return "a buffer";
  if (resource instanceof ImageObject) return "an image";
  if (resource instanceof Event) return "an event";
  if (resource instanceof Program) return "a program";
  if (resource instanceof Queue) return "a command queue";
  if (resource instanceof CommandBuffer) return "a command buffer";
  if (resource instanceof Context) return "a context";
  return resource instanceof PlatformDevice ? "a sub-device" : "a sampler";
}
