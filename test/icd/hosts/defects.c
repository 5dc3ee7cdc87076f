// Hosts with one defect each, and clean ones like them, for test/check/command.test.ts.
#include "support.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>

static int zeros[8];

static cl_kernel kernel_on(cl_mem buffer, const char *source) {
  cl_kernel kernel = build_kernel(source, "k");
  OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  return kernel;
}

static cl_kernel increment(cl_mem buffer) {
  return kernel_on(buffer, "kernel void k(global int *data) {\n  data[get_global_id(0)] += 1;\n}");
}

SCENARIO(overruns_three_times) {
  open_device();
  cl_kernel kernel = increment(new_buffer(sizeof zeros, zeros));
  for (int i = 0; i < 3; i++) launch(kernel, 9, NULL);
  OK(clFinish(queue));
}

SCENARIO(overruns_and_dies) {
  overruns_three_times();
  raise(SIGKILL);
}

SCENARIO(passes_a_wrong_size_and_probes) {
  open_device();
  cl_kernel kernel = increment(new_buffer(sizeof zeros, zeros));
  for (size_t size = 1; size < 3; size++) EXPECT(clSetKernelArg(kernel, 0, size, zeros), CL_INVALID_ARG_SIZE);
  EXPECT(clGetPlatformInfo(platform, 0x7777, 0, NULL, NULL), CL_INVALID_VALUE);
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &device, NULL));
}

SCENARIO(reads_without_waiting) {
  open_device();
  cl_command_queue other = new_queue();
  cl_mem buffer = new_buffer(sizeof zeros, zeros);
  launch(increment(buffer), 4, NULL);
  OK(clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, sizeof zeros, zeros, 0, NULL, NULL));
  OK(clFinish(queue));
}

SCENARIO(orders_queues_in_every_way) {
  open_device();
  cl_command_queue other = new_queue();
  cl_mem buffer = new_buffer(sizeof zeros, zeros);
  cl_kernel kernel = increment(buffer);
  cl_event event;
  int out[8];

  launch(kernel, 4, &event);
  OK(clEnqueueReadBuffer(other, buffer, CL_TRUE, 16, 16, out, 0, NULL, NULL));
  OK(clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, 16, out, 1, &event, NULL));

  launch(kernel, 4, &event);
  while (status_of(event) != CL_COMPLETE) continue;
  OK(clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, 16, out, 0, NULL, NULL));

  cl_event gate = clCreateUserEvent(context, NULL);
  OK(clEnqueueReadBuffer(other, buffer, CL_FALSE, 0, 16, out, 1, &gate, NULL));
  launch(kernel, 4, NULL);
  OK(clFinish(queue));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clFinish(other));

  OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 16, out, 0, NULL, NULL));
  OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 16, 16, out, 0, NULL, NULL));
  OK(clFinish(queue));
}

SCENARIO(frees_the_source_of_a_write) {
  open_device();
  int *source = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  source[0] = 7;
  OK(clEnqueueWriteBuffer(queue, new_buffer(16, NULL), CL_FALSE, 0, 16, source, 0, NULL, NULL));
  OK(munmap(source, 4096));
  OK(clFinish(queue));
}

SCENARIO(maps_twice_and_leaks) {
  open_device();
  cl_mem buffer = new_buffer(sizeof zeros, zeros);
  for (int i = 0; i < 2; i++) clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 16, 0, NULL, NULL, NULL);
  OK(clReleaseMemObject(new_buffer(16, NULL)));
  OK(clReleaseCommandQueue(queue));
  OK(clReleaseContext(context));
}

SCENARIO(reuses_the_source_of_a_write_and_reads_into_it) {
  open_device();
  int staging[8] = {0};
  cl_mem buffer = new_buffer(sizeof zeros, zeros);
  OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof staging, staging, 0, NULL, NULL));
  staging[3] = 1;
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof staging, staging, 0, NULL, NULL));
}

SCENARIO(lets_commands_change_the_source_of_a_write) {
  open_device();
  int staging[8] = {0};
  cl_mem plain = new_buffer(sizeof zeros, zeros);
  OK(clEnqueueWriteBuffer(queue, plain, CL_FALSE, 0, sizeof staging, staging, 0, NULL, NULL));
  launch(increment(plain), 8, NULL);
  OK(clEnqueueReadBuffer(queue, plain, CL_TRUE, 0, sizeof staging, staging, 0, NULL, NULL));

  cl_mem cached = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof staging, staging, NULL);
  OK(clEnqueueWriteBuffer(queue, cached, CL_FALSE, 0, sizeof staging, staging, 0, NULL, NULL));
  launch(increment(cached), 8, NULL);
  OK(clFinish(queue));
}

static void print_error(const char *message, const void *details, size_t size, void *stream) {
  (void)details, (void)size;
  fputs(message, stream);
}

SCENARIO(prints_errors_from_its_callback) {
  open_device();
  cl_context watched = clCreateContext(NULL, 1, &device, print_error, stdout, NULL);
  clCreateBuffer(watched, 0, 0, NULL, NULL);
  puts("returned");
}

SCENARIO(allocates_more_than_is_claimed) {
  open_device();
  cl_ulong claimed = 0;
  OK(clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof claimed, &claimed, NULL));
  printf("%lu\n", (unsigned long)claimed);
  new_buffer(2 * claimed, NULL);
}

SCENARIO(asks_with_too_little_room) {
  open_device();
  EXPECT(clGetDeviceInfo(device, CL_DEVICE_NAME, 1, zeros, NULL), CL_INVALID_VALUE);
}

SCENARIO(releases_null_through_the_loader) {
  void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  __typeof__(clGetPlatformIDs) *get_platforms = dlsym(loader, "clGetPlatformIDs");
  __typeof__(clReleaseMemObject) *release = dlsym(loader, "clReleaseMemObject");
  OK(get_platforms(1, &platform, NULL));
  EXPECT(release(NULL), CL_INVALID_MEM_OBJECT);
}

SCENARIO(reads_into_the_source_of_another_queues_write) {
  open_device();
  int staging[8] = {0};
  cl_mem from = new_buffer(sizeof zeros, zeros);
  OK(clEnqueueWriteBuffer(queue, new_buffer(sizeof staging, NULL), CL_FALSE, 0, sizeof staging, staging, 0, NULL, NULL));
  OK(clEnqueueReadBuffer(new_queue(), from, CL_TRUE, 0, sizeof staging, staging, 0, NULL, NULL));
  OK(clFinish(queue));
}

SCENARIO(reads_an_input_on_a_later_queue) {
  open_device();
  cl_mem input = new_buffer(sizeof zeros, zeros);
  launch(kernel_on(input, "kernel void k(global int *input) { int unused = *input; }"), 1, NULL);
  OK(clEnqueueReadBuffer(new_queue(), input, CL_TRUE, 0, sizeof zeros, zeros, 0, NULL, NULL));
  OK(clFinish(queue));
}

SCENARIO(copies_shared_memory_without_waiting) {
  open_device();
  cl_command_queue other = new_queue();
  int *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof zeros, 0);
  cl_kernel kernel = build_kernel("kernel void k(global int *middle) { *middle = 1; }", "k");
  OK(clSetKernelArgSVMPointer(kernel, 0, shared + 4));
  launch(kernel, 1, NULL);
  OK(clEnqueueSVMMemcpy(other, CL_TRUE, zeros, shared, sizeof zeros, 0, NULL, NULL));
  OK(clFinish(queue));
}
