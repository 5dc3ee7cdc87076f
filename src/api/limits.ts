// What Cleat calls itself, and the limits that are the same on every device.

import { version } from "../../package.json";

export const NAME = "Cleat";
export const DRIVER_VERSION: string = version;
export const OPENCL_VERSION = [3, 1, 0] as const;
export const VERSION_TEXT = `OpenCL 3.1 ${NAME} ${version}`;
export const PROFILE = "FULL_PROFILE";

export const MAX_WORK_DIMENSIONS = 3;
export const MAX_IMAGE_2D_SIZE = 16384;
export const MAX_IMAGE_3D_SIZE = 2048;
export const MAX_IMAGE_ARRAY_SIZE = 2048;
export const MAX_IMAGE_BUFFER_PIXELS = 1 << 26;
