// Huge angles and long quotients take a slower path, without disturbing the other work-items.
// run: global=64 x=float[64](i % 5 ? i : 2 ** (i + 30)) sines=float[64] rests=float[64]
// expect: sines == (Math.sin(x[i])) within 4 ulp
// expect: rests == (x[i] % 7)
// expect: vectorised
kernel void rare_paths(global const float *x, global float *sines, global float *rests) {
  size_t i = get_global_id(0);
  sines[i] = sin(x[i]);
  rests[i] = fmod(x[i], 7.0f);
}
