// Querying the platform.

import type { Capability } from "../../builtins/features.ts";
import * as CL from "../../runtime/constants.ts";
import { checkListRequest } from "../checks.ts";
import { ClError, type Handle, type ListRequest } from "../convention.ts";
import { api, resolvePlatform } from "../handles.ts";
import * as info from "../info.ts";
import { NAME, OPENCL_VERSION, PROFILE, VERSION_TEXT } from "../limits.ts";
import { extensionsOf } from "./extensions.ts";

/** The platform lists its own, and those that all its devices have. */
function platformExtensions(): readonly Capability[] {
  return [{ name: "cl_khr_icd", version: [1, 0, 0] }, ...extensionsOf(api().platform.devices)];
}

export function clGetPlatformIDs(request: ListRequest): Handle[] {
  checkListRequest(request, "platforms");
  return [api().platformHandle];
}

export function clGetPlatformInfo(platform: Handle, name: number): Uint8Array {
  resolvePlatform(platform);
  switch (name) {
    case CL.PLATFORM_PROFILE:
      return info.text(PROFILE);
    case CL.PLATFORM_VERSION:
      return info.text(VERSION_TEXT);
    case CL.PLATFORM_NUMERIC_VERSION:
      return info.version(OPENCL_VERSION);
    case CL.PLATFORM_NAME:
    case CL.PLATFORM_VENDOR:
      return info.text(NAME);
    case CL.PLATFORM_EXTENSIONS:
      return info.names(platformExtensions());
    case CL.PLATFORM_EXTENSIONS_WITH_VERSION:
      return info.nameVersions(platformExtensions());
    case CL.PLATFORM_HOST_TIMER_RESOLUTION:
      return info.ulong(1);
    case CL.PLATFORM_ICD_SUFFIX_KHR:
      return info.text(NAME.toUpperCase());
    default:
      throw info.unknownQuery(name);
  }
}

// Unloading is a hint, and this compiler holds nothing that is worth giving back.

export function clUnloadPlatformCompiler(platform: Handle): void {
  if (platform === 0) throw new ClError(CL.INVALID_PLATFORM, "platform is NULL");
  resolvePlatform(platform);
}

export function clUnloadCompiler(): void {}
