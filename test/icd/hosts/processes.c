// Threads, forks and exits.
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const char SOURCE[] = "kernel void add(global int *sum, int amount) { *sum += amount; }";

static void *add_on_own_queue(void *shared_kernel) {
  cl_command_queue own = new_queue();
  cl_kernel kernel = clCloneKernel(shared_kernel, NULL);
  for (int round = 0; round < 10; round++) {
    int total = 0;
    cl_mem sum = new_buffer(sizeof total, &total);
    for (int i = 1; i <= 50; i++) {
      cl_event event;
      OK(clSetKernelArg(kernel, 0, sizeof sum, &sum));
      OK(clSetKernelArg(kernel, 1, sizeof i, &i));
      OK(clEnqueueNDRangeKernel(own, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, &event));
      if (i % 10 == 0) OK(clWaitForEvents(1, &event));
      OK(clReleaseEvent(event));
    }
    OK(clEnqueueReadBuffer(own, sum, CL_TRUE, 0, sizeof total, &total, 0, NULL, NULL));
    EXPECT(total, 50 * 51 / 2);
    OK(clReleaseMemObject(sum));
  }
  return NULL;
}

static void *count_platforms(void *unused) {
  cl_uint count;
  OK(clGetPlatformIDs(0, NULL, &count));
  EXPECT(count, 1);
  return unused;
}

static void on_sixteen_threads(void *(*routine)(void *), void *argument) {
  pthread_t threads[16];
  for (int i = 0; i < 16; i++) OK(pthread_create(&threads[i], NULL, routine, argument));
  for (int i = 0; i < 16; i++) OK(pthread_join(threads[i], NULL));
}

SCENARIO(serves_sixteen_threads) {
  // The thread that starts the server ends before the rest of the work.
  on_sixteen_threads(count_platforms, NULL);
  open_device();
  on_sixteen_threads(add_on_own_queue, build_kernel(SOURCE, "add"));
}

SCENARIO(a_blocked_call_stops_no_other_thread) {
  open_device();
  cl_event gate = clCreateUserEvent(context, NULL);
  pthread_t waiter = start_blocking(wait_for, gate);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(result_of(waiter));
}

SCENARIO(exits_in_a_kernel) {
  open_device();
  start_endless_kernel(NULL);
}

SCENARIO(replaces_itself) {
  exits_in_a_kernel();
  char script[128];
  snprintf(script, sizeof script, "while [ -e /proc/%d/fd/3 ]; do sleep 0.05; done", find_server());
  execl("/bin/sh", "sh", "-c", script, NULL);
  exit(1);
}

static void release_queue(void) { OK(clReleaseCommandQueue(queue)); }

static void expect_clean_exit(pid_t child) {
  int status;
  EXPECT(wait(&status), child);
  EXPECT(status, 0);
}

SCENARIO(forks) {
  open_device();
  cl_mem buffer = new_buffer(4, &(int){7});
  atexit(release_queue);
  volatile int *stop = start_endless_kernel(NULL);
  pid_t child = fork();
  if (child == 0) exit(0);
  expect_clean_exit(child);

  child = fork();
  if (child == 0) {
    cl_int error;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    OK(error);
    queue = new_queue();
    EXPECT(add_one(7), 8);
    EXPECT(clRetainMemObject(buffer), CL_INVALID_MEM_OBJECT);
    exit(0);
  }
  expect_clean_exit(child);
  *stop = 1;
  EXPECT(read_int(buffer), 7);
  // The server is no child of the host's.
  EXPECT(wait(NULL), -1);
  EXPECT(errno, ECHILD);
}

static cl_mem read_at_exit;
static cl_kernel launched_at_exit;

// This priority runs after the library's own destructors.
__attribute__((destructor(101))) static void finish_late(void) {
  if (!read_at_exit) return;
  launch(launched_at_exit, 1, NULL);
  printf("%d\n", read_int(read_at_exit));
  launch(launched_at_exit, 1, NULL);
  OK(clReleaseKernel(launched_at_exit));
  OK(clReleaseMemObject(read_at_exit));
  OK(clReleaseCommandQueue(queue));
  OK(clReleaseContext(context));
}

SCENARIO(calls_from_a_destructor) {
  open_device();
  read_at_exit = new_buffer(4, &(int){40});
  launched_at_exit = build_kernel(SOURCE, "add");
  OK(clSetKernelArg(launched_at_exit, 0, sizeof read_at_exit, &read_at_exit));
  OK(clSetKernelArg(launched_at_exit, 1, sizeof(int), &(int){2}));
}

SCENARIO(keeps_its_descriptors_to_itself) {
  int ends[2];
  OK(pipe(ends));
  int high = fcntl(ends[1], F_DUPFD, 100);
  open_device();
  close(ends[1]);
  close(high);
  struct pollfd reader = {.fd = ends[0]};
  EXPECT(poll(&reader, 1, 0), 1);
}

SCENARIO(starts_without_standard_streams) {
  for (int fd = 0; fd < 3; fd++) close(fd);
  open_device();
  for (int fd = 0; fd < 3; fd++) EXPECT(open("/dev/null", O_RDWR), fd);
  EXPECT(read_int(new_buffer(4, &(int){1})), 1);
}

static void ignore(int signal) { (void)signal; }

SCENARIO(handles_an_interrupt) {
  OK(setpgid(0, 0));
  signal(SIGINT, ignore);
  open_device();
  OK(kill(0, SIGINT));
  usleep(50000);
  OK(clFinish(queue));
}

SCENARIO(finds_no_platform) {
  cl_uint count = 1;
  EXPECT(clIcdGetPlatformIDsKHR(0, NULL, &count), -1001);
  EXPECT(count, 0);
}

SCENARIO(describes_its_device) {
  open_device();
  cl_uint units;
  cl_bitfield type;
  OK(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
  OK(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
  printf("%u %s\n", units, type & CL_DEVICE_TYPE_GPU ? "gpu" : "cpu");
}

// The cores that each of the server's threads may use, while a worker is running.
SCENARIO(lists_its_cores) {
  describes_its_device();
  start_endless_kernel(NULL);
  fflush(stdout);
  char command[128];
  snprintf(command, sizeof command, "sed -n 's/^Cpus_allowed_list:.//p' /proc/%d/task/*/status", find_server());
  OK(system(command));
}

// The server's last argument, folder and cores.
SCENARIO(describes_its_server) {
  describes_its_device();
  fflush(stdout);
  char command[192];
  snprintf(command, sizeof command,
           "cd /proc/%d && tail -z -n 1 cmdline | tr '\\0' '\\n' && readlink cwd && grep Cpus_allowed_list status",
           find_server());
  OK(system(command));
}
