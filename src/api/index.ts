// The OpenCL entry points. Each checks the specification's error conditions, then calls the runtime.
// Call `openApi(platform, boundary)` once before any of them.
//
// A function has its C name and its C parameters in their order, less what the boundary handles:
//
// - Errors, whether returned or left in `errcode_ret`, are a thrown `ClError`. A function that
//   creates an object returns its `Handle`; one that returns only a status returns nothing.
// - Integers, sizes, enums and bitfields are numbers, and a `cl_bool` is a boolean. A number above
//   2^53 may be rounded. Only `global_work_offset`, `Properties` and addresses are bigints.
// - A count merges with its array into one `Counted`, in the array's place. Any other pointer to
//   input is its contents (`Sizes`, `Properties`, a string, a struct), or null for NULL. Nothing
//   passed in is kept after the call, so arrays and bytes may be views of a message.
// - Bytes with a size (`arg_value`, `pattern`, `param_value`, `input_value`) stay two parameters, in
//   C's order: the size, and a `Uint8Array` or null. `fill_color` is 16 bytes, or 4 for CL_DEPTH.
// - Memory that is read or written later (`ptr`, `host_ptr`, both pointers of clEnqueueSVMMemcpy) is
//   a `HostMemory` or null. Mapped pointers and other SVM pointers are addresses, with 0n for NULL.
// - `event` is a handle that the caller has allocated, or 0. It is unused if the call fails.
// - A `pfn_notify` merges with its `user_data` into one `Callback`, or null. Where the specification
//   refuses `user_data` without a function (creating a context; build, compile and link), a boolean
//   follows that says whether `user_data` was given.
// - `clGet*Info` ends at `param_name` and returns the bytes; the boundary checks the size.
//   CL_PROGRAM_BINARIES goes to `getProgramBinaries(program): Uint8Array[]` instead.
// - `num_entries`, the array and the count that follows merge into a `ListRequest`. The function
//   returns the whole list, of which the boundary stores what fits.
// - A call that can block returns `Blocking<T>`: its result, or a `Pending` if it has to wait. These
//   are clFinish, clWaitForEvents, those with a `blocking_*` parameter, and those that allocate
//   memory (which wait for room, and for `host_ptr` to be copied).
// - A `clCommand*KHR` call takes all but its command's own parameters first, as one `Recording`. It returns
//   the sync point.
//
// The rest:
//
//   clCreateProgramWithSource(context, strings: Counted<string | null>)
//   clCreateProgramWithBinary(context, devices: Counted<Handle>, binaries: Counted<Uint8Array | null>)
//   clCompileProgram(program, devices, options, headers: Counted<Handle>, names: Counted<string | null>, ...)
//   clCreateSubBuffer(buffer, flags, createType, region: BufferRegion | null)
//   clEnqueueMapBuffer(...): Blocking<bigint>
//   clEnqueueMapImage(queue, image, blocking, flags, origin, region, wantsRowPitch, wantsSlicePitch,
//                     waitList, event): Blocking<MappedImage>
//   clEnqueueSVMFree(queue, pointers: Counted<bigint>, free: Callback<[Handle, bigint[]]> | null, ...)
//   clEnqueueSVMMigrateMem(queue, pointers: Counted<bigint>, sizes: Sizes, flags, ...)
//   clEnqueueNativeKernel(queue, run: Callback<[Uint8Array]> | null, args, size, objects: Counted<Handle>,
//                         offsets: Sizes, ...), with each of `args_mem_loc` as an offset in `args`
//   clGetKernelSubGroupInfo(kernel, device, name, inputSize, input, paramValueSize)
//   clGetKernelSuggestedLocalWorkSize(queue, kernel, workDim, offsets, sizes, hasResult): number[]
//   clSVMAlloc(...): Blocking<bigint>, and clSVMFree: C has nowhere to put their `ClError`.
//   clGetHostTimer and clGetDeviceAndHostTimer take, for each output, whether it was given; they
//   return one bigint for all.
//
// Callbacks get: for an event (event, status); for a program, memory object or context being built
// or destroyed (handle); for a context's errors (message).
// The functions of features that no device has (pipes, device queues)
// take only their leading handles, and always throw.

export * from "./convention.ts";
export { openApi } from "./handles.ts";
export * from "./memory/buffer.ts";
export * from "./memory/buffer-commands.ts";
export * from "./memory/global-variables.ts";
export * from "./memory/image.ts";
export * from "./memory/image-commands.ts";
export * from "./memory/memory.ts";
export * from "./memory/sampler.ts";
export * from "./memory/svm.ts";
export * from "./memory/usm.ts";
export * from "./platform/context.ts";
export * from "./platform/device.ts";
export * from "./platform/device-info.ts";
export * from "./platform/platform.ts";
export * from "./programs/kernel.ts";
export * from "./programs/kernel-info.ts";
export * from "./programs/program.ts";
export * from "./programs/program-info.ts";
export * from "./queues/command-buffer.ts";
export * from "./queues/event.ts";
export * from "./queues/launch.ts";
export * from "./queues/native-kernel.ts";
export * from "./queues/queue.ts";
export * from "./unsupported.ts";
