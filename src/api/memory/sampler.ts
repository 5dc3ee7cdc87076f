// Samplers.

import * as CL from "../../runtime/constants.ts";
import type { Context } from "../../runtime/objects/context.ts";
import { Sampler, type SamplerState } from "../../runtime/objects/sampler.ts";
import { invalidValue, readProperties } from "../checks.ts";
import type { Handle, Properties } from "../convention.ts";
import { contexts, hex, publish, samplers } from "../handles.ts";
import * as info from "../info.ts";

export function clCreateSampler(
  context: Handle,
  normalizedCoords: boolean,
  addressingMode: number,
  filterMode: number,
): Handle {
  return create(contexts.resolve(context), { normalizedCoords, addressingMode, filterMode });
}

export function clCreateSamplerWithProperties(handle: Handle, properties: Properties): Handle {
  const context = contexts.resolve(handle);
  const known = [CL.SAMPLER_NORMALIZED_COORDS, CL.SAMPLER_ADDRESSING_MODE, CL.SAMPLER_FILTER_MODE];
  const values = readProperties(properties, known, CL.INVALID_VALUE);
  const normalized = values.get(CL.SAMPLER_NORMALIZED_COORDS) ?? CL.TRUE;
  if (normalized > CL.TRUE) throw invalidValue("CL_SAMPLER_NORMALIZED_COORDS must be CL_TRUE or CL_FALSE");
  return create(context, {
    normalizedCoords: normalized === CL.TRUE,
    addressingMode: values.get(CL.SAMPLER_ADDRESSING_MODE) ?? CL.ADDRESS_CLAMP,
    filterMode: values.get(CL.SAMPLER_FILTER_MODE) ?? CL.FILTER_NEAREST,
    properties: properties?.slice(),
  });
}

function create(context: Context, state: SamplerState): Handle {
  const { addressingMode, filterMode } = state;
  if (addressingMode < CL.ADDRESS_NONE || addressingMode > CL.ADDRESS_MIRRORED_REPEAT) {
    throw invalidValue(`${hex(addressingMode)} is not an addressing mode`);
  }
  if (filterMode !== CL.FILTER_NEAREST && filterMode !== CL.FILTER_LINEAR) {
    throw invalidValue(`${hex(filterMode)} is not a filter mode`);
  }
  return publish(new Sampler(context, state));
}

export function clRetainSampler(handle: Handle): void {
  samplers.retain(handle);
}

export function clReleaseSampler(handle: Handle): void {
  samplers.release(handle);
}

export function clGetSamplerInfo(handle: Handle, name: number): Uint8Array {
  const sampler = samplers.resolve(handle);
  switch (name) {
    case CL.SAMPLER_REFERENCE_COUNT:
      return info.referenceCount(sampler);
    case CL.SAMPLER_CONTEXT:
      return info.handle(sampler.context);
    case CL.SAMPLER_NORMALIZED_COORDS:
      return info.bool(sampler.state.normalizedCoords);
    case CL.SAMPLER_ADDRESSING_MODE:
      return info.uint(sampler.state.addressingMode);
    case CL.SAMPLER_FILTER_MODE:
      return info.uint(sampler.state.filterMode);
    case CL.SAMPLER_PROPERTIES:
      return info.ulong(...(sampler.state.properties ?? []));
    default:
      throw info.unknownQuery(name);
  }
}
