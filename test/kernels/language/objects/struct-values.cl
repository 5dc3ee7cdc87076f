// Structs are copied when assigned, passed, returned and chosen between.
// run: global=2 out=int[16] table=int[]{1, 2, 3, 4, 5, 6}
// expect: out == [3, 2, 1, 1, 6, 103, 2, 1, 6, 5, 4, 4, 3, 106, 5, 4]
typedef struct {
  int first;
  int rest[2];
} triple;

triple reversed(triple t) {
  triple result = {t.rest[1], {t.rest[0], t.first}};
  t.first = -1;
  return result;
}

kernel void values(global int *out, global triple *table) {
  int id = get_global_id(0);
  global int *o = out + 8 * id;
  triple a = table[id], b, c;
  c = b = reversed(a);
  *(global triple *)o = c;
  o[3] = a.first;
  o[4] = (id ? table[0] : table[1]).rest[1];
  a = reversed(a);
  a.first += 100;
  *(global triple *)(o + 5) = (id++, a);
}
