// Launches that the library submits by itself, once the server has prepared them.
#include "support.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

// More launches than it takes for the library to start replaying, even if it has been told to wait.
enum { WARM_UP = 1500 };

static void set_int(cl_kernel kernel, cl_uint index, int value) { OK(clSetKernelArg(kernel, index, sizeof value, &value)); }

static void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer) {
  OK(clSetKernelArg(kernel, index, sizeof buffer, &buffer));
}

static cl_kernel warm_adder(cl_mem sum) {
  cl_kernel add = build_kernel("kernel void add(global int *sum, int amount) { *sum += amount; }", "add");
  set_buffer(add, 0, sum);
  for (int i = 0; i < WARM_UP; i++) {
    set_int(add, 1, i % 2 ? 1 : -1);
    launch(add, 1, NULL);
    OK(clFinish(queue));
  }
  return add;
}

static int server;
static volatile sig_atomic_t needed_server;

static void resume_server(int number) {
  needed_server = number;
  kill(server, SIGCONT);
}

// Better code may arrive at any moment, and then the server is needed once, so this tries several times.
SCENARIO(launches_and_waits_while_the_server_is_stopped) {
  open_device();
  server = find_server();
  signal(SIGALRM, resume_server);
  cl_mem sum = new_buffer(4, &(int){0});
  int attempts = 0;
  do {
    cl_kernel add = warm_adder(sum);
    needed_server = 0;
    OK(kill(server, SIGSTOP));
    alarm(3);
    for (int i = 1; i <= 10; i++) {
      cl_event event;
      set_int(add, 1, i);
      launch(add, 1, &event);
      OK(i % 2 ? clFinish(queue) : clWaitForEvents(1, &event));
      OK(clReleaseEvent(event));
    }
    alarm(0);
    OK(kill(server, SIGCONT));
    EXPECT(read_int(sum), 55 * ++attempts);
  } while (needed_server && attempts < 5);
  EXPECT(needed_server, 0);
}

SCENARIO(replays_follow_every_change_of_argument) {
  enum { ITEMS = 300 };
  open_device();
  cl_kernel step = build_kernel("typedef struct { char tag; int k[100]; } Wide;\n"
                                "kernel void step(global uint *to, global uint *from, char c, int n, Wide w, local int *l) {\n"
                                "  uint i = get_global_id(0), x = from[i];\n"
                                "  for (int j = 0; j < n; j++) x = x * 3 + c + w.k[99];\n"
                                "  to[i] = x;\n"
                                "}",
                                "step");
  unsigned expected[ITEMS], actual[ITEMS];
  for (int i = 0; i < ITEMS; i++) expected[i] = i;
  cl_mem buffers[] = {new_buffer(sizeof expected, expected), new_buffer(sizeof expected, NULL), new_buffer(sizeof expected, NULL)};
  struct {
    char tag;
    int k[100];
  } wide = {0};
  enum { ROUNDS = 9000 };
  for (int round = 0; round < ROUNDS; round++) {
    // `n` stays the same for long enough to be compiled in.
    signed char c = (signed char)round;
    int n = round < 8000 ? 50 : round % 7;
    wide.k[99] = round / 3;
    set_buffer(step, 0, buffers[(round + 1) % 3]);
    set_buffer(step, 1, buffers[round % 3]);
    OK(clSetKernelArg(step, 2, 1, &c));
    set_int(step, 3, n);
    OK(clSetKernelArg(step, 4, sizeof wide, &wide));
    OK(clSetKernelArg(step, 5, round < 4000 ? 4 : 64, NULL));
    launch(step, ITEMS, NULL);
    if (round % 5 == 0) OK(clFinish(queue));
    for (int i = 0; i < ITEMS; i++) {
      for (int j = 0; j < n; j++) expected[i] = expected[i] * 3 + c + wide.k[99];
    }
  }
  OK(clEnqueueReadBuffer(queue, buffers[ROUNDS % 3], CL_TRUE, 0, sizeof actual, actual, 0, NULL, NULL));
  EXPECT(memcmp(actual, expected, sizeof actual), 0);
}

SCENARIO(a_replay_overtakes_nothing) {
  open_device();
  cl_mem sum = new_buffer(4, &(int){0});
  cl_kernel add = warm_adder(sum);
  set_int(add, 1, 5);
  for (int round = 0; round < 200; round++) {
    cl_event gate = clCreateUserEvent(context, NULL);
    OK(clEnqueueWriteBuffer(queue, sum, CL_FALSE, 0, 4, &round, 1, &gate, NULL));
    launch(add, 1, NULL);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    launch(add, 1, NULL);
    OK(clFinish(queue));
    EXPECT(read_int(sum), round + 10);
    OK(clReleaseEvent(gate));
  }
}

static atomic_int callbacks;

static void count_callback(cl_event event, cl_int status, void *unused) {
  (void)event, (void)status, (void)unused;
  callbacks++;
}

static cl_ulong time_of(cl_event event, cl_uint name) {
  cl_ulong time;
  OK(clGetEventProfilingInfo(event, name, sizeof time, &time, NULL));
  return time;
}

SCENARIO(replays_have_events_with_times) {
  open_device();
  queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
  cl_kernel add = warm_adder(new_buffer(4, &(int){0}));
  cl_event events[100];
  cl_ulong before, after;
  for (int i = 0; i < 100; i++) launch(add, 1, &events[i]);
  OK(clFinish(queue));
  for (int i = 0; i < 100; i++) {
    EXPECT(status_of(events[i]), CL_COMPLETE);
    for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name < CL_PROFILING_COMMAND_END; name++) {
      EXPECT(time_of(events[i], name) <= time_of(events[i], name + 1), 1);
    }
    before = i ? time_of(events[i - 1], CL_PROFILING_COMMAND_END) : 0;
    after = time_of(events[i], CL_PROFILING_COMMAND_START);
    EXPECT(before <= after, 1);
  }
  launch(add, 1, &events[0]);
  OK(clSetEventCallback(events[0], CL_COMPLETE, count_callback, NULL));
  while (!callbacks) usleep(1000);
}

SCENARIO(a_replay_that_faults_fails_its_wait) {
  open_device();
  cl_kernel put = build_kernel("kernel void put(global int *p, long index) { p[index] = 1; }", "put");
  set_buffer(put, 0, new_buffer(8, NULL));
  for (int round = 0; round < 2; round++) {
    for (cl_ulong i = 0; i <= WARM_UP; i++) {
      cl_event event;
      cl_ulong index = i < WARM_UP ? i % 2 : 1ull << 60;
      OK(clSetKernelArg(put, 1, sizeof index, &index));
      launch(put, 1, round ? &event : NULL);
      cl_int failure = round ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_OUT_OF_RESOURCES;
      EXPECT(round ? clWaitForEvents(1, &event) : clFinish(queue), i < WARM_UP ? CL_SUCCESS : failure);
    }
  }
  EXPECT(add_one(1), 2);
}
