// Heat spreads over a plate from its hot top edge. Each MPI rank keeps a strip of rows on its own
// device, and before each step swaps its edge rows with the ranks above and below.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 200, HEIGHT = 24, STEPS = 200, GROUP_SIZE = 64, ROW_BYTES = WIDTH * sizeof(float) };

static cl_command_queue queue;

static void check(cl_int status, const char *what) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "could not %s: error %d\n", what, status);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static void read_rows(cl_mem strip, int first, int count, float *rows) {
  check(clEnqueueReadBuffer(queue, strip, CL_TRUE, first * ROW_BYTES, count * ROW_BYTES, rows, 0, NULL, NULL), "read");
}

// Sends one row to a neighbour, and fills another from the opposite one. At the plate's edge there is
// no neighbour, and the row is held at `edge` degrees.
static void pass_row(cl_mem strip, int sent_row, int to, int filled_row, int from, float edge) {
  float out[WIDTH], in[WIDTH];
  for (int x = 0; x < WIDTH; x++) in[x] = edge;
  read_rows(strip, sent_row, 1, out);
  MPI_Sendrecv(out, WIDTH, MPI_FLOAT, to, 0, in, WIDTH, MPI_FLOAT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  check(clEnqueueWriteBuffer(queue, strip, CL_TRUE, filled_row * ROW_BYTES, ROW_BYTES, in, 0, NULL, NULL), "write");
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  check(ranks <= HEIGHT ? CL_SUCCESS : CL_INVALID_VALUE, "give each rank a row");
  int rows = HEIGHT * (rank + 1) / ranks - HEIGHT * rank / ranks;
  int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  int below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;

  cl_int status;
  cl_platform_id platform;
  cl_device_id device;
  cl_uint units;
  check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL), "find a device");
  check(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL), "count compute units");
  printf("rank %d: rows %d, compute units %u\n", rank, rows, units);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "create a context");
  queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "create a queue");

  const char *source = "#include \"heat.cl\"\n";
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status, "create the program");
  check(clBuildProgram(program, 1, &device, "-I .", NULL, NULL), "build heat.cl, from the current folder");
  cl_kernel kernel = clCreateKernel(program, "spread", &status);
  check(status, "create the kernel");

  static float plate[(HEIGHT + 2) * WIDTH];
  cl_mem strips[2];
  for (int i = 0; i < 2; i++) {
    strips[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, (rows + 2) * ROW_BYTES, plate, &status);
    check(status, "create a buffer");
  }
  size_t global_size[] = {(WIDTH + GROUP_SIZE - 1) / GROUP_SIZE * GROUP_SIZE, rows};
  size_t local_size[] = {GROUP_SIZE, 1};
  check(clSetKernelArg(kernel, 2, sizeof(cl_int), &(cl_int){WIDTH}), "pass the width");
  for (int step = 0; step < STEPS; step++) {
    cl_mem now = strips[step % 2], next = strips[1 - step % 2];
    pass_row(now, rows, below, 0, above, 100);
    pass_row(now, 1, above, rows + 1, below, 0);
    check(clSetKernelArg(kernel, 0, sizeof now, &now), "pass the strip");
    check(clSetKernelArg(kernel, 1, sizeof next, &next), "pass the next strip");
    check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global_size, local_size, 0, NULL, NULL), "launch");
  }

  double sum = 0, total = 0;
  read_rows(strips[STEPS % 2], 1, rows, plate);
  for (int i = 0; i < rows * WIDTH; i++) sum += plate[i];
  MPI_Reduce(&sum, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("the mean temperature is %.3f\n", total / (WIDTH * HEIGHT));

  for (int i = 0; i < 2; i++) clReleaseMemObject(strips[i]);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  MPI_Finalize();
  return 0;
}
