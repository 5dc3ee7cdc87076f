// Hosts whose check could wrongly pass, for test/check/verdict.test.ts.
#include "support.h"

#include <unistd.h>

static cl_kernel kernel_on_new_buffer(const char *source, size_t size) {
  cl_mem buffer = new_buffer(size, NULL);
  cl_kernel kernel = build_kernel(source, "k");
  OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  return kernel;
}

SCENARIO(exits_without_waiting) {
  open_device();
  const char *source = "kernel void k(global uint *x) { uint n = 1; for (int i = 0; i < 1 << 25; i++) n = n * 5 + i; x[1] = n; }";
  launch(kernel_on_new_buffer(source, 4), 1, NULL);
}

static void launch_endless_kernel(void) {
  open_device();
  const char *source = "kernel void k(global ulong *x) { ulong n = 1; for (ulong i = 0; i < 1L << 50; i++) n = n * 5 + i; *x = n; }";
  launch(kernel_on_new_buffer(source, 8), 1, NULL);
}

SCENARIO(dies_in_a_launch) {
  launch_endless_kernel();
  _exit(0);
}

SCENARIO(waits_for_an_endless_launch) {
  launch_endless_kernel();
  EXPECT(clFinish(queue), CL_OUT_OF_RESOURCES);
}

SCENARIO(dies_after_waiting) {
  open_device();
  EXPECT(add_one(1), 2);
  _exit(0);
}

SCENARIO(ignores_a_failed_build) {
  open_device();
  const char *source = "kernel void k() { vendor_only(); }";
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  EXPECT(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
}

// The read races with the first fill, and only with that.
static void race_after_fills(size_t count, size_t stride) {
  open_device();
  cl_command_queue other = new_queue();
  cl_mem first = new_buffer(4, NULL), rest = new_buffer(count, NULL);
  OK(clEnqueueFillBuffer(queue, first, "x", 1, 0, 4, 0, NULL, NULL));
  for (size_t i = 0; i < count; i++) OK(clEnqueueFillBuffer(queue, rest, "x", 1, i * stride, 1, 0, NULL, NULL));
  OK(clEnqueueReadBuffer(other, first, CL_TRUE, 0, 4, &(int){0}, 0, NULL, NULL));
  OK(clFinish(queue));
}

SCENARIO(races_after_a_long_loop) { race_after_fills(10000, 0); }

SCENARIO(races_after_too_many_commands) { race_after_fills(10000, 1); }

SCENARIO(changes_the_end_of_a_large_write) {
  enum { SIZE = 65 << 20 };
  open_device();
  char *source = calloc(SIZE, 1);
  OK(clEnqueueWriteBuffer(queue, new_buffer(SIZE, NULL), CL_FALSE, 0, SIZE, source, 0, NULL, NULL));
  source[SIZE - 1] = 1;
  OK(clFinish(queue));
}
