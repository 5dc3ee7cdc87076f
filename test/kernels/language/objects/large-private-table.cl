// A long constant initialiser gives each work-item a copy of its own.
// run: global=16 out=int[16]
// expect: out == (1000 + i % 4 + 1 + (i + 65) % 4 + 1)
#define FOUR 1, 2, 3, 4
#define SIXTEEN FOUR, FOUR, FOUR, FOUR

kernel void table(global int *out) {
  int id = get_global_id(0);
  int values[100] = {SIXTEEN, SIXTEEN, SIXTEEN, SIXTEEN, SIXTEEN, FOUR};
  values[id] += 1000;
  out[id] = values[id] + values[id + 65] + values[99];
}
