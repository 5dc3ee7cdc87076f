import { type Capability, EXTENSIONS } from "../../builtins/features.ts";
import type { PlatformDevice } from "../../runtime/objects/platform.ts";
import { usmCapabilitiesOf } from "../memory/usm.ts";

/** The extensions that all of these devices have. */
export function extensionsOf(devices: readonly PlatformDevice[]): readonly Capability[] {
  const hasUsm = devices.every((device) => usmCapabilitiesOf(device, "device") !== 0);
  return hasUsm ? EXTENSIONS : EXTENSIONS.filter(({ name }) => name !== "cl_intel_unified_shared_memory");
}
