// What `#cuda` is in a bundle for browsers, which leaves out the driver and the PTX back end.

import type { Device } from "../../runtime/device.ts";

export function findCudaDevice(): Device | string {
  return "a browser cannot reach the NVIDIA driver";
}
