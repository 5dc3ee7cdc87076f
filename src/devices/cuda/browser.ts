// The stub that `#cuda` resolves to in a browser bundle, which leaves out the driver and the PTX back
// end.

import type { Device } from "../../runtime/device.ts";

export function findCudaDevice(): Device | string {
  return "a browser cannot reach the NVIDIA driver";
}
