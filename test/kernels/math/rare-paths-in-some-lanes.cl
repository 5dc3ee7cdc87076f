// Huge angles, long quotients and subnormal numbers take slower paths, without disturbing the other work-items.
// run: global=64 x=double[64](i % 5 ? i : 2 ** (i + 40)) sines=float[64] cosines=double[64] rests=double[64] logs=float[64]
// expect: sines == (Math.sin(x[i])) within 4 ulp
// expect: cosines == (Math.cos(x[i])) within 4 ulp
// expect: rests == (x[i] % 7)
// expect: logs == (-120 - i % 20)
// expect: vectorised
kernel void rare_paths(global const double *x, global float *sines, global double *cosines, global double *rests,
                       global float *logs) {
  int i = get_global_id(0);
  sines[i] = sin((float)x[i]);
  cosines[i] = cos(x[i]);
  rests[i] = fmod(x[i], 7);
  logs[i] = log2(ldexp(1.0f, -120 - i % 20));
}
