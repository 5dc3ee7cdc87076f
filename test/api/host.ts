// Plays the host program: opens the entry points on the CPU device, with a context and a queue for each test.

import { afterAll, afterEach, beforeAll, beforeEach, expect } from "vitest";
import { api } from "../../src/api/handles.ts";
import * as cl from "../../src/api/index.ts";
import { createPlatform } from "../../src/platform/create-platform.ts";
import * as CL from "../../src/runtime/constants.ts";
import type { Platform } from "../../src/runtime/objects/platform.ts";

export const LIST = { capacity: 64, hasArray: true, hasCount: true };

const live = new Set<number>();
let nextHandle = 0x7f00_0000_0000;
let nextAddress = 0x5500_0000_0000n;
let platform: Platform;

export function newHandle() {
  nextHandle += 16;
  live.add(nextHandle);
  return nextHandle;
}

export const isLive = (handle) => live.has(handle);

export function useHost(options = {}) {
  const host = { device: 0, context: 0, queue: 0, printed: "", warnings: [], files: new Map() };
  beforeAll(() => {
    platform = createPlatform({
      threads: 2,
      backend: "wasm",
      print: (bytes) => {
        host.printed += new TextDecoder().decode(bytes);
      },
      warn: (message) => host.warnings.push(message),
      ...options,
    });
    cl.openApi(platform, {
      allocateHandle: newHandle,
      freeHandle: (handle) => expect(live.delete(handle)).toBe(true),
      readFile: (path) => host.files.get(path),
    });
    [host.device] = cl.clGetDeviceIDs(0, CL.DEVICE_TYPE_ALL, LIST);
  });
  beforeEach(() => {
    host.context = cl.clCreateContext(null, [host.device], null, false);
    host.queue = cl.clCreateCommandQueue(host.context, host.device, 0);
    host.printed = "";
    host.warnings = [];
  });
  afterEach(() => {
    cl.clReleaseCommandQueue(host.queue);
    cl.clReleaseContext(host.context);
  });
  afterAll(() => platform.close());

  return Object.assign(host, {
    /** A buffer with a copy of a typed array. */
    buffer(data, flags = 0) {
      const memory = pointerTo(data, { later: false });
      return cl.clCreateBuffer(host.context, flags | CL.MEM_COPY_HOST_PTR, data.byteLength, memory);
    },
    async read(buffer, Type = Uint8Array) {
      const sizeBytes = number(cl.clGetMemObjectInfo(buffer, CL.MEM_SIZE));
      const data = new Type(sizeBytes / Type.BYTES_PER_ELEMENT);
      await settled(cl.clEnqueueReadBuffer(host.queue, buffer, true, 0, sizeBytes, pointerTo(data), [], 0));
      return [...data];
    },
    program(source, buildOptions = "") {
      const program = cl.clCreateProgramWithSource(host.context, [source]);
      cl.clBuildProgram(program, [], buildOptions, null, false);
      return program;
    },
    /** The source's only kernel. An argument is a handle or a typed array of a value's bytes. */
    kernel(source, args = [], buildOptions = "") {
      const program = host.program(source, buildOptions);
      const [kernel] = cl.clCreateKernelsInProgram(program, LIST);
      cl.clReleaseProgram(program);
      for (const [index, arg] of args.entries()) setArg(kernel, index, arg);
      return kernel;
    },
    launch(kernel, global, { local = null, waitFor = [], event = 0, queue = host.queue } = {}) {
      cl.clEnqueueNDRangeKernel(queue, kernel, global.length, null, global, local, waitFor, event);
    },
    finish: () => settled(cl.clFinish(host.queue)),
  });
}

export function setArg(kernel, index, arg) {
  const bytes = bytesOf(typeof arg === "number" ? BigUint64Array.of(BigInt(arg)) : arg);
  cl.clSetKernelArg(kernel, index, bytes.length, bytes);
}

export const bytesOf = (array) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength);

/** A pointer to a typed array. As under the ICD, its bytes move after the call that asked has returned. */
export function pointerTo(array, { later = true, address = undefined } = {}) {
  nextAddress += 1n << 32n;
  const move = (isToDevice) => (transfer, done) => {
    const run = () => {
      const [width, rows, slices] = transfer.region;
      for (let slice = 0; slice < slices; slice++) {
        for (let row = 0; row < rows; row++) {
          const at = (layout) => layout.offsetBytes + slice * layout.slicePitch + row * layout.rowPitch;
          const onHost = bytesOf(array).subarray(at(transfer.host), at(transfer.host) + width);
          const onDevice = new Uint8Array(transfer.segment.buffer, at(transfer.device), width);
          if (onHost.length !== width) throw new Error("a transfer ran past the host's array");
          if (isToDevice) onDevice.set(onHost);
          else onHost.set(onDevice);
        }
      }
      done();
    };
    if (later) setImmediate(run);
    else run();
  };
  return { address: address ?? nextAddress, copyToDevice: move(true), copyFromDevice: move(false) };
}

/** What the host sees through a mapped or SVM pointer. */
export function viewAt(address, Type, length) {
  const probe = api().platform.devices[0].driver.memory.allocate(1);
  const { segment, offsetBytes } = probe.range;
  const view = new Type(segment.buffer, offsetBytes + Number(address - probe.address), length);
  probe.free();
  return view;
}

export function settled(result) {
  if (!(result instanceof cl.Pending)) return Promise.resolve(result);
  return new Promise((resolve, reject) => {
    result.whenSettled((outcome) => (outcome instanceof cl.ClError ? reject(outcome) : resolve(outcome)));
  });
}

/** The error code of a call that does not wait. */
export function codeOf(call) {
  try {
    call();
    return CL.SUCCESS;
  } catch (error) {
    if (error instanceof cl.ClError) return error.code;
    throw error;
  }
}

export const numbers = (bytes) => Array.from(new BigUint64Array(bytes.slice().buffer), Number);
export const number = (bytes) => (bytes.length === 4 ? new Int32Array(bytes.slice().buffer)[0] : numbers(bytes)[0]);
export const text = (bytes) => new TextDecoder().decode(bytes.subarray(0, -1));
export const statusOf = (event) => number(cl.clGetEventInfo(event, CL.EVENT_COMMAND_EXECUTION_STATUS));
export const count = (length) => Uint8Array.from({ length }, (_, index) => index);
