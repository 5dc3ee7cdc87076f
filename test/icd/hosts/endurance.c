// Work that is repeated REPEATS times. After each tenth, a line gives the resident KiB of the host and
// of the server, and the host's count of mappings of code and the server's of descriptors.
#include "support.h"

#include <glob.h>
#include <unistd.h>

static FILE *open_in_proc(int pid, const char *name) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
  return fopen(path, "r");
}

static long resident_kibibytes(int pid) {
  long size, pages;
  FILE *file = open_in_proc(pid, "statm");
  EXPECT(fscanf(file, "%ld %ld", &size, &pages), 2);
  fclose(file);
  return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

static size_t count_descriptors(int pid) {
  char pattern[64];
  glob_t found;
  snprintf(pattern, sizeof pattern, "/proc/%d/fd/*", pid);
  OK(glob(pattern, 0, NULL, &found));
  size_t count = found.gl_pathc;
  globfree(&found);
  return count;
}

static cl_mem sum;

static void repeat(void (*step)(int)) {
  int repeats = atoi(getenv("REPEATS")), server = find_server();
  sum = new_buffer(4, &(int){0});
  for (int i = 1; i <= repeats; i++) {
    step(i);
    if (i % (repeats / 10)) continue;
    EXPECT(read_int(sum), i);
    printf("%ld %ld %d %zu\n", resident_kibibytes(getpid()), resident_kibibytes(server), count_generated_code(),
           count_descriptors(server));
    fflush(stdout);
  }
}

static cl_kernel adder;

static void launch_once(int i) {
  cl_event event;
  OK(clSetKernelArg(adder, 0, sizeof sum, &sum));
  OK(clSetKernelArg(adder, 1, sizeof i, &i));
  launch(adder, 1, &event);
  OK(clReleaseEvent(event));
}

SCENARIO(launches_again_and_again) {
  open_device();
  adder = build_kernel("kernel void add(global int *sum, int i) { *sum += *sum == i - 1; }", "add");
  repeat(launch_once);
}

// The loop sends the code to the workers.
static void build_once(int i) {
  char source[256], name[32];
  snprintf(name, sizeof name, "count_to_%d", i);
  snprintf(source, sizeof source, "kernel void %s(volatile global int *sum) { while (*sum < %d) ++*sum; }", name, i);
  cl_kernel kernel = build_kernel(source, name);
  OK(clSetKernelArg(kernel, 0, sizeof sum, &sum));
  launch(kernel, 1, NULL);
  OK(clReleaseKernel(kernel));
  OK(clFinish(queue));
}

SCENARIO(builds_again_and_again) {
  open_device();
  repeat(build_once);
}
