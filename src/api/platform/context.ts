// Contexts.

import * as CL from "../../runtime/constants.ts";
import { Context } from "../../runtime/objects/context.ts";
import type { PlatformDevice } from "../../runtime/objects/platform.ts";
import { checkUserData, nonEmpty, readProperties, required } from "../checks.ts";
import { type Callback, ClError, type Counted, type Handle, type Properties } from "../convention.ts";
import { api, contexts, devices, publish, resolvePlatform } from "../handles.ts";
import * as info from "../info.ts";
import { devicesOfType } from "./device-type.ts";

export function clCreateContext(
  properties: Properties,
  deviceList: Counted<Handle>,
  notify: Callback<[message: string]> | null,
  hasUserData: boolean,
): Handle {
  checkProperties(properties);
  const handles = nonEmpty(deviceList, "devices");
  checkUserData(notify, hasUserData);
  return create(
    [...new Set(handles)].map((handle) => devices.resolve(handle)),
    properties,
    notify,
  );
}

export function clCreateContextFromType(
  properties: Properties,
  type: number,
  notify: Callback<[message: string]> | null,
  hasUserData: boolean,
): Handle {
  checkProperties(properties);
  checkUserData(notify, hasUserData);
  return create(devicesOfType(api().platform, type), properties, notify);
}

function checkProperties(properties: Properties): void {
  const values = readProperties(properties, [CL.CONTEXT_PLATFORM, CL.CONTEXT_INTEROP_USER_SYNC], CL.INVALID_PROPERTY);
  const platform = values.get(CL.CONTEXT_PLATFORM);
  if (platform === 0) throw new ClError(CL.INVALID_PLATFORM, "CL_CONTEXT_PLATFORM is NULL");
  if (platform !== undefined) resolvePlatform(platform);
  if ((values.get(CL.CONTEXT_INTEROP_USER_SYNC) ?? CL.FALSE) > CL.TRUE) {
    throw new ClError(CL.INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC must be CL_TRUE or CL_FALSE");
  }
}

function create(members: readonly PlatformDevice[], properties: Properties, notify: Callback<[string]> | null): Handle {
  const onError = notify ? (message: string) => notify(message, () => {}) : undefined;
  return publish(new Context(api().platform, members, { properties: properties?.slice(), onError }));
}

export function clRetainContext(handle: Handle): void {
  contexts.retain(handle);
}

export function clReleaseContext(handle: Handle): void {
  contexts.release(handle);
}

export function clSetContextDestructorCallback(handle: Handle, notify: Callback<[Handle]> | null): void {
  const context = contexts.resolve(handle);
  const callback = required(notify, "pfn_notify");
  context.whenDestroyed(() => callback(handle, () => {}));
}

export function clGetContextInfo(handle: Handle, name: number): Uint8Array {
  const context = contexts.resolve(handle);
  switch (name) {
    case CL.CONTEXT_REFERENCE_COUNT:
      return info.referenceCount(context);
    case CL.CONTEXT_NUM_DEVICES:
      return info.uint(context.devices.length);
    case CL.CONTEXT_DEVICES:
      return info.handle(...context.devices);
    case CL.CONTEXT_PROPERTIES:
      return info.ulong(...(context.options.properties ?? []));
    default:
      throw info.unknownQuery(name);
  }
}
