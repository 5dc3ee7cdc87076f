// A store through a swizzle, or of three lanes, leaves the other bytes alone.
// run: global=4 shared=int[4] triples=int[16](9) halves=int[4](9)
// expect: shared == [10, 11, 12, 13]
// expect: triples == (i % 4 === 3 ? 9 : (i >> 2) + i % 4)
// expect: halves == [9, 9, 5, 9]
kernel void partial(global int4 *shared, global int3 *triples, global int3 *halves) {
  int id = get_global_id(0);
  if (id == 0) shared->x = 10;
  if (id == 1) (*shared).y = 11;
  if (id == 2) shared[0].z = 12;
  if (id == 3) shared[0].w = 13;
  triples[id] = (int3)(0, 1, 2) + id;
  if (id == 0) halves[0].hi = (int2)(5, 6);
}
