// clGetDeviceInfo: one row for each query.

import { FEATURES, LANGUAGE_VERSIONS } from "../../builtins/features.ts";
import {
  SPIRV_CAPABILITIES,
  SPIRV_EXTENSIONS,
  SPIRV_INSTRUCTION_SETS,
  SPIRV_VERSIONS,
} from "../../frontend/spirv/features.ts";
import { MAX_ALIGN_BYTES } from "../../ir/core/launch-block.ts";
import { nodeModule } from "../../os/node/lazy-modules.ts";
import * as CL from "../../runtime/constants.ts";
import type { DeviceInfo } from "../../runtime/device.ts";
import type { PlatformDevice } from "../../runtime/objects/platform.ts";
import { subGroupSizesOf } from "../../target/target.ts";
import type { Handle } from "../convention.ts";
import { api, devices } from "../handles.ts";
import {
  bool,
  handle,
  names,
  nameVersions,
  referenceCount,
  text,
  uint,
  ulong,
  unknownQuery,
  version,
} from "../info.ts";
import {
  DRIVER_VERSION,
  MAX_IMAGE_2D_SIZE,
  MAX_IMAGE_3D_SIZE,
  MAX_IMAGE_ARRAY_SIZE,
  MAX_IMAGE_BUFFER_PIXELS,
  MAX_WORK_DIMENSIONS,
  NAME,
  OPENCL_VERSION,
  PROFILE,
  VERSION_TEXT,
} from "../limits.ts";
import { usmCapabilitiesOf } from "../memory/usm.ts";
import { TYPE_BITS } from "./device-type.ts";
import { extensionsOf } from "./extensions.ts";
import { stringPointers } from "./static-text.ts";

const MIB = 1 << 20;
const QUEUE_PROPERTIES = CL.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL.QUEUE_PROFILING_ENABLE;
const IEEE_754 = CL.FP_DENORM | CL.FP_INF_NAN | CL.FP_ROUND_TO_NEAREST;

const QUERIES: Readonly<Record<number, ((device: PlatformDevice, textAddress: bigint) => Uint8Array) | undefined>> = {
  // What it is
  [CL.DEVICE_TYPE]: ({ reportedType }) => ulong(TYPE_BITS[reportedType.claims]),
  [CL.DEVICE_NAME]: ({ info }) => text(info.name),
  [CL.DEVICE_VENDOR]: () => text(NAME),
  [CL.DEVICE_VENDOR_ID]: () => uint(0),
  [CL.DEVICE_PLATFORM]: () => ulong(api().platformHandle),
  [CL.DEVICE_PROFILE]: () => text(PROFILE),
  [CL.DEVICE_VERSION]: () => text(VERSION_TEXT),
  [CL.DEVICE_NUMERIC_VERSION]: () => version(OPENCL_VERSION),
  [CL.DRIVER_VERSION]: () => text(DRIVER_VERSION),
  // A valid date that names no version of the conformance suite, which Cleat has not been certified by.
  [CL.DEVICE_LATEST_CONFORMANCE_VERSION_PASSED]: () => text("v0000-01-01-00"),
  [CL.DEVICE_UUID]: ({ info }) => info.readUuid?.() ?? uuidOf(info.name),
  [CL.DRIVER_UUID]: () => uuidOf(VERSION_TEXT),
  // Only Windows has these.
  [CL.DEVICE_LUID_VALID]: () => bool(false),
  [CL.DEVICE_LUID]: () => ulong(0),
  [CL.DEVICE_NODE_MASK]: () => uint(0),
  [CL.DEVICE_AVAILABLE]: () => bool(true),
  [CL.DEVICE_ENDIAN_LITTLE]: () => bool(true),
  [CL.DEVICE_ADDRESS_BITS]: () => uint(64),
  [CL.DEVICE_MAX_COMPUTE_UNITS]: ({ info }) => uint(info.computeUnits),
  [CL.DEVICE_MAX_CLOCK_FREQUENCY]: ({ info }) => uint(info.clockMegahertz),
  [CL.DEVICE_EXTENSIONS]: (device) => names(extensionsOf([device])),
  [CL.DEVICE_EXTENSIONS_WITH_VERSION]: (device) => nameVersions(extensionsOf([device])),

  // The language
  [CL.DEVICE_COMPILER_AVAILABLE]: () => bool(true),
  [CL.DEVICE_LINKER_AVAILABLE]: () => bool(true),
  // The highest version before 3.0 that it has in full.
  [CL.DEVICE_OPENCL_C_VERSION]: () => text(`OpenCL C 1.2 ${NAME}`),
  [CL.DEVICE_OPENCL_C_ALL_VERSIONS]: () => nameVersions(LANGUAGE_VERSIONS),
  [CL.DEVICE_OPENCL_C_FEATURES]: () => nameVersions(FEATURES),
  [CL.DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS]: (_, textAddress) =>
    ulong(...stringPointers(SPIRV_INSTRUCTION_SETS, textAddress)),
  [CL.DEVICE_SPIRV_EXTENSIONS]: (_, textAddress) => ulong(...stringPointers(SPIRV_EXTENSIONS, textAddress)),
  [CL.DEVICE_SPIRV_CAPABILITIES]: () => uint(...Object.values(SPIRV_CAPABILITIES)),
  [CL.DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT]: () => bool(hasFeature("generic_address_space")),
  [CL.DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT]: () => bool(hasFeature("work_group_collective_functions")),
  // Vectors and packed words of four bytes. Each property is one of six flags for hardware that Cleat does not use.
  [CL.DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES]: () => ulong(0b11),
  [CL.DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT]: () => uint(0, 0, 0, 0, 0, 0),
  [CL.DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED]: () => uint(0, 0, 0, 0, 0, 0),
  // Load and store, add, and min and max: bits 0 to 2 for global memory, and 16 to 18 for local memory.
  [CL.DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT]: () => ulong(0x70007),
  [CL.DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT]: () => ulong(0x70007),
  [CL.DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT]: () => ulong(0),
  [CL.DEVICE_ATOMIC_MEMORY_CAPABILITIES]: () => ulong(atomicCapabilities()),
  [CL.DEVICE_ATOMIC_FENCE_CAPABILITIES]: () =>
    ulong(atomicCapabilities() | CL.DEVICE_ATOMIC_ORDER_ACQ_REL | CL.DEVICE_ATOMIC_SCOPE_WORK_ITEM),
  // 0 is the type's own alignment.
  [CL.DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT]: () => uint(0),
  [CL.DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT]: () => uint(0),
  [CL.DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT]: () => uint(0),
  [CL.DEVICE_HALF_FP_CONFIG]: () => ulong(IEEE_754),
  [CL.DEVICE_SINGLE_FP_CONFIG]: ({ info }) =>
    ulong(IEEE_754 | CL.FP_CORRECTLY_ROUNDED_DIVIDE_SQRT | (info.target.hasFma ? CL.FP_FMA : 0)),
  // OpenCL 1.x requires the directed modes of doubles. A kernel reaches them only through conversions.
  [CL.DEVICE_DOUBLE_FP_CONFIG]: () => ulong(IEEE_754 | CL.FP_FMA | CL.FP_ROUND_TO_ZERO | CL.FP_ROUND_TO_INF),
  [CL.DEVICE_PRINTF_BUFFER_SIZE]: ({ info }) => ulong(info.printfBufferBytes),
  // Vectors are made across work-items, so a kernel gains nothing by having its own.
  [CL.DEVICE_PREFERRED_VECTOR_WIDTH_CHAR]: () => uint(1),
  [CL.DEVICE_PREFERRED_VECTOR_WIDTH_SHORT]: () => uint(1),
  [CL.DEVICE_PREFERRED_VECTOR_WIDTH_INT]: () => uint(1),
  [CL.DEVICE_PREFERRED_VECTOR_WIDTH_LONG]: () => uint(1),
  [CL.DEVICE_PREFERRED_VECTOR_WIDTH_HALF]: () => uint(1),
  [CL.DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT]: () => uint(1),
  [CL.DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE]: () => uint(1),
  [CL.DEVICE_NATIVE_VECTOR_WIDTH_CHAR]: () => uint(1),
  [CL.DEVICE_NATIVE_VECTOR_WIDTH_SHORT]: () => uint(1),
  [CL.DEVICE_NATIVE_VECTOR_WIDTH_INT]: () => uint(1),
  [CL.DEVICE_NATIVE_VECTOR_WIDTH_LONG]: () => uint(1),
  [CL.DEVICE_NATIVE_VECTOR_WIDTH_HALF]: () => uint(1),
  [CL.DEVICE_NATIVE_VECTOR_WIDTH_FLOAT]: () => uint(1),
  [CL.DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE]: () => uint(1),

  // Launches
  [CL.DEVICE_EXECUTION_CAPABILITIES]: ({ info }) =>
    ulong(CL.EXEC_KERNEL | (info.type === "cpu" ? CL.EXEC_NATIVE_KERNEL : 0)),
  [CL.DEVICE_QUEUE_ON_HOST_PROPERTIES]: () => ulong(QUEUE_PROPERTIES),
  [CL.DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR]: () => ulong(CL.COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR),
  [CL.DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR]: () => ulong(QUEUE_PROPERTIES),
  [CL.DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR]: () => ulong(0),
  [CL.DEVICE_PROFILING_TIMER_RESOLUTION]: () => ulong(1),
  [CL.DEVICE_PREFERRED_INTEROP_USER_SYNC]: () => bool(true),
  [CL.DEVICE_MAX_WORK_ITEM_DIMENSIONS]: () => uint(MAX_WORK_DIMENSIONS),
  [CL.DEVICE_MAX_WORK_GROUP_SIZE]: ({ info }) => ulong(info.target.maxWorkGroupSize),
  [CL.DEVICE_MAX_WORK_ITEM_SIZES]: ({ info }) =>
    ulong(...Array(MAX_WORK_DIMENSIONS).fill(info.target.maxWorkGroupSize)),
  [CL.DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE]: ({ info }) => ulong(info.target.subGroupSize),
  [CL.DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT]: () => bool(true),
  [CL.DEVICE_MAX_NUM_SUB_GROUPS]: ({ info }) =>
    uint(Math.ceil(info.target.maxWorkGroupSize / Math.min(...subGroupSizesOf(info.target)))),
  [CL.DEVICE_SUB_GROUP_SIZES_INTEL]: ({ info }) => ulong(...subGroupSizesOf(info.target)),
  [CL.DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS]: () => bool(false),
  // Nothing enforces these, but programs size their work by them, so they are not unbounded.
  [CL.DEVICE_MAX_PARAMETER_SIZE]: () => ulong(4096),
  [CL.DEVICE_MAX_CONSTANT_ARGS]: () => uint(64),
  [CL.DEVICE_MAX_CONSTANT_BUFFER_SIZE]: ({ info }) => ulong(info.constantMemoryBytes ?? 4 * MIB),
  [CL.DEVICE_MAX_GLOBAL_VARIABLE_SIZE]: () => ulong(MIB),
  [CL.DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE]: () => ulong(MIB),
  [CL.DEVICE_MAX_READ_IMAGE_ARGS]: () => uint(128),
  [CL.DEVICE_MAX_WRITE_IMAGE_ARGS]: () => uint(64),
  [CL.DEVICE_MAX_READ_WRITE_IMAGE_ARGS]: () => uint(64),
  [CL.DEVICE_MAX_SAMPLERS]: () => uint(16),

  // Memory
  [CL.DEVICE_GLOBAL_MEM_SIZE]: ({ info }) => ulong(info.claimedMemoryBytes ?? info.globalMemoryBytes),
  [CL.DEVICE_MAX_MEM_ALLOC_SIZE]: ({ info }) => ulong(info.claimedMemoryBytes ?? info.maxAllocationBytes),
  [CL.DEVICE_LOCAL_MEM_SIZE]: ({ info }) => ulong(info.localMemoryBytes),
  [CL.DEVICE_LOCAL_MEM_TYPE]: ({ info }) => uint(info.type === "cpu" ? CL.GLOBAL : CL.LOCAL),
  [CL.DEVICE_HOST_UNIFIED_MEMORY]: ({ info }) => bool(info.type === "cpu"),
  [CL.DEVICE_GLOBAL_MEM_CACHE_TYPE]: () => uint(CL.READ_WRITE_CACHE),
  // Typical values for one core, since JavaScript cannot query them.
  [CL.DEVICE_GLOBAL_MEM_CACHELINE_SIZE]: () => uint(64),
  [CL.DEVICE_GLOBAL_MEM_CACHE_SIZE]: () => ulong(MIB),
  [CL.DEVICE_MEM_BASE_ADDR_ALIGN]: () => uint(8 * MAX_ALIGN_BYTES),
  [CL.DEVICE_MIN_DATA_TYPE_ALIGN_SIZE]: () => uint(MAX_ALIGN_BYTES),
  [CL.DEVICE_ERROR_CORRECTION_SUPPORT]: () => bool(false),
  [CL.DEVICE_SVM_CAPABILITIES]: (device) => ulong(svmCapabilitiesOf(device)),
  [CL.DEVICE_HOST_MEM_CAPABILITIES_INTEL]: (device) => ulong(usmCapabilitiesOf(device, "host")),
  [CL.DEVICE_DEVICE_MEM_CAPABILITIES_INTEL]: (device) => ulong(usmCapabilitiesOf(device, "device")),
  [CL.DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL]: (device) => ulong(usmCapabilitiesOf(device, "shared")),
  [CL.DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL]: (device) => ulong(usmCapabilitiesOf(device, "shared")),
  [CL.DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL]: (device) => ulong(usmCapabilitiesOf(device, "system")),

  // Images
  [CL.DEVICE_IMAGE_SUPPORT]: () => bool(true),
  [CL.DEVICE_IMAGE2D_MAX_WIDTH]: () => ulong(MAX_IMAGE_2D_SIZE),
  [CL.DEVICE_IMAGE2D_MAX_HEIGHT]: () => ulong(MAX_IMAGE_2D_SIZE),
  [CL.DEVICE_IMAGE3D_MAX_WIDTH]: () => ulong(MAX_IMAGE_3D_SIZE),
  [CL.DEVICE_IMAGE3D_MAX_HEIGHT]: () => ulong(MAX_IMAGE_3D_SIZE),
  [CL.DEVICE_IMAGE3D_MAX_DEPTH]: () => ulong(MAX_IMAGE_3D_SIZE),
  [CL.DEVICE_IMAGE_MAX_ARRAY_SIZE]: () => ulong(MAX_IMAGE_ARRAY_SIZE),
  [CL.DEVICE_IMAGE_MAX_BUFFER_SIZE]: () => ulong(MAX_IMAGE_BUFFER_PIXELS),
  [CL.DEVICE_IMAGE_PITCH_ALIGNMENT]: () => uint(1),
  [CL.DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT]: () => uint(1),

  // Partitions
  [CL.DEVICE_PARENT_DEVICE]: ({ partition }) => handle(partition?.parent),
  [CL.DEVICE_REFERENCE_COUNT]: (device) => referenceCount(device),
  [CL.DEVICE_PARTITION_TYPE]: ({ partition }) => ulong(...(partition?.properties ?? [0])),
  [CL.DEVICE_PARTITION_MAX_SUB_DEVICES]: ({ info }) => uint(isDivisible(info) ? info.computeUnits : 0),
  [CL.DEVICE_PARTITION_PROPERTIES]: ({ info }) =>
    isDivisible(info) ? ulong(CL.DEVICE_PARTITION_EQUALLY, CL.DEVICE_PARTITION_BY_COUNTS) : ulong(0),
  [CL.DEVICE_PARTITION_AFFINITY_DOMAIN]: () => ulong(0),

  // What it lacks
  [CL.DEVICE_BUILT_IN_KERNELS]: () => text(""),
  [CL.DEVICE_BUILT_IN_KERNELS_WITH_VERSION]: () => nameVersions([]),
  [CL.DEVICE_IL_VERSION]: () =>
    text(SPIRV_VERSIONS.map(({ name, version }) => `${name}_${version[0]}.${version[1]}`).join(" ")),
  [CL.DEVICE_ILS_WITH_VERSION]: () => nameVersions(SPIRV_VERSIONS),
  [CL.DEVICE_PIPE_SUPPORT]: () => bool(false),
  [CL.DEVICE_MAX_PIPE_ARGS]: () => uint(0),
  [CL.DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS]: () => uint(0),
  [CL.DEVICE_PIPE_MAX_PACKET_SIZE]: () => uint(0),
  [CL.DEVICE_DEVICE_ENQUEUE_CAPABILITIES]: () => ulong(0),
  [CL.DEVICE_QUEUE_ON_DEVICE_PROPERTIES]: () => ulong(0),
  [CL.DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE]: () => uint(0),
  [CL.DEVICE_QUEUE_ON_DEVICE_MAX_SIZE]: () => uint(0),
  [CL.DEVICE_MAX_ON_DEVICE_QUEUES]: () => uint(0),
  [CL.DEVICE_MAX_ON_DEVICE_EVENTS]: () => uint(0),
};

/** See static-text.ts for `textAddress`. */
export function clGetDeviceInfo(deviceHandle: Handle, name: number, textAddress = 0n): Uint8Array {
  const device = devices.resolve(deviceHandle);
  const query = QUERIES[name];
  if (!query) throw unknownQuery(name);
  return query(device, textAddress);
}

/** A name-based UUID, of version 8 (RFC 9562). */
function uuidOf(name: string): Uint8Array {
  const uuid = nodeModule("crypto").createHash("sha256").update(name).digest().subarray(0, 16);
  uuid[6] = (uuid[6] & 0x0f) | 0x80;
  uuid[8] = (uuid[8] & 0x3f) | 0x80;
  return uuid;
}

export function isDivisible({ type, computeUnits }: DeviceInfo): boolean {
  return type === "cpu" && computeUnits > 1;
}

function hasFeature(feature: string): boolean {
  return FEATURES.some(({ name }) => name === `__opencl_c_${feature}`);
}

function atomicCapabilities(): number {
  return (
    CL.DEVICE_ATOMIC_ORDER_RELAXED |
    CL.DEVICE_ATOMIC_SCOPE_WORK_GROUP |
    (hasFeature("atomic_order_acq_rel") ? CL.DEVICE_ATOMIC_ORDER_ACQ_REL : 0) |
    (hasFeature("atomic_order_seq_cst") ? CL.DEVICE_ATOMIC_ORDER_SEQ_CST : 0) |
    (hasFeature("atomic_scope_device") ? CL.DEVICE_ATOMIC_SCOPE_DEVICE : 0) |
    (hasFeature("atomic_scope_all_devices") ? CL.DEVICE_ATOMIC_SCOPE_ALL_DEVICES : 0)
  );
}

function svmCapabilitiesOf({ info, driver }: PlatformDevice): number {
  if (info.type !== "cpu") return 0;
  const buffers = CL.DEVICE_SVM_COARSE_GRAIN_BUFFER | CL.DEVICE_SVM_FINE_GRAIN_BUFFER | CL.DEVICE_SVM_ATOMICS;
  return buffers | (driver.memory.wrapHostMemory ? CL.DEVICE_SVM_FINE_GRAIN_SYSTEM : 0);
}
