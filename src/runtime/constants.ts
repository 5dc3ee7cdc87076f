// The values that the OpenCL specification gives its names, without the `CL_`. Import them as `CL`.
// Every error code and query is here, used or not, since messages look their names up by value.

// Error codes
export const SUCCESS = 0;
export const DEVICE_NOT_FOUND = -1;
export const DEVICE_NOT_AVAILABLE = -2;
export const COMPILER_NOT_AVAILABLE = -3;
export const MEM_OBJECT_ALLOCATION_FAILURE = -4;
export const OUT_OF_RESOURCES = -5;
export const OUT_OF_HOST_MEMORY = -6;
export const PROFILING_INFO_NOT_AVAILABLE = -7;
export const MEM_COPY_OVERLAP = -8;
export const IMAGE_FORMAT_MISMATCH = -9;
export const IMAGE_FORMAT_NOT_SUPPORTED = -10;
export const BUILD_PROGRAM_FAILURE = -11;
export const MAP_FAILURE = -12;
export const MISALIGNED_SUB_BUFFER_OFFSET = -13;
export const EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST = -14;
export const COMPILE_PROGRAM_FAILURE = -15;
export const LINKER_NOT_AVAILABLE = -16;
export const LINK_PROGRAM_FAILURE = -17;
export const DEVICE_PARTITION_FAILED = -18;
export const KERNEL_ARG_INFO_NOT_AVAILABLE = -19;
export const INVALID_VALUE = -30;
export const INVALID_DEVICE_TYPE = -31;
export const INVALID_PLATFORM = -32;
export const INVALID_DEVICE = -33;
export const INVALID_CONTEXT = -34;
export const INVALID_QUEUE_PROPERTIES = -35;
export const INVALID_COMMAND_QUEUE = -36;
export const INVALID_HOST_PTR = -37;
export const INVALID_MEM_OBJECT = -38;
export const INVALID_IMAGE_FORMAT_DESCRIPTOR = -39;
export const INVALID_IMAGE_SIZE = -40;
export const INVALID_SAMPLER = -41;
export const INVALID_BINARY = -42;
export const INVALID_BUILD_OPTIONS = -43;
export const INVALID_PROGRAM = -44;
export const INVALID_PROGRAM_EXECUTABLE = -45;
export const INVALID_KERNEL_NAME = -46;
export const INVALID_KERNEL_DEFINITION = -47;
export const INVALID_KERNEL = -48;
export const INVALID_ARG_INDEX = -49;
export const INVALID_ARG_VALUE = -50;
export const INVALID_ARG_SIZE = -51;
export const INVALID_KERNEL_ARGS = -52;
export const INVALID_WORK_DIMENSION = -53;
export const INVALID_WORK_GROUP_SIZE = -54;
export const INVALID_WORK_ITEM_SIZE = -55;
export const INVALID_GLOBAL_OFFSET = -56;
export const INVALID_EVENT_WAIT_LIST = -57;
export const INVALID_EVENT = -58;
export const INVALID_OPERATION = -59;
export const INVALID_GL_OBJECT = -60;
export const INVALID_BUFFER_SIZE = -61;
export const INVALID_MIP_LEVEL = -62;
export const INVALID_GLOBAL_WORK_SIZE = -63;
export const INVALID_PROPERTY = -64;
export const INVALID_IMAGE_DESCRIPTOR = -65;
export const INVALID_COMPILER_OPTIONS = -66;
export const INVALID_LINKER_OPTIONS = -67;
export const INVALID_DEVICE_PARTITION_COUNT = -68;
export const INVALID_PIPE_SIZE = -69;
export const INVALID_DEVICE_QUEUE = -70;
export const INVALID_SPEC_ID = -71;
export const MAX_SIZE_RESTRICTION_EXCEEDED = -72;

// cl_bool
export const FALSE = 0;
export const TRUE = 1;

// cl_platform_info
export const PLATFORM_PROFILE = 0x0900;
export const PLATFORM_VERSION = 0x0901;
export const PLATFORM_NAME = 0x0902;
export const PLATFORM_VENDOR = 0x0903;
export const PLATFORM_EXTENSIONS = 0x0904;
export const PLATFORM_HOST_TIMER_RESOLUTION = 0x0905;
export const PLATFORM_NUMERIC_VERSION = 0x0906;
export const PLATFORM_EXTENSIONS_WITH_VERSION = 0x0907;
export const PLATFORM_ICD_SUFFIX_KHR = 0x0920;

// cl_device_type
export const DEVICE_TYPE_DEFAULT = 1 << 0;
export const DEVICE_TYPE_CPU = 1 << 1;
export const DEVICE_TYPE_GPU = 1 << 2;
export const DEVICE_TYPE_ACCELERATOR = 1 << 3;
export const DEVICE_TYPE_CUSTOM = 1 << 4;
export const DEVICE_TYPE_ALL = 0xffffffff;

// cl_device_info
export const DEVICE_TYPE = 0x1000;
export const DEVICE_VENDOR_ID = 0x1001;
export const DEVICE_MAX_COMPUTE_UNITS = 0x1002;
export const DEVICE_MAX_WORK_ITEM_DIMENSIONS = 0x1003;
export const DEVICE_MAX_WORK_GROUP_SIZE = 0x1004;
export const DEVICE_MAX_WORK_ITEM_SIZES = 0x1005;
export const DEVICE_MAX_WORK_GROUP_SIZES = 0x1005;
export const DEVICE_PREFERRED_VECTOR_WIDTH_CHAR = 0x1006;
export const DEVICE_PREFERRED_VECTOR_WIDTH_SHORT = 0x1007;
export const DEVICE_PREFERRED_VECTOR_WIDTH_INT = 0x1008;
export const DEVICE_PREFERRED_VECTOR_WIDTH_LONG = 0x1009;
export const DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT = 0x100a;
export const DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE = 0x100b;
export const DEVICE_MAX_CLOCK_FREQUENCY = 0x100c;
export const DEVICE_ADDRESS_BITS = 0x100d;
export const DEVICE_MAX_READ_IMAGE_ARGS = 0x100e;
export const DEVICE_MAX_WRITE_IMAGE_ARGS = 0x100f;
export const DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010;
export const DEVICE_IMAGE2D_MAX_WIDTH = 0x1011;
export const DEVICE_IMAGE2D_MAX_HEIGHT = 0x1012;
export const DEVICE_IMAGE3D_MAX_WIDTH = 0x1013;
export const DEVICE_IMAGE3D_MAX_HEIGHT = 0x1014;
export const DEVICE_IMAGE3D_MAX_DEPTH = 0x1015;
export const DEVICE_IMAGE_SUPPORT = 0x1016;
export const DEVICE_MAX_PARAMETER_SIZE = 0x1017;
export const DEVICE_MAX_SAMPLERS = 0x1018;
export const DEVICE_MEM_BASE_ADDR_ALIGN = 0x1019;
export const DEVICE_MIN_DATA_TYPE_ALIGN_SIZE = 0x101a;
export const DEVICE_SINGLE_FP_CONFIG = 0x101b;
export const DEVICE_GLOBAL_MEM_CACHE_TYPE = 0x101c;
export const DEVICE_GLOBAL_MEM_CACHELINE_SIZE = 0x101d;
export const DEVICE_GLOBAL_MEM_CACHE_SIZE = 0x101e;
export const DEVICE_GLOBAL_MEM_SIZE = 0x101f;
export const DEVICE_MAX_CONSTANT_BUFFER_SIZE = 0x1020;
export const DEVICE_MAX_CONSTANT_ARGS = 0x1021;
export const DEVICE_LOCAL_MEM_TYPE = 0x1022;
export const DEVICE_LOCAL_MEM_SIZE = 0x1023;
export const DEVICE_ERROR_CORRECTION_SUPPORT = 0x1024;
export const DEVICE_PROFILING_TIMER_RESOLUTION = 0x1025;
export const DEVICE_ENDIAN_LITTLE = 0x1026;
export const DEVICE_AVAILABLE = 0x1027;
export const DEVICE_COMPILER_AVAILABLE = 0x1028;
export const DEVICE_EXECUTION_CAPABILITIES = 0x1029;
export const DEVICE_QUEUE_PROPERTIES = 0x102a;
export const DEVICE_QUEUE_ON_HOST_PROPERTIES = 0x102a;
export const DEVICE_NAME = 0x102b;
export const DEVICE_VENDOR = 0x102c;
export const DRIVER_VERSION = 0x102d;
export const DEVICE_PROFILE = 0x102e;
export const DEVICE_VERSION = 0x102f;
export const DEVICE_EXTENSIONS = 0x1030;
export const DEVICE_PLATFORM = 0x1031;
export const DEVICE_DOUBLE_FP_CONFIG = 0x1032;
export const DEVICE_HALF_FP_CONFIG = 0x1033;
export const DEVICE_PREFERRED_VECTOR_WIDTH_HALF = 0x1034;
export const DEVICE_HOST_UNIFIED_MEMORY = 0x1035;
export const DEVICE_NATIVE_VECTOR_WIDTH_CHAR = 0x1036;
export const DEVICE_NATIVE_VECTOR_WIDTH_SHORT = 0x1037;
export const DEVICE_NATIVE_VECTOR_WIDTH_INT = 0x1038;
export const DEVICE_NATIVE_VECTOR_WIDTH_LONG = 0x1039;
export const DEVICE_NATIVE_VECTOR_WIDTH_FLOAT = 0x103a;
export const DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE = 0x103b;
export const DEVICE_NATIVE_VECTOR_WIDTH_HALF = 0x103c;
export const DEVICE_OPENCL_C_VERSION = 0x103d;
export const DEVICE_LINKER_AVAILABLE = 0x103e;
export const DEVICE_BUILT_IN_KERNELS = 0x103f;
export const DEVICE_IMAGE_MAX_BUFFER_SIZE = 0x1040;
export const DEVICE_IMAGE_MAX_ARRAY_SIZE = 0x1041;
export const DEVICE_PARENT_DEVICE = 0x1042;
export const DEVICE_PARTITION_MAX_SUB_DEVICES = 0x1043;
export const DEVICE_PARTITION_PROPERTIES = 0x1044;
export const DEVICE_PARTITION_AFFINITY_DOMAIN = 0x1045;
export const DEVICE_PARTITION_TYPE = 0x1046;
export const DEVICE_REFERENCE_COUNT = 0x1047;
export const DEVICE_PREFERRED_INTEROP_USER_SYNC = 0x1048;
export const DEVICE_PRINTF_BUFFER_SIZE = 0x1049;
export const DEVICE_IMAGE_PITCH_ALIGNMENT = 0x104a;
export const DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT = 0x104b;
export const DEVICE_MAX_READ_WRITE_IMAGE_ARGS = 0x104c;
export const DEVICE_MAX_GLOBAL_VARIABLE_SIZE = 0x104d;
export const DEVICE_QUEUE_ON_DEVICE_PROPERTIES = 0x104e;
export const DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE = 0x104f;
export const DEVICE_QUEUE_ON_DEVICE_MAX_SIZE = 0x1050;
export const DEVICE_MAX_ON_DEVICE_QUEUES = 0x1051;
export const DEVICE_MAX_ON_DEVICE_EVENTS = 0x1052;
export const DEVICE_SVM_CAPABILITIES = 0x1053;
export const DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE = 0x1054;
export const DEVICE_MAX_PIPE_ARGS = 0x1055;
export const DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS = 0x1056;
export const DEVICE_PIPE_MAX_PACKET_SIZE = 0x1057;
export const DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT = 0x1058;
export const DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT = 0x1059;
export const DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT = 0x105a;
export const DEVICE_IL_VERSION = 0x105b;
export const DEVICE_MAX_NUM_SUB_GROUPS = 0x105c;
export const DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS = 0x105d;
export const DEVICE_NUMERIC_VERSION = 0x105e;
export const DEVICE_EXTENSIONS_WITH_VERSION = 0x1060;
export const DEVICE_ILS_WITH_VERSION = 0x1061;
export const DEVICE_BUILT_IN_KERNELS_WITH_VERSION = 0x1062;
export const DEVICE_ATOMIC_MEMORY_CAPABILITIES = 0x1063;
export const DEVICE_ATOMIC_FENCE_CAPABILITIES = 0x1064;
export const DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT = 0x1065;
export const DEVICE_OPENCL_C_ALL_VERSIONS = 0x1066;
export const DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE = 0x1067;
export const DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT = 0x1068;
export const DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT = 0x1069;
export const DEVICE_UUID = 0x106a;
export const DRIVER_UUID = 0x106b;
export const DEVICE_LUID_VALID = 0x106c;
export const DEVICE_LUID = 0x106d;
export const DEVICE_NODE_MASK = 0x106e;
export const DEVICE_OPENCL_C_FEATURES = 0x106f;
export const DEVICE_DEVICE_ENQUEUE_CAPABILITIES = 0x1070;
export const DEVICE_PIPE_SUPPORT = 0x1071;
export const DEVICE_LATEST_CONFORMANCE_VERSION_PASSED = 0x1072;
export const DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES = 0x1073;
export const DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT = 0x1074;
export const DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED = 0x1075;
export const DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS = 0x12b9;
export const DEVICE_SPIRV_EXTENSIONS = 0x12ba;
export const DEVICE_SPIRV_CAPABILITIES = 0x12bb;
export const DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT = 0x4231;
export const DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT = 0x4232;
export const DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT = 0x4233;

// cl_device_fp_config
export const FP_DENORM = 1 << 0;
export const FP_INF_NAN = 1 << 1;
export const FP_ROUND_TO_NEAREST = 1 << 2;
export const FP_ROUND_TO_ZERO = 1 << 3;
export const FP_ROUND_TO_INF = 1 << 4;
export const FP_FMA = 1 << 5;
export const FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 7;

// cl_device_mem_cache_type
export const READ_WRITE_CACHE = 0x2;

// cl_device_local_mem_type
export const LOCAL = 0x1;
export const GLOBAL = 0x2;

// cl_device_exec_capabilities
export const EXEC_KERNEL = 1 << 0;
export const EXEC_NATIVE_KERNEL = 1 << 1;

// cl_command_queue_properties
export const QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1 << 0;
export const QUEUE_PROFILING_ENABLE = 1 << 1;
export const QUEUE_ON_DEVICE = 1 << 2;
export const QUEUE_ON_DEVICE_DEFAULT = 1 << 3;

// cl_context_info
export const CONTEXT_REFERENCE_COUNT = 0x1080;
export const CONTEXT_DEVICES = 0x1081;
export const CONTEXT_PROPERTIES = 0x1082;
export const CONTEXT_NUM_DEVICES = 0x1083;

// cl_context_properties
export const CONTEXT_PLATFORM = 0x1084;
export const CONTEXT_INTEROP_USER_SYNC = 0x1085;

// cl_device_partition_property
export const DEVICE_PARTITION_EQUALLY = 0x1086;
export const DEVICE_PARTITION_BY_COUNTS = 0x1087;
export const DEVICE_PARTITION_BY_COUNTS_LIST_END = 0x0;
export const DEVICE_PARTITION_BY_AFFINITY_DOMAIN = 0x1088;

// cl_device_svm_capabilities
export const DEVICE_SVM_COARSE_GRAIN_BUFFER = 1 << 0;
export const DEVICE_SVM_FINE_GRAIN_BUFFER = 1 << 1;
export const DEVICE_SVM_FINE_GRAIN_SYSTEM = 1 << 2;
export const DEVICE_SVM_ATOMICS = 1 << 3;

// cl_command_queue_info
export const QUEUE_CONTEXT = 0x1090;
export const QUEUE_DEVICE = 0x1091;
export const QUEUE_REFERENCE_COUNT = 0x1092;
export const QUEUE_PROPERTIES = 0x1093;
export const QUEUE_SIZE = 0x1094;
export const QUEUE_DEVICE_DEFAULT = 0x1095;
export const QUEUE_PROPERTIES_ARRAY = 0x1098;

// cl_mem_flags
export const MEM_READ_WRITE = 1 << 0;
export const MEM_WRITE_ONLY = 1 << 1;
export const MEM_READ_ONLY = 1 << 2;
export const MEM_USE_HOST_PTR = 1 << 3;
export const MEM_ALLOC_HOST_PTR = 1 << 4;
export const MEM_COPY_HOST_PTR = 1 << 5;
export const MEM_HOST_WRITE_ONLY = 1 << 7;
export const MEM_HOST_READ_ONLY = 1 << 8;
export const MEM_HOST_NO_ACCESS = 1 << 9;
export const MEM_SVM_FINE_GRAIN_BUFFER = 1 << 10;
export const MEM_SVM_ATOMICS = 1 << 11;
export const MEM_KERNEL_READ_AND_WRITE = 1 << 12;

// cl_mem_migration_flags
export const MIGRATE_MEM_OBJECT_HOST = 1 << 0;
export const MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED = 1 << 1;

// cl_channel_order
export const R = 0x10b0;
export const A = 0x10b1;
export const RG = 0x10b2;
export const RA = 0x10b3;
export const RGB = 0x10b4;
export const RGBA = 0x10b5;
export const BGRA = 0x10b6;
export const ARGB = 0x10b7;
export const INTENSITY = 0x10b8;
export const LUMINANCE = 0x10b9;
export const Rx = 0x10ba;
export const RGx = 0x10bb;
export const RGBx = 0x10bc;
export const DEPTH = 0x10bd;
export const sRGB = 0x10bf;
export const sRGBx = 0x10c0;
export const sRGBA = 0x10c1;
export const sBGRA = 0x10c2;
export const ABGR = 0x10c3;

// cl_channel_type
export const SNORM_INT8 = 0x10d0;
export const SNORM_INT16 = 0x10d1;
export const UNORM_INT8 = 0x10d2;
export const UNORM_INT16 = 0x10d3;
export const UNORM_SHORT_565 = 0x10d4;
export const UNORM_SHORT_555 = 0x10d5;
export const UNORM_INT_101010 = 0x10d6;
export const SIGNED_INT8 = 0x10d7;
export const SIGNED_INT16 = 0x10d8;
export const SIGNED_INT32 = 0x10d9;
export const UNSIGNED_INT8 = 0x10da;
export const UNSIGNED_INT16 = 0x10db;
export const UNSIGNED_INT32 = 0x10dc;
export const HALF_FLOAT = 0x10dd;
export const FLOAT = 0x10de;
export const UNORM_INT_101010_2 = 0x10e0;

// cl_mem_object_type
export const MEM_OBJECT_BUFFER = 0x10f0;
export const MEM_OBJECT_IMAGE2D = 0x10f1;
export const MEM_OBJECT_IMAGE3D = 0x10f2;
export const MEM_OBJECT_IMAGE2D_ARRAY = 0x10f3;
export const MEM_OBJECT_IMAGE1D = 0x10f4;
export const MEM_OBJECT_IMAGE1D_ARRAY = 0x10f5;
export const MEM_OBJECT_IMAGE1D_BUFFER = 0x10f6;
export const MEM_OBJECT_PIPE = 0x10f7;

// cl_mem_info
export const MEM_TYPE = 0x1100;
export const MEM_FLAGS = 0x1101;
export const MEM_SIZE = 0x1102;
export const MEM_HOST_PTR = 0x1103;
export const MEM_MAP_COUNT = 0x1104;
export const MEM_REFERENCE_COUNT = 0x1105;
export const MEM_CONTEXT = 0x1106;
export const MEM_ASSOCIATED_MEMOBJECT = 0x1107;
export const MEM_OFFSET = 0x1108;
export const MEM_USES_SVM_POINTER = 0x1109;
export const MEM_PROPERTIES = 0x110a;

// cl_image_info
export const IMAGE_FORMAT = 0x1110;
export const IMAGE_ELEMENT_SIZE = 0x1111;
export const IMAGE_ROW_PITCH = 0x1112;
export const IMAGE_SLICE_PITCH = 0x1113;
export const IMAGE_WIDTH = 0x1114;
export const IMAGE_HEIGHT = 0x1115;
export const IMAGE_DEPTH = 0x1116;
export const IMAGE_ARRAY_SIZE = 0x1117;
export const IMAGE_BUFFER = 0x1118;
export const IMAGE_NUM_MIP_LEVELS = 0x1119;
export const IMAGE_NUM_SAMPLES = 0x111a;

// cl_pipe_info
export const PIPE_PACKET_SIZE = 0x1120;
export const PIPE_MAX_PACKETS = 0x1121;
export const PIPE_PROPERTIES = 0x1122;

// cl_addressing_mode
export const ADDRESS_NONE = 0x1130;
export const ADDRESS_CLAMP_TO_EDGE = 0x1131;
export const ADDRESS_CLAMP = 0x1132;
export const ADDRESS_REPEAT = 0x1133;
export const ADDRESS_MIRRORED_REPEAT = 0x1134;

// cl_filter_mode
export const FILTER_NEAREST = 0x1140;
export const FILTER_LINEAR = 0x1141;

// cl_sampler_info
export const SAMPLER_REFERENCE_COUNT = 0x1150;
export const SAMPLER_CONTEXT = 0x1151;
export const SAMPLER_NORMALIZED_COORDS = 0x1152;
export const SAMPLER_ADDRESSING_MODE = 0x1153;
export const SAMPLER_FILTER_MODE = 0x1154;
export const SAMPLER_MIP_FILTER_MODE = 0x1155;
export const SAMPLER_LOD_MIN = 0x1156;
export const SAMPLER_LOD_MAX = 0x1157;
export const SAMPLER_PROPERTIES = 0x1158;

// cl_map_flags
export const MAP_READ = 1 << 0;
export const MAP_WRITE = 1 << 1;
export const MAP_WRITE_INVALIDATE_REGION = 1 << 2;

// cl_program_info
export const PROGRAM_REFERENCE_COUNT = 0x1160;
export const PROGRAM_CONTEXT = 0x1161;
export const PROGRAM_NUM_DEVICES = 0x1162;
export const PROGRAM_DEVICES = 0x1163;
export const PROGRAM_SOURCE = 0x1164;
export const PROGRAM_BINARY_SIZES = 0x1165;
export const PROGRAM_BINARIES = 0x1166;
export const PROGRAM_NUM_KERNELS = 0x1167;
export const PROGRAM_KERNEL_NAMES = 0x1168;
export const PROGRAM_IL = 0x1169;
export const PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT = 0x116a;
export const PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT = 0x116b;

// cl_program_build_info
export const PROGRAM_BUILD_STATUS = 0x1181;
export const PROGRAM_BUILD_OPTIONS = 0x1182;
export const PROGRAM_BUILD_LOG = 0x1183;
export const PROGRAM_BINARY_TYPE = 0x1184;
export const PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE = 0x1185;

// cl_program_binary_type
export const PROGRAM_BINARY_TYPE_NONE = 0x0;
export const PROGRAM_BINARY_TYPE_COMPILED_OBJECT = 0x1;
export const PROGRAM_BINARY_TYPE_LIBRARY = 0x2;
export const PROGRAM_BINARY_TYPE_EXECUTABLE = 0x4;

// cl_build_status
export const BUILD_SUCCESS = 0;
export const BUILD_NONE = -1;
export const BUILD_ERROR = -2;
export const BUILD_IN_PROGRESS = -3;

// cl_kernel_info
export const KERNEL_FUNCTION_NAME = 0x1190;
export const KERNEL_NUM_ARGS = 0x1191;
export const KERNEL_REFERENCE_COUNT = 0x1192;
export const KERNEL_CONTEXT = 0x1193;
export const KERNEL_PROGRAM = 0x1194;
export const KERNEL_ATTRIBUTES = 0x1195;

// cl_kernel_arg_info
export const KERNEL_ARG_ADDRESS_QUALIFIER = 0x1196;
export const KERNEL_ARG_ACCESS_QUALIFIER = 0x1197;
export const KERNEL_ARG_TYPE_NAME = 0x1198;
export const KERNEL_ARG_TYPE_QUALIFIER = 0x1199;
export const KERNEL_ARG_NAME = 0x119a;

// cl_kernel_arg_address_qualifier
export const KERNEL_ARG_ADDRESS_GLOBAL = 0x119b;
export const KERNEL_ARG_ADDRESS_LOCAL = 0x119c;
export const KERNEL_ARG_ADDRESS_CONSTANT = 0x119d;
export const KERNEL_ARG_ADDRESS_PRIVATE = 0x119e;

// cl_kernel_arg_access_qualifier
export const KERNEL_ARG_ACCESS_READ_ONLY = 0x11a0;
export const KERNEL_ARG_ACCESS_WRITE_ONLY = 0x11a1;
export const KERNEL_ARG_ACCESS_READ_WRITE = 0x11a2;
export const KERNEL_ARG_ACCESS_NONE = 0x11a3;

// cl_kernel_arg_type_qualifier
export const KERNEL_ARG_TYPE_NONE = 0;
export const KERNEL_ARG_TYPE_CONST = 1 << 0;
export const KERNEL_ARG_TYPE_RESTRICT = 1 << 1;
export const KERNEL_ARG_TYPE_VOLATILE = 1 << 2;

// cl_kernel_work_group_info
export const KERNEL_WORK_GROUP_SIZE = 0x11b0;
export const KERNEL_COMPILE_WORK_GROUP_SIZE = 0x11b1;
export const KERNEL_LOCAL_MEM_SIZE = 0x11b2;
export const KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE = 0x11b3;
export const KERNEL_PRIVATE_MEM_SIZE = 0x11b4;
export const KERNEL_GLOBAL_WORK_SIZE = 0x11b5;

// cl_kernel_sub_group_info
export const KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE = 0x2033;
export const KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE = 0x2034;
export const KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT = 0x11b8;
export const KERNEL_MAX_NUM_SUB_GROUPS = 0x11b9;
export const KERNEL_COMPILE_NUM_SUB_GROUPS = 0x11ba;

// cl_kernel_exec_info
export const KERNEL_EXEC_INFO_SVM_PTRS = 0x11b6;
export const KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM = 0x11b7;

// cl_event_info
export const EVENT_COMMAND_QUEUE = 0x11d0;
export const EVENT_COMMAND_TYPE = 0x11d1;
export const EVENT_REFERENCE_COUNT = 0x11d2;
export const EVENT_COMMAND_EXECUTION_STATUS = 0x11d3;
export const EVENT_CONTEXT = 0x11d4;

// cl_command_type
export const COMMAND_NDRANGE_KERNEL = 0x11f0;
export const COMMAND_TASK = 0x11f1;
export const COMMAND_NATIVE_KERNEL = 0x11f2;
export const COMMAND_READ_BUFFER = 0x11f3;
export const COMMAND_WRITE_BUFFER = 0x11f4;
export const COMMAND_COPY_BUFFER = 0x11f5;
export const COMMAND_READ_IMAGE = 0x11f6;
export const COMMAND_WRITE_IMAGE = 0x11f7;
export const COMMAND_COPY_IMAGE = 0x11f8;
export const COMMAND_COPY_IMAGE_TO_BUFFER = 0x11f9;
export const COMMAND_COPY_BUFFER_TO_IMAGE = 0x11fa;
export const COMMAND_MAP_BUFFER = 0x11fb;
export const COMMAND_MAP_IMAGE = 0x11fc;
export const COMMAND_UNMAP_MEM_OBJECT = 0x11fd;
export const COMMAND_MARKER = 0x11fe;
export const COMMAND_ACQUIRE_GL_OBJECTS = 0x11ff;
export const COMMAND_RELEASE_GL_OBJECTS = 0x1200;
export const COMMAND_READ_BUFFER_RECT = 0x1201;
export const COMMAND_WRITE_BUFFER_RECT = 0x1202;
export const COMMAND_COPY_BUFFER_RECT = 0x1203;
export const COMMAND_USER = 0x1204;
export const COMMAND_BARRIER = 0x1205;
export const COMMAND_MIGRATE_MEM_OBJECTS = 0x1206;
export const COMMAND_FILL_BUFFER = 0x1207;
export const COMMAND_FILL_IMAGE = 0x1208;
export const COMMAND_SVM_FREE = 0x1209;
export const COMMAND_SVM_MEMCPY = 0x120a;
export const COMMAND_SVM_MEMFILL = 0x120b;
export const COMMAND_SVM_MAP = 0x120c;
export const COMMAND_SVM_UNMAP = 0x120d;
export const COMMAND_SVM_MIGRATE_MEM = 0x120e;

// command execution status
export const COMPLETE = 0x0;
export const RUNNING = 0x1;
export const SUBMITTED = 0x2;
export const QUEUED = 0x3;

// cl_buffer_create_type
export const BUFFER_CREATE_TYPE_REGION = 0x1220;

// cl_profiling_info
export const PROFILING_COMMAND_QUEUED = 0x1280;
export const PROFILING_COMMAND_SUBMIT = 0x1281;
export const PROFILING_COMMAND_START = 0x1282;
export const PROFILING_COMMAND_END = 0x1283;
export const PROFILING_COMMAND_COMPLETE = 0x1284;

// cl_device_atomic_capabilities
export const DEVICE_ATOMIC_ORDER_RELAXED = 1 << 0;
export const DEVICE_ATOMIC_ORDER_ACQ_REL = 1 << 1;
export const DEVICE_ATOMIC_ORDER_SEQ_CST = 1 << 2;
export const DEVICE_ATOMIC_SCOPE_WORK_ITEM = 1 << 3;
export const DEVICE_ATOMIC_SCOPE_WORK_GROUP = 1 << 4;
export const DEVICE_ATOMIC_SCOPE_DEVICE = 1 << 5;
export const DEVICE_ATOMIC_SCOPE_ALL_DEVICES = 1 << 6;

// cl_intel_unified_shared_memory
export const DEVICE_HOST_MEM_CAPABILITIES_INTEL = 0x4190;
export const DEVICE_DEVICE_MEM_CAPABILITIES_INTEL = 0x4191;
export const DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL = 0x4192;
export const DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL = 0x4193;
export const DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL = 0x4194;
export const UNIFIED_SHARED_MEMORY_ACCESS_INTEL = 1 << 0;
export const UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL = 1 << 1;
export const UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL = 1 << 2;
export const UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL = 1 << 3;
export const MEM_ALLOC_FLAGS_INTEL = 0x4195;
export const MEM_ALLOC_WRITE_COMBINED_INTEL = 1 << 0;
export const MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL = 1 << 1;
export const MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL = 1 << 2;
export const MEM_ALLOC_TYPE_INTEL = 0x419a;
export const MEM_ALLOC_BASE_PTR_INTEL = 0x419b;
export const MEM_ALLOC_SIZE_INTEL = 0x419c;
export const MEM_ALLOC_DEVICE_INTEL = 0x419d;
export const MEM_TYPE_UNKNOWN_INTEL = 0x4196;
export const MEM_TYPE_HOST_INTEL = 0x4197;
export const MEM_TYPE_DEVICE_INTEL = 0x4198;
export const MEM_TYPE_SHARED_INTEL = 0x4199;
export const KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL = 0x4200;
export const KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL = 0x4201;
export const KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL = 0x4202;
export const KERNEL_EXEC_INFO_USM_PTRS_INTEL = 0x4203;
export const COMMAND_MEMFILL_INTEL = 0x4204;
export const COMMAND_MEMCPY_INTEL = 0x4205;
export const COMMAND_MIGRATEMEM_INTEL = 0x4206;
export const COMMAND_MEMADVISE_INTEL = 0x4207;
export const COMMAND_READ_GLOBAL_VARIABLE_INTEL = 0x418e;
export const COMMAND_WRITE_GLOBAL_VARIABLE_INTEL = 0x418f;

// cl_intel_required_subgroup_size
export const DEVICE_SUB_GROUP_SIZES_INTEL = 0x4108;
export const KERNEL_SPILL_MEM_SIZE_INTEL = 0x4109;
export const KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL = 0x410a;

// cl_khr_command_buffer
export const INVALID_COMMAND_BUFFER_KHR = -1138;
export const INVALID_SYNC_POINT_WAIT_LIST_KHR = -1139;
export const DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR = 0x12a9;
export const DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR = 0x129a;
export const DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR = 0x12aa;
export const COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR = 1 << 0;
export const COMMAND_BUFFER_FLAGS_KHR = 0x1293;
export const COMMAND_BUFFER_QUEUES_KHR = 0x1294;
export const COMMAND_BUFFER_NUM_QUEUES_KHR = 0x1295;
export const COMMAND_BUFFER_REFERENCE_COUNT_KHR = 0x1296;
export const COMMAND_BUFFER_STATE_KHR = 0x1297;
export const COMMAND_BUFFER_PROPERTIES_ARRAY_KHR = 0x1298;
export const COMMAND_BUFFER_CONTEXT_KHR = 0x1299;
export const COMMAND_BUFFER_STATE_RECORDING_KHR = 0;
export const COMMAND_BUFFER_STATE_EXECUTABLE_KHR = 1;
export const COMMAND_COMMAND_BUFFER_KHR = 0x12a8;
