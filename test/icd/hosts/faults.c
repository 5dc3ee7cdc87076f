// Kernels that misbehave, a device that is full, and the death of either process.
#include "support.h"

#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

// The first is short, so the calling thread runs it. The second may be long, so it goes to the workers.
static const char STORES[] =
    "kernel void store(global int *p, long index) { p[index] = 1; }\n"
    "kernel void fill(global int *p, long index) { for (long i = index; i > index - *p; i--) p[i] = 1; }";

static int store_at(cl_kernel kernel, cl_mem buffer, int64_t index) {
  cl_event event;
  OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  OK(clSetKernelArg(kernel, 1, sizeof index, &index));
  launch(kernel, 1, &event);
  cl_int waited = clWaitForEvents(1, &event);
  EXPECT(waited, status_of(event) < 0 ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS);
  return status_of(event);
}

SCENARIO(stores_wildly) {
  open_device();
  for (int i = 0; i < 2; i++) {
    cl_kernel kernel = build_kernel(STORES, i ? "fill" : "store");
    cl_mem buffer = new_buffer(4, &(int){2});
    printf("%d\n", store_at(kernel, buffer, i ? -(1 << 28) : 1 << 29));
    EXPECT(read_int(buffer), 2);
  }
  EXPECT(add_one(1), 2);
}

SCENARIO(ignores_a_failed_launch) {
  open_device();
  cl_kernel kernel = build_kernel("kernel void hoard(global int *p) { char a[3u << 30], b[3u << 30]; a[*p] = b[*p] = 1; }", "hoard");
  cl_mem buffer = new_buffer(4, &(int){0});
  OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  launch(kernel, 1, NULL);
  clFinish(queue);
}

SCENARIO(runs_out_of_memory) {
  open_device();
  cl_ulong most;
  cl_int error;
  OK(clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof most, &most, NULL));
  EXPECT(clCreateBuffer(context, 0, most + 1, NULL, &error), NULL);
  EXPECT(error, CL_INVALID_BUFFER_SIZE);

  // Nothing touches these, so they take no real memory. One fits even with the checker's shadows.
  enum { SIZE = 520 << 20, TOO_MANY = 1 << 16 };
  static cl_mem buffers[TOO_MANY];
  int count = 0;
  while (count < TOO_MANY && (buffers[count] = clCreateBuffer(context, 0, SIZE, NULL, &error))) count++;
  EXPECT(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  EXPECT(clSVMAlloc(context, CL_MEM_READ_WRITE, SIZE, 0), NULL);
  while (count) OK(clReleaseMemObject(buffers[--count]));
  OK(clReleaseMemObject(new_buffer(SIZE, NULL)));
  EXPECT(add_one(1), 2);
}

static sem_t called_back;
static atomic_int callback_count;

static void expect_failure(cl_event event, cl_int status, void *expected) {
  EXPECT(event, expected);
  EXPECT(status, CL_OUT_OF_RESOURCES);
  callback_count++;
  sem_post(&called_back);
}

static void count_success(cl_event event, cl_int status, void *unused) {
  (void)event, (void)unused;
  OK(status);
  callback_count++;
  sem_post(&called_back);
}

static void *finish(void *unused) {
  (void)unused;
  return (void *)(intptr_t)clFinish(queue);
}

static void *read_from(void *buffer) {
  return (void *)(intptr_t)clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &(int){0}, 0, NULL, NULL);
}

static void *wait_for_two_callbacks(void *unused) {
  for (int i = 0; i < 2; i++) OK(sem_wait(&called_back));
  return unused;
}

SCENARIO(survives_its_server) {
  sem_init(&called_back, 0, 0);
  open_device();
  cl_mem buffer = new_buffer(4, &(int){0});
  cl_kernel kernel = build_kernel(STORES, "store");
  // From now on, such a call does not wait for the server.
  for (int i = 0; i < 3; i++) OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));

  cl_event over, running, gate = clCreateUserEvent(context, NULL);
  OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &over));
  OK(clSetEventCallback(over, CL_COMPLETE, count_success, NULL));
  OK(sem_wait(&called_back));
  EXPECT(clSetEventCallback(over, CL_QUEUED, count_success, NULL), CL_INVALID_VALUE);
  start_endless_kernel(&running);
  OK(clSetEventCallback(running, CL_COMPLETE, expect_failure, running));
  OK(clSetEventCallback(gate, CL_COMPLETE, expect_failure, gate));
  pthread_t callers[] = {start_blocking(wait_for, gate), start_blocking(wait_for, running), start_blocking(finish, NULL),
                         start_blocking(read_from, buffer)};
  pthread_t listener = start_blocking(wait_for_two_callbacks, NULL);

  OK(kill(find_server(), SIGKILL));
  for (int i = 0; i < 4; i++) EXPECT(result_of(callers[i]), CL_OUT_OF_RESOURCES);
  result_of(listener);
  EXPECT(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), CL_OUT_OF_RESOURCES);
  EXPECT(clSetEventCallback(gate, CL_COMPLETE, expect_failure, gate), CL_OUT_OF_RESOURCES);
  EXPECT(clReleaseEvent(running), CL_OUT_OF_RESOURCES);
  cl_int error;
  EXPECT(clCreateBuffer(context, 0, 4, NULL, &error), NULL);
  EXPECT(error, CL_OUT_OF_RESOURCES);
  EXPECT(callback_count, 3);
}

// No thread is in a call, so none of the host's can notice.
SCENARIO(is_called_back_when_its_server_dies) {
  sem_init(&called_back, 0, 0);
  open_device();
  cl_event gate = clCreateUserEvent(context, NULL);
  OK(clSetEventCallback(gate, CL_COMPLETE, expect_failure, gate));
  OK(kill(find_server(), SIGKILL));
  OK(sem_wait(&called_back));
}

SCENARIO(waits_for_an_endless_kernel) {
  open_device();
  start_endless_kernel(NULL);
  printf("%d %d\n", getpid(), find_server());
  fflush(stdout);
  clFinish(queue);
}

// The kernel ends when its flag is set, as the first of the two is.
static cl_kernel build_spinner(volatile int **flags) {
  cl_kernel spin = build_kernel("kernel void spin(volatile global int *p, int i) { while (p[i] == 0); }", "spin");
  cl_mem buffer = new_buffer(8, (int[]){1, 0});
  *flags = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 8, 0, NULL, NULL, NULL);
  OK(clSetKernelArg(spin, 0, sizeof buffer, &buffer));
  return spin;
}

static void launch_on_flag(cl_kernel spin, int flag, cl_event *event) {
  OK(clSetKernelArg(spin, 1, sizeof flag, &flag));
  launch(spin, 1, event);
}

static void run_briefly(cl_kernel spin) {
  for (int i = 0; i < 100; i++) {
    launch_on_flag(spin, 0, NULL);
    OK(clFinish(queue));
  }
}

// The waiting thread takes part in the last launch.
SCENARIO(waits_for_a_kernel_that_turns_endless) {
  open_device();
  volatile int *flags;
  cl_kernel spin = build_spinner(&flags);
  run_briefly(spin);
  launch_on_flag(spin, 1, NULL);
  puts("waiting");
  fflush(stdout);
  clFinish(queue);
}

// The last launch ends only once the host has got past a wait for something else.
SCENARIO(waits_beside_a_kernel_that_turns_endless) {
  open_device();
  enum { SIZE = 1 << 20 };
  static char bytes[SIZE];
  volatile int *flags;
  cl_kernel spin = build_spinner(&flags);
  cl_command_queue other = new_queue();
  cl_mem unrelated = new_buffer(SIZE, bytes);
  for (int round = 0; round < 10; round++) {
    cl_event brief;
    flags[1] = 0;
    run_briefly(spin);
    if (round % 2) launch_on_flag(spin, 0, &brief);
    launch_on_flag(spin, 1, NULL);
    if (round % 2) OK(clWaitForEvents(1, &brief));
    else OK(clEnqueueReadBuffer(other, unrelated, CL_TRUE, 0, SIZE, bytes, 0, NULL, NULL));
    flags[1] = 1;
    OK(clFinish(queue));
  }
}

// With a timeout. It exits with 0 all the same.
SCENARIO(outlasts_an_endless_kernel) {
  open_device();
  cl_kernel spin = build_kernel("kernel void spin(volatile global int *p) { while (*p == 0); }", "spin");
  cl_kernel fill = build_kernel(STORES, "fill");
  cl_mem zero = new_buffer(4, &(int){0}), words = new_buffer(8, (int[]){1, 0});
  cl_event endless, behind;
  OK(clSetKernelArg(spin, 0, sizeof zero, &zero));
  OK(clSetKernelArg(fill, 0, sizeof words, &words));
  OK(clSetKernelArg(fill, 1, sizeof(cl_ulong), &(cl_ulong){1}));
  launch(spin, 256, &endless);
  launch(fill, 1, &behind);
  EXPECT(clWaitForEvents(1, &endless), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT(status_of(endless), CL_OUT_OF_RESOURCES);
  OK(clWaitForEvents(1, &behind));
  EXPECT(add_one(1), 2);
}

SCENARIO(runs_a_kernel) {
  open_device();
  EXPECT(add_one(1), 2);
}
