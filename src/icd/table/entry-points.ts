// Every entry point, in the order of the loader's dispatch table (cl_khr_icd). The library's stubs and
// declarations are generated from these rows, and the server decodes requests by them.

import { MAX_MODULE_BYTES } from "../../frontend/spirv/read/binary.ts";
import * as CL from "../../runtime/constants.ts";
import { absent, alias, type Entry, entry, local, wrapped } from "./entry.ts";
import {
  address,
  alsoPassed,
  argumentLocations,
  binaries,
  binaryDestinations,
  bitfield,
  bool,
  bufferRegion,
  bytes,
  errorCallback,
  eventCallback,
  fillColor,
  given,
  handle,
  handles,
  headerNames,
  hostMemory,
  imageDescription,
  imageFormat,
  int,
  listRequest,
  nativeKernel,
  newEvent,
  objectCallback,
  output,
  partitionProperties,
  properties,
  query,
  size,
  sizes,
  sources,
  staticText,
  string,
  svmFreeCallback,
  svmPointers,
  uint,
  unread,
  workingDirectory,
  workOffset,
  workSizes,
} from "./parameters.ts";
import {
  allocated,
  created,
  deviceList,
  formatList,
  handleList,
  info,
  mapped,
  mappedImage,
  nothing,
  programFromBinaries,
  programInfo,
  sizeList,
  status,
  timestamps,
} from "./results.ts";

const platform = handle("cl_platform_id", "platform");
export const device = handle("cl_device_id", "device");
export const context = handle("cl_context", "context");
export const queue = handle("cl_command_queue", "command_queue");
export const memory = handle("cl_mem", "memobj");
export const source = handle("cl_mem", "source");
export const target = handle("cl_mem", "target");
const sampler = handle("cl_sampler", "sampler");
export const program = handle("cl_program", "program");
export const kernel = handle("cl_kernel", "kernel");
const event = handle("cl_event", "event");

const devices = handles("num_devices", "cl_device_id", "device_list");
const events = handles("num_events", "cl_event", "event_list");
const deviceListRequest = listRequest("num_entries", "cl_device_id", "devices", "num_devices");

export const flags = bitfield("flags");
export const blocking = bool("blocking");
export const offset = size("offset");
export const length = size("size");
export const origin = sizes("origin");
export const region = sizes("region");
const options = string("options");
export const argumentIndex = uint("arg_index");
export const propertyList = properties("cl_ulong");
const hostPointer = hostMemory("void *", "host_ptr");
export const readInto = hostMemory("void *", "ptr");
export const writeFrom = hostMemory("const void *", "ptr");
export const svmPointer = address("void *", "svm_ptr");

export const ordering = [handles("num_events_in_wait_list", "cl_event", "event_wait_list"), newEvent] as const;
export const pattern = [bytes("pattern", "pattern_size", 128), size("pattern_size")] as const;
const pitches = [size("row_pitch"), size("slice_pitch")] as const;
export const copyOrigins = [sizes("src_origin"), sizes("dst_origin")] as const;
export const copyPitches = [
  size("src_row_pitch"),
  size("src_slice_pitch"),
  size("dst_row_pitch"),
  size("dst_slice_pitch"),
] as const;
const hostRectangle = [
  sizes("buffer_origin"),
  sizes("host_origin"),
  region,
  size("buffer_row_pitch"),
  size("buffer_slice_pitch"),
  size("host_row_pitch"),
  size("host_slice_pitch"),
] as const;
const onError = [errorCallback, given("user_data")] as const;
const onBuilt = [objectCallback("cl_program"), given("user_data")] as const;

const newContext = created("cl_context");
const newQueue = created("cl_command_queue");
const newMemory = created("cl_mem");
const newSampler = created("cl_sampler");
const newProgram = created("cl_program");
const newKernel = created("cl_kernel");

const retainDevice = entry("clRetainDevice", status, [device], "RETAINS");
const releaseDevice = entry("clReleaseDevice", status, [device], "RELEASES");
export const createProgramWithIl = entry("clCreateProgramWithIL", newProgram, [
  context,
  bytes("il", "length", MAX_MODULE_BYTES),
  size("length"),
]);

const getSubGroupInfo = entry("clGetKernelSubGroupInfo", info, [
  kernel,
  device,
  query,
  size("input_value_size"),
  bytes("input_value", "input_value_size", 64),
  alsoPassed("param_value_size"),
]);
export const suggestLocalSize = entry("clGetKernelSuggestedLocalWorkSize", sizeList, [
  queue,
  kernel,
  uint("work_dim"),
  workOffset,
  workSizes("global_work_size"),
  output("size_t *", "suggested_local_work_size"),
  given("suggested_local_work_size"),
]);

// biome-ignore format: a row for each entry point
export const DISPATCH_TABLE: readonly Entry[] = [
  // OpenCL 1.0
  entry("clGetPlatformIDs", handleList, [listRequest("num_entries", "cl_platform_id", "platforms", "num_platforms")]),
  entry("clGetPlatformInfo", info, [platform, query]),
  entry("clGetDeviceIDs", deviceList, [platform, bitfield("device_type"), deviceListRequest]),
  entry("clGetDeviceInfo", info, [device, query, staticText], "QUERIES"),
  entry("clCreateContext", newContext, [properties("intptr_t"), devices, ...onError]),
  entry("clCreateContextFromType", newContext, [properties("intptr_t"), bitfield("device_type"), ...onError]),
  entry("clRetainContext", status, [context], "RETAINS"),
  entry("clReleaseContext", status, [context], "RELEASES"),
  entry("clGetContextInfo", info, [context, query], "QUERIES"),
  entry("clCreateCommandQueue", newQueue, [context, device, bitfield("properties")]),
  entry("clRetainCommandQueue", status, [queue], "RETAINS"),
  entry("clReleaseCommandQueue", status, [queue], "RELEASES"),
  entry("clGetCommandQueueInfo", info, [queue, query], "QUERIES"),
  entry("clSetCommandQueueProperty", status,
    [queue, unread("cl_bitfield properties", "cl_bool enable", "cl_bitfield *old_properties")]),
  entry("clCreateBuffer", newMemory, [context, flags, length, hostPointer]),
  entry("clCreateImage2D", newMemory,
    [context, flags, imageFormat, size("width"), size("height"), size("row_pitch"), hostPointer]),
  entry("clCreateImage3D", newMemory,
    [context, flags, imageFormat, size("width"), size("height"), size("depth"), ...pitches, hostPointer]),
  entry("clRetainMemObject", status, [memory], "RETAINS"),
  entry("clReleaseMemObject", status, [memory], "RELEASES"),
  entry("clGetSupportedImageFormats", formatList,
    [context, flags, uint("image_type"), listRequest("num_entries", "cl_image_format", "formats", "num_formats")]),
  entry("clGetMemObjectInfo", info, [memory, query]),
  entry("clGetImageInfo", info, [memory, query]),
  entry("clCreateSampler", newSampler,
    [context, bool("normalized_coords"), uint("addressing_mode"), uint("filter_mode")]),
  entry("clRetainSampler", status, [sampler], "RETAINS"),
  entry("clReleaseSampler", status, [sampler], "RELEASES"),
  entry("clGetSamplerInfo", info, [sampler, query]),
  entry("clCreateProgramWithSource", newProgram, [context, sources]),
  entry("clCreateProgramWithBinary", programFromBinaries, [context, devices, binaries]),
  entry("clRetainProgram", status, [program], "RETAINS"),
  entry("clReleaseProgram", status, [program], "RELEASES"),
  entry("clBuildProgram", status, [program, devices, options, ...onBuilt, workingDirectory]),
  entry("clUnloadCompiler", status, []),
  entry("clGetProgramInfo", programInfo, [program, query, binaryDestinations]),
  entry("clGetProgramBuildInfo", info, [program, device, query]),
  entry("clCreateKernel", newKernel, [program, string("kernel_name")]),
  entry("clCreateKernelsInProgram", handleList,
    [program, listRequest("num_kernels", "cl_kernel", "kernels", "num_kernels_ret")]),
  entry("clRetainKernel", status, [kernel], "RETAINS"),
  entry("clReleaseKernel", status, [kernel], "RELEASES"),
  entry("clSetKernelArg", status,
    [kernel, argumentIndex, size("arg_size"), bytes("arg_value", "arg_size", 1 << 20)], "SETS_ARGUMENT"),
  entry("clGetKernelInfo", info, [kernel, query], "QUERIES"),
  entry("clGetKernelWorkGroupInfo", info, [kernel, device, query], "QUERIES"),
  entry("clWaitForEvents", status, [events], "WAITS_FOR_EVENTS"),
  entry("clGetEventInfo", info, [event, query]),
  entry("clRetainEvent", status, [event], "RETAINS_EVENT"),
  entry("clReleaseEvent", status, [event], "RELEASES_EVENT"),
  entry("clGetEventProfilingInfo", info, [event, query]),
  entry("clFlush", status, [queue], "CACHED"),
  entry("clFinish", status, [queue], "WAITS_FOR_QUEUE"),
  entry("clEnqueueReadBuffer", status, [queue, memory, blocking, offset, length, readInto, ...ordering]),
  entry("clEnqueueWriteBuffer", status, [queue, memory, blocking, offset, length, writeFrom, ...ordering]),
  entry("clEnqueueCopyBuffer", status,
    [queue, source, target, size("src_offset"), size("dst_offset"), length, ...ordering]),
  entry("clEnqueueReadImage", status, [queue, memory, blocking, origin, region, ...pitches, readInto, ...ordering]),
  entry("clEnqueueWriteImage", status, [queue, memory, blocking, origin, region, ...pitches, writeFrom, ...ordering]),
  entry("clEnqueueCopyImage", status, [queue, source, target, ...copyOrigins, region, ...ordering]),
  entry("clEnqueueCopyImageToBuffer", status, [queue, source, target, origin, region, offset, ...ordering]),
  entry("clEnqueueCopyBufferToImage", status, [queue, source, target, offset, origin, region, ...ordering]),
  entry("clEnqueueMapBuffer", mapped, [queue, memory, blocking, flags, offset, length, ...ordering]),
  entry("clEnqueueMapImage", mappedImage,
    [queue, memory, blocking, flags, origin, region, output("size_t *", "row_pitch"), given("row_pitch"),
      output("size_t *", "slice_pitch"), given("slice_pitch"), ...ordering]),
  entry("clEnqueueUnmapMemObject", status, [queue, memory, address("void *", "mapped_ptr"), ...ordering]),
  entry("clEnqueueNDRangeKernel", status,
    [queue, kernel, uint("work_dim"), workOffset, workSizes("global_work_size"), workSizes("local_work_size"),
      ...ordering], "LAUNCHES"),
  entry("clEnqueueTask", status, [queue, kernel, ...ordering]),
  entry("clEnqueueNativeKernel", status,
    [queue, nativeKernel, bytes("args", "cb_args", 1 << 28), size("cb_args"),
      handles("num_mem_objects", "cl_mem", "mem_list"), argumentLocations, ...ordering]),
  entry("clEnqueueMarker", status, [queue, newEvent]),
  entry("clEnqueueWaitForEvents", status, [queue, events]),
  entry("clEnqueueBarrier", status, [queue]),
  local("clGetExtensionFunctionAddress", "const char *func_name"),

  // cl_khr_gl_sharing. No context is made from OpenGL's, and no object comes from there.
  absent("clCreateFromGLBuffer", CL.INVALID_CONTEXT, "cl_mem", 3),
  absent("clCreateFromGLTexture2D", CL.INVALID_CONTEXT, "cl_mem", 5),
  absent("clCreateFromGLTexture3D", CL.INVALID_CONTEXT, "cl_mem", 5),
  absent("clCreateFromGLRenderbuffer", CL.INVALID_CONTEXT, "cl_mem", 3),
  absent("clGetGLObjectInfo", CL.INVALID_GL_OBJECT),
  absent("clGetGLTextureInfo", CL.INVALID_GL_OBJECT),
  absent("clEnqueueAcquireGLObjects", CL.INVALID_CONTEXT),
  absent("clEnqueueReleaseGLObjects", CL.INVALID_CONTEXT),
  absent("clGetGLContextInfoKHR", CL.INVALID_OPERATION),

  // cl_khr_d3d10_sharing
  absent("clGetDeviceIDsFromD3D10KHR", CL.DEVICE_NOT_FOUND),
  absent("clCreateFromD3D10BufferKHR", CL.INVALID_CONTEXT, "cl_mem", 3),
  absent("clCreateFromD3D10Texture2DKHR", CL.INVALID_CONTEXT, "cl_mem", 4),
  absent("clCreateFromD3D10Texture3DKHR", CL.INVALID_CONTEXT, "cl_mem", 4),
  absent("clEnqueueAcquireD3D10ObjectsKHR", CL.INVALID_CONTEXT),
  absent("clEnqueueReleaseD3D10ObjectsKHR", CL.INVALID_CONTEXT),

  // OpenCL 1.1
  wrapped(entry("clSetEventCallback", status, [event, int("callback_type"), eventCallback], "ADDS_CALLBACK")),
  entry("clCreateSubBuffer", newMemory, [memory, flags, uint("buffer_create_type"), bufferRegion]),
  entry("clSetMemObjectDestructorCallback", status, [memory, objectCallback("cl_mem")]),
  entry("clCreateUserEvent", created("cl_event"), [context]),
  entry("clSetUserEventStatus", status, [event, int("execution_status")]),
  entry("clEnqueueReadBufferRect", status, [queue, memory, blocking, ...hostRectangle, readInto, ...ordering]),
  entry("clEnqueueWriteBufferRect", status, [queue, memory, blocking, ...hostRectangle, writeFrom, ...ordering]),
  entry("clEnqueueCopyBufferRect", status,
    [queue, source, target, ...copyOrigins, region, ...copyPitches, ...ordering]),

  // cl_ext_device_fission, cl_khr_gl_event
  absent("clCreateSubDevicesEXT", CL.INVALID_OPERATION),
  alias("clRetainDeviceEXT", retainDevice),
  alias("clReleaseDeviceEXT", releaseDevice),
  absent("clCreateEventFromGLsyncKHR", CL.INVALID_CONTEXT, "cl_event", 2),

  // OpenCL 1.2
  entry("clCreateSubDevices", handleList, [device, partitionProperties, deviceListRequest]),
  retainDevice,
  releaseDevice,
  entry("clCreateImage", newMemory, [context, flags, imageFormat, imageDescription, hostPointer]),
  entry("clCreateProgramWithBuiltInKernels", newProgram, [context, devices, string("kernel_names")]),
  entry("clCompileProgram", status,
    [program, devices, options, handles("num_input_headers", "cl_program", "input_headers"), headerNames, ...onBuilt,
      workingDirectory]),
  entry("clLinkProgram", newProgram,
    [context, devices, options, handles("num_input_programs", "cl_program", "input_programs"), ...onBuilt]),
  entry("clUnloadPlatformCompiler", status, [platform]),
  entry("clGetKernelArgInfo", info, [kernel, argumentIndex, query]),
  entry("clEnqueueFillBuffer", status, [queue, memory, ...pattern, offset, length, ...ordering]),
  entry("clEnqueueFillImage", status, [queue, memory, fillColor, origin, region, ...ordering]),
  entry("clEnqueueMigrateMemObjects", status,
    [queue, handles("num_mem_objects", "cl_mem", "mem_objects"), flags, ...ordering]),
  entry("clEnqueueMarkerWithWaitList", status, [queue, ...ordering]),
  entry("clEnqueueBarrierWithWaitList", status, [queue, ...ordering]),
  local("clGetExtensionFunctionAddressForPlatform", "cl_platform_id platform, const char *func_name"),
  absent("clCreateFromGLTexture", CL.INVALID_CONTEXT, "cl_mem", 5),

  // cl_khr_d3d11_sharing, cl_khr_dx9_media_sharing
  absent("clGetDeviceIDsFromD3D11KHR", CL.DEVICE_NOT_FOUND),
  absent("clCreateFromD3D11BufferKHR", CL.INVALID_CONTEXT, "cl_mem", 3),
  absent("clCreateFromD3D11Texture2DKHR", CL.INVALID_CONTEXT, "cl_mem", 4),
  absent("clCreateFromD3D11Texture3DKHR", CL.INVALID_CONTEXT, "cl_mem", 4),
  absent("clCreateFromDX9MediaSurfaceKHR", CL.INVALID_CONTEXT, "cl_mem", 5),
  absent("clEnqueueAcquireD3D11ObjectsKHR", CL.INVALID_CONTEXT),
  absent("clEnqueueReleaseD3D11ObjectsKHR", CL.INVALID_CONTEXT),
  absent("clGetDeviceIDsFromDX9MediaAdapterKHR", CL.DEVICE_NOT_FOUND),
  absent("clEnqueueAcquireDX9MediaSurfacesKHR", CL.INVALID_CONTEXT),
  absent("clEnqueueReleaseDX9MediaSurfacesKHR", CL.INVALID_CONTEXT),

  // cl_khr_egl_image, cl_khr_egl_event
  absent("clCreateFromEGLImageKHR", CL.INVALID_OPERATION, "cl_mem", 5),
  absent("clEnqueueAcquireEGLObjectsKHR", CL.INVALID_OPERATION),
  absent("clEnqueueReleaseEGLObjectsKHR", CL.INVALID_OPERATION),
  absent("clCreateEventFromEGLSyncKHR", CL.INVALID_OPERATION, "cl_event", 3),

  // OpenCL 2.0
  entry("clCreateCommandQueueWithProperties", newQueue, [context, device, propertyList]),
  entry("clCreatePipe", newMemory,
    [context, unread("cl_bitfield flags", "cl_uint packet_size", "cl_uint max_packets", "const intptr_t *properties")]),
  entry("clGetPipeInfo", info, [memory, unread(...query.declarations)]),
  entry("clSVMAlloc", allocated, [context, flags, length, uint("alignment")], "ALLOCATES"),
  entry("clSVMFree", nothing, [context, svmPointer], "FREES"),
  entry("clEnqueueSVMFree", status, [queue, svmPointers("void **"), svmFreeCallback, ...ordering]),
  entry("clEnqueueSVMMemcpy", status,
    [queue, blocking, hostMemory("void *", "dst_ptr"), hostMemory("const void *", "src_ptr"), length, ...ordering]),
  entry("clEnqueueSVMMemFill", status, [queue, svmPointer, ...pattern, length, ...ordering]),
  entry("clEnqueueSVMMap", status, [queue, blocking, flags, svmPointer, length, ...ordering]),
  entry("clEnqueueSVMUnmap", status, [queue, svmPointer, ...ordering]),
  entry("clCreateSamplerWithProperties", newSampler, [context, propertyList]),
  entry("clSetKernelArgSVMPointer", status, [kernel, argumentIndex, address("const void *", "arg_value")], "SETS_ARGUMENT"),
  entry("clSetKernelExecInfo", status,
    [kernel, query, size("param_value_size"), bytes("param_value", "param_value_size", 1 << 28)]),
  alias("clGetKernelSubGroupInfoKHR", getSubGroupInfo),

  // OpenCL 2.1
  entry("clCloneKernel", newKernel, [kernel], "CLONES"),
  createProgramWithIl,
  entry("clEnqueueSVMMigrateMem", status,
    [queue, svmPointers("const void **"), sizes("sizes", "num_svm_pointers"), flags, ...ordering]),
  entry("clGetDeviceAndHostTimer", timestamps,
    [device, output("cl_ulong *", "device_time"), given("device_time"), output("cl_ulong *", "host_time"),
      given("host_time")]),
  entry("clGetHostTimer", timestamps, [device, output("cl_ulong *", "host_time"), given("host_time")]),
  getSubGroupInfo,
  entry("clSetDefaultDeviceCommandQueue", status, [context, device, unread(...queue.declarations)]),

  // OpenCL 2.2
  entry("clSetProgramReleaseCallback", status, [program, unread(...objectCallback("cl_program").declarations)]),
  entry("clSetProgramSpecializationConstant", status,
    [program, uint("spec_id"), size("spec_size"), bytes("spec_value", "spec_size", 8)]),

  // OpenCL 3.0
  entry("clCreateBufferWithProperties", newMemory, [context, propertyList, flags, length, hostPointer]),
  entry("clCreateImageWithProperties", newMemory,
    [context, propertyList, flags, imageFormat, imageDescription, hostPointer]),
  entry("clSetContextDestructorCallback", status, [context, objectCallback("cl_context")]),

  // OpenCL 3.1
  suggestLocalSize,
];
