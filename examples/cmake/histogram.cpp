#include "histogram.h"

#include <CL/cl.h>
#include <stdexcept>
#include <string>

namespace {

// The planted defect: 100 belongs in the last bin, so the index needs `min(..., 9)`.
const char *source = R"(
kernel void count(global const int *percentages, global int *bins) {
  atomic_inc(&bins[percentages[get_global_id(0)] / 10]);
})";

void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(status));
}

} // namespace

std::vector<int> histogram(const std::vector<int> &percentages) {
  cl_platform_id platform;
  cl_device_id device;
  check(clGetPlatformIDs(1, &platform, nullptr));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, nullptr));
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  check(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
  cl_kernel kernel = clCreateKernel(program, "count", nullptr);

  std::vector<int> input = percentages, bins(10);
  size_t items = input.size(), bin_bytes = bins.size() * sizeof(int);
  cl_mem buffers[] = {clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, items * sizeof(int), input.data(), nullptr),
                      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bin_bytes, bins.data(), nullptr)};
  for (cl_uint index : {0, 1}) check(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffers[index]));
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr));
  check(clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, bin_bytes, bins.data(), 0, nullptr, nullptr));

  for (cl_mem buffer : buffers) clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return bins;
}
