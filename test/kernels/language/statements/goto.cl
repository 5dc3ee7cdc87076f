// `goto` may go back, into a loop, and past a declaration.
// run: global=4 out=int[4]
// expect: out == [33, 23, 33, 23]
kernel void jumps(global int *out) {
  int id = get_global_id(0), total = 0, i = 0;
  if (id & 1) goto inside;
  for (; i < 3; i++) {
    total += 10;
  inside:
    total++;
  }
  goto skip;
  int late = 100;
skip:
  late = 0;
again:
  if (late++ < 2) goto again;
  out[id] = total + late - 3;
}
