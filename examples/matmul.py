"""Multiplies two matrices with PyOpenCL, a tile at a time, and compares the product with NumPy's."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

SIDE, TILE = 128, 16

SOURCE = """
kernel void multiply(global const float *a, global const float *b, global float *product) {
  local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  int column = get_global_id(0), row = get_global_id(1), side = get_global_size(0);
  int x = get_local_id(0), y = get_local_id(1);
  float sum = 0;
  for (int start = 0; start < side; start += TILE) {
    a_tile[y][x] = a[row * side + start + x];
    b_tile[y][x] = b[(start + y) * side + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  product[row * side + column] = sum;
}
"""


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, SOURCE).build(options=[f"-DTILE={TILE}"])

    a, b = np.random.default_rng(1).random((2, SIDE, SIDE), dtype=np.float32)
    device_a, device_b = cl_array.to_device(queue, a), cl_array.to_device(queue, b)
    product = cl_array.empty_like(device_a)
    program.multiply(queue, (SIDE, SIDE), (TILE, TILE), device_a.data, device_b.data, product.data)

    np.testing.assert_allclose(product.get(), a @ b, rtol=1e-5)
    print(f"The product on {context.devices[0].name} matches NumPy's.")


if __name__ == "__main__":
    main()
