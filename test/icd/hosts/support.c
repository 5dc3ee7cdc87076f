#include "support.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;

void expect_equal(long long actual, long long expected, const char *text, const char *file, int line) {
  if (actual == expected) return;
  fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, text, actual, expected);
  _exit(1);
}

void open_device(void) {
  cl_int error;
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  OK(error);
  queue = new_queue();
}

cl_command_queue new_queue(void) {
  cl_int error;
  cl_command_queue created = clCreateCommandQueue(context, device, 0, &error);
  OK(error);
  return created;
}

cl_mem new_buffer(size_t size, void *contents) {
  cl_int error;
  cl_mem buffer = clCreateBuffer(context, contents ? CL_MEM_COPY_HOST_PTR : 0, size, contents, &error);
  OK(error);
  return buffer;
}

cl_kernel build_kernel(const char *source, const char *name) {
  cl_int error;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
  OK(error);
  if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL) != CL_SUCCESS) {
    char log[4096] = "";
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fputs(log, stderr);
  }
  cl_kernel kernel = clCreateKernel(program, name, &error);
  OK(error);
  OK(clReleaseProgram(program));
  return kernel;
}

void launch(cl_kernel kernel, size_t items, cl_event *event) {
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, event));
}

int read_int(cl_mem buffer) {
  int value;
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
  return value;
}

int status_of(cl_event event) {
  cl_int status;
  OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  return status;
}

int add_one(int value) {
  cl_kernel kernel = build_kernel("kernel void add_one(global int *p) { ++*p; }", "add_one");
  cl_mem buffer = new_buffer(sizeof value, &value);
  OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  launch(kernel, 1, NULL);
  value = read_int(buffer);
  OK(clReleaseMemObject(buffer));
  OK(clReleaseKernel(kernel));
  return value;
}

volatile int *start_endless_kernel(cl_event *event) {
  cl_kernel kernel = build_kernel("kernel void spin(volatile global int *p) { p[1] = 1; while (p[0] == 0); }", "spin");
  int *words = clSVMAlloc(context, CL_MEM_READ_WRITE, 2 * sizeof *words, 0);
  OK(clEnqueueSVMMemcpy(queue, CL_TRUE, words, (int[]){0, 0}, 2 * sizeof *words, 0, NULL, NULL));
  OK(clSetKernelArgSVMPointer(kernel, 0, words));
  launch(kernel, 1, event);
  volatile int *watched = words;
  while (!watched[1]) usleep(1000);
  return watched;
}

int count_mappings(const char *wanted, const char *unwanted) {
  FILE *file = fopen("/proc/self/maps", "r");
  char line[4096];
  int count = 0;
  while (fgets(line, sizeof line, file)) count += strstr(line, wanted) && !strstr(line, unwanted);
  fclose(file);
  return count;
}

int count_generated_code(void) { return count_mappings(" r-xp 00000000 00:00 0 ", "["); }

pthread_t start_blocking(void *(*routine)(void *), void *argument) {
  pthread_t thread;
  OK(pthread_create(&thread, NULL, routine, argument));
  usleep(20000);
  return thread;
}

void *wait_for(void *event) { return (void *)(intptr_t)clWaitForEvents(1, (cl_event *)&event); }

intptr_t result_of(pthread_t thread) {
  void *result;
  OK(pthread_join(thread, &result));
  return (intptr_t)result;
}

static ino_t memory_file(const char *path) {
  char target[64] = "";
  struct stat file;
  if (readlink(path, target, sizeof target - 1) < 0 || strncmp(target, "/memfd:cleat", 12)) return 0;
  return stat(path, &file) ? 0 : file.st_ino;
}

int find_server(void) {
  glob_t found;
  ino_t ours = 0;
  OK(glob("/proc/self/fd/*", 0, NULL, &found));
  for (size_t i = 0; i < found.gl_pathc && !ours; i++) ours = memory_file(found.gl_pathv[i]);
  globfree(&found);

  int server = 0;
  OK(glob("/proc/[0-9]*/fd/3", 0, NULL, &found));
  for (size_t i = 0; i < found.gl_pathc; i++) {
    int pid = atoi(found.gl_pathv[i] + strlen("/proc/"));
    if (ours && pid != getpid() && memory_file(found.gl_pathv[i]) == ours) server = pid;
  }
  globfree(&found);
  EXPECT(server > 0, 1);
  return server;
}

static struct {
  const char *name;
  void (*run)(void);
} scenarios[256];
static size_t scenario_count;

void add_scenario(const char *name, void (*run)(void)) {
  scenarios[scenario_count].name = name;
  scenarios[scenario_count++].run = run;
}

int main(int argc, char **argv) {
  for (size_t i = 0; argc == 2 && i < scenario_count; i++) {
    if (strcmp(argv[1], scenarios[i].name)) continue;
    scenarios[i].run();
    return 0;
  }
  fputs("no such scenario\n", stderr);
  return 1;
}
