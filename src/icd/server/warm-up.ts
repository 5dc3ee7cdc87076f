// Does once what most programs do. V8 compiles a function when it is first called, so the code cache
// that is taken afterwards holds the functions that matter, and not the rest.

import * as api from "../../api/index.ts";
import { LocalPool } from "../../devices/cpu/local-pool.ts";
import type { BlobStore } from "../../os/environment.ts";
import type { Addon } from "../../os/node/addon.ts";
import { createPlatform } from "../../platform/create-platform.ts";
import * as CL from "../../runtime/constants.ts";

export const TILED_KERNEL = `
#define SIDE 8
#if defined(SIDE) && SIDE > 1
typedef struct { float4 position; int flags[2]; } Sample;
#endif
constant float weights[] = {0.25f, 0.5f, 0.25f};
static float smooth(float x) { return x < 0 ? -x : sqrt(x) + exp(-x) * sin(x); }

kernel void warm_up(global float *data, const uint count) {
  local float tile[SIDE];
  const size_t id = get_global_id(0), lane = get_local_id(0);
  Sample sample = {(float4)(data[id]), {0, 1}};
  tile[lane] = smooth(dot(sample.position.xy, sample.position.zw));
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0;
  for (uint i = 0; i < count; i++) {
    if (i % 3 == 2 && sum > 1) continue;
    sum += weights[min(i, 2u)] * tile[(lane + i) & (SIDE - 1)];
  }
  while (sum > 4) sum /= 2;
  if (id < count) data[id] = clamp(sum, 0.0f, 1.0f);
  atomic_add((global int *)data + SIDE, convert_int(sum) >> 1);
}`;

export const LOOPING_KERNEL = `
kernel void stream(global float *data, const uint count) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x >= count) return;
  global const uchar *bytes = (global const uchar *)data;
  int sum = 0;
  for (int i = -1; i <= 1; i++) sum += bytes[max(x + i, 0) + y * count] * 3;
  for (uint i = x; i < count; i += 2) sum ^= bytes[sum & 7] << 1;
  switch (sum % 3) {
    case 0: vstore2((float2)(sum / 7, (double)sum * 0.1), x, data); break;
    default: data[x] = mad(data[x], 2.0f, 1.0f);
  }
}`;

export async function warmUp(addon: Addon): Promise<void> {
  const cache: BlobStore = () => ({ read: () => undefined, write: () => {} });
  const platform = createPlatform({
    pool: new LocalPool(addon),
    threads: 1,
    device: "cpu",
    compiler: { cache },
    countWaits: () => 0,
  });
  let lastHandle = 0;
  api.openApi(platform, { allocateHandle: () => ++lastHandle, freeHandle: () => {}, readFile: () => undefined });

  const list = { capacity: 1, hasArray: true, hasCount: false };
  const [platformHandle] = api.clGetPlatformIDs(list);
  api.clGetPlatformInfo(platformHandle, CL.PLATFORM_EXTENSIONS);
  const [device] = api.clGetDeviceIDs(platformHandle, CL.DEVICE_TYPE_ALL, list);
  api.clGetDeviceInfo(device, CL.DEVICE_NAME);
  const context = api.clCreateContext(null, [device], null, false);
  const queue = api.clCreateCommandQueue(context, device, CL.QUEUE_PROFILING_ENABLE);
  const buffer = await settled(api.clCreateBuffer(context, 0, 256, null));

  const program = api.clCreateProgramWithSource(context, [TILED_KERNEL + LOOPING_KERNEL]);
  api.clBuildProgram(program, [], "-D WARM_UP=1", null, false);
  api.clEnqueueFillBuffer(queue, buffer, new Uint8Array(4), 4, 0, 256, [], 0);
  for (const name of ["warm_up", "stream"]) {
    const kernel = api.clCreateKernel(program, name);
    api.clSetKernelArg(kernel, 0, 8, new Uint8Array(BigUint64Array.of(BigInt(buffer)).buffer));
    api.clSetKernelArg(kernel, 1, 4, Uint8Array.of(3, 0, 0, 0));
    // The first launch gets provisional code, and the second, which is profiled, optimised code.
    for (const event of [0, ++lastHandle]) {
      api.clEnqueueNDRangeKernel(queue, kernel, 1, null, [64], [name === "stream" ? 64 : 8], [], event);
    }
  }
  await settled(api.clFinish(queue));
  platform.close();
}

function settled<T>(result: api.Blocking<T>): Promise<T> {
  if (!(result instanceof api.Pending)) return Promise.resolve(result);
  return new Promise((resolve, reject) =>
    result.whenSettled((outcome) => (outcome instanceof api.ClError ? reject(outcome) : resolve(outcome))),
  );
}
