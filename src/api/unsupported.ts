// The calls of optional features that no device has, with the error that the specification gives each.

import * as CL from "../runtime/constants.ts";
import { resolveDeviceAmong } from "./checks.ts";
import { ClError, type Handle } from "./convention.ts";
import { contexts, memoryObjects, programs, queues } from "./handles.ts";

function lacks(feature: string, code: number = CL.INVALID_OPERATION): ClError {
  return new ClError(code, `no device supports ${feature}`);
}

export function clCreatePipe(context: Handle): never {
  contexts.resolve(context);
  throw lacks("pipes");
}

export function clGetPipeInfo(pipe: Handle): never {
  memoryObjects.resolve(pipe, "pipe");
  throw lacks("pipes", CL.INVALID_MEM_OBJECT);
}

export function clSetProgramReleaseCallback(program: Handle): never {
  programs.resolve(program);
  throw lacks("destructors for program-scope variables");
}

export function clSetDefaultDeviceCommandQueue(context: Handle, device: Handle): never {
  resolveDeviceAmong(device, contexts.resolve(context).devices, "context");
  throw lacks("on-device queues");
}

export function clSetCommandQueueProperty(queue: Handle): never {
  queues.resolve(queue);
  throw lacks("changing the properties of a queue");
}
