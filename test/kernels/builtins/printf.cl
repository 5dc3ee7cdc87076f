// Scalars, vectors and strings of every size go through one record.
// run: global=2 result=int[2](7)
// expect: output == "0 a -1 2.50 1,2,3 0.5,-2 ok 8000000000\n1 b -1 2.50 1,2,3 0.5,-2 ok 8000000000\n" in any order
// expect: result == [0, 0]
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void print(global int *result) {
  size_t i = get_global_id(0);
  result[i] = printf("%d %c %hhd %.2f %v3hhu %v2hg %s %lx\n", i, (char)('a' + i), (char)-1, 2.5f, (uchar3)(1, 2, 3),
                     (half2)(0.5f, -2.0f), "ok", 1ul << 39);
}
