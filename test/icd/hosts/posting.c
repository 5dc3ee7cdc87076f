// Calls that return before the server has seen them must behave as if they had waited.
#include "support.h"

#include <signal.h>
#include <unistd.h>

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

static void count_call(cl_mem memory, void *count) {
  (void)memory;
  ++*(int *)count;
}

static cl_kernel new_kernel_like(cl_kernel other) {
  cl_program program;
  OK(clGetKernelInfo(other, CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
  return clCreateKernel(program, "add", NULL);
}

static cl_int launch_in_groups(cl_kernel kernel, size_t items, size_t group, cl_event *awaited, cl_event *event) {
  return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, awaited != NULL, awaited, event);
}

static const char COUNTING[] = "kernel void add(global int *sum, int amount) { atomic_add(sum, amount); }";

static void ignore_event(cl_event event, cl_int status, void *unused) { (void)event, (void)status, (void)unused; }

// Each round has a new kernel object, buffer, size and event, as a step of OpenCV's or PyOpenCL's does.
SCENARIO(new_objects_and_sizes_need_no_answer) {
  open_device();
  int server = find_server();
  cl_kernel first = build_kernel(COUNTING, "add");
  cl_event latest = NULL;
  for (int round = 1; round <= 20; round++) {
    cl_kernel add = new_kernel_like(first);
    cl_mem sum = new_buffer(4, &(int){0}), unused = new_buffer(4, NULL);
    cl_event event;
    // A call that waited would hang until the alarm ends the program.
    if (round > 2) OK(kill(server, SIGSTOP));
    alarm(60);
    OK(clSetKernelArg(add, 0, sizeof sum, &sum));
    OK(clSetKernelArg(add, 1, sizeof round, &round));
    OK(launch_in_groups(add, 4 * round, 4, latest ? &latest : NULL, &event));
    OK(clSetEventCallback(event, CL_COMPLETE, ignore_event, NULL));
    OK(clRetainMemObject(sum));
    OK(clReleaseMemObject(sum));
    OK(clReleaseMemObject(unused));
    OK(clReleaseKernel(add));
    if (latest) OK(clReleaseEvent(latest));
    latest = event;
    OK(kill(server, SIGCONT));
    EXPECT(read_int(sum), 4 * round * round);
  }
}

SCENARIO(new_objects_and_sizes_still_get_their_errors) {
  open_device();
  cl_kernel first = build_kernel(COUNTING, "add");
  for (int round = 1; round <= 4; round++) {
    cl_kernel add = new_kernel_like(first);
    cl_mem sum = new_buffer(4, &(int){0});
    cl_event event;
    OK(clSetKernelArg(add, 0, sizeof sum, &sum));
    EXPECT(launch_in_groups(add, 8, 4, NULL, NULL), CL_INVALID_KERNEL_ARGS);
    OK(clSetKernelArg(add, 1, sizeof round, &round));
    OK(launch_in_groups(add, 4 * round, 4, NULL, &event));
    EXPECT(launch_in_groups(add, 4 * round + 1, 4, NULL, NULL), CL_INVALID_WORK_GROUP_SIZE);
    EXPECT(launch_in_groups(add, 1ull << 60, 4, NULL, NULL), CL_INVALID_GLOBAL_WORK_SIZE);
    EXPECT(launch_in_groups(add, 8, 4, (cl_event *)&queue, NULL), CL_INVALID_EVENT_WAIT_LIST);
    OK(clFinish(queue));
    OK(clReleaseEvent(event));
    EXPECT(launch_in_groups(add, 8, 4, &event, NULL), CL_INVALID_EVENT_WAIT_LIST);
    EXPECT(clReleaseKernel((cl_kernel)sum), CL_INVALID_KERNEL);
    EXPECT(read_int(sum), 4 * round * round);
    OK(clReleaseMemObject(sum));
    EXPECT(launch_in_groups(add, 8, 4, NULL, NULL), CL_INVALID_KERNEL_ARGS);
    EXPECT(clReleaseMemObject(sum), CL_INVALID_MEM_OBJECT);
    OK(clReleaseKernel(add));

    int calls = 0;
    cl_mem watched = new_buffer(4, NULL);
    OK(clSetMemObjectDestructorCallback(watched, count_call, &calls));
    OK(clReleaseMemObject(watched));
    EXPECT(calls, 1);
  }
}

SCENARIO(a_clone_keeps_its_arguments_when_launched_often) {
  open_device();
  cl_kernel add = build_kernel(COUNTING, "add");
  cl_mem sum = new_buffer(4, &(int){0});
  OK(clSetKernelArg(add, 0, sizeof sum, &sum));
  OK(clSetKernelArg(add, 1, sizeof(int), &(int){3}));
  cl_kernel clone = clCloneKernel(add, NULL), blank = new_kernel_like(add);
  for (int i = 0; i < 100; i++) launch(clone, 1, NULL);
  EXPECT(clEnqueueNDRangeKernel(queue, blank, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS);
  EXPECT(read_int(sum), 300);
}
