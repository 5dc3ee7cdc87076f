// Finds pi as the area under 4 / (1 + x * x). Each work-group adds up its strips in local memory.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROUPS = 256, GROUP_SIZE = 64 };

static const char *source =
    "kernel void area(global float *sums, local float *part) {\n"
    "  size_t i = get_local_id(0);\n"
    "  float x = (get_global_id(0) + 0.5f) / get_global_size(0);\n"
    "  part[i] = 4 / (1 + x * x) / get_global_size(0);\n"
    "  for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (i < step) part[i] += part[i + step];\n"
    "  }\n"
    "  if (i == 0) sums[get_group_id(0)] = part[0];\n"
    "}\n";

static void check(cl_int status, const char *what) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "could not %s: error %d\n", what, status);
  exit(1);
}

int main(void) {
  cl_int status;
  cl_platform_id platform;
  cl_device_id device;
  check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL), "find a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "create a context");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "create a queue");

  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status, "create the program");
  check(clBuildProgram(program, 1, &device, "", NULL, NULL), "build the program");
  cl_kernel kernel = clCreateKernel(program, "area", &status);
  check(status, "create the kernel");

  float sums[GROUPS];
  cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof sums, NULL, &status);
  check(status, "create the buffer");
  check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "pass the buffer");
  check(clSetKernelArg(kernel, 1, GROUP_SIZE * sizeof(float), NULL), "ask for local memory");
  size_t global_size = GROUPS * GROUP_SIZE, local_size = GROUP_SIZE;
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global_size, &local_size, 0, NULL, NULL), "launch");
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof sums, sums, 0, NULL, NULL), "read the sums");

  double pi = 0;
  for (int group = 0; group < GROUPS; group++) pi += sums[group];
  printf("pi is about %.5f\n", pi);

  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return 0;
}
