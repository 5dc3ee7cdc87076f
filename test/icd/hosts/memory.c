// Buffers on the host's own memory, shared virtual memory, and buffers of any size.
#include "support.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_mem buffer_on(void *array, size_t size) {
  cl_int error;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, array, &error);
  OK(error);
  return buffer;
}

static void run_on(cl_kernel kernel, size_t items, cl_mem first, cl_mem second) {
  OK(clSetKernelArg(kernel, 0, sizeof first, &first));
  OK(clSetKernelArg(kernel, 1, sizeof second, &second));
  launch(kernel, items, NULL);
}

// It could store to `from`, but never does.
static const char TRIPLE[] = "kernel void triple(global int *to, global int *from) {\n"
                             "  size_t i = get_global_id(0);\n"
                             "  to[i] = 3 * from[i];\n"
                             "  if (from[i] < 0) from[i] = 0;\n"
                             "}";

// The array is unaligned, and ends where readable memory does.
SCENARIO(reads_a_read_only_host_array_to_its_last_byte) {
  enum { ITEMS = 37 };
  open_device();
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int *from = (int *)(pages + page) - ITEMS, to[ITEMS + 1] = {[ITEMS] = -1};
  for (int i = 0; i < ITEMS; i++) from[i] = i;
  OK(mprotect(pages, page, PROT_READ));
  OK(mprotect(pages + page, page, PROT_NONE));
  run_on(build_kernel(TRIPLE, "triple"), ITEMS, buffer_on(to, 4 * ITEMS), buffer_on(from, 4 * ITEMS));
  OK(clFinish(queue));
  for (int i = 0; i <= ITEMS; i++) EXPECT(to[i], i < ITEMS ? 3 * i : -1);
}

SCENARIO(sees_what_the_host_stores_between_commands) {
  open_device();
  int from = 1, to = 0, late = 0;
  cl_kernel triple = build_kernel(TRIPLE, "triple");
  cl_mem source = buffer_on(&from, 4), target = buffer_on(&to, 4);
  for (; from < 5; from++) {
    run_on(triple, 1, target, source);
    OK(clFinish(queue));
    EXPECT(to, 3 * from);
  }
  EXPECT(read_int(source), 5);

  // The array is filled by a read, and after the launch has been enqueued.
  cl_event gate = clCreateUserEvent(context, NULL);
  OK(clEnqueueReadBuffer(queue, buffer_on(&late, 4), CL_FALSE, 0, 4, &from, 1, &gate, NULL));
  run_on(triple, 1, target, source);
  late = 7;
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clFinish(queue));
  EXPECT(to, 21);
}

SCENARIO(takes_buffers_that_overlap_in_part_as_one) {
  open_device();
  int array[4] = {1, 2, 3, 4};
  cl_kernel mix = build_kernel("kernel void mix2(global int *a, global int *b) { a[1] += 10; b[0] *= 2; b[1] += a[1]; }", "mix2");
  cl_mem low = buffer_on(array, 8), high = buffer_on(array + 1, 12);
  run_on(mix, 1, low, high);
  run_on(mix, 1, low, high);
  OK(clEnqueueWriteBuffer(queue, high, CL_FALSE, 8, 4, &(int){7}, 0, NULL, NULL));
  OK(clFinish(queue));
  EXPECT(memcmp(array, (int[]){1, 68, 95, 7}, sizeof array), 0);
  EXPECT(read_int(high), 68);
}

SCENARIO(takes_buffers_on_one_array_as_one) {
  open_device();
  int array[3] = {0}, result = 0;
  cl_kernel twice = build_kernel("kernel void twice(global int *a, global int *b) { *a = 1; *b += 2; *a *= 5; }", "twice");
  run_on(twice, 1, buffer_on(array, 8), buffer_on(array, 8));
  // These two overlap in part, and no wait comes between the launches.
  cl_kernel triple = build_kernel(TRIPLE, "triple");
  run_on(triple, 1, buffer_on(array + 1, 8), new_buffer(4, &(int){4}));
  run_on(triple, 1, buffer_on(&result, 4), buffer_on(array + 1, 4));
  OK(clFinish(queue));
  EXPECT(array[0], 15);
  EXPECT(result, 36);
}

SCENARIO(talks_to_a_running_kernel_through_svm) {
  open_device();
  cl_bitfield flags = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
  atomic_int *word = clSVMAlloc(context, flags, 4, 0);
  *word = 0;
  cl_kernel echo = build_kernel("kernel void echo(global int *p) { for (int i = 1; i < 8; i += 2) while (atomic_cmpxchg(p, i, i + 1) != i); }", "echo");
  OK(clSetKernelArgSVMPointer(echo, 0, word));
  launch(echo, 1, NULL);
  for (int i = 1; i < 8; i += 2) {
    *word = i;
    while (*word != i + 1) usleep(100);
  }
  OK(clFinish(queue));
}

#define EXTENSION(name) ((__typeof__(name) *)clGetExtensionFunctionAddressForPlatform(platform, #name))

// Each round's allocation has another size, and may have the address of the one before.
SCENARIO(frees_unified_memory_that_kernels_are_using) {
  open_device();
  cl_kernel add = build_kernel("kernel void add(global int *step, global int *sum) { *sum += *step; }", "add");
  int *sum = EXTENSION(clSharedMemAllocINTEL)(context, device, NULL, 4, 0, NULL);
  *sum = 0;
  for (int round = 1; round <= 4; round++) {
    int *step = EXTENSION(clDeviceMemAllocINTEL)(context, device, NULL, 4 * round, 0, NULL);
    OK(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, step, &round, 4, 0, NULL, NULL));
    for (int i = 0; i < 100; i++) {
      OK(EXTENSION(clSetKernelArgMemPointerINTEL)(add, 0, step));
      OK(EXTENSION(clSetKernelArgMemPointerINTEL)(add, 1, sum));
      launch(add, 1, NULL);
    }
    OK(EXTENSION(clMemBlockingFreeINTEL)(context, step));
    EXPECT(*sum, 50 * round * (round + 1));
  }
}

// No pointer is aligned for a wide access, and the host changes the input between launches.
SCENARIO(follows_pointers_between_kinds_of_unified_memory) {
  open_device();
  enum { ITEMS = 1000, BYTES = 16 * ITEMS + 4 };
  cl_kernel sum = build_kernel("typedef struct { global int *numbers; int total; } Node;\n"
                               "kernel void sum(global Node *node, global int *twice) {\n"
                               "  int at = 4 * get_global_id(0), sum = 0;\n"
                               "  for (int i = at; i < at + 4; i++) sum += twice[i] = 2 * node->numbers[i];\n"
                               "  atomic_add(&node->total, sum);\n"
                               "}",
                               "sum");
  struct {
    int *numbers, total;
  } *node = EXTENSION(clSharedMemAllocINTEL)(context, device, NULL, sizeof *node, 0, NULL);
  int *twice = EXTENSION(clDeviceMemAllocINTEL)(context, device, NULL, BYTES, 0, NULL);
  node->numbers = (int *)EXTENSION(clHostMemAllocINTEL)(context, NULL, BYTES, 0, NULL) + 1;
  OK(EXTENSION(clSetKernelArgMemPointerINTEL)(sum, 0, node));
  OK(EXTENSION(clSetKernelArgMemPointerINTEL)(sum, 1, twice + 1));
  for (int round = 1; round <= 50; round++) {
    for (int i = 0; i < 4 * ITEMS; i++) node->numbers[i] = round;
    node->total = 0;
    launch(sum, ITEMS, NULL);
    OK(clFinish(queue));
    EXPECT(node->total, 8 * ITEMS * round);
  }
  OK(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, node->numbers, twice + 1, BYTES - 4, 0, NULL, NULL));
  EXPECT(node->numbers[4 * ITEMS - 1], 100);
  // The program cannot get a device allocation's addresses for memory of its own.
  char *page = (char *)twice - (uintptr_t)twice % 65536;
  EXPECT(mmap(page, 65536, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == page, 0);
}

// The rest need kernels that run in the host's address space.

// The last read is still waiting when its program is released.
SCENARIO(copies_to_and_from_a_variable_by_name) {
  open_device();
  const char *source = "global int table[4] = {1, 2, 3, 4}; kernel void twice(void) { table[get_global_id(0)] *= 2; }";
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  OK(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
  cl_kernel twice = clCreateKernel(program, "twice", NULL);
  int given[] = {20, 30}, table[4];
  __auto_type read = EXTENSION(clEnqueueReadGlobalVariableINTEL);
  OK(EXTENSION(clEnqueueWriteGlobalVariableINTEL)(queue, program, "table", CL_FALSE, 8, 4, given, 0, NULL, NULL));
  launch(twice, 4, NULL);
  EXPECT(read(queue, program, "other", CL_TRUE, 4, 0, table, 0, NULL, NULL), CL_INVALID_ARG_VALUE);
  EXPECT(read(queue, program, "table", CL_TRUE, 16, 4, table, 0, NULL, NULL), CL_INVALID_VALUE);
  cl_event gate = clCreateUserEvent(context, NULL);
  OK(read(queue, program, "table", CL_FALSE, 16, 0, table, 1, &gate, NULL));
  OK(clReleaseKernel(twice));
  OK(clReleaseProgram(program));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clFinish(queue));
  EXPECT(memcmp(table, (int[]){2, 40, 60, 8}, sizeof table), 0);
}

SCENARIO(follows_any_pointer_of_the_host) {
  open_device();
  cl_bitfield capabilities;
  OK(clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof capabilities, &capabilities, NULL));
  EXPECT(capabilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
  static int numbers[4], copy[4];
  struct {
    int *numbers, sum;
  } node = {numbers + 3, 0};
  cl_kernel sum = build_kernel("typedef struct { global int *last; int sum; } Node;\n"
                               "kernel void sum(global Node *n) { for (int i = 0; i < 4; i++) n->sum += n->last[-i]; }",
                               "sum");
  OK(clSetKernelExecInfo(sum, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, 4, &(cl_bool){CL_TRUE}));
  OK(clSetKernelArgSVMPointer(sum, 0, &node));
  OK(clEnqueueSVMMemFill(queue, copy, &(int){6}, 4, sizeof copy, 0, NULL, NULL));
  OK(clEnqueueSVMMemcpy(queue, CL_FALSE, numbers, copy, sizeof copy, 0, NULL, NULL));
  launch(sum, 1, NULL);
  OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, &node, sizeof node, 0, NULL, NULL));
  EXPECT(node.sum, 24);
  OK(clEnqueueSVMUnmap(queue, &node, 0, NULL, NULL));
}

SCENARIO(gives_a_forked_child_its_own_copy_of_a_mapping) {
  open_device();
  cl_mem buffer = new_buffer(4, &(int){1});
  volatile int *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 4, 0, NULL, NULL, NULL);
  int status;
  if (fork() == 0) _exit(++*mapped);
  wait(&status);
  EXPECT(WEXITSTATUS(status), 2);
  EXPECT(*mapped, 1);
}

// Only a few of its pages are touched. Exits with SKIPPED on a small machine.
SCENARIO(reaches_past_four_gibibytes) {
  open_device();
  const size_t size = 9ull << 29, last = size - 4;
  cl_mem large = clCreateBuffer(context, 0, size, NULL, NULL), small = new_buffer(4, NULL);
  if (!large) exit(SKIPPED);
  OK(clEnqueueFillBuffer(queue, large, &(int){0}, 4, 0, 4, 0, NULL, NULL));
  int *mapped = clEnqueueMapBuffer(queue, large, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, NULL);
  mapped[1 << 30] = mapped[0] + 20;
  OK(clEnqueueUnmapMemObject(queue, large, mapped, 0, NULL, NULL));
  run_on(build_kernel("kernel void k(global int *p, global int *q) { p[(9u << 27) - 1] = p[1 << 30] + p[0] + 1; }", "k"), 1, large, small);
  OK(clEnqueueCopyBuffer(queue, large, small, last, 0, 4, 0, NULL, NULL));
  EXPECT(read_int(small), 21);
}

// Under a limit on address space.
SCENARIO(works_in_little_address_space) {
  open_device();
  cl_int error = CL_SUCCESS;
  for (int count = 0; count < 1000 && error == CL_SUCCESS; count++) clCreateBuffer(context, 0, 64 << 20, NULL, &error);
  EXPECT(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
}
