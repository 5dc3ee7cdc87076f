// Arguments and results that cross between the library and the server.
#include "support.h"

#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

SCENARIO(adds_vectors) {
  enum { COUNT = 100000 };
  static float a[COUNT], b[COUNT], sum[COUNT];
  for (int i = 0; i < COUNT; i++) a[i] = i, b[i] = 2 * i;
  open_device();
  cl_kernel kernel = build_kernel("kernel void add(global float *a, global float *b, global float *sum) {"
                                  "  size_t i = get_global_id(0); sum[i] = a[i] + b[i]; }",
                                  "add");
  cl_mem buffers[] = {new_buffer(sizeof a, a), new_buffer(sizeof b, b), new_buffer(sizeof sum, NULL)};
  for (cl_uint i = 0; i < 3; i++) OK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
  launch(kernel, COUNT, NULL);
  cl_event read;
  OK(clEnqueueReadBuffer(queue, buffers[2], CL_FALSE, 0, sizeof sum, sum, 0, NULL, &read));
  OK(clWaitForEvents(1, &read));
  for (int i = 0; i < COUNT; i++) EXPECT(sum[i], 3 * i);
}

SCENARIO(checks_the_size_of_answers) {
  open_device();
  char name[8] = "-------";
  size_t size;
  EXPECT(clGetPlatformInfo(platform, CL_PLATFORM_NAME, 5, name, &size), CL_INVALID_VALUE);
  EXPECT(name[0], '-');
  OK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, &size));
  EXPECT(size, 6);
  OK(memcmp(name, "Cleat\0-", sizeof name));

  cl_uint count = 7;
  EXPECT(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 0, NULL, &count), CL_DEVICE_NOT_FOUND);
  EXPECT(count, 0);
}

SCENARIO(refuses_bad_handles) {
  open_device();
  cl_mem stale = new_buffer(4, NULL);
  OK(clReleaseMemObject(stale));
  cl_mem fresh = new_buffer(4, NULL);
  EXPECT(clRetainMemObject(stale), CL_INVALID_MEM_OBJECT);
  EXPECT(clRetainMemObject(NULL), CL_INVALID_MEM_OBJECT);
  EXPECT(clRetainMemObject((cl_mem)&stale), CL_INVALID_MEM_OBJECT);
  EXPECT(clRetainMemObject((cl_mem)queue), CL_INVALID_MEM_OBJECT);
  EXPECT(clReleaseEvent((cl_event)fresh), CL_INVALID_EVENT);
  EXPECT(clReleaseEvent((cl_event)-1), CL_INVALID_EVENT);
  // A loader reads through a handle before Cleat sees it.
  EXPECT(*(void **)stale == *(void **)platform, 1);

  cl_event event;
  OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
  EXPECT(*(void **)event == *(void **)platform, 1);
  OK(clRetainEvent(event));
  OK(clReleaseEvent(event));
  OK(clReleaseEvent(event));
  EXPECT(clReleaseEvent(event), CL_INVALID_EVENT);
  EXPECT(clEnqueueMarkerWithWaitList(queue, 1, &event, NULL), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT(clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
}

SCENARIO(refuses_what_it_lacks) {
  open_device();
  cl_int error;
  EXPECT(clCreatePipe(context, 0, 4, 4, NULL, &error), NULL);
  EXPECT(error, CL_INVALID_OPERATION);
  enum { CREATE_FROM_GL_BUFFER = 66, SET_CONTEXT_DESTRUCTOR_CALLBACK = 148 };
  void **dispatch = *(void ***)platform;
  cl_mem (*from_gl)(cl_context, cl_bitfield, cl_uint, cl_int *) = dispatch[CREATE_FROM_GL_BUFFER];
  EXPECT(from_gl(context, 0, 1, &error), NULL);
  EXPECT(error, CL_INVALID_CONTEXT);
  EXPECT(dispatch[SET_CONTEXT_DESTRUCTOR_CALLBACK], clSetContextDestructorCallback);
  EXPECT(clGetExtensionFunctionAddress("clIcdGetPlatformIDsKHR"), clIcdGetPlatformIDsKHR);
  EXPECT(clGetExtensionFunctionAddressForPlatform(platform, "clNothing"), NULL);
}

SCENARIO(carries_large_sources_and_binaries) {
  open_device();
  enum { SIZE = 1 << 20 };
  static char text[SIZE], read_back[SIZE];
  memset(text, ' ', SIZE - 1);
  const char kernel[] = "kernel void k() {}";
  memcpy(text + SIZE - sizeof kernel, kernel, sizeof kernel);
  cl_int error, binary_status = 1;
  cl_program program = clCreateProgramWithSource(context, 1, (const char *[]){text}, NULL, &error);
  OK(clGetProgramInfo(program, CL_PROGRAM_SOURCE, SIZE, read_back, NULL));
  OK(memcmp(text, read_back, SIZE));
  OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));

  size_t size;
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  unsigned char *binary = malloc(size);
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
  clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&binary, &binary_status, &error);
  OK(error);
  OK(binary_status);
  binary[size / 2] ^= 1;
  clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&binary, &binary_status, &error);
  EXPECT(error, CL_INVALID_BINARY);
  EXPECT(binary_status, CL_INVALID_BINARY);
  free(binary);
}

SCENARIO(includes_from_the_current_directory) {
  open_device();
  OK(mkdir("later", 0700));
  OK(chdir("later"));
  FILE *header = fopen("found.h", "w");
  fputs("kernel void found() {}\n", header);
  fclose(header);
  build_kernel("#include \"found.h\"\n", "found");
}

SCENARIO(maps_the_storage_itself) {
  open_device();
  cl_mem buffer = new_buffer(8, NULL);
  cl_int error;
  cl_ulong *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 8, 0, NULL, NULL, &error);
  OK(error);
  cl_kernel kernel = build_kernel("kernel void where(global ulong *p) { *p = (ulong)p; }", "where");
  OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  launch(kernel, 1, NULL);
  OK(clFinish(queue));
  EXPECT(*mapped, mapped);
}

SCENARIO(copies_rectangles) {
  open_device();
  char got[9] = "........";
  cl_mem buffer = new_buffer(16, "abcdefghijklmnop");
  OK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, (size_t[]){1, 1, 0}, (size_t[]){1, 0, 0}, (size_t[]){2, 2, 1}, 4, 0,
                             3, 0, got, 0, NULL, NULL));
  OK(strcmp(got, ".fg.jk.."));
}

SCENARIO(prints_in_order) {
  open_device();
  cl_kernel kernel = build_kernel("kernel void say(int n) { printf(\"kernel %d\\n\", n); }", "say");
  for (int i = 0; i < 3; i++) {
    printf("host %d\n", i);
    OK(clSetKernelArg(kernel, 0, sizeof i, &i));
    launch(kernel, 1, NULL);
    OK(clFinish(queue));
  }
}

static void count_memory(cl_mem buffer, void *count) {
  (void)buffer;
  ++*(int *)count;
}

static void count_kernels(cl_program program, void *count) {
  OK(clCreateKernelsInProgram(program, 0, NULL, count));
}

SCENARIO(calls_back_before_returning) {
  open_device();
  int destroyed = 0;
  cl_mem buffer = new_buffer(4, NULL);
  OK(clSetMemObjectDestructorCallback(buffer, count_memory, &destroyed));
  OK(clReleaseMemObject(buffer));
  EXPECT(destroyed, 1);

  cl_uint kernels = 0;
  cl_program program = clCreateProgramWithSource(context, 1, (const char *[]){"kernel void k() {}"}, NULL, NULL);
  OK(clBuildProgram(program, 0, NULL, NULL, count_kernels, &kernels));
  EXPECT(kernels, 1);
}

enum { LARGE = 1 << 20 };
static char large[LARGE];
static atomic_int has_read;

static void read_in_callback(cl_event event, cl_int status, void *buffer) {
  EXPECT(status, CL_COMPLETE);
  EXPECT(status_of(event), CL_COMPLETE);
  OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, LARGE, large, 0, NULL, NULL));
  OK(clFinish(queue));
  has_read = 1;
}

SCENARIO(moves_bytes_while_a_callback_waits) {
  open_device();
  cl_mem buffer = new_buffer(LARGE, NULL);
  cl_event filled;
  OK(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, LARGE, 0, NULL, &filled));
  OK(clSetEventCallback(filled, CL_COMPLETE, read_in_callback, buffer));
  OK(clReleaseEvent(filled));
  while (!has_read) usleep(1000);
  EXPECT(large[LARGE - 1], 'x');
}

static atomic_int stage;

static void advance_after(void *awaited) {
  while (stage < *(int *)awaited) usleep(1000);
  stage++;
}

static void advance(cl_event event, cl_int status, void *unused) {
  (void)event, (void)status, (void)unused;
  stage++;
}

// The first native kernel waits for the second, which waits for a callback.
SCENARIO(a_native_kernel_holds_up_nothing_else) {
  open_device();
  cl_command_queue other = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  OK(clEnqueueNativeKernel(queue, advance_after, &(int){2}, sizeof(int), 0, NULL, NULL, 0, NULL, NULL));
  OK(clEnqueueNativeKernel(other, advance_after, &(int){1}, sizeof(int), 0, NULL, NULL, 0, NULL, NULL));
  cl_event user = clCreateUserEvent(context, NULL);
  OK(clSetEventCallback(user, CL_COMPLETE, advance, NULL));
  OK(clSetUserEventStatus(user, CL_COMPLETE));
  OK(clFinish(queue));
  EXPECT(stage, 3);
}

static void note_slowly(cl_event event, cl_int status, void *has_run) {
  (void)event, (void)status;
  usleep(3000);
  *(atomic_int *)has_run = 1;
}

// A wait gives callbacks only a moment, which a busy machine may use up, so each kind has many tries.
SCENARIO(a_wait_for_what_has_ended_lets_its_callback_run) {
  open_device();
  cl_event marker;
  OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
  OK(clFinish(queue));
  for (int finishes = 0; finishes < 2; finishes++) {
    int in_time = 0;
    for (int tries = 0; tries < 200 && in_time < 5; tries++) {
      atomic_int has_run = 0;
      OK(clSetEventCallback(marker, CL_COMPLETE, note_slowly, &has_run));
      OK(finishes ? clFinish(queue) : clWaitForEvents(1, &marker));
      in_time = has_run ? in_time + 1 : 0;
      while (!has_run) usleep(1000);
    }
    EXPECT(in_time, 5);
  }
}

SCENARIO(joins_a_character_that_is_cut_between_strings) {
  open_device();
  const char *pieces[] = {"\xef", "\xbb\xbf// caf\xc3", "\xa9\nkernel void k() {}"};
  cl_program program = clCreateProgramWithSource(context, 3, pieces, NULL, NULL);
  OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  char text[64];
  OK(clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof text, text, NULL));
  OK(strcmp(text, "\xef\xbb\xbf// caf\xc3\xa9\nkernel void k() {}"));
}

SCENARIO(asks_what_opencl_3_1_added) {
  open_device();
  const char *sets[8];
  size_t size, global[2] = {64, 3}, local[3] = {0, 0, 7};
  OK(clGetDeviceInfo(device, CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS, sizeof sets, sets, &size));
  EXPECT(size >= sizeof *sets && !strcmp(sets[0], "OpenCL.std"), 1);
  cl_kernel kernel = build_kernel("__attribute__((reqd_work_group_size(16, 3, 1))) kernel void k(void) {}", "k");
  OK(clGetKernelSuggestedLocalWorkSize(queue, kernel, 2, NULL, global, local));
  EXPECT(100 * local[0] + 10 * local[1] + local[2], 1637);
}

SCENARIO(replays_a_command_buffer) {
  open_device();
  int step = 2, copied = 0, result = 0;
  size_t one = 1;
  cl_uint filled = 0, added = 0;
  cl_mem sum = new_buffer(4, &result), addend = new_buffer(4, NULL);
  cl_kernel add = build_kernel("kernel void add(global int *sum, global int *by) { *sum += *by; }", "add");
  OK(clSetKernelArg(add, 0, sizeof sum, &sum));
  OK(clSetKernelArg(add, 1, sizeof addend, &addend));
  cl_command_buffer_khr commands = clCreateCommandBufferKHR(1, &queue, NULL, NULL);
  OK(clCommandFillBufferKHR(commands, NULL, NULL, addend, &(int){5}, 4, 0, 4, 0, NULL, &filled, NULL));
  OK(clCommandNDRangeKernelKHR(commands, NULL, NULL, add, 1, NULL, &one, NULL, 1, &filled, &added, NULL));
  OK(clCommandSVMMemcpyKHR(commands, NULL, NULL, &copied, &step, 4, 1, &added, NULL, NULL));
  EXPECT(clCommandBarrierWithWaitListKHR(commands, NULL, NULL, 1, &(cl_uint){9}, NULL, NULL),
         CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
  OK(clFinalizeCommandBufferKHR(commands));
  for (; step <= 4; step++) {
    OK(clEnqueueCommandBufferKHR(0, NULL, commands, 0, NULL, NULL));
    OK(clFinish(queue));
    EXPECT(copied, step);
  }
  OK(clReleaseCommandBufferKHR(commands));
  OK(clEnqueueReadBuffer(queue, sum, CL_TRUE, 0, 4, &result, 0, NULL, NULL));
  EXPECT(result, 15);
}
