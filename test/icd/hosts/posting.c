// Calls that return before the server has seen them must behave as if they had waited.
#include "support.h"

static const char SOURCE[] = "kernel void add(global int *sum, int amount) { *sum += amount; }"
                             "kernel void tiles(local int *a, local int *b) { *a = *b = 0; }";

SCENARIO(posted_arguments_keep_their_values) {
  open_device();
  cl_kernel kernel = build_kernel(SOURCE, "add");
  cl_mem sums[] = {new_buffer(4, &(int){0}), new_buffer(4, &(int){0})};
  for (int i = 1; i <= 10000; i++) {
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &sums[i % 2]));
    OK(clSetKernelArg(kernel, 1, sizeof i, &i));
    launch(kernel, 1, NULL);
  }
  EXPECT(read_int(sums[0]), 5000 * 5001);
  EXPECT(read_int(sums[1]), 5000 * 5000);
}

SCENARIO(a_release_ends_what_was_accepted) {
  open_device();
  cl_kernel kernel = build_kernel(SOURCE, "add");
  cl_mem sum = new_buffer(4, NULL);
  size_t one = 1;
  for (int i = 0; i < 3; i++) {
    OK(clSetKernelArg(kernel, 0, sizeof sum, &sum));
    OK(clSetKernelArg(kernel, 1, sizeof i, &i));
    launch(kernel, 1, NULL);
  }
  EXPECT(clSetKernelArg(kernel, 1, sizeof one, &one), CL_INVALID_ARG_SIZE);
  EXPECT(clSetKernelArg(kernel, 0, sizeof queue, &queue), CL_INVALID_MEM_OBJECT);
  OK(clSetKernelArg(kernel, 0, sizeof sum, &sum));
  OK(clFinish(queue));
  OK(clReleaseMemObject(sum));
  EXPECT(clSetKernelArg(kernel, 0, sizeof sum, &sum), CL_INVALID_MEM_OBJECT);
  EXPECT(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS);
  OK(clReleaseKernel(kernel));
  EXPECT(clSetKernelArg(kernel, 1, sizeof(int), &one), CL_INVALID_KERNEL);
}

SCENARIO(local_sizes_are_checked_together) {
  open_device();
  cl_kernel kernel = build_kernel(SOURCE, "tiles");
  cl_ulong most;
  OK(clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof most, &most, NULL));
  for (cl_uint i = 0; i < 4; i++) {
    OK(clSetKernelArg(kernel, i % 2, most * 3 / 4, NULL));
    OK(clSetKernelArg(kernel, 1 - i % 2, 4, NULL));
    launch(kernel, 1, NULL);
  }
  OK(clSetKernelArg(kernel, 0, most * 3 / 4, NULL));
  EXPECT(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL), CL_OUT_OF_RESOURCES);
}

SCENARIO(events_outnumber_their_first_cells) {
  enum { COUNT = 40000 };
  static cl_event events[COUNT];
  open_device();
  cl_kernel kernel = build_kernel(SOURCE, "add");
  cl_mem sum = new_buffer(4, &(int){0});
  OK(clSetKernelArg(kernel, 0, sizeof sum, &sum));
  OK(clSetKernelArg(kernel, 1, sizeof(int), &(int){1}));
  cl_event gate = clCreateUserEvent(context, NULL);
  OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
  for (int i = 0; i < COUNT; i++) launch(kernel, 1, &events[i]);
  EXPECT(status_of(events[COUNT - 1]) > CL_COMPLETE, 1);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clWaitForEvents(COUNT, events));
  for (int i = 0; i < COUNT; i++) OK(clReleaseEvent(events[i]));
  EXPECT(read_int(sum), COUNT);
}

SCENARIO(identical_launches_each_run) {
  open_device();
  cl_kernel kernel = build_kernel(SOURCE, "add");
  cl_mem sum = new_buffer(4, &(int){0});
  OK(clSetKernelArg(kernel, 0, sizeof sum, &sum));
  for (int amount = 1; amount <= 3; amount++) {
    OK(clSetKernelArg(kernel, 1, sizeof amount, &amount));
    for (int i = 0; i < 100; i++) {
      launch(kernel, 1, NULL);
      OK(clFinish(queue));
    }
    EXPECT(read_int(sum), 50 * amount * (amount + 1));
  }
}

SCENARIO(a_finish_that_was_quick_still_waits_and_fails) {
  open_device();
  cl_kernel kernel = build_kernel("kernel void put(global int *p, uint at) { for (uint i = 0; i <= at % 7; i++) p[at] = 1; }", "put");
  cl_mem word = new_buffer(4, &(int){0});
  OK(clSetKernelArg(kernel, 0, sizeof word, &word));
  for (int i = 0; i < 3; i++) OK(clFinish(queue));
  for (int i = 0; i < 3; i++) {
    OK(clSetKernelArg(kernel, 1, sizeof(cl_uint), &(cl_uint){i < 2 ? 0 : 1u << 29}));
    launch(kernel, 1, NULL);
    EXPECT(clFinish(queue), i < 2 ? CL_SUCCESS : CL_OUT_OF_RESOURCES);
  }
  OK(clFinish(queue));
}

SCENARIO(large_copies_move_every_byte) {
  enum { SIZE = (9 << 20) + 3 };
  open_device();
  unsigned char *sent = malloc(SIZE), *received = calloc(SIZE, 1);
  for (size_t i = 0; i < SIZE; i++) sent[i] = (unsigned char)(i % 251);
  cl_mem buffer = new_buffer(SIZE + 5, NULL);
  OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 5, SIZE, sent, 0, NULL, NULL));
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 5, SIZE, received, 0, NULL, NULL));
  EXPECT(memcmp(sent, received, SIZE), 0);
  free(sent);
  free(received);
}

// Each kernel may get the handle of the one before.
SCENARIO(repeated_queries_stay_right) {
  open_device();
  for (size_t width = 1; width <= 3; width++) {
    char source[96];
    snprintf(source, sizeof source, "__attribute__((reqd_work_group_size(%zu, 1, 5))) kernel void k(void) {}", width);
    cl_kernel kernel = build_kernel(source, "k");
    for (int i = 0; i < 3; i++) {
      size_t sizes[3] = {0}, size = 0;
      OK(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof sizes, sizes, &size));
      EXPECT(1000 * sizes[0] + 100 * sizes[2] + size, 1000 * width + 524);
      EXPECT(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, 8, sizes, NULL),
             CL_INVALID_VALUE);
    }
    OK(clReleaseKernel(kernel));
  }
}
